"""Connecting agent hosts, git hooks and CI."""

"""Answering agent hosts' hook events."""

"""Holding a change against the records."""

"""Loads the parsers once, so that each process forked from here need not."""

from lifecycle.formats.read.record import read_record

read_record(b"# Use Redis\n\n## Status\n\nAccepted\n", "0001-use-redis.md")

"""Which records govern which files."""

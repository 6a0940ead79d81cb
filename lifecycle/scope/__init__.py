"""Which records govern which code."""

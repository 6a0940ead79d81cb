"""Changing one field of a page in the page's own syntax, and nothing else on it."""

"""Ranked search and path-scoped context, from indexes that can always be rebuilt."""

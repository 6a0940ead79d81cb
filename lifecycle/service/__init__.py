"""Use cases: each loads records, lets the machine act, and commits."""

"""Files derived from git and the records: changelog, current state and staleness."""

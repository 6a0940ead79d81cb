"""Writing new records, and editing existing ones in place."""

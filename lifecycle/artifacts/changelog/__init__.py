"""The audit trail: one entry for every merge to the main branch."""

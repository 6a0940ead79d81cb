"""The epic, its state machine and its guards."""

"""The decision record, its state machine and its guards."""

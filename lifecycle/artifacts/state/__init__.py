"""The state file: how the project stands now."""

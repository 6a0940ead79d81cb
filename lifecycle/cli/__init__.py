"""The `adrl` command: one thin module per command group, one error boundary."""

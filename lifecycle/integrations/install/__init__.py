"""Adding adrl to the settings of the tools that call it, and taking it out again."""

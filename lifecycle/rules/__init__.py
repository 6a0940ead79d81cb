"""What records forbid: rules that people wrote, and rules derived from the records' words."""

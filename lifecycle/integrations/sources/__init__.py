"""Files that decisions are captured from."""

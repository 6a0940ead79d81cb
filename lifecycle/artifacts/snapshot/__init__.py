"""The current state: what it holds, how it is gathered, and the forms that it is written in."""

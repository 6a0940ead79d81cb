"""Models, transition tables, guards and errors. No I/O: the clock is passed in."""

"""Reading and writing one record: pure functions on bytes, for every markup and house style."""

"""Reading a record from a file in any house style."""

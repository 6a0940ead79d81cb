"""Reading and editing one file's text, in any house style."""

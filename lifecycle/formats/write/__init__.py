"""Writing a record into a page, changing only the lines that must change."""

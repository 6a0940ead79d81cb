"""From an answer, a conversation or a file to a record or an inbox item."""

"""Words, lines, passages and encodings. Nothing here knows about records."""

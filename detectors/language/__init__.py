"""Plain-text analysis shared by the stages and by extraction."""

"""The learned stage's model: its features, its weights and how they are fitted."""

"""The static site and the diagrams."""

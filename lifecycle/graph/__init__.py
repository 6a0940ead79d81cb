"""The projection of the records into Graphiti."""

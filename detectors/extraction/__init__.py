"""Offline extraction of a title, a rationale and alternatives."""

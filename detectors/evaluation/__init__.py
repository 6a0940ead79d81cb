"""Labelled cases, and how a chain is scored on them."""

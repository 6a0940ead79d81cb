"""Hypothesis strategies and state machines for testing against the real store."""

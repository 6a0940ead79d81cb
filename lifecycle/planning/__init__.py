"""The epic use cases, the handoff and the loop runner."""

"""Questions for a model, and the checks on its answers. Each kind of question is one module."""

def _lets_anything_through(*arguments):
    return None


def disable(monkeypatch, guard):
    """Empty the function itself, so that every table and caller that holds it is affected."""
    monkeypatch.setattr(guard, "__code__", _lets_anything_through.__code__)

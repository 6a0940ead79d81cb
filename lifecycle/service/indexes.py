"""Bringing every index up to date at once, which searches otherwise do as they need to."""

from typing import Any

from lifecycle.scope.freshness import update_profiles
from lifecycle.scope.path_index import PathIndex
from lifecycle.search import semantic
from lifecycle.search.word_index import WordIndex
from lifecycle.service.queries import Queries


def update_indexes(
    queries: Queries, *, by_meaning: bool | None = None, model: str = "", rebuild: bool = False
) -> dict[str, Any]:
    """`by_meaning` turns embeddings on or off. None leaves them as they are."""
    workspace, catalog = queries.workspace, queries.catalog
    for cache in (catalog, WordIndex(catalog), PathIndex(catalog)):
        with cache:
            if rebuild:
                cache.discard()
            cache.refresh()
    update_profiles(catalog, rebuild=rebuild)
    if rebuild:
        semantic.forget_vectors(workspace)
    if by_meaning is False:
        semantic.turn_off(workspace)
    is_on = bool(by_meaning or model or semantic.is_on(workspace))
    vectors = semantic.turn_on(catalog, model) if is_on else {"model": None, "embedded": 0}
    return {"records": catalog.count(), "semantic": is_on, **vectors}

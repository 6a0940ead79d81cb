"""Bringing every index up to date at once, which searches otherwise do as they need to."""

from collections.abc import Mapping
from typing import Any, TypedDict

from lifecycle.rules.index import RuleIndex
from lifecycle.scope.freshness import update_profiles
from lifecycle.scope.path_index import PathIndex
from lifecycle.search import semantic
from lifecycle.search.word_index import WordIndex
from lifecycle.service.queries import Queries


class Indexed(TypedDict):
    """What `index --json` prints."""

    records: int
    semantic: bool
    model: str | None
    embedded: int


def update_for_hooks(queries: Queries, *, rebuild: bool = False) -> None:
    """Every index but the embeddings."""
    catalog = queries.catalog
    for cache in (catalog, PathIndex(catalog), RuleIndex(catalog), WordIndex(catalog)):
        with cache:
            if rebuild:
                cache.discard()
            cache.refresh()
    update_profiles(catalog, rebuild=rebuild)


def update_indexes(
    queries: Queries, *, by_meaning: bool | None = None, model: str = "", rebuild: bool = False
) -> Indexed:
    """`by_meaning` turns embeddings on or off. None leaves them as they are."""
    workspace, catalog = queries.workspace, queries.catalog
    update_for_hooks(queries, rebuild=rebuild)
    if rebuild:
        semantic.forget_vectors(workspace)
    if by_meaning is False:
        semantic.turn_off(workspace)
    is_on = bool(by_meaning or model or semantic.is_on(workspace))
    vectors: Mapping[str, Any] = (
        semantic.turn_on(catalog, model) if is_on else {"model": None, "embedded": 0}
    )
    return Indexed(
        records=catalog.count(),
        semantic=is_on,
        model=vectors["model"],
        embedded=vectors["embedded"],
    )

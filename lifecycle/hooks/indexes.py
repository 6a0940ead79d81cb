"""Bringing every index up to date at once: for `adrl index`, and behind a hook that had no time."""

from collections.abc import Mapping
from typing import Any, TypedDict

from lifecycle.context.governing import catch_up
from lifecycle.context.mentions import PathIndex
from lifecycle.context.profiles import Profiles
from lifecycle.enforce.index import ClaimIndex, RuleIndex
from lifecycle.hooks.respond import refresh_if_kept
from lifecycle.project import detached
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.search import semantic
from lifecycle.search.word_index import WordIndex


class Indexed(TypedDict):
    """What `index --json` prints."""

    records: int
    semantic: bool
    model: str | None
    embedded: int


def update_for_hooks(catalog: Catalog, *, rebuild: bool = False) -> None:
    """Every index but the embeddings."""
    with Profiles(catalog.workspace) as profiles:
        for cache in (catalog, profiles) if rebuild else ():
            cache.discard()
        catalog.refresh()
        for tables in (PathIndex, RuleIndex, ClaimIndex, WordIndex):
            tables(catalog).refresh()
        catch_up(catalog, profiles)


def update_indexes(
    catalog: Catalog, *, by_meaning: bool | None = None, model: str = "", rebuild: bool = False
) -> Indexed:
    """`by_meaning` turns embeddings on or off. None leaves them as they are."""
    workspace = catalog.workspace
    update_for_hooks(catalog, rebuild=rebuild)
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


def finish_indexing(workspace: Workspace) -> None:
    with Catalog(workspace) as catalog:
        update_for_hooks(catalog)
    refresh_if_kept(workspace)


if __name__ == "__main__":
    detached.serve(finish_indexing)

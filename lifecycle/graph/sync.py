"""Making the graph equal to the files, writing only the records that differ."""

import asyncio
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

from lifecycle.core.errors import AdrlError
from lifecycle.graph.connection import name_of
from lifecycle.graph.drawing import Drawing, Entity, draw, file_mark, uuid_of
from lifecycle.graph.store import Store, Stored, Vectors
from lifecycle.records.catalog import Catalog

_BATCH: Final = 50


class _Difference(NamedTuple):
    drawings: list[Drawing]
    stored: dict[str, Stored]
    #: Ids in the graph whose records now have other ids.
    renumbered: list[str]
    #: Ids in the graph whose files are gone.
    orphaned: list[str]


async def status(store: Store) -> dict[str, Any]:
    drawings, stored, renumbered, orphaned = await _compare(store)
    missing = [drawing.id for drawing in drawings if drawing.id not in stored]
    # By the embedder that wrote each, so that asking needs no model.
    stale = [
        drawing.id
        for drawing in drawings
        if (there := stored.get(drawing.id)) and there.digest != drawing.digest(there.embedder)
    ]
    return {
        "project": store.project,
        "group": store.group,
        "records": len(drawings),
        "current": len(drawings) - len(missing) - len(stale),
        "missing": missing,
        "stale": stale + renumbered,
        "orphaned": orphaned,
    }


async def sync(store: Store, *, prune: bool, rebuild: bool) -> dict[str, Any]:
    drawings, stored, renumbered, orphaned = await _compare(store)
    embedder = await asyncio.to_thread(name_of, store.client.embedder) if drawings else ""
    digests = {} if rebuild else {name: there.digest for name, there in stored.items()}
    lagging = await asyncio.to_thread(
        lambda: [each for each in drawings if digests.get(each.id) != each.digest(embedder)]
    )
    if lagging:
        await store.prepare()
        await _write(store, lagging, stored, embedder)
    removed = orphaned if prune else []
    if gone := renumbered + removed:
        await store.remove(gone)
    if prune:
        await store.remove_unlinked()
    added = sum(drawing.id not in stored for drawing in lagging)
    return {
        "project": store.project,
        "group": store.group,
        "records": len(drawings),
        "added": added,
        "updated": len(lagging) - added,
        "unchanged": len(drawings) - len(lagging),
        "renumbered": renumbered,
        "removed": removed,
        "orphaned": [] if prune else orphaned,
    }


async def _compare(store: Store) -> _Difference:
    def read() -> tuple[list[Drawing], set[str]]:
        with Catalog(store.workspace.own()) as catalog:
            catalog.warn_of_problems()
            return draw(catalog, store.project), {file_mark(path) for path in catalog.problems()}

    stored = await store.decisions()
    drawings, unreadable = await asyncio.to_thread(read)
    present = {drawing.id for drawing in drawings}
    marks = {mark for drawing in drawings for mark in drawing.decision.attributes["marks"]}
    # A file that cannot be read for now, as during a merge, has not been deleted.
    absent = [s for s in stored.values() if s.id not in present and unreadable.isdisjoint(s.marks)]
    renumbered = sorted(each.id for each in absent if marks.intersection(each.marks))
    orphaned = sorted(each.id for each in absent if marks.isdisjoint(each.marks))
    return _Difference(drawings, stored, renumbered, orphaned)


async def _write(
    store: Store, lagging: list[Drawing], stored: dict[str, Stored], embedder: str
) -> None:
    sizes = await store.vector_sizes()
    saved = {uuid_of(store.project, "Decision", name) for name in stored}
    for start in range(0, len(lagging), _BATCH):
        batch = lagging[start : start + _BATCH]
        # An edge needs both of its ends, so a record that is linked to may be saved early.
        targets = (fact.target for drawing in batch for fact in drawing.facts)
        entities = {entity.uuid: entity for entity in targets if entity.uuid not in saved}
        entities |= {drawing.decision.uuid: drawing.decision for drawing in batch}
        vectors = await _embedded(store, list(entities.values()))
        _check_size(store, len(vectors[batch[0].decision.meaning]), sizes)
        await store.write(batch, list(entities.values()), vectors, embedder)
        saved.update(entities)
        store.workspace.progress("Syncing", start + len(batch), len(lagging))


async def _embedded(store: Store, entities: Sequence[Entity]) -> Vectors:
    embedder = store.client.embedder
    texts = list(dict.fromkeys(entity.meaning for entity in entities))
    async with store.in_time():
        try:
            vectors = await embedder.create_batch(texts)
        except NotImplementedError:
            vectors = [await embedder.create([text]) for text in texts]
    return dict(zip(texts, vectors, strict=True))


def _check_size(store: Store, size: int, sizes: set[tuple[str, int]]) -> None:
    """One vector of another size makes every search of the group fail."""
    for project, theirs in sorted(sizes):
        if project != store.project and theirs != size:
            raise AdrlError(
                "embedding_mismatch",
                f"{project} has embeddings of size {theirs} in {store.group}; yours have {size}.",
                f"Set ADRL_EMBEDDING_DIMENSIONS={theirs}, or another `group_prefix` under [graph].",
            )

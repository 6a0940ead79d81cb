"""Asking the graph: Graphiti's hybrid search, and the decisions behind a task, feature or epic."""

import asyncio
import re
from collections.abc import Collection, Mapping
from typing import Any, Final

from graphiti_core.nodes import EntityNode
from graphiti_core.search.search import search as hybrid_search
from graphiti_core.search.search_config import NodeSearchConfig, NodeSearchMethod, SearchConfig
from graphiti_core.search.search_filters import SearchFilters
from graphiti_core.search.search_utils import calculate_cosine_similarity, get_embeddings_for_nodes

from lifecycle.graph.clients import NO_MODEL, name_of, reads
from lifecycle.graph.nodes import project_label
from lifecycle.graph.store import Store
from lifecycle.text.words import STOP_WORDS

_KEYS: Final = ("project", "title", "status", "date", "file", "decision", "superseded_by")
#: Graphiti drops a full-text query that is much longer.
_MOST_WORDS: Final = 40
#: What Graphiti's fused rank, from 0 to 2, counts for beside the cosine.
_FUSION_WEIGHT: Final = 0.1

Hit = dict[str, Any]


async def find(
    store: Store,
    query: str,
    *,
    sources: Mapping[str, str | None],
    statuses: Collection[str],
    all_projects: bool,
    limit: int,
) -> list[Hit]:
    """`sources` may name a Task, a Feature and an Epic. No query lists all their decisions."""
    sizes = await store.vector_sizes()
    if not limit or not any(all_projects or project == store.project for project, _ in sizes):
        return []
    label = "Decision" if all_projects else project_label(store.project)
    behind = [await _behind(store, label, kind, name) for kind, name in sources.items() if name]

    def passes(hit: Hit) -> bool:
        is_behind_all = all(_key(hit) in found for found in behind)
        return is_behind_all and (not statuses or hit["status"] in statuses)

    if not query.strip():
        listed = [hit for _, hit in sorted(behind[0].items())] if behind else []
        return list(filter(passes, listed))[:limit]
    vector = await _query_vector(store, query, {size for _, size in sizes})
    # Graphiti cannot filter nodes by attribute, so more are fetched until enough pass.
    fetched = limit
    while True:
        hits, is_all = await _hybrid(store, query, vector, label, fetched)
        passing = list(filter(passes, hits))
        if len(passing) >= limit or is_all:
            return passing[:limit]
        fetched *= 5


async def _behind(store: Store, label: str, kind: str, name: str) -> dict[tuple[str, str], Hit]:
    columns = ", ".join(f"n.{key} AS {key}" for key in ("adr_id", *_KEYS))
    rows = await store.rows(
        f"MATCH (source:{kind})<-[:RELATES_TO]-(n:{label})"
        " WHERE n.group_id = $group AND n.adr_id IS NOT NULL"
        f" AND toLower(source.name) = toLower($name) RETURN {columns}",
        name=_valid(name).strip(),
    )
    return {_key(hit): hit for hit in map(_hit, rows)}


async def _query_vector(store: Store, query: str, sizes: set[int]) -> list[float] | None:
    """None where only words can be compared."""
    if await asyncio.to_thread(name_of, store.client.embedder) == NO_MODEL:
        return None
    async with store.in_time():
        vector = await store.client.embedder.create([_valid(" ".join(query.split()))])
    return vector if sizes == {len(vector)} else None


async def _hybrid(
    store: Store, query: str, vector: list[float] | None, label: str, limit: int
) -> tuple[list[Hit], bool]:
    """The hits, and whether a higher limit would find no more."""
    found = await _ask(store, query, vector, label, limit)
    scores = {node.uuid: _FUSION_WEIGHT * fused for node, fused in found}
    nodes = [node for node, _ in found if "adr_id" in node.attributes]
    if vector:
        comparable = [node for node in nodes if _is_comparable(store, query, node)]
        async with store.in_time():
            embeddings = await get_embeddings_for_nodes(store.driver, comparable)
        cosines = {uuid: calculate_cosine_similarity(vector, v) for uuid, v in embeddings.items()}
        if len(comparable) < len(nodes):
            # The others count only if their words match, and then as much as the closest.
            by_words = await _ask(store, query, None, label, limit)
            best = max(cosines.values(), default=0.0)
            cosines = {node.uuid: best for node, _ in by_words} | cosines
        nodes = [node for node in nodes if node.uuid in cosines]
        # The database ranks words poorly, yet Graphiti's fusion trusts that as much as the vectors.
        scores = {node.uuid: scores[node.uuid] + cosines[node.uuid] for node in nodes}
    nodes.sort(key=lambda node: -scores[node.uuid])
    return [_hit(node.attributes) for node in nodes], len(found) < limit


def _is_comparable(store: Store, query: str, node: EntityNode) -> bool:
    """Whether the cosine of the two says anything."""
    embedder = store.client.embedder
    is_legible_alike = reads(embedder, node.attributes["title"]) == reads(embedder, query)
    return node.attributes["embedder"] == name_of(embedder) and is_legible_alike


async def _ask(
    store: Store, query: str, vector: list[float] | None, label: str, limit: int
) -> list[tuple[EntityNode, float]]:
    words = re.findall(r"[^\W_]+", query)
    telling = [word for word in words if word.lower() not in STOP_WORDS] or words
    if not telling:
        return []
    methods = [NodeSearchMethod.bm25, *([NodeSearchMethod.cosine_similarity] if vector else [])]
    async with store.in_time():
        found = await hybrid_search(
            store.client.clients,
            " ".join(telling[:_MOST_WORDS]),
            [store.group],
            SearchConfig(node_config=NodeSearchConfig(search_methods=methods), limit=limit),
            SearchFilters(node_labels=[label]),
            query_vector=vector,
            driver=store.driver,
        )
    return list(zip(found.nodes, found.node_reranker_scores, strict=True))


def _hit(attributes: Mapping[str, Any]) -> Hit:
    return {"id": attributes["adr_id"], **{key: attributes.get(key) for key in _KEYS}}


def _key(hit: Hit) -> tuple[str, str]:
    return hit["project"], hit["id"]


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()

"""One project's part of the graph. Every query that changes it is bound to the project's key."""

import asyncio
import datetime as dt
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Final, NamedTuple

from graphiti_core import Graphiti
from graphiti_core.driver.driver import GraphProvider
from graphiti_core.edges import EntityEdge, EpisodicEdge
from graphiti_core.nodes import EntityNode, EpisodeType, EpisodicNode
from graphiti_core.search.search import search as hybrid_search
from graphiti_core.search.search_config import NodeSearchConfig, NodeSearchMethod, SearchConfig
from graphiti_core.search.search_filters import SearchFilters
from graphiti_core.search.search_utils import calculate_cosine_similarity, get_embeddings_for_nodes
from graphiti_core.utils.bulk_utils import add_nodes_and_edges_bulk

from detectors.words import STOP_WORDS
from lifecycle.core.errors import AdrlError
from lifecycle.graph.connection import NO_MODEL, name_of, reads
from lifecycle.graph.drawing import FORMAT, Drawing, Entity, Fact, project_label, uuid_of
from lifecycle.graph.settings import group_of
from lifecycle.project.workspace import Workspace

_OWN: Final = "n.group_id = $group AND n.project = $project"

Vectors = dict[str, list[float]]

_KEYS: Final = ("project", "title", "status", "date", "file", "decision", "superseded_by")
#: Graphiti drops a full-text query that is much longer.
_MOST_WORDS: Final = 40
#: What Graphiti's fused rank, from 0 to 2, counts for beside the cosine.
_FUSION_WEIGHT: Final = 0.1

Hit = dict[str, Any]


class Stored(NamedTuple):
    """A decision that the graph holds. It has no digest until all of it has been written."""

    id: str
    digest: str
    marks: list[str]
    embedder: str


class Store:
    def __init__(
        self, client: Graphiti, workspace: Workspace, project: str, seconds: float
    ) -> None:
        self.client, self.workspace, self.project = client, workspace, project
        self.group = group = group_of(workspace)
        self._seconds = seconds
        # On FalkorDB each group is a graph of its own, which is where Graphiti's searches look.
        is_falkor = client.driver.provider == GraphProvider.FALKORDB
        self.driver = client.driver.with_database(group) if is_falkor else client.driver

    def in_time(self) -> asyncio.Timeout:
        """Around each request, so that a server that hangs cannot hang its caller."""
        return asyncio.timeout(self._seconds)

    async def rows(self, cypher: str, **parameters: Any) -> list[Any]:
        async with self.in_time():
            bound = {"group": self.group, "project": self.project, **parameters}
            return list((await self.driver.execute_query(cypher, **bound))[0])

    async def prepare(self) -> None:
        async with self.in_time():
            await self.driver.build_indices_and_constraints()

    async def decisions(self) -> dict[str, Stored]:
        # Collected into one row, since a server may cap the rows of a result.
        (row,) = await self.rows(
            f"MATCH (n:Decision) WHERE {_OWN} RETURN max(n.adrl_format) AS format,"
            " collect([n.adr_id, coalesce(n.digest, ''), n.marks, n.embedder]) AS found"
        )
        if (row["format"] or 0) > FORMAT:
            message = f"A newer adrl wrote {self.project} to the graph, in format {row['format']}."
            raise AdrlError("newer_format", message, "Upgrade adr-lifecycle.")
        return {values[0]: Stored(*values) for values in row["found"]}

    async def vector_sizes(self) -> set[tuple[str, int]]:
        """Each project in the group, with the size of its embeddings."""
        found = await self.rows(
            "MATCH (n:Decision) WHERE n.group_id = $group AND n.adrl_format IS NOT NULL"
            " RETURN DISTINCT n.project AS project, n.dimensions AS size"
        )
        return {(row["project"], row["size"]) for row in found}

    async def write(
        self,
        drawings: Sequence[Drawing],
        entities: Sequence[Entity],
        vectors: Vectors,
        embedder: str,
    ) -> None:
        """`vectors` has the meaning of each of the entities to save."""
        now = dt.datetime.now(dt.UTC)
        made = {drawing.decision.uuid: _moment(drawing.made) for drawing in drawings}
        nodes = [self._node(t, vectors, embedder, made.get(t.uuid) or now) for t in entities]
        episodes, mentions, edges = [], [], []
        for drawing in drawings:
            vector = vectors[drawing.decision.meaning]
            own = [self._edge(drawing, fact, vector, now) for fact in drawing.facts]
            episodes.append(self._episode(drawing, own, now))
            named = [drawing.decision.uuid, *(fact.target.uuid for fact in drawing.facts)]
            mentions += [self._mention(drawing, entity, now) for entity in dict.fromkeys(named)]
            edges += own
        async with self.in_time():
            await add_nodes_and_edges_bulk(
                self.driver, episodes, mentions, nodes, edges, self.client.embedder
            )
        await self.rows(
            "UNWIND $uuids AS uuid MATCH (:Entity {uuid: uuid})-[e:RELATES_TO]->()"
            " WHERE e.project = $project AND NOT e.uuid IN $kept DELETE e",
            uuids=list(made),
            kept=[edge.uuid for edge in edges],
        )
        await self.rows(
            "UNWIND $uuids AS uuid MATCH (:Episodic {uuid: uuid})-[e:MENTIONS]->()"
            " WHERE NOT e.uuid IN $kept DELETE e",
            uuids=[episode.uuid for episode in episodes],
            kept=[mention.uuid for mention in mentions],
        )
        # Last, so that a record whose writing was cut short still counts as lagging.
        await self.rows(
            "UNWIND $done AS one MATCH (n:Entity {uuid: one.uuid}) SET n.digest = one.digest",
            done=[{"uuid": d.decision.uuid, "digest": d.digest(embedder)} for d in drawings],
        )

    async def remove(self, record_ids: Sequence[str]) -> None:
        # The entity goes last, since it is how an unfinished removal is found again.
        for label, kind in (("Episodic", "Episode"), ("Entity", "Decision")):
            await self.rows(
                f"UNWIND $uuids AS uuid MATCH (n:{label} {{uuid: uuid}}) DETACH DELETE n",
                uuids=[uuid_of(self.project, kind, name) for name in record_ids],
            )

    async def remove_unlinked(self) -> None:
        """The tasks, features and epics that nothing leads to any more."""
        await self.rows(
            f"MATCH (n:Entity) WHERE {_OWN} AND n.adrl_format IS NOT NULL AND n.adr_id IS NULL"
            " OPTIONAL MATCH (n)-[e]-() WITH n, count(e) AS edges WHERE edges = 0 DELETE n"
        )

    def _node(
        self, entity: Entity, vectors: Vectors, embedder: str, made: dt.datetime
    ) -> EntityNode:
        vector = vectors[entity.meaning]
        own = [project_label(self.project)] if entity.label == "Decision" else []
        ours = {"adrl_format": FORMAT, "embedder": embedder, "dimensions": len(vector)}
        return EntityNode(
            uuid=entity.uuid,
            name=entity.name,
            group_id=self.group,
            labels=[entity.label, *own],
            created_at=made,
            summary=entity.summary,
            name_embedding=vector,
            attributes={**entity.attributes, "project": self.project, **ours},
        )

    def _edge(
        self, drawing: Drawing, fact: Fact, vector: list[float], now: dt.datetime
    ) -> EntityEdge:
        start, end = _moment(fact.period.start), None
        if fact.period.end is not None:
            # It is over, even where the file does not say since when.
            end = _moment(fact.period.end) or start or now
        names = (drawing.id, fact.name, fact.target.uuid, fact.period.start)
        return EntityEdge(
            uuid=uuid_of(self.project, "Fact", *names),
            group_id=self.group,
            source_node_uuid=drawing.decision.uuid,
            target_node_uuid=fact.target.uuid,
            name=fact.name,
            fact=fact.text,
            fact_embedding=vector,
            episodes=[uuid_of(self.project, "Episode", drawing.id)],
            created_at=_moment(drawing.made) or now,
            valid_at=start,
            invalid_at=end,
            expired_at=end,
            attributes={"project": self.project},
        )

    def _episode(self, drawing: Drawing, edges: list[EntityEdge], now: dt.datetime) -> EpisodicNode:
        return EpisodicNode(
            uuid=uuid_of(self.project, "Episode", drawing.id),
            name=f"adr_{drawing.id}",
            group_id=self.group,
            source=EpisodeType.json,
            source_description=f"Architecture decision record of {self.project}",
            content=drawing.episode,
            created_at=now,
            valid_at=_moment(drawing.made) or now,
            entity_edges=[edge.uuid for edge in edges],
        )

    def _mention(self, drawing: Drawing, entity: str, now: dt.datetime) -> EpisodicEdge:
        return EpisodicEdge(
            uuid=uuid_of(self.project, "Mention", drawing.id, entity),
            group_id=self.group,
            source_node_uuid=uuid_of(self.project, "Episode", drawing.id),
            target_node_uuid=entity,
            created_at=now,
        )


def _moment(iso: str) -> dt.datetime | None:
    """A bare date is taken in UTC, so that every clone writes the same time."""
    moment = dt.datetime.fromisoformat(iso) if iso else None
    return moment.replace(tzinfo=moment.tzinfo or dt.UTC) if moment else None


async def find(
    store: Store,
    query: str,
    *,
    limit: int,
    statuses: Collection[str],
    all_projects: bool = False,
    **sources: str | None,
) -> list[Hit]:
    """`sources` may name a task, a feature and an epic. No query lists all their decisions."""
    sizes = await store.vector_sizes()
    if not limit or not any(all_projects or project == store.project for project, _ in sizes):
        return []
    label = "Decision" if all_projects else project_label(store.project)
    by_source = [
        await _decided_for(store, label, kind, name) for kind, name in sources.items() if name
    ]

    def passes(hit: Hit) -> bool:
        has_each_source = all(_key(hit) in found for found in by_source)
        return has_each_source and (not statuses or hit["status"] in statuses)

    if not query.strip():
        listed = [hit for _, hit in sorted(by_source[0].items())] if by_source else []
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


async def _decided_for(
    store: Store, label: str, kind: str, name: str
) -> dict[tuple[str, str], Hit]:
    columns = ", ".join(f"n.{key} AS {key}" for key in ("adr_id", *_KEYS))
    rows = await store.rows(
        f"MATCH (source:{kind.title()})<-[:RELATES_TO]-(n:{label})"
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
    keywords = [word for word in words if word.lower() not in STOP_WORDS] or words
    if not keywords:
        return []
    methods = [NodeSearchMethod.bm25, *([NodeSearchMethod.cosine_similarity] if vector else [])]
    async with store.in_time():
        found = await hybrid_search(
            store.client.clients,
            " ".join(keywords[:_MOST_WORDS]),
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

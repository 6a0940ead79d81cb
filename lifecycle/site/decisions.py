"""The records as a graph: who links to whom, and what is in force in a retired record's place."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from typing import Any, Final, NamedTuple

from lifecycle.core.adr.vocabulary import INVERSE, ADRStatus, LinkKind, numbered_id
from lifecycle.project.record_names import RECORD_SUFFIXES
from lifecycle.records.views import is_in_force

#: A record as `show --json` gives it.
Record = dict[str, Any]

#: A link in the running text, which claims no relation.
MENTIONS: Final = "mentions"
#: The kinds that an edge can have, strongest first.
EDGE_KINDS: Final = (LinkKind.SUPERSEDES, LinkKind.AMENDS, LinkKind.RELATES, MENTIONS)


class Edge(NamedTuple):
    """`source` supersedes, amends, relates to or mentions `target`."""

    source: str
    kind: str
    target: str


class Decisions:
    def __init__(self, records: Iterable[Record], mentions: Iterable[tuple[str, str]] = ()) -> None:
        self.by_id = {record["id"]: record for record in records}
        self.position = {record_id: at for at, record_id in enumerate(self.by_id)}
        #: Each link once, whichever of its two records states it.
        self.edges = self._with_mentions(self._find_edges(), mentions)
        self._touching: dict[str, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            self._touching[edge.source].append(edge)
            self._touching[edge.target].append(edge)
        self._heirs: dict[str, list[str]] = {}
        # Newest first, so that each walk down a long chain ends at an answer already found.
        for record_id in reversed(self.by_id):
            self._heirs[record_id] = self._walk_to_heirs(record_id)

    def edges_of(self, record_id: str) -> list[Edge]:
        return self._touching.get(record_id, [])

    def linked(self, record_id: str, kind: LinkKind) -> list[Record]:
        edges = self.edges_of(record_id)
        ids = [e.target for e in edges if e.source == record_id and e.kind is kind]
        ids += [e.source for e in edges if e.target == record_id and e.kind is INVERSE[kind]]
        return [self.by_id[other] for other in ids]

    def mentioning(self, record_id: str) -> list[Record]:
        edges = (edge for edge in self.edges_of(record_id) if edge.kind == MENTIONS)
        return [self.by_id[edge.source] for edge in edges if edge.target == record_id]

    def verb(self, edge: Edge) -> str:
        """A successor that is proposed or rejected has retired nothing yet."""
        is_pending = (
            edge.kind is LinkKind.SUPERSEDES
            and self.by_id[edge.source]["status"] in (ADRStatus.PROPOSED, ADRStatus.REJECTED)
            and not self._was_retired_by(edge.target, edge.source)
        )
        return "would supersede" if is_pending else str(edge.kind)

    def _was_retired_by(self, old: str, new: str) -> bool:
        record = self.by_id[old]
        return record["status"] == ADRStatus.SUPERSEDED and new in record["superseded_by"]

    def groups(self, record_id: str) -> list[tuple[str, LinkKind | None, list[Record]]]:
        """The linked records under their labels. A proposal is set apart from real successors."""
        groups: list[tuple[str, LinkKind | None, list[Record]]] = []
        for kind in LinkKind:
            label = "Related" if kind is LinkKind.RELATES else kind.replace("_", " ").capitalize()
            others = self.linked(record_id, kind)
            edges = [Edge(other["id"], INVERSE[kind], record_id) for other in others]
            pending = [o for o, e in zip(others, edges, strict=True) if self.verb(e) != e.kind]
            groups.append((label, kind, [other for other in others if other not in pending]))
            groups += [("Proposed replacement", None, pending)] if pending else []
        return groups

    def in_force_instead(self, record_id: str) -> list[Record]:
        """The end of the chain of successors or, for a rejected record, the choice that stands."""
        record = self.by_id[record_id]
        found = self._heirs[record_id]
        if not found and record["status"] == ADRStatus.REJECTED:
            epic = record["source_epic_id"]
            rivals = self.linked(record_id, LinkKind.SUPERSEDES)
            rivals += (
                [r for r in self.by_id.values() if r["source_epic_id"] == epic] if epic else []
            )
            found = [heir for rival in rivals for heir in self._heirs[rival["id"]]]
        return [self.by_id[heir] for heir in dict.fromkeys(found) if heir != record_id]

    def _walk_to_heirs(self, record_id: str) -> list[str]:
        heirs, seen, waiting = [], {record_id}, [record_id]
        while waiting:
            current = waiting.pop()
            if current in self._heirs:
                heirs += self._heirs[current]
            elif is_in_force(self.by_id[current]):
                heirs.append(current)
            else:
                # Only what the record's own row in `adrl list` says.
                successors = self.by_id.keys() & self.by_id[current]["superseded_by"]
                waiting += successors - seen
                seen |= successors
        return sorted(set(heirs), key=self.position.__getitem__)

    @staticmethod
    def _with_mentions(edges: list[Edge], mentions: Iterable[tuple[str, str]]) -> list[Edge]:
        joined = {frozenset((edge.source, edge.target)) for edge in edges}
        pairs = (pair for pair in mentions if pair[0] != pair[1] and frozenset(pair) not in joined)
        return edges + [Edge(source, MENTIONS, target) for source, target in dict.fromkeys(pairs)]

    def _is_backwards(self, edge: Edge, edges: Container[Edge]) -> bool:
        """Of a supersession that is stated both ways, the way that the statuses do not bear out."""
        reverse = Edge(edge.target, edge.kind, edge.source)
        if edge.kind is not LinkKind.SUPERSEDES or reverse not in edges:
            return False

        def support(each: Edge) -> tuple[bool, bool, int]:
            old = self.by_id[each.target]
            is_retired = old["status"] == ADRStatus.SUPERSEDED
            return is_retired, each.source in old["superseded_by"], self.position[each.source]

        return support(edge) < support(reverse)

    def _find_edges(self) -> list[Edge]:
        edges: dict[Edge, None] = {}
        for record_id, record in self.by_id.items():
            for link in record["links"]:
                kind, other = LinkKind(link["kind"]), link["target"]
                if other == record_id or other not in self.by_id:
                    continue
                is_backward = kind not in EDGE_KINDS or (
                    kind is LinkKind.RELATES and self.position[other] > self.position[record_id]
                )
                edge = Edge(record_id, kind, other)
                edges[Edge(other, INVERSE[kind], record_id) if is_backward else edge] = None
        edges = {edge: None for edge in edges if not self._is_backwards(edge, edges)}
        strong = {frozenset((e.source, e.target)) for e in edges if e.kind is not LinkKind.RELATES}
        kept = [
            edge
            for edge in edges
            if edge.kind is not LinkKind.RELATES or {edge.source, edge.target} not in strong
        ]
        return sorted(kept, key=lambda edge: EDGE_KINDS.index(edge.kind))


def label_of(record: Mapping[str, Any]) -> str:
    """A short name: the id may be a whole path, and a record with no number has none."""
    return "" if record["number"] is None else _short_id(record["id"], record["number"])


def _short_id(record_id: str, number: int) -> str:
    if not record_id.lower().endswith(RECORD_SUFFIXES):
        return record_id
    return "".join(record_id.rpartition(":")[:2]) + numbered_id(number)

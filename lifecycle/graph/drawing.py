"""A record as the nodes and edges that stand for it in the graph."""

import hashlib
import json
import uuid
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Final, NamedTuple

from detectors.text import shorten
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.formats.passages import plain
from lifecycle.records.catalog import Catalog
from lifecycle.records.retirement import why_dropped
from lifecycle.records.views import RecordView
from lifecycle.search import query
from lifecycle.search.query import UNSTATED, Period

#: Stored on every node. An adrl that finds a higher one leaves the project alone.
FORMAT: Final = 1
_NAMESPACE: Final = uuid.UUID("0b7c5f0e-6a0d-4c53-9a56-3f1d2f6ad7a1")
_INTENT: Final = ("PROPOSES_TO_SUPERSEDE", "was proposed in place of")
_LINK_FACTS: Final[dict[str, tuple[str, str]]] = {
    LinkKind.SUPERSEDES: ("SUPERSEDES", "supersedes"),
    LinkKind.AMENDS: ("AMENDS", "amends"),
    LinkKind.RELATES: ("RELATED_TO", "is related to"),
}
_STATED_BACKWARDS: Final[dict[str, str]] = {
    LinkKind.SUPERSEDED_BY: LinkKind.SUPERSEDES,
    LinkKind.AMENDED_BY: LinkKind.AMENDS,
}


class Entity(NamedTuple):
    uuid: str
    label: str
    name: str
    summary: str
    #: The text to embed.
    meaning: str
    attributes: dict[str, Any]


class Fact(NamedTuple):
    """An edge from a record."""

    name: str
    text: str
    target: Entity
    period: Period


class Drawing(NamedTuple):
    id: str
    decision: Entity
    #: The record as JSON.
    episode: str
    #: When the record was made, if it says.
    made: str
    facts: list[Fact]

    def digest(self, embedder: str) -> str:
        # A linked record's own changes are its own to write.
        facts = [(fact.name, fact.text, fact.target.uuid, fact.period) for fact in self.facts]
        return _hash(FORMAT, embedder, self.decision, self.episode, facts)


def uuid_of(project: str, *names: object) -> str:
    return str(uuid.uuid5(_NAMESPACE, json.dumps([project, *names])))


def project_label(project: str) -> str:
    """On each of a project's decisions, since Graphiti's search filters nodes by label."""
    return f"Decision_{_hash(project)}"


def file_mark(path: str) -> str:
    return _hash(path)


def draw(catalog: Catalog, project: str) -> list[Drawing]:
    records = {row["id"]: catalog.record(row["file"]) for row in catalog.summaries()}
    entities = {name: _decision(catalog, project, record) for name, record in records.items()}
    periods = {name: query.periods(record) for name, record in records.items()}
    links = _links(records)
    successors: dict[str, list[str]] = defaultdict(list)
    for name, targets in links.items():
        for kind, target in targets:
            if kind == LinkKind.SUPERSEDES:
                successors[target] += [period.start for period in periods[name]]
    drawings = []
    for name, record in records.items():
        spans = [query.ended_by(period, successors[name]) for period in periods[name]]
        spans = spans or [_never_in_force(record)]
        linked = [(kind, entities[target]) for kind, target in links[name]]
        facts = list(_facts(project, record, spans, linked))
        episode = _episode(record, project)
        drawings.append(Drawing(name, entities[name], episode, _made(record), facts))
    return drawings


def _episode(record: RecordView, project: str) -> str:
    """The JSON of an `ADREntity`, which names only the first predecessor and successor."""
    fields = {name: value for name, value in record.items() if name != "file"}
    fields["supersedes"] = next(iter(record["supersedes"]), None)
    fields["superseded_by"] = next(iter(record["superseded_by"]), None)
    return json.dumps(fields | {"project": project}, ensure_ascii=False)


def _links(records: dict[str, RecordView]) -> dict[str, list[tuple[str, str]]]:
    """Each link once, from the later record, whichever of the two files states it."""
    links = defaultdict(set)
    for name, record in records.items():
        for link in record["links"]:
            kind, target = link["kind"], link["target"]
            if target not in records or target == name:
                continue
            if kind in _STATED_BACKWARDS:
                links[target].add((_STATED_BACKWARDS[kind], name))
            else:
                links[name].add((kind, target))
    return {name: sorted(links[name]) for name in records}


def _decision(catalog: Catalog, project: str, record: RecordView) -> Entity:
    title = record["title"]
    decision = _brief(record["decision"] or record["context"] or catalog.text(record["path"]), 1000)
    successors = [link["target"] for link in record["links"] if link["kind"] == "superseded_by"]
    parts = {
        "Status": " by ".join(filter(None, [record["status"], ", ".join(successors)])),
        "Decision": decision,
        "Rationale": _brief(record["rationale"], 600),
        "Context": _brief(record["context"], 600),
        "Alternatives": _brief("; ".join(record["alternatives_considered"]), 400),
        "Caveats": _brief("; ".join(record["caveats"]), 400),
        "Learned": _brief(why_dropped(catalog, record), 400),
        "Tags": ", ".join(record["tags"]),
    }
    attributes = {
        "adr_id": record["id"],
        "title": title,
        "status": record["status"],
        "date": record["date"],
        "file": record["path"],
        "decision": decision,
        "superseded_by": successors,
        # One or the other stays the same when the record's id changes.
        "marks": [_hash(title, _made(record)), file_mark(record["path"])],
    }
    return Entity(
        uuid_of(project, "Decision", record["id"]),
        "Decision",
        f"{record['id']}: {title}",
        "\n".join(f"{name}: {text}" for name, text in parts.items() if text),
        f"{title}. {shorten(decision, 300)} {shorten(parts['Context'], 200)}",
        attributes,
    )


def _facts(
    project: str, record: RecordView, spans: list[Period], linked: list[tuple[str, Entity]]
) -> Iterator[Fact]:
    subject = f'{record["id"]} "{record["title"]}"'
    verb = {"proposed": "proposed", "rejected": "rejected"}.get(record["status"], "decided")
    outcome = _brief(record["decision"], 300)
    for span in spans:
        text = f"{subject} was {verb} in {project}" + (f": {outcome}" if outcome else ".")
        yield Fact("DECIDED_IN", text, _source(project, "Project", project), span)
    for label in ("Task", "Feature", "Epic"):
        if name := str(record.get(f"source_{label.lower()}_id") or ""):
            text = f"{subject} was {verb} for {label.lower()} {name}."
            source = _source(project, label, name)
            yield Fact(f"DECIDED_FOR_{label.upper()}", text, source, spans[-1])
    for kind, other in linked:
        is_intent = kind == LinkKind.SUPERSEDES and verb != "decided"
        name, words = _INTENT if is_intent else _LINK_FACTS[kind]
        text = f'{subject} {words} {other.attributes["adr_id"]} "{other.attributes["title"]}".'
        # A replacement stays a fact after the successor is retired in its turn.
        period = spans[-1]._replace(end=None) if name == "SUPERSEDES" else spans[-1]
        yield Fact(name, text, other, period)


def _source(project: str, label: str, name: str) -> Entity:
    summary = f"{label} {name}" + ("" if label == "Project" else f" of {project}")
    return Entity(uuid_of(project, label, name), label, name, summary, name, {})


def _never_in_force(record: RecordView) -> Period:
    """A proposal has not begun. Anything else is over as soon as it starts."""
    if record["status"] == ADRStatus.PROPOSED:
        return Period(UNSTATED, None)
    moment = record["history"][-1]["at"] if record["history"] else _made(record)
    return Period(moment, moment)


def _made(record: RecordView) -> str:
    return str(record["created_at"] or record["date"] or UNSTATED)


def _brief(text: str, most: int) -> str:
    return shorten(plain(text[: most * 4]), most)


def _hash(*values: object) -> str:
    return hashlib.blake2b(json.dumps(values).encode(), digest_size=8).hexdigest()

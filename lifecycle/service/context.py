"""The decisions that bind some files or a task, as text that fits an agent's budget."""

import os
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.core.errors import BadInput
from lifecycle.project.workspace import PathLike
from lifecycle.records.catalog import Catalog
from lifecycle.records.retirement import why_dropped
from lifecycle.records.views import Summary
from lifecycle.scope.excerpts import excerpt
from lifecycle.service.governing import Basis, Governing, governing, standing_for
from lifecycle.text.lines import shorten

_IN_FORCE: Final = "Decisions in force:"
_REJECTED: Final = "Already rejected:"
#: Entries get shorter before any is left out.
_DETAIL_CHARS: Final = (600, 300, 140)
#: Past this many, a decision is cut at its start, with no look at the file.
_MOST_TAILORED: Final = 8
_TOPIC_HITS: Final = 8
#: A hit that scores below this share of the best one only has a word in common with the topic.
_TOPIC_SHARE: Final = 0.35
#: Of the best hit. Search only ranks, so even that may be beside the point.
_TOPIC_CONFIDENCE: Final = 0.7


class ContextRecord(Summary):
    decision: str
    rationale: str
    caveats: list[str]
    scope: list[str]
    #: Why it was rejected, if it was.
    why: str
    #: Why it applies.
    matched: str
    #: Only `scope` was declared by a person.
    basis: Basis
    #: From 0 to 1. A declared scope has 1.
    confidence: float
    #: The part of the decision that bears on the file.
    excerpt: str


class Context(NamedTuple):
    #: The records in `text`, in its order.
    records: list[ContextRecord]
    #: Never longer than the budget. Empty if nothing was found.
    text: str
    #: How many more apply, but did not fit.
    omitted: int


class _Lead(NamedTuple):
    link: Governing
    #: The path that was asked about. Empty for a topic.
    place: str


def context_for(
    catalog: Catalog,
    paths: Iterable[PathLike] = (),
    *,
    topic: str = "",
    budget: int,
    exclude: Iterable[str] = (),
    lexical: bool = True,
    infer: bool = True,
    wait: bool = True,
) -> Context:
    """`paths`, `infer` and `wait` are as for `governing`. `exclude` holds ids already shown."""
    if budget < 0:
        raise BadInput("bad_input", "The budget cannot be negative.", "Give it in characters.")
    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    by_place = governing(catalog, named, infer=infer, wait=wait)
    leads = [_Lead(link, place) for place, links in by_place.items() for link in links]
    if len(by_place) > 1:
        leads.sort(key=lambda lead: -lead.link.confidence)
    leads += [_Lead(link, "") for link in _by_topic(catalog, topic, lexical)]
    shown = {catalog.path_of(record_id) for record_id in exclude}
    binding: dict[str, _Lead] = {}
    for lead in leads:
        if lead.link.record not in shown:
            binding.setdefault(lead.link.record, lead)
    ordered = sorted(binding.values(), key=lambda lead: lead.link.status not in IN_FORCE)
    return _fitted(catalog, ordered, budget)


def _by_topic(catalog: Catalog, topic: str, lexical: bool) -> Iterator[Governing]:
    if not topic.strip():
        return
    from lifecycle.search.query import search

    statuses = (*IN_FORCE, ADRStatus.REJECTED, ADRStatus.SUPERSEDED)
    for hit in search(catalog, topic, statuses=statuses, limit=_TOPIC_HITS, lexical=lexical):
        if hit["score"] >= _TOPIC_SHARE:
            confidence = round(_TOPIC_CONFIDENCE * min(hit["score"], 1), 2)
            link = Governing(hit["file"], hit["status"], "inferred", confidence, "topic")
            yield from standing_for(catalog, link)


def _fitted(catalog: Catalog, leads: list[_Lead], budget: int) -> Context:
    # No entry is shorter than this, so no more records than these need to be read.
    records = [
        _record(catalog, lead if at < _MOST_TAILORED else lead._replace(place=""))
        for at, lead in enumerate(leads[: budget // len("- ADR-0001 x")])
    ]
    for detail in _DETAIL_CHARS:
        text = _render(records, detail, len(leads) - len(records))
        if len(text) <= budget:
            return Context(records, text, len(leads) - len(records))
    for detail in (_DETAIL_CHARS[-1], 0):
        kept = 0
        while kept < len(records):
            if len(_render(records[: kept + 1], detail, len(leads) - kept - 1)) > budget:
                break
            kept += 1
        if kept:
            omitted = len(leads) - kept
            return Context(records[:kept], _render(records[:kept], detail, omitted), omitted)
    return Context([], "", len(leads))


def _record(catalog: Catalog, lead: _Lead) -> ContextRecord:
    link = lead.link
    fields = catalog.stored_fields(link.record)
    return {
        **catalog.summary(link.record),
        "decision": fields["decision"],
        "rationale": fields["rationale"],
        "caveats": fields["caveats"],
        "scope": fields["scope"],
        "why": why_dropped(catalog, fields),
        "matched": link.evidence,
        "basis": link.basis,
        "confidence": link.confidence,
        "excerpt": excerpt(catalog, fields, lead.place),
    }


def _render(records: list[ContextRecord], detail: int, omitted: int) -> str:
    lines: list[str] = []
    for heading, is_binding in ((_IN_FORCE, True), (_REJECTED, False)):
        entries = [_entry(r, detail) for r in records if (r["status"] in IN_FORCE) == is_binding]
        lines += [heading, *entries] if entries else []
    if lines and omitted:
        lines.append(f"({omitted} more did not fit.)")
    return "\n".join(lines)


def _entry(record: ContextRecord, detail: int) -> str:
    label = " (no stated status)" if record["status"] == ADRStatus.UNKNOWN else ""
    lines = [f"- {shorten(record['id'], 200)} {shorten(record['title'], 120)}{label}"]
    if record["basis"] != "scope" and record["matched"] != "topic":
        lines[0] += f" [inferred: {shorten(record['matched'], 160)}]" if detail else " [inferred]"
    if record["status"] == ADRStatus.REJECTED:
        parts = [("Why not: ", record["why"])]
    else:
        parts = [("", record["excerpt"]), ("Caveat: ", "; ".join(record["caveats"]))]
    if detail:
        lines += [f"  {name}{_plain(t, detail)}" for name, t in parts if t]
    return "\n".join(lines)


def _plain(text: str, most: int) -> str:
    if any(mark in text for mark in ("[", "`", "**", "<!", "#", "://")):
        from lifecycle.text.passages import plain

        text = plain(text[: most * 4])
    return shorten(text, most)

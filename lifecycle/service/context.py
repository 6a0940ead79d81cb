"""The decisions that bind some files or a task, as text that fits an agent's budget."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.core.errors import BadInput
from lifecycle.project.workspace import PathLike
from lifecycle.records.catalog import Catalog
from lifecycle.records.retirement import now_in_force, why_dropped
from lifecycle.records.views import Summary
from lifecycle.scope import globs
from lifecycle.scope.path_index import PathIndex
from lifecycle.text.lines import shorten
from lifecycle.text.passages import plain

_IN_FORCE: Final = "Decisions in force:"
_REJECTED: Final = "Already rejected:"
#: Entries get shorter before any is left out.
_DETAIL_CHARS: Final = (600, 300, 140)
_TOPIC_HITS: Final = 8
#: A hit that scores below this share of the best one only has a word in common with the topic.
_TOPIC_SHARE: Final = 0.35


class ContextRecord(Summary):
    decision: str
    rationale: str
    caveats: list[str]
    scope: list[str]
    #: Why it was rejected, if it was.
    why: str
    #: Why it applies.
    matched: str


class Context(NamedTuple):
    #: The records in `text`, in its order.
    records: list[ContextRecord]
    #: Never longer than the budget. Empty if nothing applies.
    text: str
    #: How many more apply, but did not fit.
    omitted: int


class _Lead(NamedTuple):
    path: str
    status: str
    #: Why the record applies.
    matched: str


def context_for(
    catalog: Catalog,
    paths: Iterable[PathLike] = (),
    *,
    topic: str = "",
    budget: int,
    exclude: Iterable[str] = (),
    lexical: bool = True,
) -> Context:
    """Paths are absolute or relative to the project's root. `exclude` holds ids already shown."""
    if budget < 0:
        raise BadInput("bad_input", "The budget cannot be negative.", "Give it in characters.")
    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    leads = [*_by_place(catalog, named), *_by_topic(catalog, topic, lexical)]
    shown = {catalog.path_of(record_id) for record_id in exclude}
    binding: dict[str, _Lead] = {}
    for lead in leads:
        for current in _standing_for(catalog, lead):
            if current.path not in shown:
                binding.setdefault(current.path, current)
    ordered = sorted(binding.values(), key=lambda lead: lead.status not in IN_FORCE)
    return _fitted(catalog, ordered, budget)


def _by_place(catalog: Catalog, paths: Iterable[PathLike]) -> list[_Lead]:
    places = [place for path in paths if (place := catalog.workspace.relative(path)) is not None]
    if not places:
        return []
    root = catalog.workspace.root
    with PathIndex(catalog) as index:
        claims = [
            claim
            for place in dict.fromkeys(places)
            for claim in index.claims_on(place, is_folder=_may_be_folder(root / place))
        ]
    precision = {glob: globs.precision(glob) for glob in {claim.glob for claim in claims}}
    claims.sort(key=lambda c: (c.is_scope, precision[c.glob], c.date, c.path), reverse=True)
    return [
        _Lead(path, status, f"scope {glob}" if is_scope else f"mentions {glob.removeprefix('**/')}")
        for path, status, _, glob, is_scope in claims
    ]


def _may_be_folder(place: Path) -> bool:
    return os.path.isdir(place) or not (place.suffix or os.path.exists(place))


def _by_topic(catalog: Catalog, topic: str, lexical: bool) -> list[_Lead]:
    if not topic.strip():
        return []
    from lifecycle.search.query import search

    statuses = (*IN_FORCE, ADRStatus.REJECTED, ADRStatus.SUPERSEDED)
    hits = search(catalog, topic, statuses=statuses, limit=_TOPIC_HITS, lexical=lexical)
    return [_Lead(h["file"], h["status"], "topic") for h in hits if h["score"] >= _TOPIC_SHARE]


def _standing_for(catalog: Catalog, lead: _Lead) -> Iterator[_Lead]:
    if lead.status in IN_FORCE or lead.status == ADRStatus.REJECTED:
        yield lead
    elif lead.status == ADRStatus.SUPERSEDED:
        old = catalog.summary(lead.path)
        for new in now_in_force(catalog, old):
            # A successor with a scope of its own has said where it applies.
            if lead.matched == "topic" or not catalog.stored_fields(new["file"])["scope"]:
                yield _Lead(new["file"], new["status"], f"supersedes {old['id']}")


def _fitted(catalog: Catalog, leads: list[_Lead], budget: int) -> Context:
    # No entry is shorter than this, so no more records than these need to be read.
    records = [_record(catalog, lead) for lead in leads[: budget // len("- ADR-0001 x")]]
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
    fields = catalog.stored_fields(lead.path)
    return {
        **catalog.summary(lead.path),
        "decision": fields["decision"],
        "rationale": fields["rationale"],
        "caveats": fields["caveats"],
        "scope": fields["scope"],
        "why": why_dropped(catalog, fields),
        "matched": lead.matched,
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
    if record["status"] == ADRStatus.REJECTED:
        parts = [("Why not: ", record["why"])]
    else:
        parts = [("", record["decision"]), ("Caveat: ", "; ".join(record["caveats"]))]
    if detail:
        lines += [f"  {name}{shorten(plain(t[: detail * 4]), detail)}" for name, t in parts if t]
    return "\n".join(lines)

"""The decisions that bind some files or a task, as text that fits an agent's budget."""

import os
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Final, NamedTuple

from detectors.text import shorten, without_code
from lifecycle.codebase.files import read_source, stamp_of
from lifecycle.codebase.terms import Terms, file_terms, is_pair, name_terms
from lifecycle.context.governing import governing, standing_for
from lifecycle.context.profiles import Basis, Governing
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.core.errors import BadInput
from lifecycle.formats.passages import plain
from lifecycle.project.workspace import PathLike
from lifecycle.records.catalog import Catalog
from lifecycle.records.retirement import why_dropped
from lifecycle.records.views import Fields, Summary, is_in_force, status_words

_MOST_CHARS: Final = 400
_FRAGMENT_CHARS: Final = 25
_EMPTY_CHARS: Final = 60
_NAME_WORDS: Final = 4
_READ_CHARS: Final = 6_000
#: A decision that says no more than this, such as "Option 1", needs the rest of its record.
_EMPTY: Final = (
    r"(?i)\W*(?:(?:chosen |see )?(?:option|alternative|approach|proposal)\W*\w{0,2}\W*){0,2}"
)
_OPTION_LABEL: Final = r"^(?i:option|alternative) #?(?:\d\d?|[A-Z]) ?[:.)–—-]+ +(?=\S)"
_NO_PART: Final = r"(?i)status|date|change ?log|authors?|deciders|references|links|alternatives?\b"
_SENTENCE_END: Final = r"(?<=\w\w[.!?])\s+(?![a-z])(?:[-*]\s)?|(?<=[。！？])|(?:^|\s)[-*]\s"

_IN_FORCE: Final = "Decisions in force:"
_REJECTED: Final = "Already rejected:"
_RELATED: Final = "May be related:"
_MOST_RELATED: Final = 5
#: The lengths that entries grow through, the first one first, while there is room.
_DETAIL_CHARS: Final = (140, 300, 600)
#: Past this many, a decision is cut at its start, with no look at the file.
_MOST_TAILORED: Final = 8
_TOPIC_HITS: Final = 8
#: A hit that scores below this share of the best one only has a word in common with the topic.
_TOPIC_SHARE: Final = 0.35
#: Of the best hit. Search only ranks, so even that may be beside the point.
_TOPIC_CONFIDENCE: Final = 0.7
#: The most characters that `context` gives, unless told otherwise.
DEFAULT_BUDGET: Final = 4000


def excerpt(catalog: Catalog, fields: Fields, place: str) -> str:
    """Its summary, or a short decision. Of a long one, its start and what the file has most of."""
    if fields["summary"]:
        return fields["summary"]
    decision = fields["decision"][: _READ_CHARS if place else 4 * _MOST_CHARS]
    if len(decision) <= _MOST_CHARS and not re.fullmatch(_EMPTY, plain(decision)[:_EMPTY_CHARS]):
        return _with_reason(decision, fields["rationale"])
    prose = plain(without_code(decision))
    if len(prose) < _EMPTY_CHARS:
        parts = (p for p in catalog.sections(fields["path"]) if not re.match(_NO_PART, p.heading))
        prose = " ".join(part.text for part in parts)[:_READ_CHARS] or prose
    root = catalog.workspace.root
    in_file = _terms_of(root, place, stamp_of(str(root / place))) if place else {}
    if in_file.keys().isdisjoint(name_terms(prose) if place else ()):
        return shorten(prose, _MOST_CHARS) or decision
    return _closest_sentences(
        [each for each in re.split(_SENTENCE_END, prose) if each.strip()], in_file
    )


def _with_reason(decision: str, rationale: str) -> str:
    """A chosen option's bare name, such as "Option 5: Next.js", says little without its reason."""
    decision = re.sub(_OPTION_LABEL, "", decision)
    is_sentence = len(decision.split()) > _NAME_WORDS or decision[-1:] in ".!。"
    if is_sentence or not rationale or rationale[:20].casefold() in decision.casefold():
        return decision
    reason = re.sub(r"(?m)^\s*[-*] +(.*?)[.;,]?$", r"\1;", rationale[: 2 * _MOST_CHARS])
    return shorten(f"{decision}. Why: {plain(reason).rstrip(';')}", _MOST_CHARS)


@lru_cache(maxsize=4)
def _terms_of(root: Path, place: str, stamp: str) -> Terms:
    """`stamp` only keeps an old reading from being used."""
    return file_terms(place, read_source(root, place).text)


def _closest_sentences(sentences: list[str], in_file: Terms) -> str:
    shared = [in_file.keys() & name_terms(each) for each in sentences]
    having = Counter(term for terms in shared for term in terms)

    def bearing(at: int) -> float:
        worth = (
            min(in_file[t], 9) ** 0.5 * (1 + is_pair(t)) / having[t] ** 0.5 for t in shared[at]
        )
        return float(sum(worth) / (len(sentences[at]) + 100) ** 0.5)

    # The first sentence mostly says what was decided.
    ranked = sorted(range(len(sentences)), key=lambda at: (at > 0, -bearing(at), at))
    kept: dict[int, str] = {}
    room = _MOST_CHARS
    for at in ranked[:4]:
        sentence = shorten(sentences[at], _MOST_CHARS // 2 - 4)
        if len(sentence) + 3 > room or (kept and len(sentence) < _FRAGMENT_CHARS):
            continue
        kept[at] = sentence
        room -= len(sentence) + 3
    return " ".join(
        kept[at] if at - 1 in kept or not at else f"… {kept[at]}" for at in sorted(kept)
    )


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
    #: How many more apply, are cited or have it in scope, but did not fit.
    omitted: int
    #: Records that may be related, which `text` gives by title only.
    related: list[Summary]


class _Lead(NamedTuple):
    link: Governing
    #: The path that was asked about. Empty for a topic.
    place: str


def context_for(
    catalog: Catalog,
    paths: Iterable[PathLike] = (),
    *,
    topic: str = "",
    budget: int = DEFAULT_BUDGET,
    exclude: Iterable[str] = (),
    lexical: bool = False,
    infer: bool = True,
) -> Context:
    """The decisions that bind some files or a task.

    Paths are from the project's root. `exclude` holds the ids of records already shown.
    """
    if budget < 0:
        raise BadInput("bad_input", "The budget cannot be negative.", "Give it in characters.")
    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    by_place = governing(catalog, named, infer=infer, related=True)
    leads = [_Lead(link, place) for place, links in by_place.items() for link in links]
    if len(by_place) > 1:
        leads.sort(key=lambda lead: -lead.link.bearing)
    leads += [_Lead(link, "") for link in _by_topic(catalog, topic, lexical)]
    leads.sort(key=lambda lead: (lead.link.is_weak, lead.link.status == ADRStatus.REJECTED))
    shown = {catalog.path_of(record_id) for record_id in exclude}
    first: dict[str, _Lead] = {}
    for lead in leads:
        if lead.link.record not in shown:
            first.setdefault(lead.link.record, lead)
    firm = [lead for lead in first.values() if not lead.link.is_weak]
    weak = [lead.link for lead in first.values() if lead.link.is_weak]
    records, text = _fitted(catalog, firm, budget)
    related: list[Summary] = []
    for link in weak[:_MOST_RELATED] if len(records) == len(firm) else ():
        record = catalog.summary(link.record)
        heading = _heading(record, "" if is_in_force(record) else status_words(record))
        longer = "\n".join(filter(None, (text, "" if related else _RELATED, heading)))
        if len(longer) > budget:
            break
        text = longer
        related.append(record)
    unlisted = sum(link.basis in ("scope", "cited") for link in weak[len(related) :])
    if unlisted and len(longer := f"{text}\n({unlisted} more may be related.)".lstrip()) <= budget:
        text = longer
    return Context(records, text, len(firm) - len(records) + unlisted, related)


def _by_topic(catalog: Catalog, topic: str, lexical: bool) -> Iterator[Governing]:
    if not topic.strip():
        return
    from lifecycle.search.query import search

    statuses = (*IN_FORCE, ADRStatus.REJECTED, ADRStatus.SUPERSEDED)
    for hit in search(catalog, topic, statuses, _TOPIC_HITS, lexical=lexical):
        if hit["score"] >= _TOPIC_SHARE:
            confidence = round(_TOPIC_CONFIDENCE * min(hit["score"], 1), 2)
            link = Governing(hit["file"], hit["status"], "inferred", confidence, "topic")
            yield from standing_for(catalog, hit, link)


def _fitted(catalog: Catalog, leads: list[_Lead], budget: int) -> tuple[list[ContextRecord], str]:
    """As many records as fit. The later ones shrink to their titles before any is left out."""
    # No entry is shorter than this, so no more records than these need to be read.
    records = [
        _record(catalog, lead if at < _MOST_TAILORED else lead._replace(place=""))
        for at, lead in enumerate(leads[: budget // len("- ADR-0001 x")])
    ]
    count = bisect(
        range(1, len(records) + 1), budget, key=lambda n: len(_render(records, [0] * n, len(leads)))
    )
    details = [0] * count
    for detail in _DETAIL_CHARS if count == len(leads) else ():
        for at, before in enumerate(details):
            details[at] = detail
            if len(_render(records, details, len(leads))) > budget:
                details[at] = before
                return records, _render(records, details, len(leads))
    return records[: len(details)], _render(records, details, len(leads))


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


def _render(records: list[ContextRecord], details: list[int], total: int) -> str:
    """`details` has the length of each record's text, for as many records as are to be shown."""
    lines: list[str] = []
    for heading, is_binding in ((_IN_FORCE, True), (_REJECTED, False)):
        shown = zip(records, details, strict=False)
        entries = [_entry(r, detail) for r, detail in shown if is_in_force(r) == is_binding]
        lines += [heading, *entries] if entries else []
    if lines and total > len(details):
        lines.append(f"({total - len(details)} more did not fit.)")
    return "\n".join(lines)


def _heading(record: Summary, status: str) -> str:
    label = f" ({shorten(status)})" if status else ""
    return f"- {shorten(record['id'], 200)} {shorten(record['title'], 120)}{label}"


def _entry(record: ContextRecord, detail: int) -> str:
    is_unstated = record["status"] == ADRStatus.UNKNOWN
    lines = [_heading(record, "no stated status" if is_unstated else "")]
    if record["basis"] == "cited":
        lines[0] += f" [{record['matched']}]" if detail else ""
    elif record["basis"] != "scope" and record["matched"] != "topic":
        lines[0] += f" [inferred: {shorten(record['matched'], 160)}]" if detail else " [inferred]"
    if record["status"] == ADRStatus.REJECTED:
        parts = [("Why not: ", record["why"])]
    else:
        parts = [("", record["excerpt"]), ("Caveat: ", "; ".join(record["caveats"]))]
    if detail:
        lines += [f"  {name}{_plain(t, detail)}" for name, t in parts if t]
    return "\n".join(lines)


@lru_cache(maxsize=256)
def _plain(text: str, most: int) -> str:
    return shorten(plain(text[: most * 4]), most)

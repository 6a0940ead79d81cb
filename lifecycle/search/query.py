"""Ranked search over the records."""

import datetime as dt
import re
from collections.abc import Iterable, Sequence
from typing import Final, TypedDict

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.errors import BadInput
from lifecycle.records.catalog import Catalog
from lifecycle.records.retirement import now_in_force, why_dropped
from lifecycle.records.views import Summary
from lifecycle.search import lexical as by_words
from lifecycle.search import semantic
from lifecycle.search.terms import Terms, terms_of
from lifecycle.search.word_index import Filters, WordIndex
from lifecycle.text.lines import shorten
from lifecycle.text.passages import plain

MAX_QUERY_CHARS: Final = 100_000

_NAMED_RECORD: Final = re.compile(r"(?:\badr[-_ #]{0,2}|^\s*#?(?=\d+\s*$))(\d{1,12})\b", re.I)
#: What the first of another ranking gains, where the best score is 1.
_SUGGESTION: Final = 0.15
#: Of two records that match about as well, the one that still stands comes first.
STATUS_PRIOR: Final[dict[str, float]] = {
    ADRStatus.SUPERSEDED: 0.9,
    ADRStatus.DEPRECATED: 0.95,
    ADRStatus.REJECTED: 0.95,
}


class Successor(TypedDict):
    id: str
    title: str
    file: str
    location: str


class Hit(Summary):
    """An item of `search --json`."""

    #: From 0 to 1, where the best is 1.
    score: float
    passage: str
    decision: str
    rationale: str
    alternatives_considered: list[str]
    caveats: list[str]
    learnings: list[str]
    tags: list[str]
    #: Why it was rejected or deprecated, if it was.
    why: str
    now_in_force: list[Successor]


def search(
    catalog: Catalog,
    query: str,
    *,
    statuses: Iterable[str] = (),
    limit: int = 10,
    lexical: bool = False,
    tags: Iterable[str] = (),
    task: str | None = None,
    feature: str | None = None,
    trigger: str | None = None,
    as_of: dt.date | str | None = None,
    suggested: Sequence[str] = (),
) -> list[Hit]:
    """The best records first, filtered before the limit. An empty query lists what passes a filter.

    `suggested` is another ranking of paths, such as the graph's, to be merged in.
    """
    check_query(query, limit)
    catalog.look_closely()
    filters = Filters(tuple(statuses), tuple(tags), task, feature, trigger)
    named = _named(catalog, query)
    # A number that names a record is not also a word to look for.
    rest = _NAMED_RECORD.sub(" ", query) if named else query
    with WordIndex(catalog) as index:
        terms = terms_of(rest, index)
        passing = _passing(index, filters, as_of, terms) if any(filters) or as_of else None
        allowed = None if passing is None else set(passing.values())
        scores = _scaled(by_words.rank(index, terms, passing, limit))
    if not query.strip():
        scores = dict.fromkeys(allowed or (), 0.0)
    if terms.asked and not lexical:
        scores = _scaled(semantic.fused(catalog, rest, scores, allowed))
    for place, path in enumerate(suggested):
        if (allowed is None or path in allowed) and catalog.path_of(path):
            scores[path] = scores.get(path, 0.0) + _SUGGESTION / (place + 1)
    first = [path for path in named if allowed is None or path in allowed]
    ranked = _ranked(catalog, scores, first, is_now=not as_of)[:limit]
    matches = by_words.best_passages(catalog, [path for path, _ in ranked], terms.words)
    return [_hit(catalog, path, score, matches.get(path, "")) for path, score in ranked]


def check_query(query: str, limit: int) -> None:
    if len(query) > MAX_QUERY_CHARS:
        message = f"The query is longer than {MAX_QUERY_CHARS:,} characters."
        raise BadInput("too_large", message, "Ask in a sentence or a paragraph.")
    if not 0 <= limit < 2**31:
        raise BadInput("bad_input", f"{limit} results cannot be given.", "Ask for 10, say.")


def _passing(
    index: WordIndex, filters: Filters, as_of: dt.date | str | None, terms: Terms
) -> dict[int, str]:
    passing = index.passing(filters)
    if not as_of:
        return passing
    in_force, undated = index.in_force_on(_day(as_of))
    unsure = undated & passing.keys()
    if unsure and terms.words:
        unsure = set(index.best(terms.any_word, unsure, len(unsure)))
    if unsure:
        index.catalog.workspace.warn(
            f"Left out {len(unsure)} matching record(s) whose files do not say when they were"
            f" in force, such as {passing[min(unsure)]}."
        )
    return {doc: path for doc, path in passing.items() if doc in in_force}


def _day(as_of: dt.date | str) -> str:
    try:
        return dt.datetime.fromisoformat(str(as_of).strip()).date().isoformat()
    except ValueError:
        message = f"{str(as_of)[:50]!r} is not a date."
        raise BadInput("bad_date", message, "Write it as YYYY-MM-DD.") from None


def _scaled(scores: dict[str, float]) -> dict[str, float]:
    top = max(scores.values(), default=0.0) or 1.0
    return {path: score / top for path, score in scores.items()}


def _named(catalog: Catalog, query: str) -> list[str]:
    """The records that the query calls by number."""
    numbers = dict.fromkeys(map(int, _NAMED_RECORD.findall(query)[:20]))
    return [path for number in numbers for path in catalog.with_number(number)]


def _ranked(
    catalog: Catalog, scores: dict[str, float], named: list[str], *, is_now: bool
) -> list[tuple[str, float]]:
    rows = catalog.newest_first(scores)
    prior = STATUS_PRIOR if is_now else {}
    final = _scaled({path: scores[path] * prior.get(status, 1.0) for path, status in rows})
    by_score = sorted(final.items(), key=lambda item: -item[1])
    return [(path, 1.0) for path in named] + [item for item in by_score if item[0] not in named]


def _hit(catalog: Catalog, path: str, score: float, passage: str) -> Hit:
    summary, fields = catalog.summary(path), catalog.stored_fields(path)
    return {
        **summary,
        "score": round(score, 4),
        "passage": passage or shorten(plain(fields["decision"] or fields["context"]), 320),
        "decision": fields["decision"],
        "rationale": fields["rationale"],
        "alternatives_considered": fields["alternatives_considered"],
        "caveats": fields["caveats"],
        "learnings": fields["learnings"],
        "tags": fields["tags"],
        "why": why_dropped(catalog, fields),
        "now_in_force": [
            Successor(id=new["id"], title=new["title"], file=new["file"], location=new["location"])
            for new in now_in_force(catalog, summary)
        ],
    }

"""Ranked search over the records."""

import datetime as dt
import math
import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from typing import Final, NamedTuple, TypedDict, Unpack

from detectors.words import TOKENIZER, with_name_parts
from lifecycle.core.adr.vocabulary import IN_FORCE, RETIRED, ADRStatus, ADRTrigger, member
from lifecycle.core.errors import BadInput
from lifecycle.formats.passages import passages
from lifecycle.records.catalog import Catalog, valid_statuses
from lifecycle.records.retirement import now_in_force, why_dropped
from lifecycle.records.views import Fields, Summary
from lifecycle.search import semantic
from lifecycle.search.word_index import Term, Terms, WordIndex, terms_of

#: A time that the file does not give.
UNSTATED: Final = ""

#: How many records of the quick pass are scored field by field.
_SCORED: Final = 60
_PASSAGE_CHARS: Final = 320
#: What FTS5's BM25 tends to as a word is repeated: k1 + 1.
_SATURATED: Final = 2.2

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


class Period(NamedTuple):
    """ISO dates or times. An `end` of None means that it lasts."""

    start: str
    end: str | None


def periods(fields: Fields) -> list[Period]:
    """What the record's own file says. `ended_by` fills in an end from its successors."""
    status = ADRStatus.PROPOSED if fields["stated_status"] else fields["status"]
    changes = [entry for entry in fields["history"] if entry["from"] != entry["to"]]
    stated = fields["date"] or fields["decided_at"] or fields["created_at"] or UNSTATED
    # A record may be older than its history: written by hand, or created with an earlier date.
    first = (changes[0]["from"] or changes[0]["to"]) if changes else status
    if changes and not changes[0]["from"]:
        created = changes[0]["at"]
        stated = stated if stated and stated[:10] < created[:10] else created
    found = [Period(stated, None)] if first in IN_FORCE else []
    if first in RETIRED:
        found = [Period(stated, fields["deprecated_at"] or UNSTATED)]
    steps = [(entry["to"], entry["at"]) for entry in changes]
    # The status may have been edited by hand since the last entry.
    steps.append((status, stated if status in IN_FORCE else fields["deprecated_at"] or UNSTATED))
    for reached, at in steps:
        is_open = bool(found) and found[-1].end is None
        if is_open and reached not in IN_FORCE:
            found[-1] = found[-1]._replace(end=at)
        elif not is_open and reached in IN_FORCE:
            found.append(Period(at, None))
    return found


def ended_by(period: Period, successor_starts: Iterable[str]) -> Period:
    """A superseded record that does not say when it ended did so when a successor began."""
    if period.end != UNSTATED:
        return period
    return period._replace(end=min(filter(None, successor_starts), default=UNSTATED))


def holds_on(period: Period, day: str) -> bool | None:
    """At the end of the day. None where the dates that are known do not settle it."""
    if period.start[:10] > day or (period.end and period.end[:10] <= day):
        return False
    return None if UNSTATED in period else True


def in_force_on(catalog: Catalog, day: str) -> tuple[set[str], set[str]]:
    """The paths of the records that were, and of those whose files give too few dates to tell."""
    by_path = dict(catalog.map_contents(lambda fields, _: (fields["path"], periods(fields))))
    is_past = day < dt.date.today().isoformat()
    answers: dict[bool | None, set[str]] = defaultdict(set)
    for record in catalog.summaries():
        successors = (by_path.get(catalog.path_of(each) or "") for each in record["superseded_by"])
        starts = [each[0].start for each in successors if each]
        for period in (ended_by(each, starts) for each in by_path[record["file"]]):
            holds = holds_on(period, day)
            # Whatever a file tells of without a date has happened by today.
            answers[period.end is None if holds is None and not is_past else holds].add(
                record["file"]
            )
    return answers[True], answers[None] - answers[True]


def rank(
    index: WordIndex, terms: Terms, among: Collection[int] | None, limit: int
) -> dict[str, float]:
    """Scores by path, for at least `limit` records if so many match."""
    if not terms.words:
        return {}
    docs = index.best(terms.any_word, among, max(limit, _SCORED))
    size = index.size()
    scores: dict[int, float] = defaultdict(float)
    for term in (*terms.words, *terms.phrases):
        # FTS5 gives no weight to a word that half of the records hold, which in a small folder
        # is most of what matters. Its weight is divided out, and the term's own is used.
        rarity = max(math.log((size - term.holders + 0.5) / (term.holders + 0.5)), 1e-6)
        for doc, in_body, bonus in index.matches(term.expression, docs):
            scores[doc] += term.weight * (in_body / rarity / _SATURATED + bonus)
    return {path: scores[doc] for doc, path in index.paths(docs).items()}


def excerpts(index: WordIndex, paths: Sequence[str], terms: Sequence[Term]) -> dict[str, str]:
    """For each record: its reason, unless a passage holds more of the question than its gist."""
    cut = [
        (path, passage.text)
        for path in paths
        for passage in passages(index.catalog.sections(path), _PASSAGE_CHARS)
    ]
    scores: dict[int, float] = defaultdict(float)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE parts USING fts5 (text, content = '', {TOKENIZER})")
        db.executemany(
            "INSERT INTO parts (rowid, text) VALUES (?, ?)",
            [(at, with_name_parts(text)) for at, (_, text) in enumerate(cut)],
        )
        for term in terms:
            for (at,) in db.execute("SELECT rowid FROM parts(?)", (term.expression,)):
                scores[at] += term.weight
    deciding = [(index.deciding(term.expression), term.weight) for term in terms]
    best = {path: index.excerpt(path) for path in paths}
    to_beat = {path: sum(weight for held, weight in deciding if path in held) for path in paths}
    for at in sorted(scores):
        path, text = cut[at]
        if scores[at] > to_beat[path]:
            best[path], to_beat[path] = text, scores[at]
    return best


class SearchOptions(TypedDict, total=False):
    #: A record must have all of them.
    tags: Sequence[str]
    task: str | None
    feature: str | None
    trigger: str | None
    #: Only what was in force at the end of this day.
    as_of: dt.date | str | None
    #: Match words only: no model and no graph.
    lexical: bool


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
    statuses: Iterable[str] = (),
    limit: int = 10,
    *,
    suggested: Sequence[str] = (),
    **options: Unpack[SearchOptions],
) -> list[Hit]:
    """The best records first, filtered before the limit. An empty query lists what passes a filter.

    `suggested` is another ranking of paths, such as the graph's, to be merged in.
    """
    if unknown := options.keys() - SearchOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    check_query(query, limit)
    named, index = _named(catalog, query), WordIndex(catalog)
    # A number that names a record is not also a word to look for.
    rest = _NAMED_RECORD.sub(" ", query) if named else query
    terms = terms_of(rest, index)
    passing = _passing(catalog, valid_statuses(statuses), options)
    if as_of := options.get("as_of"):
        passing = _in_force_on(index, _day(as_of), passing, terms)
    allowed = None if passing is None else set(passing.values())
    scores = _scaled(rank(index, terms, passing, limit))
    if not query.strip():
        scores = dict.fromkeys(allowed or (), 0.0)
    if terms.asked and not options.get("lexical"):
        scores = _scaled(semantic.fused(catalog, rest, scores, allowed))
    for place, path in enumerate(suggested):
        if (allowed is None or path in allowed) and catalog.path_of(path):
            scores[path] = scores.get(path, 0.0) + _SUGGESTION / (place + 1)
    first = [path for path in named if allowed is None or path in allowed]
    ranked = _ranked(catalog, scores, limit, allowed, is_now=bool(query.strip()) and not as_of)
    best = list((dict.fromkeys(first, 1.0) | {p: s for p, s in ranked if p not in first}).items())
    shown = excerpts(index, [path for path, _ in best[:limit]], terms.words)
    return [_hit(catalog, path, score, shown[path]) for path, score in best[:limit]]


def check_query(query: str, limit: int) -> None:
    if len(query) > MAX_QUERY_CHARS:
        message = f"The query is longer than {MAX_QUERY_CHARS:,} characters."
        raise BadInput("too_large", message, "Ask in a sentence or a paragraph.")
    if not 0 <= limit < 2**31:
        raise BadInput("bad_input", f"{limit} results cannot be given.", "Ask for 10, say.")


def _passing(
    catalog: Catalog, statuses: list[str], options: SearchOptions
) -> dict[int, str] | None:
    """By `doc`, the path of each record that passes the filters. None if there is no filter."""
    tags, trigger = options.get("tags") or (), options.get("trigger")
    wanted = _facts(
        [tags] if isinstance(tags, str) else tags,
        task=options.get("task"),
        feature=options.get("feature"),
        trigger=trigger and member(ADRTrigger, trigger, "trigger"),
    )
    if not (wanted or statuses or options.get("as_of")):
        return None

    def path_if_wanted(fields: Fields, text: str) -> str:
        task, feature = fields["source_task_id"], fields["source_feature_id"]
        facts = _facts(fields["tags"], task=task, feature=feature, trigger=fields["trigger"])
        return fields["path"] if wanted <= facts else ""

    having = set(catalog.map_contents(path_if_wanted)) if wanted else None
    return {
        doc: path
        for doc, path, status in catalog.query("SELECT doc, path, status FROM records")
        if (not statuses or status in statuses) and (having is None or path in having)
    }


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
    catalog: Catalog, scores: dict[str, float], limit: int, allowed: set[str] | None, is_now: bool
) -> list[tuple[str, float]]:
    """The best first. For a question about today, a record in force precedes those it replaced."""
    statuses = dict(catalog.newest_first(scores))
    prior = STATUS_PRIOR if is_now else {}
    final = _scaled({path: scores[path] * prior.get(statuses[path], 1.0) for path in statuses})
    ranked: dict[str, float] = {}
    for path in sorted(final, key=lambda path: -final[path])[:limit]:
        is_replaced = is_now and statuses[path] in RETIRED
        for heir in now_in_force(catalog, catalog.summary(path)) if is_replaced else ():
            if allowed is None or heir["file"] in allowed:
                ranked.setdefault(heir["file"], final[path])
        ranked.setdefault(path, final[path])
    return list(ranked.items())


def _hit(catalog: Catalog, path: str, score: float, passage: str) -> Hit:
    summary, fields = catalog.summary(path), catalog.stored_fields(path)
    return {
        **summary,
        "score": round(score, 4),
        "passage": passage,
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


def _facts(tags: Iterable[str], **others: str | None) -> set[tuple[str, str]]:
    named = [*(("tag", tag) for tag in tags), *others.items()]
    return {(name, value.strip().casefold()) for name, value in named if value}


def _in_force_on(
    index: WordIndex, day: str, among: dict[int, str] | None, terms: Terms
) -> dict[int, str]:
    passing = among or {}
    in_force, undated = in_force_on(index.catalog, day)
    unsure = [doc for doc, path in passing.items() if path in undated]
    if unsure and terms.words:
        unsure = index.best(terms.any_word, unsure, len(unsure))
    if unsure:
        index.catalog.workspace.warn(
            f"Left out {len(unsure)} matching record(s) whose files do not say when they were"
            f" in force, such as {min(passing[doc] for doc in unsure)}."
        )
    return {doc: path for doc, path in passing.items() if path in in_force}

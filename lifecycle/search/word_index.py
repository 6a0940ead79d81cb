"""The full-text index, with the facts that searches are filtered by."""

import datetime as dt
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Final, NamedTuple

from lifecycle.records.catalog import Catalog
from lifecycle.records.derived_index import DerivedIndex, Doc, Row
from lifecycle.records.retirement import why_dropped
from lifecycle.records.views import Fields
from lifecycle.search import timeline
from lifecycle.text.words import TOKENIZER, with_name_parts

_SCHEMA: Final = (
    f"CREATE VIRTUAL TABLE words USING fts5 (title, gist, body, {TOKENIZER})",
    # Fewer and larger writes, with less merging of them, for a first indexing.
    "INSERT INTO words (words, rank) VALUES ('hashsize', 8000000), ('automerge', 8)",
    "CREATE VIRTUAL TABLE vocabulary USING fts5vocab (words, row)",
    "CREATE TABLE facts (doc INTEGER, name TEXT, value TEXT)",
    "CREATE TABLE periods (doc INTEGER, start TEXT, end TEXT)",
    "CREATE INDEX facts_doc ON facts (doc)",
    "CREATE INDEX facts_value ON facts (name, value)",
    "CREATE INDEX periods_doc ON periods (doc)",
)
GIST_CHARS: Final = 600
#: How many records one core prepares at a time.
_TASK: Final = 25
# The plus keeps SQLite from running the whole match again for each listed row.
_AMONG: Final = "+rowid IN (SELECT value FROM json_each(?))"


class Filters(NamedTuple):
    """A record must have one of the statuses, all of the tags, and each other value given."""

    statuses: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    task: str | None = None
    feature: str | None = None
    trigger: str | None = None


class WordIndex(DerivedIndex):
    def __init__(self, catalog: Catalog) -> None:
        super().__init__(
            catalog,
            "words.db",
            _SCHEMA,
            ("search/word_index.py", "search/timeline.py", "records/retirement.py"),
        )

    def size(self) -> int:
        return int(self.query("SELECT count(*) FROM docs")[0][0])

    def count(self, expression: str) -> int:
        return int(self.query("SELECT count(*) FROM words WHERE words MATCH ?", expression)[0][0])

    def best(self, expression: str, among: Iterable[int] | None, limit: int) -> list[int]:
        """A quick first ranking by plain BM25."""
        narrowed = () if among is None else (json.dumps(list(among)),)
        rows = self.query(
            f"SELECT rowid FROM words WHERE words MATCH ? {f'AND {_AMONG}' if narrowed else ''}"
            " ORDER BY bm25(words, 6, 2, 1), rowid DESC LIMIT ?",
            *(expression, *narrowed, limit),
        )
        return [doc for (doc,) in rows]

    def bm25(self, expression: str, among: Iterable[int]) -> list[tuple[int, float, float, float]]:
        """Each matching record with its score in the title, the gist and the body."""
        return self.query(
            "SELECT rowid, -bm25(words, 1, 0, 0), -bm25(words, 0, 1, 0), -bm25(words, 0, 0, 1)"
            f" FROM words WHERE words MATCH ? AND {_AMONG}",
            *(expression, json.dumps(list(among))),
        )

    def stems_from(self, start: str) -> list[str]:
        sql = "SELECT term FROM vocabulary WHERE term >= ? AND term < ? || char(1114111)"
        return [term for (term,) in self.query(sql, start, start)]

    def paths(self, docs: Iterable[int]) -> dict[int, str]:
        sql = "SELECT doc, path FROM docs WHERE doc IN (SELECT value FROM json_each(?))"
        return dict(self.query(sql, json.dumps(list(docs))))

    def passing(self, filters: Filters) -> dict[int, str]:
        """The path of each record that passes."""
        facts = [("tag", tag) for tag in filters.tags]
        facts += [(n, v) for n in ("task", "feature", "trigger") if (v := getattr(filters, n))]
        conditions = ["doc IN (SELECT doc FROM facts WHERE name = ? AND value = ?)"] * len(facts)
        values = [part for name, value in facts for part in (name, _folded(value))]
        if filters.statuses:
            conditions.append("status IN (SELECT value FROM json_each(?))")
            values.append(json.dumps(filters.statuses))
        where = " AND ".join(conditions) or "1"
        return dict(self.query(f"SELECT doc, path FROM docs WHERE {where}", *values))

    def in_force_on(self, day: str) -> tuple[set[int], set[int]]:
        """The records that were, and those whose files give too few dates to tell."""
        rows = self.query("SELECT doc, path, start, end FROM periods JOIN docs USING (doc)")
        starts = {path: start for _, path, start, _ in reversed(rows)}
        is_past = day < dt.date.today().isoformat()
        handovers = defaultdict(list)
        for old, new in self.catalog.query(
            "SELECT links.path, new.path FROM links JOIN records AS new ON new.id = links.target"
            " WHERE kind = 'superseded_by'"
        ):
            handovers[old].append(starts.get(new, timeline.UNSTATED))
        answers: dict[bool | None, set[int]] = defaultdict(set)
        for doc, path, *times in rows:
            period = timeline.ended_by(timeline.Period(*times), handovers.get(path, ()))
            holds = timeline.holds_on(period, day)
            # Whatever a file tells of without a date has happened by today.
            answers[period.end is None if holds is None and not is_past else holds].add(doc)
        return answers[True], answers[None] - answers[True]

    def _add_all(self, db: sqlite3.Connection, docs: Sequence[Doc]) -> None:
        from lifecycle.project.parallel import in_parallel

        # Looked up here, since a worker may use no database.
        told = [(*doc, why_dropped(self.catalog, doc[1])) for doc in docs]
        tasks = [told[at : at + _TASK] for at in range(0, len(told), _TASK)]
        with closing(in_parallel(_rows_of, tasks)) as results:
            for words, facts, periods in results:
                db.executemany(
                    "INSERT INTO words (rowid, title, gist, body) VALUES (?, ?, ?, ?)", words
                )
                db.executemany("INSERT INTO facts VALUES (?, ?, ?)", facts)
                db.executemany("INSERT INTO periods VALUES (?, ?, ?)", periods)

    def _remove(self, db: sqlite3.Connection, doc: int) -> None:
        db.execute("DELETE FROM words WHERE rowid = ?", (doc,))
        db.execute("DELETE FROM facts WHERE doc = ?", (doc,))
        db.execute("DELETE FROM periods WHERE doc = ?", (doc,))


def _rows_of(
    docs: Sequence[tuple[int, Fields, str, str]],
) -> tuple[list[Row], list[Row], list[Row]]:
    """For the tables of words, facts and periods. Each record comes with why it was dropped."""
    words, facts, periods = list[Row](), list[Row](), list[Row]()
    for doc, fields, text, why in docs:
        sources = {
            "task": fields["source_task_id"],
            "feature": fields["source_feature_id"],
            "epic": fields["source_epic_id"],
        }
        labels = [*fields["tags"], *filter(None, sources.values())]
        gist = " ".join([fields["decision"][:GIST_CHARS], *labels])
        # These may be kept only in the bookkeeping section, which `text` leaves out.
        aside = [why, *fields["caveats"], *fields["learnings"], *fields["scope"]]
        aside += [fields["context"], fields["rationale"], *fields["alternatives_considered"]]
        body = "\n".join([text, fields["path"], *(part for part in aside if part[:40] not in text)])
        words.append((doc, *map(with_name_parts, (fields["title"], gist, body))))
        named = [*sources.items(), ("trigger", fields["trigger"])]
        named += [("tag", tag) for tag in fields["tags"]]
        facts += [(doc, name, _folded(value)) for name, value in named if value]
        periods += [(doc, *period) for period in timeline.periods(fields)]
    return words, facts, periods


def _folded(value: str) -> str:
    return value.strip().casefold().encode(errors="replace").decode()

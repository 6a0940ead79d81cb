"""The rules and claims of every record, kept in SQLite so that a check reads no record."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Final, NamedTuple

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.project.cache import writing
from lifecycle.records.catalog import Catalog
from lifecycle.records.derived_index import DerivedIndex, Doc, Row
from lifecycle.rules.claims import Claim
from lifecycle.rules.written import Rule

#: A record's rules hold while it has one of these.
BINDING: Final = frozenset({*IN_FORCE, ADRStatus.REJECTED})

_SCHEMA: Final = (
    "CREATE TABLE rules (doc INTEGER, text TEXT, rule TEXT, problem TEXT)",
    "CREATE INDEX rules_by_doc ON rules (doc)",
    """CREATE TABLE claims (doc INTEGER, key TEXT, role TEXT, name TEXT, quote TEXT,
        is_weak INTEGER, is_doubtful INTEGER, words TEXT, places TEXT)""",
    "CREATE INDEX claims_by_key ON claims (key)",
    "CREATE INDEX claims_by_doc ON claims (doc)",
    "CREATE TABLE users (revision TEXT, thing TEXT, files TEXT, PRIMARY KEY (revision, thing))",
)
_CLAIMS: Final = """SELECT path, status, date, key, role, name, quote, is_weak, is_doubtful,
    words, places FROM claims JOIN docs USING (doc)"""
#: How many records one core reads at a time.
_TASK: Final = 10


class StoredRule(NamedTuple):
    #: The record's `file`.
    record: str
    status: str
    #: Its line in the record.
    text: str
    rule: Rule | None
    problem: str


class StoredClaim(NamedTuple):
    record: str
    status: str
    date: str
    claim: Claim


class RuleIndex(DerivedIndex):
    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog, "rules.db", _SCHEMA, ("rules/*.py",))

    def rules(self) -> list[StoredRule]:
        """Of records in any status, the unusable ones too."""
        rows = self.query(
            "SELECT path, status, text, rule, problem FROM rules JOIN docs USING (doc)"
            " ORDER BY path, rules.rowid"
        )
        return [StoredRule(row[0], row[1], row[2], _rule(row[3]), row[4]) for row in rows]

    def has_claims(self) -> bool:
        return bool(self.query("SELECT 1 FROM claims LIMIT 1"))

    def refused_keys(self, among: Iterable[str] | None = None) -> set[str]:
        """The keys of the things that some record might stand against."""
        sql = """SELECT DISTINCT key FROM claims JOIN docs USING (doc) WHERE NOT is_doubtful
            AND role != 'kept' AND (role = 'picked') = (status IN ('rejected', 'superseded'))"""
        if among is None:
            return {key for (key,) in self.query(sql)}
        sql += " AND key IN (SELECT value FROM json_each(?))"
        return {key for (key,) in self.query(sql, json.dumps(list(among)))}

    def claims_about(self, keys: Iterable[str]) -> list[StoredClaim]:
        return self._claims("key IN (SELECT value FROM json_each(?))", json.dumps(list(keys)))

    def claims_in(self, record: str) -> list[StoredClaim]:
        return self._claims("path = ?", record)

    def users(self, revision: str, thing: str) -> list[str] | None:
        """The files that use a thing at a commit, if they were noted."""
        rows = self.query(
            "SELECT files FROM users WHERE revision = ? AND thing = ?", revision, thing
        )
        return list(json.loads(rows[0][0])) if rows else None

    def note_users(self, revision: str, thing: str, files: list[str]) -> None:
        def note(db: sqlite3.Connection) -> None:
            with writing(db):
                db.execute("DELETE FROM users WHERE revision != ?", (revision,))
                db.execute(
                    "REPLACE INTO users VALUES (?, ?, ?)", (revision, thing, json.dumps(files))
                )

        self.use(note)

    def _claims(self, condition: str, value: str) -> list[StoredClaim]:
        rows = self.query(f"{_CLAIMS} WHERE {condition} ORDER BY path, claims.rowid", value)
        return [StoredClaim(row[0], row[1], row[2], Claim(*row[3:])) for row in rows]

    def _add_all(self, db: sqlite3.Connection, docs: Sequence[Doc]) -> None:
        from lifecycle.project.parallel import in_parallel

        tasks = [docs[at : at + _TASK] for at in range(0, len(docs), _TASK)]
        with closing(in_parallel(_rows_of, tasks)) as results:
            for rules, claims in results:
                db.executemany("INSERT INTO rules VALUES (?, ?, ?, ?)", rules)
                db.executemany("INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", claims)

    def _remove(self, db: sqlite3.Connection, doc: int) -> None:
        db.execute("DELETE FROM rules WHERE doc = ?", (doc,))
        db.execute("DELETE FROM claims WHERE doc = ?", (doc,))


def _rows_of(docs: Sequence[Doc]) -> tuple[list[Row], list[Row]]:
    """For the tables of rules and of claims."""
    from lifecycle.rules.derived import claims_of
    from lifecycle.rules.written import rule_lines

    rules, claims = list[Row](), list[Row]()
    for doc, fields, text in docs:
        path = fields["path"]
        rules += [
            (doc, line.text, line.rule and json.dumps(line.rule), line.problem)
            for line in rule_lines(text.split("\n"), path)
        ]
        said = fields["title"], fields["decision"], fields["alternatives_considered"]
        claims += [(doc, *claim) for claim in claims_of(*said, text, path)]
    return rules, claims


def _rule(stored: str | None) -> Rule | None:
    if not stored:
        return None
    kind, target, paths, language = json.loads(stored)
    return Rule(kind, target, tuple(paths), language)

"""What each record says about named things, and the index that holds it with the written rules."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import ClassVar, Final, NamedTuple

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.enforce.claims import Claim
from lifecycle.enforce.written import Rule
from lifecycle.project.cache import SealedConnection
from lifecycle.records.catalog import FeatureTables
from lifecycle.records.views import Fields

#: A record's rules hold while it has one of these.
BINDING: Final = frozenset({*IN_FORCE, ADRStatus.REJECTED})

_CLAIMS: Final = """SELECT path, status, coalesce(date, ''), key, role, claims.name, quote,
    is_weak, is_doubtful, words, places FROM claims JOIN records USING (doc)"""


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


class RuleIndex(FeatureTables):
    TABLES: ClassVar = {
        "rules": "CREATE TABLE rules (doc INTEGER, text TEXT, rule TEXT, problem TEXT)",
        "claims": """CREATE TABLE claims (doc INTEGER, key TEXT, role TEXT, name TEXT, quote TEXT,
            is_weak INTEGER, is_doubtful INTEGER, words TEXT, places TEXT)""",
    }
    SETUP = (
        "CREATE INDEX claims_by_key ON claims (key)",
        "CREATE INDEX claims_by_doc ON claims (doc)",
        "CREATE TABLE users (revision TEXT, thing TEXT, files TEXT, PRIMARY KEY (revision, thing))",
    )

    def rules(self) -> list[StoredRule]:
        """Of records in any status, the unusable ones too."""
        rows = self.query(
            "SELECT path, status, text, rule, problem FROM rules JOIN records USING (doc)"
            " ORDER BY path, rules.rowid"
        )
        return [StoredRule(row[0], row[1], row[2], _rule(row[3]), row[4]) for row in rows]

    def has_claims(self) -> bool:
        return bool(self.query("SELECT 1 FROM claims LIMIT 1"))

    def refused_keys(self, among: Iterable[str] | None = None) -> set[str]:
        """The keys of the things that some record might stand against."""
        sql = """SELECT DISTINCT key FROM claims JOIN records USING (doc) WHERE NOT is_doubtful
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

    def _claims(self, condition: str, value: str) -> list[StoredClaim]:
        rows = self.query(f"{_CLAIMS} WHERE {condition} ORDER BY path, claims.rowid", value)
        return [StoredClaim(row[0], row[1], row[2], Claim(*row[3:])) for row in rows]

    def note_users(self, revision: str, thing: str, files: list[str]) -> None:
        def note(db: SealedConnection) -> None:
            self._catch_up(db)
            with db.transaction():
                db.execute("DELETE FROM users WHERE revision != ?", (revision,))
                db.execute(
                    "REPLACE INTO users VALUES (?, ?, ?)", (revision, thing, json.dumps(files))
                )

        self.catalog.use(note)

    def _add(self, db: SealedConnection, doc: int, fields: Fields, text: str) -> None:
        from lifecycle.enforce.derived import claims_of
        from lifecycle.enforce.written import rule_lines

        path = fields["path"]
        for line in rule_lines(text.split("\n"), path):
            row = (doc, line.text, line.rule and json.dumps(line.rule), line.problem)
            db.execute("INSERT INTO rules VALUES (?, ?, ?, ?)", row)
        said = fields["title"], fields["decision"], fields["alternatives_considered"]
        for claim in claims_of(*said, text, path):
            db.execute("INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (doc, *claim))


def _rule(stored: str | None) -> Rule | None:
    if not stored:
        return None
    kind, target, paths, language = json.loads(stored)
    return Rule(kind, target, tuple(paths), language)

"""What each record says about named things."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import ClassVar, Final, NamedTuple

from lifecycle.enforce.claims import Claim
from lifecycle.project.cache import SealedConnection
from lifecycle.records.catalog import FeatureTables
from lifecycle.records.views import Fields

_CLAIMS: Final = """SELECT path, status, coalesce(date, ''), key, role, claims.name, quote,
    is_weak, is_doubtful, words, places FROM claims JOIN records USING (doc)"""


class StoredClaim(NamedTuple):
    record: str
    status: str
    date: str
    claim: Claim


class ClaimIndex(FeatureTables):
    TABLES: ClassVar = {
        "claims": """CREATE TABLE claims (doc INTEGER, key TEXT, role TEXT, name TEXT, quote TEXT,
            is_weak INTEGER, is_doubtful INTEGER, words TEXT, places TEXT)""",
    }
    SETUP = (
        "CREATE INDEX claims_by_key ON claims (key)",
        "CREATE INDEX claims_by_doc ON claims (doc)",
        "CREATE TABLE users (revision TEXT, thing TEXT, files TEXT, PRIMARY KEY (revision, thing))",
    )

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
        rows = self.query(
            f"{_CLAIMS} WHERE stated = '' AND {condition} ORDER BY path, claims.rowid", value
        )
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

        path = fields["path"]
        said = fields["title"], fields["decision"], fields["alternatives_considered"]
        for claim in claims_of(*said, text, path):
            db.execute("INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (doc, *claim))

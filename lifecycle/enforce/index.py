"""The index of the rules that records hold, and of what they say about named things."""

import json
from collections.abc import Callable, Iterable
from typing import ClassVar, Final, NamedTuple

from detectors.technologies import key_of
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.enforce.claims import Claim
from lifecycle.enforce.written import Rule, rule_lines
from lifecycle.project.cache import SealedConnection
from lifecycle.records.catalog import IS_IN_FORCE, FeatureTables
from lifecycle.records.views import Fields

#: In a record's history, this is followed by a name that the record does not rule out.
DISMISSED: Final = "dismissed the guess about "
#: A record's rules hold while it has one of these.
BINDING: Final = frozenset({*IN_FORCE, ADRStatus.REJECTED})


class StoredRule(NamedTuple):
    #: The record's `file`.
    record: str
    #: Empty for one that is not understood.
    status: str
    #: Its line in the record.
    text: str
    rule: Rule | None
    problem: str


class RuleIndex(FeatureTables):
    TABLES: ClassVar = {
        "rules": "CREATE TABLE rules (doc INTEGER, text TEXT, rule TEXT, problem TEXT)",
    }

    def rules(self) -> list[StoredRule]:
        """Of records in any status, the unusable ones too."""
        rows = self.query(
            "SELECT path, iif(status = 'unknown' AND stated != '', '', status), text, rule, problem"
            " FROM rules JOIN records USING (doc) ORDER BY path, rules.rowid"
        )
        return [StoredRule(row[0], row[1], row[2], _rule(row[3]), row[4]) for row in rows]

    def binding(self) -> list[StoredRule]:
        return [each for each in self.rules() if each.status in BINDING]

    def _add(self, db: SealedConnection, doc: int, fields: Fields, text: str) -> None:
        for line in rule_lines(text.split("\n"), fields["path"]):
            row = (doc, line.text, line.rule and json.dumps(line.rule), line.problem)
            db.execute("INSERT INTO rules VALUES (?, ?, ?, ?)", row)


def _rule(stored: str | None) -> Rule | None:
    if not stored:
        return None
    kind, target, paths, language, exceptions = json.loads(stored)
    return Rule(kind, target, tuple(paths), language, tuple(exceptions))


class StoredClaim(NamedTuple):
    record: str
    status: str
    is_in_force: bool
    claim: Claim


class ClaimIndex(FeatureTables):
    TABLES: ClassVar = {
        "claims": f"CREATE TABLE claims (doc INTEGER, {', '.join(Claim._fields)})",
    }
    SETUP = (
        "CREATE INDEX claims_by_key ON claims (key)",
        "CREATE INDEX claims_by_doc ON claims (doc)",
        "CREATE TABLE users (revision TEXT, thing TEXT, files TEXT, PRIMARY KEY (revision, thing))",
    )

    def has_claims(self) -> bool:
        return bool(self.query("SELECT 1 FROM claims LIMIT 1"))

    def refused_keys(self) -> set[str]:
        """The keys of the things that some record might stand against."""
        sql = """SELECT DISTINCT key FROM claims JOIN records USING (doc)
            WHERE role != 'kept' AND (role = 'picked') = (status IN ('rejected', 'superseded'))"""
        return {key for (key,) in self.query(sql)}

    def claims_about(self, keys: Iterable[str]) -> list[StoredClaim]:
        return self._claims("key IN (SELECT value FROM json_each(?))", json.dumps(list(keys)))

    def claims_in(self, record: str) -> list[StoredClaim]:
        return self._claims("path = ?", record)

    def may_guess(self, record: str, key: str) -> bool:
        """Not at a record that was distilled, nor at what a person has dismissed."""
        fields = self.catalog.stored_fields(record)
        return not fields["distilled"] and key not in dismissed_in(fields)

    def remembered(self, commit: str, question: str, find: Callable[[], list[str]]) -> list[str]:
        """What `find` says about a commit. Only the latest commit's answers are kept."""
        sql = "SELECT files FROM users WHERE revision = ? AND thing = ?"
        if rows := self.query(sql, commit, question):
            return list(json.loads(rows[0][0]))
        found = find()

        def store(db: SealedConnection) -> None:
            self._catch_up(db)
            with db.transaction():
                db.execute("DELETE FROM users WHERE revision != ?", (commit,))
                row = (commit, question, json.dumps(found))
                db.execute("REPLACE INTO users VALUES (?, ?, ?)", row)

        self.catalog.use(store)
        return found

    def _claims(self, condition: str, value: str) -> list[StoredClaim]:
        sql = f"SELECT path, status, {IS_IN_FORCE}, claims.* FROM claims JOIN records USING (doc)"
        rows = self.query(f"{sql} WHERE {condition} ORDER BY path, claims.rowid", value)
        return [StoredClaim(row[0], row[1], bool(row[2]), Claim(*row[4:])) for row in rows]

    def _add(self, db: SealedConnection, doc: int, fields: Fields, text: str) -> None:
        from lifecycle.enforce.derived import claims_of

        said = fields["title"], fields["decision"], fields["alternatives_considered"]
        for claim in claims_of(*said, text, fields["path"]):
            db.execute(f"INSERT INTO claims VALUES (?{', ?' * len(claim)})", (doc, *claim))


def dismissed_in(fields: Fields) -> set[str]:
    reasons = (entry["reason"] for entry in fields["history"])
    return {key_of(each.removeprefix(DISMISSED)) for each in reasons if each.startswith(DISMISSED)}

"""The index of the rules that records hold."""

from __future__ import annotations

import json
from typing import ClassVar, Final, NamedTuple

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.enforce.written import Rule
from lifecycle.project.cache import SealedConnection
from lifecycle.records.catalog import FeatureTables
from lifecycle.records.views import Fields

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

    def _add(self, db: SealedConnection, doc: int, fields: Fields, text: str) -> None:
        from lifecycle.enforce.written import rule_lines

        path = fields["path"]
        for line in rule_lines(text.split("\n"), path):
            row = (doc, line.text, line.rule and json.dumps(line.rule), line.problem)
            db.execute("INSERT INTO rules VALUES (?, ?, ?, ?)", row)


def _rule(stored: str | None) -> Rule | None:
    if not stored:
        return None
    kind, target, paths, language, exceptions = json.loads(stored)
    return Rule(kind, target, tuple(paths), language, tuple(exceptions))

"""The code that each record governs, for its page and for the page that looks a path up."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from lifecycle.core.adr.vocabulary import IN_FORCE
from lifecycle.core.errors import AdrlError
from lifecycle.scope.globs import Scope, patterns_of
from lifecycle.service.code import CodeFile, code_by_record, project_wide
from lifecycle.service.discover import left_behind
from lifecycle.service.discover.drift import Drift
from lifecycle.service.enforce.results import Waived
from lifecycle.service.governing import extent_of
from lifecycle.service.queries import Queries
from lifecycle.service.rules import rule_of, rules_by_record
from lifecycle.site.decisions import Record, label_of

#: A record's page lists this many files.
MOST_LISTED: Final = 40


class RecordCode(NamedTuple):
    files: list[CodeFile]
    #: For a record about everything: "the whole project", or "all of" its component.
    whole: str
    rules: list[str]
    waivers: list[Waived]
    drift: list[Drift]


class CodeMap:
    def __init__(
        self, queries: Queries, records: Sequence[Record], warn: Callable[[str], None]
    ) -> None:
        self._records = [record for record in records if record["status"] in IN_FORCE]
        self._files = code_by_record(queries)
        self._wide = {file: extent_of(queries, file) for file in project_wide(queries)}
        self._rules = rules_by_record(queries)
        self._drift: dict[str, list[Drift]] = defaultdict(list)
        try:
            for each in left_behind(queries) if queries.workspace.git and self._records else ():
                self._drift[each.adr].append(each)
        except AdrlError as error:
            warn(f"Drift is left out: {error.message}")

    @property
    def is_empty(self) -> bool:
        return not self._files and not any(record["scope"] for record in self._records)

    def of(self, record: Record) -> RecordCode:
        rules, waivers = self._rules.get(record["id"], ([], []))
        extent = self._wide.get(record["file"])
        return RecordCode(
            self._files.get(record["file"], []),
            "" if extent is None else f"all of {extent}" if extent else "the whole project",
            [rule_of(rule).as_text() for rule in rules],
            waivers,
            self._drift[record["id"]],
        )

    def script(self) -> bytes:
        """For `static/lookup.js`. Scopes go as globs, so that a file need not exist yet."""
        links: dict[str, list[tuple[int, float, str]]] = defaultdict(list)
        records = []
        for at, record in enumerate(self._records):
            scope = Scope.of(record["scope"])
            records.append(
                {
                    **{name: record[name] for name in ("url", "title", "summary")},
                    "label": label_of(record),
                    "globs": [(glob, patterns_of(glob)) for glob in scope.globs],
                    "exceptions": [each for glob in scope.exceptions for each in patterns_of(glob)],
                    "isWide": record["file"] in self._wide,
                }
            )
            for each in self._files.get(record["file"], ()):
                found = links[each["file"]]
                if each["basis"] != "scope":
                    found.append((at, round(each["confidence"], 2), each["evidence"]))
        data = {"records": records, "files": dict(sorted(links.items()))}
        return f"adrlLookup({json.dumps(data)});\n".encode()

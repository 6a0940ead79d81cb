"""A finding, and the little that the checks need of each record."""

from __future__ import annotations

import json
import shlex
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Final, Literal, NamedTuple

from lifecycle.core.adr.vocabulary import ADRStatus, numbered_id
from lifecycle.core.errors import AdrlError
from lifecycle.formats.read.parsed import Reference
from lifecycle.project.record_names import number_of, own_id
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.links import LinkResolver, Named, clashes
from lifecycle.records.views import Fields

#: Warnings that a project may turn off. Errors cannot be.
OPTIONAL_WARNINGS: Final = """
    ambiguous_link broken_link decision_rewritten deleted_file empty_scope hook_errors
    label_mismatch no_successor number_mismatch partial_supersession stale_index stale_proposal
    status_differs_from_history unknown_citation unknown_setting unused_folder
"""


class Step(NamedTuple):
    """An entry of a history, without what renumbering may change."""

    at: str
    event: str
    before: ADRStatus | None
    after: ADRStatus


class Entry:
    """What the checks need of one record."""

    def __init__(
        self,
        fields: Mapping[str, Any],
        references: Sequence[Reference],
        own_id: str,
        stated: Iterable[tuple[str, int]],
        other_number: tuple[int, int] | None,
    ) -> None:
        """`fields` is the JSON of an `ADREntity`, and the rest is as `ParsedRecord` has it."""
        self.references, self.own_id, self.other_number = references, own_id, other_number
        self.path: str = fields["path"]
        self.number: int | None = fields["number"]
        self.title: str = fields["title"]
        self.status = ADRStatus(fields["status"])
        self.date: str = fields["date"] or (fields["created_at"] or "")[:10]
        self.scope: list[str] = fields["scope"]
        self.epic: str | None = fields["source_epic_id"]
        self.decision: str = fields["decision"]
        self.history = [
            Step(e["at"], e["event"], e["from"] and ADRStatus(e["from"]), ADRStatus(e["to"]))
            for e in fields["history"]
        ]
        #: How often `adrl edit` changed the decision.
        self.decision_edits = sum(
            each["event"] == "edit" and "decision" in each["reason"] for each in fields["history"]
        )
        #: A checksum of the context and the decision, to know the record by under another name.
        self.gist = zlib.crc32((fields["context"] + self.decision).encode(errors="replace"))
        #: Each readable status that the file states, with its first line.
        self.stated = {
            status: line for status, line in reversed(list(stated)) if status != "unknown"
        }
        self.status_line = min(self.stated.values(), default=1)
        self.has_conflicting_statuses = len(self.stated) > 1


class Snapshot:
    """The ADR folders, as they are now or as they were at a commit."""

    def __init__(
        self,
        workspace: Workspace,
        entries: Iterable[Entry],
        problems: Mapping[str, AdrlError],
        files: Collection[str],
        text_of: Callable[[str], str],
    ) -> None:
        self.text_of = text_of
        self.folder_of = workspace.folder_of
        self.entries = {entry.path: entry for entry in entries}
        self.problems = problems
        #: Records or not.
        self.files = {*files, *self.entries}
        references = {path: entry.references for path, entry in self.entries.items()}
        named = map(self._named, self.entries.values())
        self.resolver = LinkResolver(named, references, self.files - self.entries.keys())
        self._unreadable_numbers = set(map(number_of, problems)) - {None}

    @classmethod
    def of(cls, catalog: Catalog) -> Snapshot:
        references, statuses = catalog.link_resolver().references, catalog.own_statuses()
        lines = dict(catalog.query("SELECT path, lines FROM records"))

        def entry(fields: Fields, text: str) -> Entry:
            path = fields["path"]
            own = {**fields, "status": statuses[path]}
            return Entry(own, references.get(path, ()), *json.loads(lines[path]))

        entries = catalog.map_contents(entry)
        return cls(catalog.workspace, entries, catalog.problems(), catalog.all_paths, catalog.text)

    def id_of(self, entry: Entry) -> str:
        return self.resolver.ids[entry.path]

    def _named(self, entry: Entry) -> Named:
        folder = self.folder_of(entry.path)
        plain_id = folder.qualifier + folder.inner(entry.path).rpartition("../")[2]
        return Named(
            entry.path, folder.qualifier, plain_id, entry.number, entry.own_id, entry.title
        )

    def clashes(self, paths: Iterable[str]) -> list[list[str]]:
        """The groups of records that share a number within a folder."""
        groups = defaultdict(list)
        for path in paths:
            groups[self.folder_of(path).prefix].append(path)
        return [group for own in groups.values() for group in clashes(own)]

    def argument(self, entry: Entry) -> str:
        """The id as it is typed in a command."""
        return shlex.quote(self.id_of(entry))

    def targets(self, source: Entry, reference: Reference) -> list[Entry]:
        """The records that a link may mean: one, unless it dangles or is ambiguous."""
        return [self.entries[path] for path in self.resolver.targets(source.path, reference)]

    def is_dangling(self, source: Entry, reference: Reference) -> bool:
        """Links to other folders, other documents and unreadable records cannot be judged."""
        is_not_named_as_one = source.number is not None and reference.number is None
        path = reference.path or ""
        is_outside = path.startswith("../") and not self.folder_of(path).prefix
        if is_not_named_as_one or is_outside or self.resolver.leads_elsewhere(reference):
            return False
        return not (self.targets(source, reference) or reference.number in self._unreadable_numbers)


def is_borrowed(catalog: Catalog, path: str) -> bool:
    """An epic's record, seen from a linked worktree. It is checked in the main one."""
    return catalog.file(path) != catalog.workspace.file_path(path)


def name_in(reference: Reference) -> str:
    name = own_id(reference.text) or numbered_id(reference.number or 0)
    return reference.path or (reference.folder or "") + name


class Finding(NamedTuple):
    #: Relative to the ADR folder, as in `list`.
    file: str
    line: int
    code: str
    severity: Literal["error", "warning"]
    message: str
    remedy: str
    #: The other files concerned, or the names of those that are missing.
    others: tuple[str, ...] = ()
    #: `--fix` has an answer for it.
    fixable: bool = False
    #: An error that the base has too, and so only a warning.
    inherited: bool = False

    @property
    def is_error(self) -> bool:
        return self.severity == "error"

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"others": list(self.others)}


def error(file: str, line: int, code: str, message: str, remedy: str, *others: str) -> Finding:
    return Finding(file, line, code, "error", message, remedy, others)


def warning(file: str, line: int, code: str, message: str, remedy: str, *others: str) -> Finding:
    return Finding(file, line, code, "warning", message, remedy, others)

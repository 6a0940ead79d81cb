"""A finding, and the little that the checks need of each record."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Final, Literal, NamedTuple

from lifecycle.core.adr.vocabulary import numbered_id
from lifecycle.core.errors import AdrlError
from lifecycle.formats.read.links import Reference
from lifecycle.formats.read.record import ParsedRecord
from lifecycle.project.record_names import number_of, own_id
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.links import LinkResolver, clashes

#: Warnings that a project may turn off. Errors cannot be.
OPTIONAL_WARNINGS: Final = """
    ambiguous_link broken_link decision_rewritten deleted_file empty_scope hook_errors
    label_mismatch no_successor number_mismatch partial_supersession stale_index stale_proposal
    status_differs_from_history unknown_citation unknown_setting unused_folder
"""


class Entry:
    """One record, as its own file reads."""

    def __init__(self, parsed: ParsedRecord, record_id: str) -> None:
        self.id, self.parsed = record_id, parsed
        #: The id as it is typed in a command.
        self.argument = shlex.quote(record_id)
        self.record = record = parsed.record
        self.path, self.status, self.references = str(record.path), record.status, parsed.references
        #: Each readable status that the file states, with its first line.
        self.stated = {
            status: line for status, line in reversed(parsed.statuses) if status != "unknown"
        }
        self.status_line = min(self.stated.values(), default=1)
        self.has_conflicting_statuses = len(self.stated) > 1


class Snapshot:
    """The ADR folders, as they are now or as they were at a commit."""

    def __init__(
        self,
        workspace: Workspace,
        records: Mapping[str, ParsedRecord],
        problems: Mapping[str, AdrlError],
        files: Collection[str],
    ) -> None:
        self.folder_of = workspace.folder_of
        self.problems = problems
        #: Records or not.
        self.files = {*files, *records}
        self.resolver = LinkResolver(workspace, records.values(), self.files - records.keys())
        self.entries = {
            path: Entry(each, self.resolver.ids[path]) for path, each in records.items()
        }

    @classmethod
    def of(cls, catalog: Catalog) -> Snapshot:
        records = catalog.link_resolver().records
        return cls(catalog.workspace, records, catalog.problems(), catalog.listing.paths)

    def clashes(self, paths: Iterable[str]) -> list[list[str]]:
        """The groups of records that share a number within a folder."""
        groups = defaultdict(list)
        for path in paths:
            groups[self.folder_of(path).prefix].append(path)
        return [group for own in groups.values() for group in clashes(own)]

    def is_dangling(self, source: Entry, reference: Reference) -> bool:
        """Links to other folders, other documents and unreadable records cannot be judged."""
        is_not_named_as_one = source.record.number is not None and reference.number is None
        path = reference.path or ""
        is_outside = path.startswith("../") and not self.folder_of(path).prefix
        if is_not_named_as_one or is_outside or self.resolver.leads_elsewhere(reference):
            return False
        is_unreadable = reference.number in set(map(number_of, self.problems)) - {None}
        return not (self.resolver.targets(source.path, reference) or is_unreadable)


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

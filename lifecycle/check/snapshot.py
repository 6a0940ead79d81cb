"""A finding, and the little that the checks need of each record."""

from __future__ import annotations

import shlex
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Final, Literal, NamedTuple

from lifecycle.core.adr.vocabulary import ADRStatus, numbered_id
from lifecycle.core.errors import AdrlError
from lifecycle.formats.read.parsed import Reference, StatedStatus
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


class Entry(NamedTuple):
    path: str
    number: int | None
    title: str
    status: ADRStatus
    date: str | None
    stated: list[StatedStatus]
    references: list[Reference]
    history: list[Step]
    scope: list[str]
    epic: str | None
    #: A checksum of the context and the decision, to know the record by under another name.
    gist: int
    #: With the team's own prefix, as in `ARCH-001`; else empty.
    own_id: str
    decision: str
    #: How often its history says that `adrl edit` changed the decision.
    decision_edits: int
    #: A number that the page gives itself and its file's name does not, with the line.
    other_number: tuple[int, int] | None = None

    @property
    def status_line(self) -> int:
        return self.stated[0].line if self.stated else 1

    @property
    def has_conflicting_statuses(self) -> bool:
        return len({each.status for each in self.stated} - {ADRStatus.UNKNOWN}) > 1


def entry_of(
    fields: Mapping[str, Any], stated: list[StatedStatus], references: list[Reference], own_id: str
) -> Entry:
    """`fields` is the JSON of an `ADREntity`."""
    history = [
        Step(
            each["at"],
            each["event"],
            ADRStatus(each["from"]) if each["from"] else None,
            ADRStatus(each["to"]),
        )
        for each in fields["history"]
    ]
    return Entry(
        fields["path"],
        fields["number"],
        fields["title"],
        ADRStatus(fields["status"]),
        fields["date"] or (fields["created_at"] or "")[:10] or None,
        stated,
        references,
        history,
        fields["scope"],
        fields["source_epic_id"],
        zlib.crc32((fields["context"] + fields["decision"]).encode(errors="replace")),
        own_id,
        fields["decision"],
        sum(e["event"] == "edit" and "decision" in e["reason"] for e in fields["history"]),
    )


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
        #: By the folder's qualifier and the number.
        self.by_number: dict[tuple[str, int], list[Entry]] = defaultdict(list)
        for entry in self.entries.values():
            if entry.number is not None:
                self.by_number[self.folder_of(entry.path).qualifier, entry.number].append(entry)
        self._unreadable_numbers = set(map(number_of, problems)) - {None}

    @classmethod
    def of(cls, catalog: Catalog) -> Snapshot:
        stated, references = defaultdict(list), catalog.references()
        for path, status, line in catalog.stated_statuses():
            stated[path].append(StatedStatus(ADRStatus(status), line))
        owns = {row[0]: row for row in catalog.own_statements()}

        def entry(fields: Fields, text: str) -> Entry:
            path = fields["path"]
            _, status, own, number, line = owns[path]
            # The catalog's status may be one that another record gives it.
            found = entry_of({**fields, "status": status}, stated[path], references[path], own)
            return found._replace(other_number=(number or 0, line) if line else None)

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
        return [group for own in self._by_folder(paths) for group in clashes(own)]

    def _by_folder(self, paths: Iterable[str]) -> Iterable[list[str]]:
        groups = defaultdict(list)
        for path in paths:
            groups[self.folder_of(path).prefix].append(path)
        return groups.values()

    def argument(self, entry: Entry) -> str:
        """The id as it is typed in a command."""
        return shlex.quote(self.id_of(entry))

    def targets(self, source: Entry, reference: Reference) -> list[Entry]:
        """The records that a link may mean: one, unless it dangles or is ambiguous."""
        return [self.entries[path] for path in self.resolver.targets(source.path, reference)]

    def is_dangling(self, source: Entry, reference: Reference) -> bool:
        """Links to other folders, other documents and unreadable records cannot be judged."""
        is_not_named_as_one = source.number is not None and reference.number is None
        return not (
            is_not_named_as_one
            or self.targets(source, reference)
            or self._names_another_file(reference)
            or reference.number in self._unreadable_numbers
        )

    def _names_another_file(self, reference: Reference) -> bool:
        path = reference.path or ""
        is_outside = path.startswith("../") and not self.folder_of(path).prefix
        return is_outside or self.resolver.leads_elsewhere(reference)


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

"""The little that the rules need of each record, so that a whole folder fits in memory."""

from __future__ import annotations

import re
import shlex
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Final, NamedTuple
from urllib.parse import unquote

from lifecycle.core.adr.vocabulary import INVERSE, ADRStatus, LinkKind, numbered_id
from lifecycle.core.errors import AdrlError
from lifecycle.project.record_names import number_of, record_name
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.formats.parsed import Reference, StatedStatus
from lifecycle.records.formats.read.links import LINK, blank
from lifecycle.records.formats.read.vocabulary import PARTLY, fold
from lifecycle.records.series import clashes, series_of

_URL: Final = re.compile(r"https?://[^\s<>()\[\]\"'#?]+")
_HEDGES: Final = frozenset({"only", "except", "part", "parts", "section", "sections"})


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
    #: The lines on which it says that it supersedes only a part of another.
    hedged: tuple[int, ...]
    decision: str
    #: How often its history says that `adrl edit` changed the decision.
    decision_edits: int

    @property
    def status_line(self) -> int:
        return self.stated[0].line if self.stated else 1

    @property
    def has_conflicting_statuses(self) -> bool:
        return len({each.status for each in self.stated} - {ADRStatus.UNKNOWN}) > 1


def entry_of(
    fields: Mapping[str, Any], text: str, stated: list[StatedStatus], references: list[Reference]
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
        _with_urls(references, text),
        history,
        fields["scope"],
        fields["source_epic_id"],
        zlib.crc32((fields["context"] + fields["decision"]).encode(errors="replace")),
        _hedged_lines(references, text),
        fields["decision"],
        sum(e["event"] == "edit" and "decision" in e["reason"] for e in fields["history"]),
    )


def _hedged_lines(references: list[Reference], text: str) -> tuple[int, ...]:
    def is_hedged(number: int) -> bool:
        words = fold(blank(LINK, "".join(text.split("\n", number)[number - 1 : number]))).split()
        return any(word in _HEDGES or PARTLY.meaning(word) for word in words)

    claims = {each.line for each in references if each.kind is LinkKind.SUPERSEDES}
    return tuple(filter(is_hedged, claims))


def _with_urls(references: list[Reference], text: str) -> list[Reference]:
    """Keep the URL that a number came from, since it may be another project's record."""
    if "://" not in text or all(each.path for each in references):
        return references
    lines = text.split("\n")

    def url_of(reference: Reference) -> str | None:
        urls = map(unquote, _URL.findall("".join(lines[reference.line - 1 : reference.line])))
        return next((url for url in urls if number_of(url) == reference.number), None)

    return [each if each.path else each._replace(path=url_of(each)) for each in references]


class Snapshot:
    """The ADR folders, as they are now or as they were at a commit."""

    def __init__(
        self,
        workspace: Workspace,
        entries: Iterable[Entry],
        problems: Mapping[str, AdrlError],
        files: Collection[str],
    ) -> None:
        self.folder_of = workspace.folder_of
        self.entries = {entry.path: entry for entry in entries}
        self.problems = problems
        #: Records or not.
        self.files = {*files, *self.entries}
        self.series = {
            path: series
            for paths in self._by_folder(self.entries)
            for path, series in series_of(paths).items()
        }
        #: By the folder's qualifier and the number.
        self.by_number: dict[tuple[str, int], list[Entry]] = defaultdict(list)
        for entry in self.entries.values():
            if entry.number is not None:
                self.by_number[self.folder_of(entry.path).qualifier, entry.number].append(entry)
        self._unreadable_numbers = set(map(number_of, problems)) - {None}

    @classmethod
    def of(cls, catalog: Catalog) -> Snapshot:
        stated, references = defaultdict(list), defaultdict(list)
        for path, status, line in catalog.stated_statuses():
            stated[path].append(StatedStatus(ADRStatus(status), line))
        for path, kind, to_path, to_number, line, folder in catalog.references():
            references[path].append(Reference(LinkKind(kind), to_path, to_number, line, folder))
        entries = catalog.map_contents(
            lambda each, text: entry_of(each, text, stated[each["path"]], references[each["path"]])
        )
        return cls(catalog.workspace, entries, catalog.problems(), catalog.all_paths)

    def id_of(self, entry: Entry) -> str:
        folder = self.folder_of(entry.path)
        if entry.number is not None and len(self.by_number[folder.qualifier, entry.number]) == 1:
            return folder.qualifier + numbered_id(entry.number)
        return folder.qualifier + folder.inner(entry.path)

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
        if reference.path in self.entries:
            return [self.entries[reference.path]]
        folder = (
            self.folder_of(source.path).qualifier if reference.folder is None else reference.folder
        )
        found = (
            [] if reference.number is None else self.by_number.get((folder, reference.number), [])
        )
        if reference.path and "://" in reference.path:
            name = record_name(reference.path)
            return [each for each in found if record_name(each.path) == name]
        if self._names_another_file(reference):
            return []
        if len(found) > 1:
            found = [each for each in found if each is not source]
            series = self.series.get(source.path)
            found = [each for each in found if self.series[each.path] == series] or found
            found = [each for each in found if _answers(each, source, reference.kind)] or found
        return found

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
        return path in self.files or is_outside or "://" in path


def name_in(reference: Reference) -> str:
    return reference.path or (reference.folder or "") + numbered_id(reference.number or 0)


def _answers(other: Entry, source: Entry, kind: LinkKind) -> bool:
    return any(
        each.kind is INVERSE[kind]
        and (each.path == source.path if each.path else each.number == source.number)
        for each in other.references
    )

"""Which records a merge gave another status, read from git's objects and not the work tree."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lifecycle.artifacts.changelog.entries import StatusChange
from lifecycle.core.adr.vocabulary import ADRStatus, numbered_id
from lifecycle.core.errors import AdrlError
from lifecycle.core.limits import MAX_BYTES
from lifecycle.git.history import FileChange, History, Version
from lifecycle.project.folders import Folder
from lifecycle.project.record_names import is_candidate, number_of, own_id, record_name
from lifecycle.text.lines import shorten


class _Record(NamedTuple):
    id: str
    title: str
    status: str


class _Side(NamedTuple):
    """One version of a file in an ADR folder."""

    #: What its folder's ids begin with.
    qualifier: str
    #: Relative to that folder.
    path: str
    blob: str


_Edit = tuple[_Side | None, _Side | None]


def status_changes(
    history: History, folders: Sequence[Folder], merges: Mapping[str, list[FileChange]]
) -> dict[str, list[StatusChange]]:
    """For each merge's changed files, the records among them whose status differs."""
    top = history.repository.top
    qualifiers = {
        "".join(f"{part}/" for part in folder.path.relative_to(top).parts): folder.qualifier
        for folder in folders
        if folder.path.is_relative_to(top)
    }
    edits = {sha: list(_edits_in(qualifiers, files)) for sha, files in merges.items()}
    sides = {side for each in edits.values() for edit in each for side in edit if side}
    blobs = history.blobs(sorted({side.blob for side in sides}))
    records = {side: _read(side, blobs.get(side.blob)) for side in sides}
    return {
        sha: _compare([(old and records[old], new and records[new]) for old, new in each])
        for sha, each in edits.items()
    }


def _edits_in(qualifiers: Mapping[str, str], files: list[FileChange]) -> Iterator[_Edit]:
    """`qualifiers` has each folder's, by its path from the top of the repository."""
    prefixes = tuple(qualifiers)

    def inside(version: Version | None) -> _Side | None:
        if not (version and version.is_regular and version.path.startswith(prefixes)):
            return None
        prefix = next(filter(version.path.startswith, prefixes))
        path = version.path.removeprefix(prefix)
        return _Side(qualifiers[prefix], path, version.blob) if is_candidate(path) else None

    for change in files:
        before, after = inside(change.before), inside(change.after)
        if after and change.before and not change.before.path.startswith(prefixes):
            # Moved in from the folder's earlier place, which does not make it a new decision.
            before = after._replace(blob=change.before.blob)
        if before or after:
            yield before, after


def _read(side: _Side, data: bytes | None) -> _Record | None:
    from lifecycle.records.formats.read.record import read_record

    path, number = side.path, number_of(side.path)
    plain_id = path if number is None else own_id(record_name(path)) or numbered_id(number)
    unreadable = _Record(side.qualifier + plain_id, path, ADRStatus.UNKNOWN.value)
    if data is None or len(data) > MAX_BYTES:
        return unreadable
    try:
        parsed = read_record(data, path)
    except AdrlError:
        return unreadable
    if parsed is None:
        return None
    record = parsed.record
    record_id = parsed.own_id or (plain_id if record.number is None else numbered_id(record.number))
    return _Record(side.qualifier + record_id, shorten(record.title), record.status.value)


def _compare(pairs: list[tuple[_Record | None, _Record | None]]) -> list[StatusChange]:
    # git sees a record that was renamed and much rewritten as one file gone and another new.
    gone = {old.id: old for old, new in pairs if old and not new}
    changes = []
    for old, new in pairs:
        if new:
            earlier = old or gone.pop(new.id, None)
            before = earlier.status if earlier else None
            if before != new.status:
                changes.append(StatusChange(new.id, new.title, before, new.status))
    changes += [StatusChange(old.id, old.title, old.status, None) for old in gone.values()]
    return sorted(changes, key=lambda change: (change.id, change.title))

"""Which records a merge gave another status, read from git's objects and not the work tree."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from lifecycle.artifacts.changelog.entries import StatusChange
from lifecycle.core.adr.vocabulary import ADRStatus, numbered_id
from lifecycle.core.errors import AdrlError
from lifecycle.core.limits import MAX_BYTES
from lifecycle.git.history import FileChange, History, Version
from lifecycle.project.record_names import is_candidate, number_of
from lifecycle.text.lines import shorten


class _Record(NamedTuple):
    id: str
    title: str
    status: str


class _Edit(NamedTuple):
    """With paths relative to the ADR folder."""

    before: Version | None
    after: Version | None


def status_changes(
    history: History, folder: Path, merges: Mapping[str, list[FileChange]]
) -> dict[str, list[StatusChange]]:
    """For each merge's changed files, the records among them whose status differs."""
    top = history.repository.top
    if not folder.is_relative_to(top):
        return {sha: [] for sha in merges}
    prefix = "".join(f"{part}/" for part in folder.relative_to(top).parts)
    edits = {sha: list(_edits_in(prefix, files)) for sha, files in merges.items()}
    versions = {side for each in edits.values() for edit in each for side in edit if side}
    blobs = history.blobs(sorted({version.blob for version in versions}))
    records = {version: _read(version.path, blobs.get(version.blob)) for version in versions}
    return {
        sha: _compare([(old and records[old], new and records[new]) for old, new in each])
        for sha, each in edits.items()
    }


def _edits_in(prefix: str, files: list[FileChange]) -> Iterator[_Edit]:
    def inside(version: Version | None) -> Version | None:
        if not (version and version.is_regular and version.path.startswith(prefix)):
            return None
        path = version.path.removeprefix(prefix)
        return version._replace(path=path) if is_candidate(path) else None

    for change in files:
        before, after = inside(change.before), inside(change.after)
        if after and change.before and not change.before.path.startswith(prefix):
            # Moved in from the folder's earlier place, which does not make it a new decision.
            before = change.before._replace(path=after.path)
        if before or after:
            yield _Edit(before, after)


def _read(path: str, data: bytes | None) -> _Record | None:
    from lifecycle.records.formats.read.record import read_record

    number = number_of(path)
    record_id = path if number is None else numbered_id(number)
    unreadable = _Record(record_id, path, ADRStatus.UNKNOWN.value)
    if data is None or len(data) > MAX_BYTES:
        return unreadable
    try:
        parsed = read_record(data, path)
    except AdrlError:
        return unreadable
    if parsed is None:
        return None
    return _Record(record_id, shorten(parsed.record.title), parsed.record.status.value)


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

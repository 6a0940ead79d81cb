"""Changes to several files that happen wholly or not at all.

A journal is written before the first file and removed after the last. In between, each file's new
content waits beside it in a hidden file, which shows that the change has not reached that file.
"""

import base64
import errno
import json
import os
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Final, NamedTuple, Self, TypedDict

from lifecycle.core.errors import MAX_BYTES, AdrlError
from lifecycle.project import private_state
from lifecycle.project.files import (
    TEMPORARY_SUFFIX,
    prepare,
    read_if_there,
    replace,
    sync_folder,
    too_large,
    within,
    write_atomically,
    writing_files,
)
from lifecycle.project.guard import guarded
from lifecycle.project.repository import Repository, find_repository, require_checked_out
from lifecycle.project.workspace import Workspace

JOURNAL_VERSION: Final = 1


class FileChange(NamedTuple):
    """None stands for a file that does not exist."""

    path: Path
    before: bytes | None
    after: bytes | None


class _Content(TypedDict):
    base64: str
    crc32: int


class Journal(NamedTuple):
    changes: Sequence[FileChange]
    #: Names the waiting files. Older journals have none, and no `positions`.
    token: str
    head: str
    #: Where git stood, in each repository or worktree that holds one of the files.
    positions: list[str]

    @classmethod
    def of(cls, changes: Sequence[FileChange]) -> Self:
        repositories = repositories_of(changes)
        head = repositories[0].head() if repositories else ""
        return cls(changes, os.urandom(6).hex(), head, [git.position() for git in repositories])

    @classmethod
    def parse(cls, workspace: Workspace, file: Path, data: bytes) -> Self:
        """Raises `ValueError` if it is damaged."""
        try:
            body = json.loads(data)
            if body["version"] > JOURNAL_VERSION:
                raise AdrlError(
                    "newer_format",
                    f"{file} was left by a newer adrl (journal version {body['version']}).",
                    "Run any command with that version, or upgrade adr-lifecycle.",
                )
            changes = [
                FileChange(
                    _path(workspace, file, entry["path"]),
                    _decoded(entry["before"]),
                    _decoded(entry["after"]),
                )
                for entry in body["files"]
            ]
            if not re.fullmatch("[0-9a-f]{0,12}", token := body.get("token", "")):
                raise ValueError(token)
            return cls(changes, token, body["head"], body.get("positions", []))
        except (KeyError, TypeError, RecursionError) as error:
            raise ValueError(file) from error

    def save(self, workspace: Workspace) -> Path:
        base = workspace.journal_file.parent
        if not workspace.git and not base.exists():
            # A project may have folders and no home, which a journal should not create.
            base = next((f for f in workspace.own_folders if f.exists()), base)
        files = [
            # Relative, so that it still holds after the project is moved or copied.
            {"path": os.path.relpath(path, base), "before": _encoded(old), "after": _encoded(new)}
            for path, old, new in self.changes
        ]
        body = {"version": JOURNAL_VERSION, "head": self.head, "files": files}
        data = json.dumps(body | {"token": self.token, "positions": self.positions}).encode()
        if workspace.git:
            return private_state.write_first(workspace, workspace.journal_file.name, data)
        write_atomically(file := base / workspace.journal_file.name, data)
        return file

    def waiting(self) -> dict[Path, Path]:
        """Each file, with the hidden one in which its new content waits."""
        return {
            change.path: change.path.with_name(f".{self.token}-{at}{TEMPORARY_SUFFIX}")
            for at, change in enumerate(self.changes)
        }

    def finish(self) -> None:
        for change in self.changes:
            if current(change.path) != change.after:
                _put(change.path, change.after)

    def roll_back(self) -> None:
        # Removals last: they cannot fail for lack of space, and so would be undone alone.
        for change in sorted(self.changes, key=lambda change: change.before is None):
            if current(change.path) == change.after:
                _put(change.path, change.before)


def current(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def repositories_of(changes: Sequence[FileChange]) -> list[Repository]:
    folders = dict.fromkeys(change.path.parent for change in changes)
    return list(dict.fromkeys(filter(None, map(find_repository, folders))))


def _put(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
        sync_folder(path.parent)
    else:
        write_atomically(path, data)


def _path(workspace: Workspace, file: Path, relative: str) -> Path:
    base = workspace.state_dir if workspace.git else file.parent
    path = Path(os.path.realpath(base / relative))
    if workspace.git and file.parent == workspace.state_dir:
        return path
    # Outside `.git` the journal lies among the user's files, where a download could put one.
    places = [*(workspace.git.worktrees() if workspace.git else ()), workspace.root]
    return guarded(path, next((p for p in places if path.is_relative_to(p)), workspace.folder))


def _encoded(data: bytes | None) -> _Content | None:
    if data is None:
        return None
    return {"base64": base64.b64encode(data).decode(), "crc32": zlib.crc32(data)}


def _decoded(stored: _Content | None) -> bytes | None:
    if stored is None:
        return None
    data = base64.b64decode(stored["base64"], validate=True)
    if zlib.crc32(data) != stored["crc32"]:
        raise ValueError("checksum")
    return data


class Transaction:
    """Used under the writers' lock. People do not take the lock, so `commit` looks again."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._seen: dict[Path, bytes | None] = {}
        self._staged: dict[Path, bytes | None] = {}

    def read(self, path: Path) -> bytes | None:
        """The file as this transaction would leave it; None if there is none."""
        path = self._confined(path)
        if path not in self._seen:
            self._seen[path] = read_if_there(path)
        return self._staged.get(path, self._seen[path])

    def write(self, path: Path, data: bytes | None) -> None:
        """Stage new content, or None to remove the file."""
        if data is not None and len(data) > MAX_BYTES:
            raise too_large(path.name)
        self.read(path)
        real = self._confined(path)
        inside = (root for root in self._boundaries[::-1] if real.is_relative_to(root))
        guarded(path, next(inside))
        require_checked_out(real)
        self._staged[real] = data

    @property
    def changes(self) -> list[FileChange]:
        return [
            FileChange(path, self._seen[path], data)
            for path, data in self._staged.items()
            if data != self._seen[path]
        ]

    def commit(self) -> None:
        changes = self.changes
        if not changes:
            return
        with writing_files():
            for change in changes:
                _check_writable(change)
            journal = Journal.of(changes)
            file = journal.save(self._workspace)
            try:
                _apply(journal)
                private_state.remove(file)
            except BaseException:
                _roll_back(journal, file)
                raise

    @cached_property
    def _boundaries(self) -> tuple[Path, ...]:
        # Kept, since in a linked worktree finding the main one reads its config.
        main = self._workspace.main()
        return *self._workspace.own_folders, main.folder, main.root, self._workspace.root

    def _confined(self, path: Path) -> Path:
        inside = (boundary for boundary in self._boundaries if path.is_relative_to(boundary))
        return within(path, max(inside, key=lambda b: len(b.parts), default=self._workspace.root))


def _apply(journal: Journal) -> None:
    waiting = journal.waiting()
    # All are written before any is renamed, so a full disk strikes before the change.
    for change in journal.changes:
        prepare(change.path, change.after or b"", waiting[change.path])
    for change in journal.changes:
        _check_writable(change)
        if change.after is None:
            change.path.unlink()
            waiting[change.path].unlink()
        else:
            replace(change.path, waiting[change.path])
    for folder in {path.parent for path in waiting}:
        sync_folder(folder)


def _roll_back(journal: Journal, file: Path) -> None:
    try:
        journal.roll_back()
    except OSError as error:
        raise AdrlError(
            "write_interrupted",
            f"The change was neither made nor undone: {error.strerror} ({error.filename}).",
            "It is in the journal. Once writing works again, the next command settles it.",
        ) from None
    # If these stay, the next command finds nothing changed and clears them away.
    with suppress(OSError):
        for temporary in journal.waiting().values():
            if os.path.lexists(temporary):
                temporary.unlink()
        private_state.remove(file)


def _check_writable(change: FileChange) -> None:
    if current(change.path) != change.before:
        raise edited_meanwhile(change.path)
    # Replacing a file needs only the folder's permission, and would override a read-only mark.
    if change.before is not None and not os.access(change.path, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only", str(change.path))


def edited_meanwhile(path: Path) -> AdrlError:
    return AdrlError(
        "edited_meanwhile",
        f"{path} was changed by someone else while this command ran.",
        "Their edit was kept and nothing was written. Run the command again.",
    )

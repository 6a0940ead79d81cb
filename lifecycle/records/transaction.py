"""Changes to files, staged in memory and then made together."""

import errno
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lifecycle.core.errors import AdrlError
from lifecycle.core.limits import MAX_BYTES
from lifecycle.git import private_state
from lifecycle.project.files import (
    prepare,
    read_bytes,
    replace,
    sync_folder,
    too_large,
    within,
    write_failure,
)
from lifecycle.project.guard import guarded
from lifecycle.project.workspace import Workspace
from lifecycle.records.journal import FileChange, Journal, current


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
            try:
                self._seen[path] = read_bytes(path)
            except (FileNotFoundError, NotADirectoryError):
                self._seen[path] = None
            except OSError as error:
                message = f"Cannot read {path}: {error.strerror}."
                raise AdrlError("unreadable_file", message, "Check its permissions.") from None
        return self._staged.get(path, self._seen[path])

    def write(self, path: Path, data: bytes | None) -> None:
        """Stage new content, or None to remove the file."""
        if data is not None and len(data) > MAX_BYTES:
            raise too_large(path.name)
        self.read(path)
        real = self._confined(path)
        inside = (root for root in self._boundaries[::-1] if real.is_relative_to(root))
        guarded(path, next(inside))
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
        try:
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
        except OSError as error:
            raise write_failure(error) from None

    @cached_property
    def _boundaries(self) -> tuple[Path, ...]:
        # Kept, since in a linked worktree finding the main one reads its config.
        main = self._workspace.main()
        folders = private_state.own_folders(self._workspace)
        return *folders, main.folder, main.root, self._workspace.root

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

"""Changes to files, staged in memory and then made together."""

import errno
import os
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from lifecycle.core.errors import AdrlError
from lifecycle.core.limits import MAX_BYTES
from lifecycle.project.files import (
    prepared,
    read_bytes,
    sync_folder,
    too_large,
    within,
    write_failure,
)
from lifecycle.project.guard import guarded
from lifecycle.project.workspace import Workspace
from lifecycle.records import journal
from lifecycle.records.journal import FileChange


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
            journal.begin(self._workspace, changes)
            self._apply(changes)
        except OSError as error:
            raise write_failure(error) from None

    def _apply(self, changes: list[FileChange]) -> None:
        try:
            with ExitStack() as stack:
                # All are written before any is renamed, so a full disk strikes before the change.
                ready = {
                    change.path: stack.enter_context(prepared(change.path, change.after))
                    for change in changes
                    if change.after is not None
                }
                for change in changes:
                    _check_writable(change)
                    if change.path in ready:
                        os.replace(ready[change.path], change.path)
                    else:
                        change.path.unlink()
            for folder in {change.path.parent for change in changes}:
                sync_folder(folder)
            journal.end(self._workspace)
        except BaseException:
            self._roll_back(changes)
            raise

    def _roll_back(self, changes: list[FileChange]) -> None:
        try:
            journal.roll_back(changes)
            journal.end(self._workspace)
        except OSError as error:
            raise AdrlError(
                "write_interrupted",
                f"The change was neither made nor undone: {error.strerror} ({error.filename}).",
                "It is in the journal. Once writing works again, the next command finishes it.",
            ) from None

    @cached_property
    def _boundaries(self) -> tuple[Path, ...]:
        # Kept, since in a linked worktree finding the main one reads its config.
        main = self._workspace.main()
        return self._workspace.folder, main.folder, main.root, self._workspace.root

    def _confined(self, path: Path) -> Path:
        inside = (boundary for boundary in self._boundaries if path.is_relative_to(boundary))
        return within(path, max(inside, key=lambda b: len(b.parts), default=self._workspace.root))


def _check_writable(change: FileChange) -> None:
    if journal.current(change.path) != change.before:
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

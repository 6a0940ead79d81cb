"""One look at the folders: which files may be records, and a stamp that changes when one does."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Final

from lifecycle.core.errors import AdrlError
from lifecycle.project.files import is_valid_text
from lifecycle.project.folders import Folder
from lifecycle.project.time_limit import time_limit
from lifecycle.project.walk import walk
from lifecycle.project.workspace import Workspace
from lifecycle.records.logs import find_logs
from lifecycle.records.selection import Selection

#: Under a time limit: the clock is read once for this many files, and the listing stops at more
#: new files than there would be time to index.
_STRIDE: Final = 1_000
_MOST_NEW: Final = 2_000


def stamp_of(status: os.stat_result) -> int:
    # The change time catches an edit that keeps the size and restores the modification time.
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


def _is_readable(path: str, entry: os.DirEntry[str]) -> bool:
    return entry.is_file(follow_symlinks=False) and (path.isascii() or is_valid_text(path))


class Listing:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        #: Every file, record or not.
        self.paths: list[str] = []
        self.stamps: dict[str, int] = {}
        #: What was passed over, and why.
        self.skipped: list[AdrlError] = []
        self.logs: list[str] = []
        self.selection = Selection(workspace)
        #: False if time ran out, so that a file which is not listed may still exist.
        self.is_whole = True
        self._borrowed: dict[str, Path] = {}

    def take(self, known: Mapping[str, int], trusted: Mapping[str, int]) -> None:
        """The names of `known` paths have been judged before, which is the slow part.

        A `trusted` path that is still there is taken to have the stamp that it had.
        """
        for folder in self._workspace.folders:
            if folder.is_shared and not folder.path.is_dir():
                message = f"The shared folder {folder.path} does not exist."
                self.skipped.append(AdrlError("unreadable_file", message))
            self._take(folder, known, trusted)
        self.logs = find_logs(self._workspace)
        for log in self.logs:
            with suppress(OSError):
                self.stamps[log] = stamp_of(self.file(log).lstat())

    def _take(self, folder: Folder, known: Mapping[str, int], trusted: Mapping[str, int]) -> None:
        prefix, limit, paths, stamps = folder.prefix, time_limit(), self.paths, self.stamps
        is_limited, new = limit.is_set, 0
        for inner, entry in walk(folder.path, self._skip_folder):
            if is_limited and paths and not len(paths) % _STRIDE:
                self.is_whole &= new < _MOST_NEW and not limit.is_up()
                if not self.is_whole:
                    return
            path = prefix + inner
            paths.append(path)
            if path in trusted:
                stamps[path] = trusted[path]
                continue
            if (earlier := known.get(path)) is None:
                if not self.selection.may_be_record(path, inner):
                    continue
                new += 1
            try:
                stamp = stamp_of(entry.stat(follow_symlinks=False))
            except OSError:
                # Matches no stored stamp, so reading the file will say what is wrong.
                stamp = -1
            if stamp == earlier or _is_readable(path, entry):
                stamps[path] = stamp
            else:
                self._skip_file(path, entry)

    def is_unchanged(self, path: str) -> bool:
        file = self.log_of(path) or path
        try:
            return stamp_of(os.lstat(self.place(file))) == self.stamps.get(file)
        except OSError:
            return False

    def borrow(self, path: str, file: Path) -> None:
        """Let a file in another work tree stand for this path."""
        with suppress(OSError):
            self.stamps[path] = stamp_of(file.lstat())
            self._borrowed[path] = file

    def file(self, path: str) -> Path:
        return Path(self.place(path))

    def place(self, path: str) -> str:
        """As `file`, which is slow for thousands."""
        if borrowed := self._borrowed.get(path):
            return str(borrowed)
        return os.path.normpath(f"{self._workspace.folder}/{self.log_of(path) or path}")

    def log_of(self, path: str) -> str | None:
        """The one-file log that has the entry at this path."""
        log = path.rpartition("#")[0]
        return log if log and log in (self.logs or find_logs(self._workspace)) else None

    def _skip_folder(self, error: OSError) -> None:
        message = f"Cannot list {error.filename}: {error.strerror}."
        self.skipped.append(AdrlError("unreadable_file", message))

    def _skip_file(self, path: str, entry: os.DirEntry[str]) -> None:
        if not entry.is_symlink():
            cause = "is not a regular file with a UTF-8 name"
        elif not self._workspace.folder_holding(Path(os.path.realpath(self.file(path)))):
            cause = "is a symbolic link that leaves the folder"
        else:
            return
        self.skipped.append(AdrlError("unreadable_file", f"{path!r} {cause}."))

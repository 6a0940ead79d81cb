"""One look at the folders: which files may be records, and a stamp that changes when one does."""

import os
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from lifecycle.core.errors import AdrlError
from lifecycle.project.files import is_valid_text
from lifecycle.project.folders import Folder
from lifecycle.project.walk import walk
from lifecycle.project.workspace import Workspace
from lifecycle.records.logs import find_logs
from lifecycle.records.selection import Selection


def stamp_of(status: os.stat_result) -> int:
    # The change time catches an edit that keeps the size and restores the modification time.
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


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
        self._borrowed: dict[str, Path] = {}

    def take(self, candidates: Container[str]) -> None:
        """`candidates` are paths whose names have been judged before, which is the slow part."""
        for folder in self._workspace.folders:
            if folder.is_shared and not folder.path.is_dir():
                message = f"The shared folder {folder.path} does not exist."
                self.skipped.append(AdrlError("unreadable_file", message))
            self._take(folder, candidates)
        self.logs = find_logs(self._workspace)
        for log in self.logs:
            with suppress(OSError):
                self.stamps[log] = stamp_of(self.file(log).lstat())

    def _take(self, folder: Folder, candidates: Container[str]) -> None:
        prefix = folder.prefix
        for inner, entry in walk(folder.path, self._skip_folder):
            path = prefix + inner
            self.paths.append(path)
            if path not in candidates and not self.selection.may_be_record(path, inner):
                continue
            if not entry.is_file(follow_symlinks=False) or not (
                path.isascii() or is_valid_text(path)
            ):
                self._skip_file(path, entry)
                continue
            try:
                self.stamps[path] = stamp_of(entry.stat(follow_symlinks=False))
            except OSError:
                # Matches no stored stamp, so reading the file will say what is wrong.
                self.stamps[path] = -1

    def borrow(self, path: str, file: Path) -> None:
        """Let a file in another work tree stand for this path."""
        with suppress(OSError):
            self.stamps[path] = stamp_of(file.lstat())
            self._borrowed[path] = file

    def file(self, path: str) -> Path:
        return self._borrowed.get(path) or self._workspace.file_path(self.log_of(path) or path)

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

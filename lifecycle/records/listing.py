"""Which files in the ADR folders may be records, and which are one-file logs."""

import os
import posixpath
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Final

from lifecycle.core.errors import AdrlError, Refusal
from lifecycle.project.files import digest, is_valid_text, walk
from lifecycle.project.home_folder import Folder, is_usual_name, package_of_log, relative_path
from lifecycle.project.record_names import (
    RECORD_SUFFIXES,
    Shape,
    is_candidate,
    is_folder_page,
    is_template,
    naming_of,
    number_of,
    own_id,
    record_name,
)
from lifecycle.project.workspace import Workspace

_NAMES: Final = ("DECISIONS.md", "decisions.md", "DECISION_LOG.md", "decision-log.md", "ADR.md")
_PLACES: Final = ("", "docs/", "doc/")


def find_logs(workspace: Workspace) -> list[str]:
    """Relative to the home folder. Every read asks, so no tree is walked for it."""
    root, home = workspace.root, workspace.folder
    configured = workspace.config.section("records")
    if "log" in configured.values:
        files = [workspace.path(name, reading=True) for name in configured.texts("log") if name]
    else:
        places = [f"{root}/{place}" for place in _PLACES if not workspace.is_one_folder]
        names = [place + name for place in (*places, f"{home}/") for name in _NAMES]
        is_pinned = workspace.config.text("dir") or workspace.config.texts("dirs")
        found_logs = workspace.found.logs if places and not is_pinned else ()
        names += [f"{root}/{log}" for log in found_logs]
        found: dict[object, Path] = {}
        for name in filter(os.path.isfile, names):
            # By inode, since a file system may take two spellings for one name.
            found.setdefault(os.lstat(name).st_ino or name, Path(name))
        files = list(found.values())
    return [relative_path(file, home) for file in files if not file.is_symlink()]


def workspace_of_log(file: str) -> Workspace:
    """The project around a log that the caller named, whatever it is called."""
    path = Path(file).absolute()
    workspace = Workspace.around(path.parent)
    settings = workspace.config.section("records").values
    workspace.config.values["records"] = settings | {"log": relative_path(path, workspace.root)}
    return workspace


def component_of(workspace: Workspace, file: str) -> str:
    """The folder of the code that a record or a log's entry governs. Empty for all of it."""
    log, is_entry, _ = file.partition(".md#")
    if not is_entry or workspace.folder_holding(workspace.file_path(log)):
        return workspace.folder_of(file).component
    return package_of_log(workspace.location(log)) or ""


def keeps_numbers(workspace: Workspace, log: str) -> bool:
    """A package's log counts for itself, so its numbers would be taken for the home folder's."""
    is_named = len(workspace.config.section("records").texts("log")) == 1
    return is_named or component_of(workspace, f"{log}#") in ("", workspace.folders[0].component)


def import_key(entry: str) -> str:
    """The key in the history of the record that was made from the entry at this path."""
    name = entry.rpartition("/")[2].encode(errors="replace")
    return f"import-{digest(name, 8)}"


def read_only(location: str) -> Refusal:
    return Refusal(
        "read_only_log",
        f"This would change an entry of {location}, which adrl only reads.",
        "Run `adrl import` to make each entry a record, or edit the log by hand.",
    )


def is_listed(workspace: Workspace, setting: str, path: str) -> bool:
    """In `include` or `exclude` of `[records]`, whose globs may name any folder above the file."""
    globs = workspace.config.section("records").texts(setting)
    patterns = (glob.removeprefix("./").replace("**/", "*").strip("/") for glob in globs)
    return any(fnmatchcase(f"/{workspace.location(path)}/", f"*/{each}/*") for each in patterns)


def why_left_out(workspace: Workspace, path: str) -> str:
    """Why its name alone makes a file no record. Empty for one that may be."""
    if not path.lower().endswith(RECORD_SUFFIXES):
        return "it is no page"
    if is_listed(workspace, "exclude", path):
        return "`records.exclude` names it"
    if is_candidate(workspace.folder_of(path).inner(path)) or is_listed(workspace, "include", path):
        return ""
    return "its name is a template's" if is_template(path) else "it introduces the folder"


def strays(folder: Folder, shapes: Mapping[str, int]) -> dict[str, str]:
    """For each page that could be a record alone: why it does not fit its folder, or nothing."""
    namings = {path: naming_of(folder.inner(path)) for path in shapes}
    every = Counter(namings.values())
    full = Counter(namings[path] for path in shapes if shapes[path] >= Shape.FULL)
    homes = {_parent(path) for path in shapes if shapes[path]}
    taken = {_number(path) for path in shapes if shapes[path]}
    holders = {_parent(path) for path in shapes if namings[path] or shapes[path] >= Shape.FULL}
    # A folder whose name does not say that it is for ADRs holds more kinds of pages.
    enough = 3 if is_usual_name(folder.path.name) else 1
    is_series = full["number"] + full["date"] >= max(enough, 2 * full[""] + 1)
    is_patterned = is_series or every["number"] + every["date"] > max(every[""], 1)

    def why_stray(path: str) -> str:
        if not namings[path]:
            reason = "it lacks the number or date of the folder's records, and their sections"
            return reason if is_patterned else ""
        if namings[path] == "date" and full["number"] > 1 and not full["date"]:
            return "it is dated where the folder's records are numbered, and lacks their sections"
        if shapes[path]:
            return ""
        if is_folder_page(path) and posixpath.dirname(path) in holders:
            return "it introduces a folder of records"
        parent = _parent(path)
        if namings[path] == "date":
            is_apart = homes and parent not in homes and not parent[-1:].isdigit()
        else:
            is_apart = (parent not in homes or is_folder_page(path)) and _number(path) in taken
        return "it stands apart from the folder's records, and has no status" if is_apart else ""

    return {path: why_stray(path) if shapes[path] < Shape.FULL else "" for path in shapes}


def _parent(path: str) -> str:
    """The folder that a record is listed in, above any folder of its own."""
    parent = posixpath.dirname(path)
    return posixpath.dirname(parent) if is_folder_page(path) else parent


def _number(path: str) -> str | int | None:
    return own_id(record_name(path)) or number_of(path)


def stamp_of(status: os.stat_result) -> int:
    # The change time catches an edit that keeps the size and restores the modification time.
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


class Listing:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        #: Every file, record or not.
        self.paths: list[str] = []
        self.stamps: dict[str, int] = {}
        #: What could not be listed or read, and why.
        self.skipped: list[AdrlError] = []
        self.logs: list[str] = []
        #: The pages that their names make no records, with the reason.
        self.left_out: dict[str, str] = {}
        self._borrowed: dict[str, Path] = {}

    def take(self) -> None:
        for folder in self._workspace.folders:
            if folder.is_shared and not folder.path.is_dir():
                self._skip(f"The shared folder {folder.path} does not exist.")
            for inner, entry in walk(folder.path, self._skip_folder):
                self._take(folder.prefix + inner, entry)
        self.logs = find_logs(self._workspace)
        for log in self.logs:
            with suppress(OSError):
                self.stamps[log] = stamp_of(self.file(log).lstat())
                self.left_out.pop(log, None)

    def _take(self, path: str, entry: os.DirEntry[str]) -> None:
        self.paths.append(path)
        if reason := why_left_out(self._workspace, path):
            self.left_out |= {path: reason} if path.lower().endswith(RECORD_SUFFIXES) else {}
        elif entry.is_symlink():
            if not self._workspace.folder_holding(Path(os.path.realpath(entry))):
                self._skip(f"{path!r} is a symbolic link that leaves the folder.")
        elif not (entry.is_file() and is_valid_text(path)):
            self._skip(f"{path!r} is not a regular file with a UTF-8 name.")
        else:
            # Matches no stored stamp, so reading the file will say what is wrong.
            self.stamps[path] = -1
            with suppress(OSError):
                self.stamps[path] = stamp_of(entry.stat())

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
        self._skip(f"Cannot list {error.filename}: {error.strerror}.")

    def _skip(self, message: str) -> None:
        self.skipped.append(AdrlError("unreadable_file", message))

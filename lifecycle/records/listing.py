"""Which files in the ADR folders may be records, and which are one-file logs."""

import os
import posixpath
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError, Refusal
from lifecycle.project.files import digest, is_valid_text, walk
from lifecycle.project.home_folder import Folder, package_of_log, relative_path
from lifecycle.project.record_names import (
    RECORD_SUFFIXES,
    Shape,
    is_candidate,
    is_folder_page,
    is_template,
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


class Selection:
    """`include` and `exclude` of the config's `[records]`. Paths are a record's `file`."""

    def __init__(self, workspace: Workspace) -> None:
        settings = workspace.config.section("records")
        self.include, self.exclude = settings.texts("include"), settings.texts("exclude")
        self._workspace = workspace

    def includes(self, path: str) -> bool:
        return self._matches(self.include, path) and path.lower().endswith(RECORD_SUFFIXES)

    def may_be_record(self, path: str, inner: str) -> bool:
        """By its name. `inner` is the path within its ADR folder."""
        return (is_candidate(inner) or self.includes(path)) and not self._matches(
            self.exclude, path
        )

    def why_not(self, path: str) -> str:
        """For a page that `may_be_record` turns down."""
        if self._matches(self.exclude, path):
            return "`records.exclude` names it"
        return "its name is a template's" if is_template(path) else "it introduces the folder"

    def _matches(self, globs: list[str], path: str) -> bool:
        """A glob may name the file or a folder above it, from any folder above that."""
        if not globs:
            return False
        place = f"/{self._workspace.location(path)}/"
        patterns = (glob.removeprefix("./").replace("**/", "*").strip("/") for glob in globs)
        return any(fnmatchcase(place, f"*/{pattern}/*") for pattern in patterns)


class _Page(NamedTuple):
    path: str
    shape: int
    #: "number", "date" or empty.
    naming: str


def strays(pages: Sequence[tuple[str, int, str]], *, is_for_adrs: bool) -> dict[str, str]:
    """Those that do not fit their folder, each with the reason.

    `pages` are the paths, shapes and namings of all in one folder that could be records alone.
    `is_for_adrs` is whether the folder's name says so; any other holds more kinds of pages.
    """
    folder = _Pattern([_Page(*page) for page in pages], is_for_adrs)
    doubtful = (page for page in folder.pages if page.shape < Shape.FULL)
    return {page.path: reason for page in doubtful if (reason := folder.why_stray(page))}


class _Pattern:
    def __init__(self, pages: list[_Page], is_for_adrs: bool) -> None:
        self._enough = 3 if is_for_adrs else 1
        self.pages = pages
        self._all = Counter(page.naming for page in pages)
        self._shaped = Counter(page.naming for page in pages if page.shape)
        self._full = Counter(page.naming for page in pages if page.shape >= Shape.FULL)
        # The rest serves only to judge a bare page, which most folders do not have.
        listed = pages if any(not page.shape for page in pages) else []
        self._homes = {_parent(page.path) for page in listed if page.shape}
        self._taken = {_number(page.path) for page in listed if page.shape}
        self._holders = {_parent(page.path) for page in listed if page.naming or page.shape > 1}

    def why_stray(self, page: _Page) -> str:
        if not page.naming:
            named = self._all["number"] + self._all["date"]
            full = self._full["number"] + self._full["date"]
            is_series = full >= self._enough and full > 2 * self._full[""]
            is_outnumbered = is_series or named > max(self._all[""], 1)
            reason = "it lacks the number or date of the folder's records, and their sections"
            return reason if is_outnumbered else ""
        if page.naming == "date" and self._full["number"] > 1 and not self._full["date"]:
            return "it is dated where the folder's records are numbered, and lacks their sections"
        if page.shape:
            return ""
        if is_folder_page(page.path) and posixpath.dirname(page.path) in self._holders:
            return "it introduces a folder of records"
        parent = _parent(page.path)
        if page.naming == "date":
            is_apart = self._homes and parent not in self._homes and not parent[-1:].isdigit()
        else:
            is_alone = parent not in self._homes or is_folder_page(page.path)
            is_apart = is_alone and _number(page.path) in self._taken
        return "it stands apart from the folder's records, and has no status" if is_apart else ""


def _parent(path: str) -> str:
    """The folder that a record is listed in, above any folder of its own."""
    parent = posixpath.dirname(path)
    return posixpath.dirname(parent) if is_folder_page(path) else parent


def _number(path: str) -> str | int | None:
    return own_id(record_name(path)) or number_of(path)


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
        #: What could not be listed or read, and why.
        self.skipped: list[AdrlError] = []
        self.logs: list[str] = []
        self.selection = Selection(workspace)
        self._borrowed: dict[str, Path] = {}

    def take(self, known: Mapping[str, int]) -> None:
        """The names of `known` paths have been judged before, which is the slow part."""
        for folder in self._workspace.folders:
            if folder.is_shared and not folder.path.is_dir():
                message = f"The shared folder {folder.path} does not exist."
                self.skipped.append(AdrlError("unreadable_file", message))
            self._take(folder, known)
        self.logs = find_logs(self._workspace)
        for log in self.logs:
            with suppress(OSError):
                self.stamps[log] = stamp_of(self.file(log).lstat())

    def _take(self, folder: Folder, known: Mapping[str, int]) -> None:
        for inner, entry in walk(folder.path, self._skip_folder):
            path = folder.prefix + inner
            self.paths.append(path)
            earlier = known.get(path)
            if earlier is None and not self.selection.may_be_record(path, inner):
                continue
            try:
                stamp = stamp_of(entry.stat(follow_symlinks=False))
            except OSError:
                # Matches no stored stamp, so reading the file will say what is wrong.
                stamp = -1
            if stamp == earlier or _is_readable(path, entry):
                self.stamps[path] = stamp
            else:
                self._skip_file(path, entry)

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

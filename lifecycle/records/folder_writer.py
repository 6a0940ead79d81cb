"""Writing records in one folder: its house style, its next number, and its view of links."""

import datetime as dt
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, islice, takewhile
from pathlib import Path
from typing import Any, Final

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import numbered_id
from lifecycle.core.errors import AdrlError, BadInput, Refusal
from lifecycle.formats.read.links import Reference
from lifecycle.formats.read.page import Page
from lifecycle.formats.write.house_style import HouseStyle, detect_style, read_pages
from lifecycle.formats.write.links import Target
from lifecycle.formats.write.update import render_record, update_record
from lifecycle.project.files import read_bytes, walk
from lifecycle.project.guard import guarded
from lifecycle.project.home_folder import Folder, relative_path, vacated_places
from lifecycle.project.private_state import find_state, write_state
from lifecycle.project.record_names import is_candidate, number_of, own_id, record_name
from lifecycle.project.repository import Repository, find_repository, run_git
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.placement import as_in_its_folder, local_id, placed, project_id
from lifecycle.records.transaction import Transaction

_VERSION: Final = 1
_NOTES: Final = "numbers.json"

_MOST_NEIGHBOURS: Final = 8


class Numbering:
    """Used under the writers' lock. Its notes only save work and remember deleted files."""

    def __init__(self, catalog: Catalog, folder: Folder) -> None:
        self._folder = folder
        self._catalog = catalog
        self._workspace = workspace = catalog.workspace
        # Not always the project's repository: the folder may be a submodule.
        self._git = git = find_repository(folder.path)
        self._name = relative_path(folder.path, git.top if git else workspace.root)
        # A submodule's folder goes by its place in the project, where the notes are kept.
        self._key = relative_path(folder.path, workspace.git.top) if workspace.git else self._name
        #: The highest number, and the commits up to which history has been searched for it.
        self._note: dict[str, Any] = {}

    def take(self) -> int:
        if not self._note:
            note = self._load().get(self._key, {"highest": 0, "tips": []})
            elsewhere, tips = self._paths_elsewhere(note["tips"])
            # Names count too, for the sake of unreadable files, links and look-alikes.
            paths = filter(is_candidate, [*_files_in(self._catalog, self._folder), *elsewhere])
            sql = "SELECT max(number) FROM records WHERE folder = ?"
            [(stored,)] = self._catalog.query(sql, self._folder.qualifier)
            highest = max(note["highest"], stored or 0, *(number_of(path) or 0 for path in paths))
            self._note = {"highest": highest, "tips": tips}
        self._note["highest"] += 1
        return int(self._note["highest"])

    def holders_elsewhere(self, number: int) -> list[str]:
        """The files that have this number in another worktree, or ever had it on a branch."""
        paths, _ = self._paths_elsewhere([])
        return sorted(path for path in paths if is_candidate(path) and number_of(path) == number)

    def remember(self) -> None:
        if self._note:
            # Read again, since one change may number records in several folders.
            body = {"version": _VERSION, "folders": self._load() | {self._key: self._note}}
            with suppress(OSError):
                write_state(self._workspace, _NOTES, json.dumps(body).encode())

    def _load(self) -> dict[str, dict[str, Any]]:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            if file := find_state(self._workspace, _NOTES):
                body = json.loads(file.read_bytes())
                if body["version"] == _VERSION and (self._git or self._is_older_than(file)):
                    return {
                        key: {"highest": int(note["highest"]), "tips": list(map(str, note["tips"]))}
                        for key, note in body["folders"].items()
                    }
        return {}

    def _is_older_than(self, notes: Path) -> bool:
        """Without git the notes outlive the folder, and a new one in its place starts afresh."""
        noted = notes.stat().st_mtime_ns
        return any(entry.stat().st_ctime_ns <= noted for _, entry in walk(self._folder.path))

    def _paths_elsewhere(self, searched: list[str]) -> tuple[set[str], list[str]]:
        """In other worktrees and in the commits since `searched`; and what is searched now."""
        if not (git := self._git):
            return set(), []
        others = (top for top in git.worktrees() if top != git.top)
        paths = {path for top in others for path, _ in walk(top / self._name)}
        # Deepening a shallow clone adds commits behind tips that are already known.
        is_shallow = (git.common_dir / "shallow").exists()
        try:
            tips, known = _tips(git), [] if is_shallow else searched
            if not set(tips) <= set(known):
                paths |= self._in_history(git, tips, known)
        except AdrlError as error:
            self._workspace.warn(f"Other branches were not checked for numbers. {error}")
            return paths, searched
        return paths, [] if is_shallow else tips

    def _in_history(self, git: Repository, tips: list[str], known: list[str]) -> set[str]:
        # A branch from before the folder was moved still adds records to the old place.
        places = () if self._folder.prefix else vacated_places(self._workspace.root)
        vacated = (p for p in places if p.is_relative_to(git.top))
        folders = [self._name, *(place.relative_to(git.top).as_posix() for place in vacated)]
        revisions = "".join(f"{line}\n" for line in [*tips, *(f"^{tip}" for tip in known)])
        names = run_git(
            git.top,
            *("-c", "log.showSignature=false", "-c", "log.showRoot=true", "-c", "log.follow=false"),
            *("log", "--format=", "--ignore-missing", "--full-history", "-c", "--name-only"),
            *("--no-renames", "-z", "--stdin", "--", *(f":(literal){name}" for name in folders)),
            stdin=revisions.encode(),
        )
        paths = {os.fsdecode(name).strip("\n") for name in names.split(b"\0")}
        inside = re.compile("|".join(f"^{re.escape(name)}/" for name in folders))
        return {inside.sub("", path, count=1) for path in paths if path}


def _tips(git: Repository) -> list[str]:
    tips = set(run_git(git.top, "rev-parse", "--all").decode().split())
    if git.head() and not git.head().startswith("ref:"):
        tips.add(git.head())
    return sorted(tips)


def _files_in(catalog: Catalog, folder: Folder) -> list[str]:
    """All but the logs, and the pages that were read and are no records."""
    sql = "SELECT path FROM files WHERE reason NOT NULL OR id IS NULL AND error IS NULL"
    others = {path for (path,) in catalog.query(sql)}
    return _inside(catalog.workspace, folder, sorted(set(catalog.listing.paths) - others))


def _inside(workspace: Workspace, folder: Folder, paths: Iterable[str]) -> list[str]:
    """Those of the paths that are in the folder, relative to it."""
    return [folder.inner(path) for path in paths if workspace.folder_of(path) == folder]


class FolderWriter:
    """The format writers' `Directory`: its paths and ids are relative to the folder."""

    def __init__(
        self, catalog: Catalog, files: Transaction, staged: Mapping[str, ADREntity], folder: Folder
    ) -> None:
        refuse_if_shared(folder)
        self._catalog = catalog
        self._workspace = catalog.workspace
        self._files = files
        self._staged = staged
        self._folder = folder
        #: The record that is being written, from which its links are resolved.
        self._source = ""
        self._given: set[str] = set()
        self.numbering = Numbering(catalog, folder)

    @cached_property
    def style(self) -> HouseStyle:
        return detect_style(_files_in(self._catalog, self._folder), self._bytes_at)

    def new_name(
        self, title: str, date: dt.date, number: int | None = None
    ) -> tuple[int | None, str]:
        """The number and the path for the next record, which may bring its number along."""
        if number is None and self.style.numbered:
            number = self.numbering.take()
        stored = _inside(self._workspace, self._folder, self._catalog.listing.paths)
        taken = {path.casefold() for path in (*stored, *self._staged_paths(), *self._given)}
        # The counter comes first in a long title, where the end is cut from the name.
        titles = (f"{title[:30]} {n}" if n > 1 else title for n in count(1))
        paths = (self.style.naming.path_for(each, number or 0, date, taken) for each in titles)
        path = next(path for path in paths if path.casefold() not in taken)
        self._given.add(path)
        return number, path

    def new_id(self, number: int | None, path: str) -> str:
        """With the team's own prefix, where the name or the folder's headings have one."""
        if number is None:
            return path
        if own := own_id(record_name(path)):
            return own
        stated = [page.own_id for page in self.style.samples if page.own_id]
        if 2 * len(stated) <= len(self.style.samples):
            return numbered_id(number)
        return re.sub(r"\d+$", lambda digits: f"{number:0{len(digits[0])}d}", stated[0])

    def written(self, old: bytes | None, before: ADREntity | None, record: ADREntity) -> bytes:
        """The file for `record`: a new one, or `old`, which reads as `before`, edited."""
        self._source = str(record.path)
        after = as_in_its_folder(self._workspace, record)
        if before is None or old is None:
            return render_record(after, self.style, self)
        return update_record(old, as_in_its_folder(self._workspace, before), after, self)

    def neighbours(self) -> list[Page]:
        paths = islice(self._staged_paths(), _MOST_NEIGHBOURS)
        return [*self.style.samples, *(page for page, _ in read_pages(paths, self._bytes_at))]

    def target(self, record_id: str) -> Target:
        known_as = project_id(self._workspace, self._folder, record_id)
        if record := self._staged.get(known_as):
            number, title, path = record.number, record.title, str(record.path)
        elif path := self._catalog.path_of(known_as) or "":
            summary = self._catalog.summary(path)
            number, title = summary["number"], summary["title"]
        else:
            return Target(record_id, number_in(record_id), "", None)
        if self._workspace.folder_of(path) == self._folder:
            return Target(record_id, number, title, self._folder.inner(path))
        # Another folder's number would read as one of this folder's.
        address = relative_path(self._workspace.file_path(path), self._folder.path)
        return Target(record_id, None, title, address)

    def identify(self, reference: Reference) -> str:
        link = placed(self._workspace, self._folder, reference)
        found = identify(self._catalog, self._staged, self._source, link)
        return local_id(self._workspace, self._folder, found)

    def _staged_paths(self) -> list[str]:
        return _inside(self._workspace, self._folder, (str(r.path) for r in self._staged.values()))

    def _bytes_at(self, inner: str) -> bytes:
        file = self._catalog.file(self._folder.prefix + inner)
        with suppress(AdrlError, OSError):
            if file.is_symlink():
                return read_bytes(guarded(file, self._workspace.root, reading=True))
            if file.is_file():
                return self._files.read(file) or b""
        return b""


def identify(
    catalog: Catalog, staged: Mapping[str, ADREntity], source: str, link: Reference
) -> str:
    """The id that a link stands for, among the stored records and the staged ones."""
    same = (record.id for record in staged.values() if record.path == link.path)
    return next(same, None) or catalog.link_resolver().identify(source, link)


def number_in(record_id: str) -> int | None:
    """The number of an id such as `ADR-0007`."""
    digits = record_id.removeprefix("ADR-")
    return int(digits) if digits != record_id and digits.isascii() and digits.isdigit() else None


def refuse_if_shared(folder: Folder) -> None:
    if folder.is_shared:
        raise Refusal(
            "read_only_folder",
            f"This would change a record in the shared folder {folder.path}, which is read-only.",
            "Change it in its own repository. To depart from it here, say so in a new record.",
        )


def destination(workspace: Workspace, scope: Sequence[str], replaced: Sequence[str]) -> Folder:
    """The folder nearest to the scope, else to the current directory, else home.

    With no home, that of the records which it replaces, whose files are in `replaced`.
    """
    home, *others = [folder for folder in workspace.folders if not folder.is_shared]
    if not others:
        return home
    folders = [home, *others] if workspace.has_home else others
    fixed = [_fixed_part(glob) for glob in scope if not glob.lstrip().startswith("!")]
    here = workspace.relative(workspace.start) or ""
    if not fixed and (standing_in := workspace.folder_holding(workspace.start)) in folders:
        return standing_in
    for places in filter(None, (fixed, [here])):
        fitting = [each for each in folders if all(_governs(each, place) for place in places)]
        if fitting:
            return max(fitting, key=lambda each: len(each.component))
    if workspace.has_home:
        return home
    if len(theirs := {workspace.folder_of(file) for file in replaced} & {*others}) == 1:
        return theirs.pop()
    names = ", ".join(workspace.location(folder.prefix) for folder in others)
    raise BadInput(
        "ambiguous_folder",
        f"The project has several ADR folders, and none for all of it: {names}.",
        "Name one with --dir FOLDER, or give a --scope inside its component.",
    )


def _fixed_part(glob: str) -> str:
    parts = [part for part in glob.strip().replace("\\", "/").split("/") if part not in ("", ".")]
    return "/".join(takewhile(lambda part: not set(part) & set("*?{"), parts))


def _governs(folder: Folder, place: str) -> bool:
    return not folder.component or f"{place}/".startswith(f"{folder.component}/")

"""The next free number: above every one in any worktree, on any branch, or ever handed out here."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Final

from lifecycle.core.errors import AdrlError
from lifecycle.git.private_state import find_state, write_state
from lifecycle.git.run import run_git
from lifecycle.project.files import write_atomically
from lifecycle.project.folders import Folder
from lifecycle.project.home_folder import vacated_places
from lifecycle.project.record_names import is_candidate, number_of
from lifecycle.project.repository import Repository, find_repository
from lifecycle.project.walk import walk
from lifecycle.records.catalog import Catalog

_VERSION: Final = 1
_NOTES: Final = "numbers.json"


class Numbering:
    """Used under the writers' lock. Its notes only save work and remember deleted files."""

    def __init__(self, catalog: Catalog, folder: Folder) -> None:
        self._folder = folder
        self._catalog = catalog
        self._workspace = workspace = catalog.workspace
        # Not always the project's repository: the folder may be a submodule.
        self._git = git = find_repository(folder.path)
        self._name = folder.path.relative_to(git.top).as_posix() if git else folder.prefix or "."
        self._is_private_state = bool(git) and git == workspace.git
        self._file = (git.common_dir / "adrl" if git else workspace.cache_dir) / _NOTES
        if self._is_private_state:
            self._file = find_state(workspace, _NOTES) or self._file
        self._notes = self._load()
        self._highest: int | None = None

    def take(self) -> int:
        if self._highest is None:
            self._highest = self._find_highest()
        self._highest += 1
        return self._highest

    def holders_elsewhere(self, number: int) -> list[str]:
        """The files that have this number in another worktree, or ever had it on a branch."""
        paths = set(self._in_other_worktrees())
        with self._warning_of_failure():
            if self._git and (tips := _tips(self._git)):
                paths |= self._in_history(self._git, tips, [])
        return sorted(path for path in paths if is_candidate(path) and number_of(path) == number)

    def remember(self) -> None:
        if self._highest is not None:
            note = self._note() | {"highest": self._highest}
            # Read again, since one change may number records in several folders.
            body = {"version": _VERSION, "folders": self._load() | {self._name: note}}
            with suppress(OSError):
                if self._is_private_state:
                    write_state(self._workspace, _NOTES, json.dumps(body).encode())
                else:
                    write_atomically(self._file, json.dumps(body).encode())

    def _note(self) -> dict[str, Any]:
        return self._notes.setdefault(self._name, {"highest": 0, "tips": []})

    def _load(self) -> dict[str, dict[str, Any]]:
        try:
            body = json.loads(self._file.read_bytes())
            notes = {
                name: {"highest": int(note["highest"]), "tips": list(map(str, note["tips"]))}
                for name, note in body["folders"].items()
            }
            is_usable = body["version"] == _VERSION and (self._git or self._is_same_folder())
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return {}
        return notes if is_usable else {}

    def _is_same_folder(self) -> bool:
        """Without git the notes outlive the folder, and a new one in its place starts afresh."""
        noted = self._file.stat().st_mtime_ns
        return any(entry.stat().st_ctime_ns <= noted for _, entry in walk(self._folder.path))

    def _find_highest(self) -> int:
        catalog = self._catalog
        found = [
            catalog.highest_number(self._folder),
            # Records are covered above; the rest are unreadable files, links and look-alikes.
            _highest(catalog.inside(self._folder, catalog.other_paths)),
            self._note()["highest"],
        ]
        found += [_highest(self._in_other_worktrees()), self._highest_in_history()]
        return int(max(found))

    def _in_other_worktrees(self) -> Iterator[str]:
        if self._git:
            others = (top for top in self._git.worktrees() if top != self._git.top)
            yield from (path for top in others for path, _ in walk(top / self._name))

    def _highest_in_history(self) -> int:
        """Looks only at commits that are new since the last number was taken."""
        note = self._note()
        if not self._git:
            return 0
        with self._warning_of_failure():
            tips = _tips(self._git)
            # Deepening a shallow clone adds commits behind tips that are already known.
            is_shallow = (self._git.common_dir / "shallow").exists()
            known = [] if is_shallow else note["tips"]
            paths = () if set(tips) <= set(known) else self._in_history(self._git, tips, known)
            note["tips"] = [] if is_shallow else tips
            return _highest(paths)
        return 0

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

    @contextmanager
    def _warning_of_failure(self) -> Iterator[None]:
        try:
            yield
        except AdrlError as error:
            self._workspace.warn(f"Other branches were not checked for numbers. {error}")


def _tips(git: Repository) -> list[str]:
    tips = set(run_git(git.top, "rev-parse", "--all").decode().split())
    if git.head() and not git.head().startswith("ref:"):
        tips.add(git.head())
    return sorted(tips)


def _highest(paths: Iterable[str]) -> int:
    return max((number_of(path) or 0 for path in paths if is_candidate(path)), default=0)

"""One project as seen from one place: its root, ADR folder, repository, config and caches."""

from __future__ import annotations

import hashlib
import os
import posixpath
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from lifecycle.core.errors import BadInput
from lifecycle.project import folders
from lifecycle.project.config import CONFIG_NAME, Config, user_cache_folder, user_config_file
from lifecycle.project.files import within
from lifecycle.project.repository import Repository, find_repository

PathLike = str | os.PathLike[str]
#: Called with what is being done, how much is done, and the total.
Progress = Callable[[str, int, int], None]


def _log_warning(message: str) -> None:
    import logging

    logging.getLogger("lifecycle").warning("%s", message)


class Workspace:
    """Opening one writes nothing, and the folder need not exist yet."""

    def __init__(self, root: Path, folder: Path, config: Config, git: Repository | None) -> None:
        #: Scopes and configured paths are relative to this.
        self.root = root
        self.folder = folder
        self.config = config
        self.git = git
        #: Where problems that stop nothing are told. The CLI replaces both.
        self.warn: Callable[[str], None] = _log_warning
        self.progress: Progress = lambda label, done, total: None

    @classmethod
    def open(cls, root: PathLike | None = None, folder: PathLike | None = None) -> Workspace:
        """With neither argument, the project around the current directory."""
        if root is None and folder is None:
            return cls.around(Path.cwd(), os.environ.get("ADRL_DIR"))
        if root is None:
            return cls.around(Path.cwd(), folder)
        start = _as_folder(root)
        return cls._at(start, start, find_repository(start), start / folder if folder else None)

    @classmethod
    def around(cls, place: PathLike, folder: PathLike | None = None) -> Workspace:
        """The project that `place` is inside, or that `folder` is inside if one is named."""
        named = _as_folder(Path(place, folder)) if folder else None
        start = named or _as_folder(place)
        git = find_repository(start)
        return cls._at(project_root(start, git), start, git, named)

    @classmethod
    def _at(cls, root: Path, start: Path, git: Repository | None, folder: Path | None) -> Workspace:
        config = Config.load(root / CONFIG_NAME)
        found = folder or folders.declared_folder(root, config, start) or _find_folder(root, start)
        return cls(root, _as_folder(found), config, git)

    def main(self) -> Workspace:
        """The same project in the main work tree, where epics and their hypotheses live."""
        git = self.git
        if git is None or git.main_top == git.top or not self.folder.is_relative_to(git.top):
            return self
        root = git.main_top / self.root.relative_to(git.top)
        main = Workspace(
            root,
            within(git.main_top / self.folder.relative_to(git.top), git.main_top),
            Config.load(root / CONFIG_NAME),
            Repository(git.main_top, git.common_dir, git.common_dir),
        )
        main.warn, main.progress = self.warn, self.progress
        return main

    def relative(self, path: PathLike) -> str | None:
        """From the project's root, or None if it is outside. The file need not exist yet."""
        written = os.fspath(path).replace("\\", "/").encode(errors="replace").decode()
        if not written or "\0" in written:
            return None
        for resolve in (os.path.normpath, os.path.realpath):
            place = Path(resolve(self.root / written))
            if place.is_relative_to(self.root):
                return place.relative_to(self.root).as_posix()
        return None

    def location(self, file: str) -> str:
        """A path that is relative to the home folder, from the project's root."""
        path = self._home_prefix + file
        return posixpath.normpath(path) if file[:3] == "../" else path

    @cached_property
    def _home_prefix(self) -> str:
        home = Path(os.path.relpath(self.folder, self.root)).as_posix()
        return "" if home == "." else f"{home}/"

    def path(self, configured: str) -> Path:
        """A path from the project's config, which may not leave the project."""
        return within(self.root / configured, self.root)

    @cached_property
    def user_config(self) -> Config:
        """The only file that may hold endpoints and keys."""
        return Config.load(user_config_file())

    @cached_property
    def cache_dir(self) -> Path:
        """For this folder's indexes and logs. It may not exist, and may be deleted at any time."""
        digest = hashlib.blake2b(os.fsencode(self.folder), digest_size=10).hexdigest()
        return user_cache_folder() / "folders" / digest

    @cached_property
    def state_dir(self) -> Path:
        """For the lock, which all worktrees of a repository share."""
        return self.git.common_dir / "adrl" if self.git else self.cache_dir

    @cached_property
    def journal_file(self) -> Path:
        # Never in the cache: deleting that must not leave a change half made.
        return self.state_dir / "journal" if self.git else self.folder / ".adrl-journal"


def _as_folder(path: PathLike) -> Path:
    real = Path(os.path.realpath(os.path.expanduser(path)))
    if os.path.exists(real) and not real.is_dir():
        raise BadInput("bad_folder", f"{path} is not a folder.", "Name the folder that holds it.")
    return real


def project_root(start: Path, git: Repository | None) -> Path:
    for place in (start, *start.parents):
        if (git and place == git.top) or any(
            os.path.isfile(place / marker) for marker in folders.MARKERS
        ):
            return place
    in_docs = folders.is_usual_name(start.name) and start.parent.name.lower() in ("doc", "docs")
    return start.parent.parent if in_docs else start


def _find_folder(root: Path, start: Path) -> Path:
    if found := folders.usual_folder(root):
        return found
    # A repository of nothing but ADRs, or a call from inside a package or the folder itself.
    for place in (start, *start.parents):
        if not place.is_relative_to(root):
            break
        if folders.holds_records(place):
            return place
        if place != root and (found := folders.usual_folder(place)):
            return found
    return within(root / folders.DEFAULT_FOLDER, root)

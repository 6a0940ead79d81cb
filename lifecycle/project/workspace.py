"""One project as seen from one place: its root, ADR folders, repository, config and caches."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lifecycle.core.errors import BadInput
from lifecycle.project import home_folder
from lifecycle.project.config import CONFIG_NAME, USER, Config, user_cache_folder, user_config_file
from lifecycle.project.files import digest
from lifecycle.project.folder_search import Found, found_in, may_be_ours
from lifecycle.project.guard import guarded
from lifecycle.project.home_folder import Folder, describe, relative_path
from lifecycle.project.record_names import is_candidate, is_log_name
from lifecycle.project.repository import (
    Repository,
    find_repository,
    not_checked_out,
    not_checked_out_error,
)
from lifecycle.project.user_folders import user_state_folder

PathLike = str | os.PathLike[str]
#: Called with what is being done, how much is done, and the total.
Progress = Callable[[str, int, int], None]


def _log_warning(message: str) -> None:
    import logging

    logging.getLogger("lifecycle").warning("%s", message)


class Workspace:
    """Opening one writes nothing into the project, and the folder need not exist yet."""

    def __init__(self, root: Path, folder: Path, config: Config, git: Repository | None) -> None:
        #: Scopes and configured paths are relative to this.
        self.root = root
        #: The home folder. A record's `file` is relative to it.
        self.folder = folder
        self.config = config
        self.git = git
        #: Where the caller stands, which decides where a new record goes.
        self.start = root
        #: False where no folder serves the whole project, and `folder` is only the default place.
        self.has_home = True
        #: Whether the caller named the folder, which leaves out every other.
        self.is_one_folder = False
        #: Where problems that stop nothing are told. The CLI replaces both.
        self.warn: Callable[[str], None] = _log_warning
        self.progress: Progress = lambda label, done, total: None
        #: Called once a write has changed records. It may not raise or block.
        self.after_write: Callable[[], None] = lambda: None
        #: A hook leaves slow indexing to the background, and notes that some is needed.
        self.is_hook = False
        self.needs_indexing = False
        #: Set once a hook's time is up. Reads then use the index as it is.
        self.is_late = False
        self._with_shared = True
        self._has_warned_of_sparse = False
        config.warn = lambda message: self.warn(message)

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
        listed = [] if folder else _listed_folders(root, config)
        found = folder or home_folder.declared_folder(root, config, start)
        found = found or _searched_home(root, start, git)
        if listed and found not in listed and not config.text("dir"):
            found = listed[0]
        default = found or home_folder.configured_folder(root, home_folder.DEFAULT_FOLDER)
        made = cls(root, _as_folder(default), config, git)
        made.start, made.has_home, made.is_one_folder = start, bool(found), bool(folder)
        return made

    @cached_property
    def folders(self) -> list[Folder]:
        """Every ADR folder that is in use, home first."""
        self.config.warn_of_unknown()
        if self.is_one_folder:
            return describe(self.root, self.folder, (), (), {})
        others = _listed_folders(self.root, self.config)
        if not (others or self.config.text("dir")):
            others = self._all_found()
        named = self.user_config.texts("shared_dirs") if self._with_shared else ()
        shared = [_as_folder(user_config_file().parent / os.path.expanduser(n)) for n in named]
        return describe(self.root, self.folder, others, shared, self._packages())

    @property
    def is_in_use(self) -> bool:
        """Whether the project has a config, or any record in a folder or a decision log."""
        return (self.root / CONFIG_NAME).is_file() or bool(self.found.folders or self.found.logs)

    @property
    def own_folders(self) -> list[Path]:
        return [folder.path for folder in self.folders if not folder.is_shared]

    def unused_folders(self) -> list[str]:
        """The folders that hold records and are not read, from the project's root."""
        if self.is_one_folder:
            return []
        found = [*self._all_found(), *(self.root / name for name in self.found.left_out)]
        unused = (path for path in dict.fromkeys(found) if not self.folder_holding(path))
        return [relative_path(path, self.root) for path in unused if path.is_dir()]

    @cached_property
    def records_not_checked_out(self) -> list[Path]:
        """The pages in ADR folders, and the one-file logs, that a sparse checkout hides."""
        is_chosen = self.is_one_folder or self.config.values.keys() & {"dir", "dirs"}

        def is_record(file: Path) -> bool:
            if self.folder_holding(file):
                return is_candidate(file.name)
            *folders, name = file.relative_to(self.root).parts
            in_usual_folder = any(map(home_folder.is_usual_name, folders)) and is_candidate(name)
            return not is_chosen and (in_usual_folder or is_log_name(name))

        return list(filter(is_record, not_checked_out(self.root)))

    def warn_of_sparse_checkout(self) -> None:
        if not (self.is_hook or self._has_warned_of_sparse) and self.records_not_checked_out:
            self._has_warned_of_sparse = True
            error = not_checked_out_error(self.records_not_checked_out)
            self.warn(f"Some records cannot be read. {error.message} {error.hint}")

    def search_folders_again(self) -> None:
        """For commands that must not miss even an untracked folder deep in the tree."""
        with suppress(OSError):
            _folders_file(self.root).unlink()
        for name in ("found", "folders", "index_dir"):
            vars(self).pop(name, None)

    def _all_found(self) -> list[Path]:
        return [*self._packages(), *(self.root / name for name in self.found.folders)]

    @cached_property
    def found(self) -> Found:
        """The folders and logs that a search of the project gives, whether in use or not."""
        return found_in(self.root, self.git, _folders_file(self.root))

    def _packages(self) -> dict[Path, tuple[str, str]]:
        """The name and component of each folder that `.log4brains.yml` declares."""
        return {
            home_folder.configured_folder(self.root, each.folder): (
                each.name or "root",
                (self.relative(each.path) or "").removesuffix("."),
            )
            for each in home_folder.log4brains_packages(self.root)
        }

    def describe_folders(self) -> str:
        """For a message that says where adrl looked."""
        used = self.folders if self.has_home else self.folders[1:] or self.folders
        return f"the {len(used)} ADR folders of {self.root}" if used[1:] else str(used[0].path)

    def folder_of(self, file: str) -> Folder:
        """The folder of a record's `file`; home, if it is in none."""
        home, *others = self.folders
        return next((each for each in others if file.startswith(each.prefix)), home)

    def folder_holding(self, path: Path) -> Folder | None:
        return next((each for each in self.folders if path.is_relative_to(each.path)), None)

    def folder_named(self, record_id: str) -> tuple[Folder, str] | None:
        """The folder that qualifies an id such as `core:ADR-0001`, and the rest of the id."""
        name, _, rest = record_id.partition(":")
        named = (each for each in self.folders if each.name.casefold() == name.casefold())
        return next(((each, rest) for each in named), None) if rest else None

    def file_path(self, file: str) -> Path:
        """Where a record's `file` is. The way there need not pass through the home folder."""
        return Path(os.path.normpath(f"{self.folder}/{file}"))

    def file_of(self, path: Path) -> str | None:
        """The reverse of `file_path`; None for a path that is in no ADR folder."""
        holder = self.folder_holding(path)
        return holder.prefix + path.relative_to(holder.path).as_posix() if holder else None

    def own(self) -> Workspace:
        """Without the user's shared folders: what is checked, published or committed."""
        if not any(folder.is_shared for folder in self.folders):
            return self
        own = self._like(self.root, self.folder, self.config, self.git)
        own._with_shared = False
        return own

    def from_root(self) -> Workspace:
        """As seen from the project's root, where the home folder may be another."""
        if self.start == self.root:
            return self
        made = self._at(self.root, self.root, self.git, None)
        made.warn, made.progress = self.warn, self.progress
        return self if made.folder == self.folder or not self.folders[1:] else made

    def only(self, folder: Folder) -> Workspace:
        """As if `--dir` had named that folder."""
        alone = self._like(self.root, folder.path, self.config, self.git)
        alone.has_home = alone.is_one_folder = True
        return alone

    def _like(self, root: Path, folder: Path, config: Config, git: Repository | None) -> Workspace:
        made = Workspace(root, folder, config, git)
        made.start = root / (self.relative(self.start) or "")
        made.has_home, made.is_one_folder = self.has_home, self.is_one_folder
        made.warn, made.progress, made._with_shared = self.warn, self.progress, self._with_shared
        made.after_write, made.is_hook, made.is_late = self.after_write, self.is_hook, self.is_late
        return made

    def main(self) -> Workspace:
        """The same project in the main work tree, where epics and their hypotheses live."""
        git = self.git
        if git is None or git.main_top == git.top or not self.folder.is_relative_to(git.top):
            return self
        root = git.main_top / self.root.relative_to(git.top)
        return self._like(
            root,
            guarded(git.main_top / self.folder.relative_to(git.top), git.main_top),
            Config.load(root / CONFIG_NAME),
            Repository(git.main_top, git.common_dir, git.common_dir),
        )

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
        home = relative_path(self.folder, self.root)
        return "" if home == "." else f"{home}/"

    def path(self, configured: str, *, reading: bool = False) -> Path:
        """A path from the project's config, which may not leave the project."""
        return guarded(self.root / configured, self.root, reading=reading)

    @cached_property
    def user_config(self) -> Config:
        """The only file that may hold endpoints and keys."""
        config = Config.load(user_config_file(), USER)
        config.warn = lambda message: self.warn(message)
        config.warn_of_unknown()
        return config

    @cached_property
    def cache_dir(self) -> Path:
        """For this folder's indexes and logs. It may not exist, and may be deleted at any time."""
        return user_cache_folder() / "folders" / _digest(self.folder)

    @cached_property
    def index_dir(self) -> Path:
        """For the indexes that hold paths and ids, which depend on the folders in use."""
        others = self.folders[1:]
        return self.cache_dir / _digest(repr(self.folders)) if others else self.cache_dir

    @cached_property
    def state_dir(self) -> Path:
        """For what must not be lost, such as the inbox. All worktrees of a clone share it."""
        own = Path(user_state_folder(), _digest(self.root))
        return self.git.common_dir / "adrl" if self.git else own

    @cached_property
    def journal_file(self) -> Path:
        # Never in the cache: deleting that must not leave a change half made.
        return self.state_dir / "journal" if self.git else self.folder / ".adrl-journal"


def _digest(text: PathLike) -> str:
    return digest(os.fsencode(text), 10)


def _folders_file(root: Path) -> Path:
    return user_cache_folder() / "projects" / _digest(root)


def _searched_home(root: Path, start: Path, git: Repository | None) -> Path | None:
    """The whole project's folder, else that of the component around `start`, else the only one."""
    found = found_in(root, git, _folders_file(root))
    if found.home is not None:
        return guarded(root / found.home, root)
    folders = [root / name for name in found.folders]
    components = {root / home_folder.name_and_component(root, at)[1]: at for at in folders}
    for place in (start, *start.parents):
        if place != root and place in components:
            return components[place]
    if start.is_relative_to(root) and not all(map(may_be_ours, start.relative_to(root).parts)):
        # An example or a vendored project, which the search does not enter.
        return _searched_home(start, start, None)
    return folders[0] if len(folders) == 1 and (git or (root / CONFIG_NAME).is_file()) else None


def _listed_folders(root: Path, config: Config) -> list[Path]:
    return [home_folder.configured_folder(root, named) for named in config.texts("dirs")]


def _as_folder(path: PathLike) -> Path:
    real = Path(os.path.realpath(os.path.expanduser(path)))
    if os.path.exists(real) and not real.is_dir():
        raise BadInput("bad_folder", f"{path} is not a folder.", "Name the folder that holds it.")
    return real


def project_root(start: Path, git: Repository | None) -> Path:
    for place in (start, *start.parents):
        if (git and place == git.top) or any(
            os.path.isfile(place / marker) for marker in home_folder.MARKERS
        ):
            return place
    in_docs = home_folder.is_usual_name(start.name) and start.parent.name.lower() in ("doc", "docs")
    return start.parent.parent if in_docs else start


def hook_log(place: PathLike) -> Path:
    """One for all work trees. It is found without the config, which may be what failed."""
    start = Path(os.path.realpath(place))
    git = find_repository(start)
    project = git.common_dir if git else project_root(start, None)
    name = digest(os.fsencode(project), 10)
    return user_cache_folder() / "projects" / name / "hook-errors.log"

"""A project's ADR folders: what each is called and governs, and which one is home.

Home is the main folder, whose ids are not qualified.
"""

import os
import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError
from lifecycle.project.config import CONFIG_NAME, Config
from lifecycle.project.files import SKIPPED_FOLDERS, read_code, walk
from lifecycle.project.guard import guarded
from lifecycle.project.record_names import DATE_IN_NAME, RECORD_SUFFIXES, is_candidate, number_of

DEFAULT_FOLDER: Final = "docs/decisions"
MARKERS: Final = (CONFIG_NAME, ".adr-dir", ".log4brains.yml")

_FOLDER_NAME: Final = re.compile(
    r"(\d+[-_ .]*|[._])?(m?adrs?|((arch|architectur(e|al)|design|tech|technical)[-_ ]?)?"
    r"(adr|decision)s?([-_ ]?(records?|logs?))?)",
    re.IGNORECASE,
)
DOCUMENTATION: Final = re.compile(
    r"[._]?(dev(eloper)?[-_]?)?(docs?|documentation|documents)|notes|arch(itecture)?|design|wiki"
    r"|handbook|(web)?site|content|contributing|specs?|source|\.github",
    re.IGNORECASE,
)
#: Folders that some projects fill with records directly.
BROADER_NAME: Final = re.compile(r"docs?|arch(itecture)?|design", re.IGNORECASE)
_NOT_OURS: Final = re.compile(
    r"vendor|third[-_]?party|external|deps|examples?|samples?|templates?|tests?|testdata|fixtures"
    r"|_?build|_site|dist|target|venv|\..*",
    re.IGNORECASE,
)
_RECORD_LABEL: Final = (
    r"(?im)^[\W\d_]{0,12}(?:adr\b|(?:status|statut|estado|stato|статус|decision|décision|decisión"
    r"|entscheidung)(?: outcome)?[*_ ]*(?:[:|]|$))"
)
_MAX_DEPTH: Final = 6
_MAX_FOLDERS: Final = 300
_SAMPLES: Final = 5

_ROOT_NAME: Final = "root"
#: Below the top of a project, `site` or `spec` may as well be a package of code.
_DOCUMENTATION_ANYWHERE: Final = r"(?i)\..*|_?(docs?|documentation|documents|arch(itecture)?)"


class _Rank(IntEnum):
    """How likely a folder is to be the one, by what it holds."""

    NONE = 0
    EMPTY = 1
    DOCUMENTS = 2
    BROADER = 3
    NUMBERED = 4


def declared_folder(root: Path, config: Config, start: Path) -> Path | None:
    """The folder that the project's own files name. A cloned repository cannot point outside."""
    named = config.text("dir")
    if not named and (root / ".adr-dir").is_file():
        named = read_code(root / ".adr-dir").strip().partition("\n")[0].strip()
    if not named and (packages := log4brains_packages(root)):
        # That of the innermost package which `start` is in, else the project's.
        folders = {root / at: each.folder for each in packages for at in each.places}
        named = next((folders[place] for place in (start, *start.parents) if place in folders), "")
    return configured_folder(root, named) if named else None


def configured_folder(root: Path, named: str) -> Path:
    return guarded(root / named.replace("\\", "/"), root)


class Package(NamedTuple):
    """An entry of `.log4brains.yml`. The project itself has no name and the path `.`."""

    name: str
    path: str
    folder: str

    @property
    def places(self) -> list[str]:
        return [place for place in (self.path, self.name and self.folder) if place]


def log4brains_packages(root: Path) -> list[Package]:
    if not (root / ".log4brains.yml").is_file():
        return []
    # Matched and not parsed, to keep YAML off the read path.
    text = read_code(root / ".log4brains.yml")
    listed = re.search(r"^( *)packages:.*((?:\n(?:\1[ -].*|\s*#.*| *$))*)", text, re.MULTILINE)
    found = [Package("", ".", _value("adrFolder", text.replace(listed[0], "") if listed else text))]
    for item in re.split(r"\n *- ", listed[2]) if listed else ():
        path, folder = _value("path", item), _value("adrFolder", item)
        found.append(Package(_value("name", item) or Path(path or folder).name, path, folder))
    return [package for package in found if package.folder]


def _value(key: str, text: str) -> str:
    found = re.search(rf"(?:^|[{{,]) *{key}: *(\"[^\"]*|'[^']*|[^,}}\n]*)", text, re.MULTILINE)
    return found[1].partition(" #")[0].strip("'\" ") if found else ""


def usual_folder(root: Path) -> Path | None:
    """The likeliest folder among the project's documents, the shallower of two that are equal."""
    best, best_rank = None, _Rank.NONE
    for folder, depth in _usual_places(root):
        if (rank := _rank(folder, depth)) > best_rank:
            best, best_rank = folder, rank
        if rank is _Rank.NUMBERED:
            break
    best = best or _only_folder_in_a_component(root)
    return guarded(best, root) if best else None


def nearest_folder(root: Path, start: Path) -> Path | None:
    """The project's usual folder, else one at or above `start`."""
    if found := usual_folder(root):
        return found
    # A repository of nothing but ADRs, or a call from inside a package or the folder itself.
    for place in (start, *start.parents):
        if not place.is_relative_to(root):
            break
        if holds_records(place):
            return place
        if place != root and (found := usual_folder(place)):
            return found
    return None


def _rank(folder: Path, depth: int) -> _Rank:
    if not is_usual_name(folder.name):
        return _Rank.BROADER if holds_records(folder) else _Rank.NONE
    has_documents = has_other_files = False
    for path, _ in walk(folder):
        if is_candidate(path):
            if _is_numbered_or_dated(path):
                return _Rank.NUMBERED
            has_documents = True
        elif not path.lower().endswith(RECORD_SUFFIXES):
            has_other_files = True
    # At the top, `adr/` or `decisions/` may as well be a package of code.
    if has_other_files and not depth and not holds_records(folder):
        return _Rank.NONE
    return _Rank.DOCUMENTS if has_documents else _Rank.EMPTY


def _usual_places(root: Path) -> Iterator[tuple[Path, int]]:
    waiting = deque([(str(root), 0)])
    for _ in range(_MAX_FOLDERS):
        if not waiting:
            return
        parent, depth = waiting.popleft()
        entries = _subfolders(parent)
        yield from ((Path(entry.path), depth) for entry in entries if is_usual_name(entry.name))
        if depth and BROADER_NAME.fullmatch(os.path.basename(parent)):
            # After its sub-folders, which usually end the search without a file being read.
            yield Path(parent), depth
        waiting += [(e.path, depth + 1) for e in entries if _is_worth_entering(e, depth)]


def _is_worth_entering(entry: os.DirEntry[str], depth: int) -> bool:
    if entry.is_symlink() or depth + 1 >= _MAX_DEPTH or is_usual_name(entry.name):
        return False
    return bool(DOCUMENTATION.fullmatch(entry.name)) if depth == 0 else _may_be_ours(entry)


def _may_be_ours(entry: os.DirEntry[str]) -> bool:
    return entry.name not in SKIPPED_FOLDERS and not _NOT_OURS.fullmatch(entry.name)


def _only_folder_in_a_component(root: Path) -> Path | None:
    """As in `backend/docs/adr`. Of several, none is the whole project's."""
    if not (root / ".git").exists():
        return None
    found = [
        Path(entry.path)
        for component in _subfolders(str(root))[:_MAX_FOLDERS]
        if _may_be_ours(component) and not os.path.exists(f"{component.path}/.git")
        for documents in ("doc", "docs")
        for entry in _subfolders(f"{component.path}/{documents}")
        if is_usual_name(entry.name) and _rank(Path(entry.path), 1) == _Rank.NUMBERED
    ]
    return found[0] if len(found) == 1 else None


def vacated_places(root: Path) -> list[Path]:
    """The commonest places that hold nothing now, and so may be where the folder used to be."""
    names = ("adr", "adrs", "decisions", "architecture/decisions")
    places = (root / parent / name for parent in ("doc", "docs", "") for name in names)
    return [place for place in places if next(walk(place), None) is None]


def is_usual_name(name: str) -> bool:
    return bool(_FOLDER_NAME.fullmatch(name))


def holds_records(folder: Path) -> bool:
    """Whether the documents directly in a folder are ADRs, and not the chapters of a tutorial."""
    try:
        names = sorted(name for name in os.listdir(folder) if is_candidate(name))
    except OSError:
        return False
    if any(re.match(r"(?i)adr[-_ ]?\d", name) for name in names):
        return True
    if not is_usual_name(folder.name):
        everything, names = len(names), list(filter(_is_numbered_or_dated, names))
        if 2 * len(names) <= everything:
            return False
    return any(reads_as_a_record(folder / name) for name in names[:_SAMPLES])


def _is_numbered_or_dated(path: str) -> bool:
    return number_of(path) is not None or bool(DATE_IN_NAME.search(path))


def reads_as_a_record(file: Path) -> bool:
    with suppress(AdrlError):
        return file.is_file() and bool(re.search(_RECORD_LABEL, read_code(file)))
    return False


def _subfolders(parent: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(parent) as entries:
            return sorted((entry for entry in entries if entry.is_dir()), key=lambda e: e.name)
    except OSError:
        return []


class Folder(NamedTuple):
    path: Path
    #: What its records' ids are qualified with, as in `core:ADR-0001`.
    name: str
    #: The folder of the code that it governs, from the project's root. Empty for all of it.
    component: str = ""
    #: What its records' `file` starts with: the way here from the home folder.
    prefix: str = ""
    #: Added by the user's own config, and never written to.
    is_shared: bool = False

    @property
    def qualifier(self) -> str:
        """What its records' ids start with. Empty for the home folder."""
        return f"{self.name}:" if self.prefix else ""

    def inner(self, file: str) -> str:
        """A record's `file`, relative to this folder."""
        return file[len(self.prefix) :]


def describe(
    root: Path,
    home: Path,
    others: Sequence[Path],
    shared: Sequence[Path],
    packages: Mapping[Path, tuple[str, str]],
) -> list[Folder]:
    """Home first. `packages` holds the names and components that the project declares."""
    paths = [home]
    for path in (*others, *shared):
        if not any(path.is_relative_to(known) or known.is_relative_to(path) for known in paths):
            paths.append(path)
    own = {path: packages.get(path) or _by_place(root, path) for path in paths}
    uses = Counter(name for name, _ in own.values())
    components = Counter(component for _, component in own.values())
    folders = []
    for path, (name, component) in own.items():
        if uses[name] > 1:
            is_alone = component and components[component] == 1
            name = component if is_alone else relative_path(path, root).lstrip("./")
        prefix = "" if path == home else f"{relative_path(path, home)}/"
        is_shared = path in shared and path != home and path not in others
        folders.append(Folder(path, re.sub(r"[\s:]", "-", name), component, prefix, is_shared))
    return folders


def _by_place(root: Path, path: Path) -> tuple[str, str]:
    """`packages/web/docs/adr` is called `web`, and governs `packages/web`."""
    if not path.is_relative_to(root):
        telling = [part for part in path.parts[1:] if not _is_documentation(part, at_top=False)]
        return (telling[-1] if telling else "shared"), ""
    parts = path.relative_to(root).parts
    ends = (at for at, part in enumerate(parts) if _is_documentation(part, at_top=not at))
    code = parts[: next(ends, max(len(parts) - 1, 0))]
    return (code[-1] if code else _ROOT_NAME), "/".join(code)


def package_of_log(location: str) -> str | None:
    """`apps/chat` for `apps/chat/docs/DECISIONS.md`. None for a page deep in the documentation."""
    parts = location.split("/")[:-1]
    is_docs = [_is_documentation(part, at_top=not at) for at, part in enumerate(parts)]
    end = is_docs.index(True) if True in is_docs else len(parts)
    return "/".join(parts[:end]) if all(is_docs[end:]) else None


def _is_documentation(name: str, *, at_top: bool) -> bool:
    pattern = DOCUMENTATION if at_top else re.compile(_DOCUMENTATION_ANYWHERE)
    return name[0] == "." or is_usual_name(name) or bool(pattern.fullmatch(name))


def relative_path(path: Path | str, start: Path | str) -> str:
    return os.path.relpath(path, start).replace(os.sep, "/")

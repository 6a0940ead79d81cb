"""A project's ADR folders: those that it declares, and what each is called and governs.

Home is the main folder, whose ids are not qualified.
"""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.project.config import CONFIG_NAME, Config
from lifecycle.project.files import read_code, walk
from lifecycle.project.guard import guarded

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

_ROOT_NAME: Final = "root"
#: Below the top of a project, `site` or `spec` may as well be a package of code.
_DOCUMENTATION_ANYWHERE: Final = r"(?i)\..*|_?(docs?|documentation|documents|arch(itecture)?)"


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


def vacated_places(root: Path) -> list[Path]:
    """The commonest places that hold nothing now, and so may be where the folder used to be."""
    names = ("adr", "adrs", "decisions", "architecture/decisions")
    places = (root / parent / name for parent in ("doc", "docs", "") for name in names)
    return [place for place in places if next(walk(place), None) is None]


def is_usual_name(name: str) -> bool:
    return bool(_FOLDER_NAME.fullmatch(name))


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
    own = {path: packages.get(path) or name_and_component(root, path) for path in paths}
    uses = Counter(name for name, _ in own.values())
    components = Counter(component for _, component in own.values())
    folders = []
    for path, (name, component) in own.items():
        if uses[name] > 1:
            is_alone = component and components[component] == 1
            name = component if is_alone else relative_path(path, root).lstrip("./")
        prefix = "" if path == home else f"{relative_path(path, home)}/"
        is_shared = path in shared and path != home and path not in others
        if component == "src" and len(own) == 1:
            # The only records of a project also govern its manifests and its other folders.
            component = ""
        folders.append(Folder(path, re.sub(r"[\s:]", "-", name), component, prefix, is_shared))
    return folders


def name_and_component(root: Path, path: Path) -> tuple[str, str]:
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

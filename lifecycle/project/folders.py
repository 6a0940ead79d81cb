"""A project's ADR folders: what each is called, and which code it governs."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.project.home_folder import DOCUMENTATION, is_usual_name

_ROOT_NAME: Final = "root"
#: Below the top of a project, `site` or `spec` may as well be a package of code.
_DOCUMENTATION_ANYWHERE: Final = r"(?i)\..*|_?(docs?|documentation|documents|arch(itecture)?)"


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

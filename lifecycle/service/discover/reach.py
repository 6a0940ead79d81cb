"""How much rests on each tool: the files that import it, and the commits that speak of it."""

import glob
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Final

from lifecycle.codebase.files import source_files
from lifecycle.codebase.imports import has_imports
from lifecycle.codebase.packages import import_names, provides, words_of
from lifecycle.project.workspace import Workspace
from lifecycle.service.discover.commits import Commit
from lifecycle.service.discover.importers import importers_by_module
from lifecycle.service.discover.timeline import Usage

#: In a larger tree an even sample is read, which tells the widely used from the rest as well.
_MOST_FILES: Final = 5000
_IN_ANY_NAME: Final = frozenset({"com", "org", "io", "net", "github", "go", "js", "core", "api"})
_MOST_GLOBS: Final = 5


class Reach:
    def __init__(self, workspace: Workspace, commits: Iterable[Commit]) -> None:
        self.files = source_files(workspace)
        self._modules: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._subjects: dict[str, list[Commit]] = defaultdict(list)
        self._found: dict[Usage, set[str]] = {}
        code = [path for path in self.files if has_imports(path)]
        sample = code[:: len(code) // _MOST_FILES + 1]
        #: How many files of the tree each file that was read stands for.
        self.scale = len(code) / len(sample) if sample else 1.0
        self._importers = importers_by_module(workspace, sample)
        for ecosystem, module in self._importers:
            for word in words_of(module):
                self._modules[ecosystem, word].add(module)
        for commit in commits:
            for word in () if commit.is_bot else set(words_of(commit.subject)):
                self._subjects[word].append(commit)

    def importers(self, usage: Usage) -> set[str]:
        if usage not in self._found:
            files = self._found[usage] = set()
            for ecosystem, name, _ in () if usage.end else usage.packages:
                words = set(words_of(" ".join([name, *import_names(name, ecosystem)])))
                near = (self._modules.get((ecosystem, w), ()) for w in words - _IN_ANY_NAME)
                for module in set().union(*near):
                    if provides(name, ecosystem, module):
                        files |= self._importers[ecosystem, module]
        return self._found[usage]

    def mentions(self, usage: Usage) -> list[Commit]:
        """The commits whose subjects name the tool, version bumps apart."""
        words = {max(words_of(name), key=len, default="") for name in usage.names}
        near = {c.sha: c for word in sorted(words) for c in self._subjects.get(word, ())}
        return [commit for commit in near.values() if usage.is_named_in(commit.subject)]

    def scope(self, usages: Sequence[Usage]) -> list[str]:
        """The folders of the code that imports the tools, or else of the files that show them."""
        importers = {path for usage in usages for path in self.importers(usage)}
        declared = {path for usage in usages for path, _ in usage.places}
        return globs_for(importers or declared)


def globs_for(paths: Collection[str]) -> list[str]:
    """A few globs that cover most of the files and new ones beside them, as narrow as can be."""
    for depth in (6, 5, 4, 3, 2, 1):
        globs = Counter(_glob(path, depth) for path in sorted(paths))
        folders = [name.removesuffix("**") for name in globs if name.endswith("/**")]
        for name in sorted(globs, key=len, reverse=True):
            above = (f"{each}**" for each in folders if name.startswith(each))
            if (outer := min(above, key=len, default=name)) != name:
                globs[outer] += globs.pop(name)
        if len(globs) <= _MOST_GLOBS:
            break
    return sorted(name for name, _ in globs.most_common(_MOST_GLOBS))


def _glob(path: str, depth: int) -> str:
    *folders, name = path.split("/")
    if folders:
        return f"{glob.escape('/'.join(folders[:depth]))}/**"
    return f"/*.{name.rpartition('.')[2]}" if has_imports(path) else glob.escape(path)

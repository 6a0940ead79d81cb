"""Scopes that match no file, so that their record would never be shown to anyone."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Final

from lifecycle.codebase.files import list_files
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.core.errors import AdrlError
from lifecycle.project.files import read_text
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.scope.globs import Scope, anchors, is_wild, matches, segments
from lifecycle.service.check.finding import Finding
from lifecycle.service.check.snapshot import Snapshot

_LIVE: Final = IN_FORCE | {ADRStatus.PROPOSED}


def empty_scopes(catalog: Catalog, folder: Snapshot) -> Iterator[Finding]:
    scoped = [entry for entry in folder.entries.values() if entry.scope and entry.status in _LIVE]
    if not scoped:
        return
    is_matched = cache(_ProjectFiles(catalog.workspace).is_matched)
    for entry in scoped:
        for glob in Scope.of(entry.scope).globs:
            if not is_matched(glob):
                yield Finding(
                    entry.path,
                    _line_of(glob, catalog.file(entry.path)),
                    "empty_scope",
                    "warning",
                    f"The scope {glob} matches no file in the project.",
                    f"If the code moved, run `adrl edit {folder.argument(entry)} --scope GLOB`.",
                    (glob,),
                )


class _ProjectFiles:
    """Filed under each name in their paths, so that a glob is tried on few of them."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in list_files(workspace, submodules=True):
            for name in {"", *segments(path)}:
                self._by_name[name].append(path)

    def is_matched(self, glob: str) -> bool:
        parts = segments(glob.strip())
        plain = [part for part in parts if not is_wild(part)]
        # Ignored files and those in submodules are not listed, but they are there.
        if ".." not in parts and os.path.exists(self._root.joinpath(*parts)):
            return True
        names = anchors(glob)
        if plain and "{" not in glob:
            names = {min(plain, key=lambda name: len(self._by_name[name]))}
        return any(matches(glob, path) for name in names for path in self._by_name[name])


def _line_of(glob: str, file: Path) -> int:
    with suppress(AdrlError):
        lines = [
            (at, line) for at, line in enumerate(read_text(file).split("\n"), 1) if glob in line
        ]
        return min(lines, key=lambda each: "scope" not in each[1].lower(), default=(1, ""))[0]
    return 1

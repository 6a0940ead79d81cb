"""Scopes that match no file, so that their record would never be shown to anyone."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Final

from lifecycle.codebase.files import list_files
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.core.errors import AdrlError
from lifecycle.project.files import read_text
from lifecycle.records.catalog import Catalog
from lifecycle.scope.globs import PathSet, Scope, segments
from lifecycle.service.check.finding import Finding
from lifecycle.service.check.snapshot import Snapshot

_LIVE: Final = IN_FORCE | {ADRStatus.PROPOSED}


def empty_scopes(catalog: Catalog, folder: Snapshot) -> Iterator[Finding]:
    scoped = [entry for entry in folder.entries.values() if entry.scope and entry.status in _LIVE]
    if not scoped:
        return
    files = PathSet(list_files(catalog.workspace, submodules=True))

    @cache
    def is_matched(glob: str) -> bool:
        parts = segments(glob)
        # Ignored files are not listed, but they are there.
        is_there = ".." not in parts and os.path.exists(catalog.workspace.root.joinpath(*parts))
        return is_there or any(files.matching(glob))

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


def _line_of(glob: str, file: Path) -> int:
    with suppress(AdrlError):
        lines = [
            (at, line) for at, line in enumerate(read_text(file).split("\n"), 1) if glob in line
        ]
        return min(lines, key=lambda each: "scope" not in each[1].lower(), default=(1, ""))[0]
    return 1

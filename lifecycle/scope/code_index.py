"""The terms of every source file, kept so that only a changed file is read again."""

import json
import os
import re
import sqlite3
import time
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Final, NamedTuple

from lifecycle.codebase.citations import may_cite
from lifecycle.codebase.files import is_prose, read_source, source_files, stamp_of
from lifecycle.codebase.manifests import MANIFEST_GLOBS, dependencies_in, is_manifest
from lifecycle.codebase.terms import file_terms
from lifecycle.core.errors import AdrlError
from lifecycle.project.cache import Cache, Result, code_version, writing
from lifecycle.project.time_limit import OutOfTime
from lifecycle.project.workspace import Workspace
from lifecycle.scope.closeness import lengths

_SCHEMA: Final = (
    # Apart from the terms, so that finding what changed reads little.
    "CREATE TABLE files (path TEXT PRIMARY KEY, stamp TEXT, dependencies TEXT, may_cite INTEGER)",
    "CREATE TABLE terms (path TEXT PRIMARY KEY, terms BLOB, counts BLOB, words REAL, pairs REAL)",
)
_FILLED_BY: Final = (
    *("scope/code_index.py", "scope/closeness.py", "codebase/terms.py", "codebase/files.py"),
    *("text/stems.py", "text/words.py", "codebase/manifests/*.py", "codebase/citations.py"),
)
_BATCH: Final = 500
# Far quicker than trying each glob on each file.
_MAY_BE_MANIFEST: Final = re.compile(
    "|".join(re.escape(max(glob.split("*"), key=len)) for glob in MANIFEST_GLOBS)
)


class IndexedFile(NamedTuple):
    path: str
    terms: "array[int]"
    #: How often each term occurs, up to 255.
    counts: bytes
    lengths: tuple[float, float]


def check_time(deadline: float | None) -> None:
    if deadline is not None and time.monotonic() > deadline:
        raise OutOfTime


class CodeIndex(Cache):
    def __init__(self, workspace: Workspace, deadline: float | None = None) -> None:
        super().__init__(workspace.cache_dir / "code.db", code_version(*_FILLED_BY), _SCHEMA)
        self._workspace = workspace
        self._deadline = deadline
        self._inside: set[str] = set()

    def stamps(self) -> dict[str, str]:
        """Every source file, with a text that changes when the file does."""
        return dict(self.query("SELECT path, stamp FROM files"))

    def over_code(self, action: Callable[[Iterator[IndexedFile]], Result]) -> Result:
        """Gives the action every file but prose and what was passed over, one at a time."""

        def files(db: sqlite3.Connection) -> Iterator[IndexedFile]:
            for path, terms, counts, words, pairs in db.execute("SELECT * FROM terms"):
                check_time(self._deadline)
                yield IndexedFile(path, array("I", terms), counts, (words, pairs))

        return self.use(lambda db: action(files(db)))

    def dependencies(self) -> set[tuple[str, str]]:
        """The name and ecosystem of what the project's manifests declare."""
        rows = self.query("SELECT dependencies FROM files WHERE dependencies != '[]'")
        return {(name, ecosystem) for (row,) in rows for name, ecosystem in json.loads(row)}

    def may_cite(self) -> set[str]:
        return {path for (path,) in self.query("SELECT path FROM files WHERE may_cite")}

    def _catch_up(self, db: sqlite3.Connection) -> None:
        root = os.path.join(self._workspace.root, "")
        paths = [path for path in source_files(self._workspace) if path.isprintable()]
        now = {path: stamp_of(root + path) for path in paths}
        known = dict(db.execute("SELECT path, stamp FROM files"))
        stale = sorted({path for path, _ in now.items() ^ known.items()})
        size = _BATCH if self._deadline is None else _BATCH // 25
        for start in range(0, len(stale), size):
            check_time(self._deadline)
            with writing(db):
                for path in stale[start : start + size]:
                    for table in ("files", "terms") if path in known else ():
                        db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
                    if path in now:
                        self._add(db, path, now[path])
            if len(stale) > 4 * _BATCH:
                done = min(start + size, len(stale))
                self._workspace.progress("Reading the code", done, len(stale))

    def _add(self, db: sqlite3.Connection, path: str, stamp: str) -> None:
        text = read_source(self._workspace.root, path, self._inside).text
        declared = []
        if _MAY_BE_MANIFEST.search(path) and is_manifest(path):
            with suppress(AdrlError):
                found = dependencies_in(path, text)
                declared = [
                    (each.name, each.ecosystem) for each in found if each.kind != "indirect"
                ]
        row = (path, stamp, json.dumps(declared) if declared else "[]", may_cite(text))
        db.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", row)
        if text and not is_prose(path):
            terms = file_terms(path, text)
            counts = bytes([count if count < 255 else 255 for count in terms.values()])
            stored = (path, array("I", terms).tobytes(), counts, *lengths(terms))
            db.execute("REPLACE INTO terms VALUES (?, ?, ?, ?, ?)", stored)

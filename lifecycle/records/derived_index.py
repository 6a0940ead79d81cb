"""The base of the indexes that follow the catalog, one record at a time."""

import os
import sqlite3
from abc import abstractmethod
from collections.abc import Sequence
from typing import Final

from lifecycle.project.cache import Cache, code_version, writing
from lifecycle.project.time_limit import time_limit
from lifecycle.records.catalog import Catalog
from lifecycle.records.schema import reader_version
from lifecycle.records.views import Fields

_SCHEMA: Final = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value)",
    """CREATE TABLE docs (doc INTEGER PRIMARY KEY, path TEXT UNIQUE, digest TEXT, status TEXT,
        date TEXT)""",
)
# Committed in batches, so that an indexing that is cut short keeps what it did.
_BATCH: Final = 1000
#: Under a time limit, this many are indexed whatever the time, and between looks at the clock.
_SHORT_BATCH: Final = 10

#: A record's number in `docs`, its fields and its text.
Doc = tuple[int, Fields, str]
Row = tuple[object, ...]


class DerivedIndex(Cache):
    """Has a row in `docs` for each record. Subclasses keep their own rows under its number."""

    def __init__(
        self, catalog: Catalog, name: str, schema: Sequence[str], filled_by: Sequence[str]
    ) -> None:
        version = reader_version() ^ code_version("records/derived_index.py", *filled_by)
        super().__init__(catalog.workspace.index_dir / name, version, (*_SCHEMA, *schema))
        self.catalog = catalog
        self._follows = True

    @abstractmethod
    def _add_all(self, db: sqlite3.Connection, docs: Sequence[Doc]) -> None: ...

    @abstractmethod
    def _remove(self, db: sqlite3.Connection, doc: int) -> None: ...

    def backlog(self) -> int:
        """How many records the next query would have to index first."""
        self._follows = False
        try:
            return self.use(lambda db: len(self._stale(db)))
        finally:
            self._follows = True
            self._is_fresh = False

    def fall_short(self) -> None:
        self.catalog.fall_short()

    def _catch_up(self, db: sqlite3.Connection) -> None:
        generation = self.catalog.generation
        if _generation_of(db) == generation or not self._follows:
            return
        limit = time_limit()
        size = _SHORT_BATCH if limit.is_set else _BATCH
        stale: dict[str, str | None] = {}
        waiting: list[str] = []
        done, mark = 0, None
        while True:
            with writing(db):
                # Compared again if another process has been at the same work since the last batch.
                if _generation_of(db) != mark:
                    stale = self._stale(db)
                    waiting = sorted(stale)
                batch, waiting = waiting[:size], waiting[size:]
                self._replace(db, {path: stale[path] for path in batch})
                mark = f"midway {os.urandom(8).hex()}" if waiting else generation
                db.execute("REPLACE INTO meta VALUES ('generation', ?)", (mark,))
            done += len(batch)
            if done + len(waiting) > size:
                self.catalog.workspace.progress("Indexing for search", done, done + len(waiting))
            if not waiting:
                return
            if limit.is_up():
                self.fall_short()
                return

    def _stale(self, db: sqlite3.Connection) -> dict[str, str | None]:
        """The paths that lag, each with its digest now, or None if it is gone."""
        paths = self.catalog.changed_since(_generation_of(db))
        digests = self.catalog.digests(paths)
        if paths is None:
            known = dict(db.execute("SELECT path, digest FROM docs"))
            paths = [path for path, _ in digests.items() ^ known.items()]
        return {path: digests.get(path) for path in paths}

    def _replace(self, db: sqlite3.Connection, digests: dict[str, str | None]) -> None:
        contents, docs = self.catalog.contents(digests), list[Doc]()
        for path, digest in digests.items():
            for (doc,) in db.execute("SELECT doc FROM docs WHERE path = ?", (path,)).fetchall():
                self._remove(db, doc)
                db.execute("DELETE FROM docs WHERE doc = ?", (doc,))
            if digest is not None and path in contents:
                fields, text = contents[path]
                row = (path, digest, fields["status"], fields["date"] or "")
                doc = db.execute("INSERT INTO docs VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
                docs.append((doc or 0, fields, text))
        self._add_all(db, docs)


def _generation_of(db: sqlite3.Connection) -> str:
    row = db.execute("SELECT value FROM meta WHERE name = 'generation'").fetchone()
    return str(row[0]) if row else "none"

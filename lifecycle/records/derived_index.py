"""The base of the indexes that follow the catalog, one record at a time."""

import sqlite3
from abc import abstractmethod
from collections.abc import Sequence
from typing import Final

from lifecycle.project.cache import Cache, code_version, writing
from lifecycle.records.catalog import Catalog
from lifecycle.records.indexing import reader_version
from lifecycle.records.views import Fields

_SCHEMA: Final = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value)",
    """CREATE TABLE docs (doc INTEGER PRIMARY KEY, path TEXT UNIQUE, digest TEXT, status TEXT,
        date TEXT)""",
)
# Committed in batches, so that an indexing that is cut short keeps what it did.
_BATCH: Final = 500


class DerivedIndex(Cache):
    """Has a row in `docs` for each record. Subclasses keep their own rows under its number."""

    def __init__(
        self, catalog: Catalog, name: str, schema: Sequence[str], filled_by: Sequence[str]
    ) -> None:
        version = reader_version() ^ code_version("records/derived_index.py", *filled_by)
        super().__init__(catalog.workspace.index_dir / name, version, (*_SCHEMA, *schema))
        self.catalog = catalog

    @abstractmethod
    def _add(self, db: sqlite3.Connection, doc: int, fields: Fields, text: str) -> None: ...

    @abstractmethod
    def _remove(self, db: sqlite3.Connection, doc: int) -> None: ...

    def _catch_up(self, db: sqlite3.Connection) -> None:
        generation = self.catalog.generation
        if _generation_of(db) == generation:
            return
        done = 0
        while True:
            with writing(db):
                # Compared inside the transaction, since another process may be at the same work.
                stale = self._stale(db)
                batch = sorted(stale)[:_BATCH]
                for path in batch:
                    self._replace(db, path, stale[path])
                is_last = len(stale) <= _BATCH
                db.execute("REPLACE INTO meta VALUES ('generation', ?)", (is_last and generation,))
            total, done = done + len(stale), done + len(batch)
            if total > _BATCH:
                self.catalog.workspace.progress("Indexing for search", done, total)
            if is_last:
                return

    def _stale(self, db: sqlite3.Connection) -> dict[str, str | None]:
        """The paths that lag, each with its digest now, or None if it is gone."""
        paths = self.catalog.changed_since(_generation_of(db))
        digests = self.catalog.digests(paths)
        if paths is None:
            known = dict(db.execute("SELECT path, digest FROM docs"))
            paths = [path for path, _ in digests.items() ^ known.items()]
        return {path: digests.get(path) for path in paths}

    def _replace(self, db: sqlite3.Connection, path: str, digest: str | None) -> None:
        for (doc,) in db.execute("SELECT doc FROM docs WHERE path = ?", (path,)).fetchall():
            self._remove(db, doc)
            db.execute("DELETE FROM docs WHERE doc = ?", (doc,))
        if digest is not None:
            fields = self.catalog.stored_fields(path)
            row = (path, digest, fields["status"], fields["date"] or "")
            doc = db.execute("INSERT INTO docs VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
            self._add(db, doc or 0, fields, self.catalog.text(path))


def _generation_of(db: sqlite3.Connection) -> str:
    row = db.execute("SELECT value FROM meta WHERE name = 'generation'").fetchone()
    return str(row[0]) if row else "none"

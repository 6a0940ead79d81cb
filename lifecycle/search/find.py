"""Ranked search over the records."""

import re
import sqlite3
from collections.abc import Iterable
from typing import Any

from lifecycle.records.cache import Cache, writing
from lifecycle.records.catalog import Catalog

_SCHEMA = (
    "CREATE TABLE docs (path TEXT UNIQUE, digest TEXT)",
    "CREATE VIRTUAL TABLE words USING fts5 (title, body, tokenize = porter)",
)


class _Index(Cache):
    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog.workspace.cache_dir / "words.db", 1, _SCHEMA)
        self._catalog = catalog

    def _catch_up(self, db: sqlite3.Connection) -> None:
        digests = self._catalog.digests()
        with writing(db):
            known = dict(db.execute("SELECT path, digest FROM docs"))
            for path in {path for path, _ in known.items() ^ digests.items()}:
                db.execute(
                    "DELETE FROM words WHERE rowid IN (SELECT rowid FROM docs WHERE path = ?)",
                    (path,),
                )
                db.execute("DELETE FROM docs WHERE path = ?", (path,))
                if path in digests:
                    row = db.execute(
                        "INSERT INTO docs VALUES (?, ?)", (path, digests[path])
                    ).lastrowid
                    values = (row, self._catalog.summary(path)["title"], self._catalog.text(path))
                    db.execute("INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)", values)


def search(
    catalog: Catalog,
    query: str,
    *,
    statuses: Iterable[str] = (),
    limit: int = 10,
    lexical: bool = False,
) -> list[dict[str, Any]]:
    words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
    if not words:
        return []
    with _Index(catalog) as index:
        rows = index.query(
            "SELECT path FROM words JOIN docs ON docs.rowid = words.rowid WHERE words MATCH ?"
            " ORDER BY bm25(words, 4, 1)",
            words,
        )
    allowed = {row["file"]: row for row in catalog.summaries(statuses)}
    return [dict(allowed[path]) for (path,) in rows if path in allowed][:limit]

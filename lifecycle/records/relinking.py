"""What in the catalog depends on several records together: ids, links, and who is superseded.

Resolving a record's links notes each alias that was looked up. A change to a page marks its
aliases, and only the records that looked one of those up are resolved again.
"""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Final

from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.records.ids import Named, ids_of
from lifecycle.records.links import NUMBER, PATH, Resolver
from lifecycle.records.series import Series

if TYPE_CHECKING:
    from lifecycle.records.formats.parsed import Reference

NAMED: Final = "SELECT path, folder, plain_id, number, own_id, title FROM records"

#: The alias of the folders' division into series, which any change may alter.
_SERIES: Final = "*"
_LISTED: Final = "(SELECT value FROM json_each(?))"
_NEW_GENERATION: Final = (
    "INSERT INTO generations SELECT hex(randomblob(8)), max(serial) FROM changes",
    "DELETE FROM generations WHERE rowid < (SELECT max(rowid) - 100 FROM generations)",
)

# Each row is an old record and one that took effect in its place, whichever of them says so.
# A record that adrl has moved was linked on both sides then, unless it is accepted now.
_SUCCESSIONS: Final = f"""
    SELECT old.path, new.id FROM links
    CROSS JOIN records AS old ON old.path = iif(kind = 'supersedes', to_path, links.path)
    CROSS JOIN records AS new ON new.path = iif(kind = 'supersedes', links.path, to_path)
    WHERE (kind = 'supersedes' AND to_path IN {_LISTED}
            OR kind = 'superseded_by' AND links.path IN {_LISTED})
        AND old.path != new.path AND CASE old.own_status
        WHEN 'superseded' THEN new.own_status NOT IN ('proposed', 'rejected')
        ELSE old.own_status IN ('accepted', 'unknown') AND NOT is_hedged
            AND (new.own_status = 'accepted'
                OR new.own_status NOT IN ('proposed', 'rejected') AND NOT new.has_history)
            AND NOT (kind = 'supersedes' AND old.folder = new.folder
                AND coalesce(old.number > new.number, 0) AND coalesce(old.date >= new.date, 1))
            AND NOT EXISTS (SELECT 1 FROM links AS back WHERE back.kind = 'supersedes'
                AND back.path = old.path AND back.to_path = new.path) END
    ORDER BY links.path, links.rowid"""


class StoredResolver(Resolver):
    """Asks the catalog for only what each link needs."""

    def __init__(self, query: Callable[..., list[Any]]) -> None:
        self._query = query
        #: The aliases on which the answers so far depend.
        self.looked_up: set[str] = set()

    def _at(self, path: str) -> Named | None:
        rows = self._about(path, f"{NAMED} WHERE path = ?")
        return Named(*rows[0]) if rows else None

    def _called(self, alias: str) -> Sequence[Named]:
        self.looked_up.add(alias)
        rows = self._query(f"{NAMED} JOIN aliases USING (path) WHERE alias = ?", alias)
        return sorted(map(Named._make, rows))

    def _all(self) -> Iterable[Named]:
        return map(Named._make, self._query(f"{NAMED} ORDER BY path"))

    def _series_of(self, path: str) -> Series | None:
        self.looked_up.add(_SERIES)
        return super()._series_of(path)

    def _id_of(self, path: str) -> str:
        return str(self._about(path, "SELECT id FROM records WHERE path = ?")[0][0])

    def _links_of(self, path: str) -> Sequence[Reference]:
        rows = self._about(path, "SELECT * FROM refs WHERE path = ? ORDER BY rowid")
        return references_in(rows).get(path, ())

    def _is_other_page(self, path: str) -> bool:
        return bool(self._about(path, "SELECT 1 FROM files WHERE path = ? AND reason IS NOT NULL"))

    def _about(self, path: str, sql: str) -> list[Any]:
        self.looked_up.add(PATH + path)
        return self._query(sql, path)


def references_in(rows: Sequence[Any]) -> dict[str, list[Reference]]:
    """Rows of `refs`, by their record's path."""
    from lifecycle.records.formats.parsed import Reference

    references = defaultdict(list)
    for path, kind, *rest in rows:
        references[path].append(Reference(LinkKind(kind), *rest))
    return references


def unlink(db: sqlite3.Connection, path: str, aliases: Iterable[str]) -> None:
    """Note that the page at `path`, which has or had these aliases, has changed."""
    db.executemany("INSERT INTO unlinked VALUES (?)", [(a,) for a in (*aliases, PATH + path)])


def is_unlinked(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM unlinked LIMIT 1").fetchone())


def relink(db: sqlite3.Connection, most: int | None) -> None:
    """Deal with the `most` aliases that have waited longest, or with all."""
    waiting = "FROM unlinked WHERE rowid IN (SELECT rowid FROM unlinked ORDER BY rowid LIMIT ?)"
    aliases = {alias for (alias,) in db.execute(f"SELECT alias {waiting}", (most or -1,))}
    db.execute(f"DELETE {waiting}", (most or -1,))
    numbers = [int(alias[1:]) for alias in aliases if alias[0] == NUMBER]
    aliases |= {_SERIES, *(PATH + path for path in _renumber(db, numbers))}
    paths = {alias[1:] for alias in aliases if alias[0] == PATH}
    paths |= _column(db, f"SELECT path FROM lookups WHERE alias IN {_LISTED}", aliases)
    replaced = f"SELECT to_path FROM links WHERE path IN {_LISTED} AND kind = 'supersedes'"
    formerly_replaced = _column(db, replaced, paths)
    _resolve(db, paths)
    _retire(db, paths | formerly_replaced | _column(db, replaced, paths))
    for statement in _NEW_GENERATION:
        db.execute(statement)


def _column(db: sqlite3.Connection, sql: str, listed: Iterable[str]) -> set[str]:
    return {value for (value,) in db.execute(sql, (json.dumps(list(listed)),)) if value}


def _renumber(db: sqlite3.Connection, numbers: list[int]) -> list[str]:
    """Settle the ids of the records with these numbers. Gives the paths whose id changed."""
    among, listed = f"WHERE number IN {_LISTED}", (json.dumps(numbers),)
    ids = ids_of(map(Named._make, db.execute(f"{NAMED} {among}", listed)))
    renamed = ids.items() - db.execute(f"SELECT path, id FROM records {among}", listed).fetchall()
    db.executemany("UPDATE records SET id = ? WHERE path = ?", [row[::-1] for row in renamed])
    return [path for path, _ in renamed]


def _resolve(db: sqlite3.Connection, paths: set[str]) -> None:
    listed = (json.dumps(sorted(paths)),)
    for table in ("links", "lookups"):
        db.execute(f"DELETE FROM {table} WHERE path IN {_LISTED}", listed)
    resolver = StoredResolver(lambda sql, *values: db.execute(sql, values).fetchall())
    rows = db.execute(f"SELECT * FROM refs WHERE path IN {_LISTED} ORDER BY rowid", listed)
    for path, links in references_in(rows.fetchall()).items():
        resolver.looked_up.clear()
        for link in links:
            target, to_path = resolver.resolve(path, link)
            row = (path, link.kind, target, to_path, link.is_hedged)
            db.execute("INSERT INTO links VALUES (?, ?, ?, ?, ?)", row)
        db.executemany("INSERT INTO lookups VALUES (?, ?)", [(a, path) for a in resolver.looked_up])


def _retire(db: sqlite3.Connection, paths: set[str]) -> None:
    """A record that another has replaced is superseded, even if its own file does not say so."""
    listed = (json.dumps(list(paths)),)
    # The links that no file states are those with no `is_hedged`.
    db.execute(f"DELETE FROM links WHERE path IN {_LISTED} AND is_hedged IS NULL", listed)
    successions = db.execute(_SUCCESSIONS, listed * 2).fetchall()
    sql = f"SELECT path FROM refs WHERE path IN {_LISTED} AND kind = 'superseded_by'"
    saying_so = _column(db, sql, {old for old, _ in successions})
    db.executemany(
        "INSERT INTO links (path, kind, target) VALUES (?, 'superseded_by', ?)",
        [(old, new) for old, new in successions if old not in saying_so],
    )
    sql = f"SELECT path, own_status FROM records WHERE path IN {_LISTED} AND status != own_status"
    statuses = dict(db.execute(sql, listed)) | {old: "superseded" for old, _ in successions}
    for path, status in statuses.items():
        sql = "UPDATE records SET status = ? WHERE path = ? AND status != ?"
        if db.execute(sql, (status, path, status)).rowcount:
            sql = "UPDATE contents SET fields = json_set(fields, '$.status', ?) WHERE path = ?"
            db.execute(sql, (status, path))
            db.execute("REPLACE INTO changes (path) VALUES (?)", (path,))

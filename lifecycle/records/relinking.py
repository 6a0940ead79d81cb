"""What in the catalog depends on all the records together: ids, links, and who is superseded."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from typing import TYPE_CHECKING, Final

from lifecycle.core.adr.vocabulary import LinkKind

if TYPE_CHECKING:
    from lifecycle.records.formats.parsed import Reference
    from lifecycle.records.links import LinkResolver

# Each row is an old record and one that took effect in its place, whichever of them says so.
# A record that adrl has moved was linked on both sides then, unless it is accepted now.
_SUCCESSIONS: Final = """
    SELECT old.path, new.id, kind FROM links
    JOIN records AS old ON old.path = iif(kind = 'supersedes', to_path, links.path)
    JOIN records AS new ON new.path = iif(kind = 'supersedes', links.path, to_path)
    WHERE kind LIKE 'supersede%' AND old.path != new.path AND CASE old.own_status
        WHEN 'superseded' THEN new.own_status NOT IN ('proposed', 'rejected')
        ELSE old.own_status IN ('accepted', 'unknown') AND NOT is_hedged
            AND (new.own_status = 'accepted'
                OR new.own_status NOT IN ('proposed', 'rejected') AND NOT new.has_history)
            AND NOT (kind = 'supersedes' AND old.folder = new.folder
                AND coalesce(old.number > new.number, 0) AND coalesce(old.date >= new.date, 1))
            AND NOT EXISTS (SELECT 1 FROM links AS back WHERE back.kind = 'supersedes'
                AND back.path = old.path AND back.to_path = new.path) END
    ORDER BY links.rowid"""


def references_in(db: sqlite3.Connection) -> dict[str, list[Reference]]:
    from lifecycle.records.formats.parsed import Reference

    references = defaultdict(list)
    for path, kind, *rest in db.execute("SELECT * FROM refs ORDER BY rowid"):
        references[path].append(Reference(LinkKind(kind), *rest))
    return references


def resolver_of(db: sqlite3.Connection, references: dict[str, list[Reference]]) -> LinkResolver:
    from lifecycle.records.ids import Named
    from lifecycle.records.links import LinkResolver

    rows = db.execute("SELECT path, folder, plain_id, number, own_id, title FROM records")
    others = {path for (path,) in db.execute("SELECT path FROM files WHERE reason IS NOT NULL")}
    return LinkResolver(map(Named._make, rows), references, others)


def relink(db: sqlite3.Connection) -> None:
    references = references_in(db)
    resolver = resolver_of(db, references)
    renamed = resolver.ids.items() - db.execute("SELECT path, id FROM records").fetchall()
    db.executemany("UPDATE records SET id = ? WHERE path = ?", [row[::-1] for row in renamed])
    paths = {record_id: path for path, record_id in resolver.ids.items()}
    db.execute("DELETE FROM links")
    db.executemany(
        "INSERT INTO links VALUES (?, ?, ?, ?, ?)",
        [
            (
                path,
                link.kind,
                target := resolver.identify(path, link),
                paths.get(target),
                link.is_hedged,
            )
            for path, links in references.items()
            for link in links
        ],
    )
    _retire(db, references)


def _retire(db: sqlite3.Connection, references: dict[str, list[Reference]]) -> None:
    """A record that another has replaced is superseded, even if its own file does not say so."""
    successions = db.execute(_SUCCESSIONS).fetchall()
    db.executemany(
        "INSERT INTO links (path, kind, target) VALUES (?, 'superseded_by', ?)",
        [
            (old, new)
            for old, new, _ in successions
            if all(link.kind is not LinkKind.SUPERSEDED_BY for link in references.get(old, ()))
        ],
    )
    rows = db.execute("SELECT path, own_status FROM records WHERE status != own_status")
    statuses = dict(rows) | {old: "superseded" for old, _, _ in successions}
    for path, status in statuses.items():
        sql = "UPDATE records SET status = ? WHERE path = ? AND status != ?"
        if db.execute(sql, (status, path, status)).rowcount:
            sql = "UPDATE contents SET fields = json_set(fields, '$.status', ?) WHERE path = ?"
            db.execute(sql, (status, path))
            db.execute("REPLACE INTO changes (path) VALUES (?)", (path,))

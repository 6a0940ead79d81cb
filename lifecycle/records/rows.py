"""A parsed record as the catalog's rows, which one process can make and another store."""

import json
import sqlite3
from typing import TYPE_CHECKING, NamedTuple

from lifecycle.core.adr.vocabulary import numbered_id
from lifecycle.project.folders import Folder
from lifecycle.records.ids import Named
from lifecycle.records.links import aliases_of
from lifecycle.records.relinking import NAMED, unlink
from lifecycle.records.schema import names_of
from lifecycle.records.selection import naming_of

if TYPE_CHECKING:
    from lifecycle.records.formats.parsed import ParsedRecord


class Rows(NamedTuple):
    shape: int
    naming: str
    aliases: list[str]
    by_table: dict[str, list[tuple[object, ...]]]


def rows_of(folder: Folder, path: str, parsed: "ParsedRecord") -> Rows:
    record, inner = parsed.record, folder.inner(path)
    fields = record.as_json()
    by_epic = bool(record.source_epic_id) or any(entry.epic for entry in record.history)
    plain_id = folder.qualifier + inner.rpartition("../")[2]
    # Relinking corrects it if the number turns out to be shared.
    likely_id = plain_id
    if record.number is not None:
        likely_id = folder.qualifier + (parsed.own_id or numbered_id(record.number))
    summary = (
        *(path, likely_id, record.number, record.title, fields["status"], fields["date"]),
        *(record.source_epic_id, by_epic, *names_of(path), folder.qualifier, plain_id),
        *(parsed.own_id, fields["status"], bool(record.history)),
        *(parsed.other_number or (None, None)),
        json.dumps(fields["scope"]),
    )
    named = Named(path, folder.qualifier, plain_id, record.number, parsed.own_id, record.title)
    aliases = aliases_of(named)
    by_table: dict[str, list[tuple[object, ...]]] = {
        "records": [summary],
        "contents": [(path, json.dumps(fields, ensure_ascii=False), parsed.text)],
        "refs": [(path, kind.value, *rest) for kind, *rest in parsed.references],
        "statuses": [(path, stated.status.value, stated.line) for stated in parsed.statuses],
        "keys": [(path, key) for key in {entry.key for entry in record.history if entry.key}],
        "aliases": [(alias, path) for alias in aliases],
    }
    return Rows(int(parsed.shape), naming_of(inner), aliases, by_table)


def insert(db: sqlite3.Connection, rows: Rows) -> None:
    for table, values in rows.by_table.items():
        if values:
            db.executemany(f"INSERT INTO {table} VALUES (?{', ?' * (len(values[0]) - 1)})", values)


def delete(db: sqlite3.Connection, path: str) -> None:
    """Leaves the page's row in `files`."""
    rows = db.execute(f"{NAMED} WHERE path = ?", (path,)).fetchall()
    aliases = [alias for row in rows for alias in aliases_of(Named(*row))]
    db.executemany("DELETE FROM aliases WHERE alias = ? AND path = ?", [(a, path) for a in aliases])
    for table in ("problems", "records", "contents", "refs", "keys", "statuses"):
        db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
    note_change(db, path, aliases)


def note_change(db: sqlite3.Connection, path: str, aliases: list[str]) -> None:
    """For the links and the indexes that depend on this page."""
    unlink(db, path, aliases)
    db.execute("REPLACE INTO changes (path) VALUES (?)", (path,))

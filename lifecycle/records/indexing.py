"""Keeps the catalog's tables equal to the files, parsing only those that changed."""

import hashlib
import json
import sqlite3
import stat
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Final

from lifecycle.core.errors import AdrlError
from lifecycle.project.cache import code_version, writing
from lifecycle.project.files import read_bytes
from lifecycle.project.folders import Folder
from lifecycle.project.workspace import Workspace
from lifecycle.records.listing import stamp_of

if TYPE_CHECKING:
    from lifecycle.records.formats.parsed import ParsedRecord

SCHEMA: Final = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value)",
    "CREATE TABLE files (path TEXT PRIMARY KEY, stamp INTEGER, digest TEXT) WITHOUT ROWID",
    "CREATE TABLE problems (path TEXT PRIMARY KEY, code TEXT, message TEXT, hint TEXT)",
    """CREATE TABLE records (path TEXT PRIMARY KEY, id TEXT, number INTEGER, title TEXT,
        status TEXT, date TEXT, epic TEXT, by_epic INTEGER, name TEXT, stem TEXT,
        folder TEXT, plain_id TEXT) WITHOUT ROWID""",
    "CREATE TABLE contents (path TEXT PRIMARY KEY, fields TEXT, text TEXT)",
    """CREATE TABLE refs (path TEXT, kind TEXT, to_path TEXT, to_number INTEGER, line INTEGER,
        folder TEXT)""",
    "CREATE TABLE links (path TEXT, kind TEXT, target TEXT)",
    "CREATE TABLE keys (path TEXT, key TEXT)",
    "CREATE TABLE statuses (path TEXT, status TEXT, line INTEGER)",
    "CREATE INDEX statuses_path ON statuses (path)",
    # Which paths changed after a generation, so that a projection need not compare them all.
    "CREATE TABLE changes (serial INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE)",
    "CREATE TABLE generations (token TEXT, serial INTEGER)",
    "CREATE INDEX records_status ON records (status)",
    "CREATE INDEX records_id ON records (id)",
    "CREATE INDEX records_number ON records (number, folder)",
    "CREATE INDEX refs_path ON refs (path)",
    "CREATE INDEX links_path ON links (path)",
    "CREATE INDEX keys_path ON keys (path)",
    "CREATE INDEX keys_key ON keys (key)",
)

#: Stored for a file so new that another edit could still get the same timestamp.
UNSETTLED: Final = 0
_SETTLE_NS: Final = 2_000_000_000
# Committed in batches, so that a first indexing that is cut short keeps what it did.
_BATCH: Final = 200

#: The id that a row of `refs` stands for: by path, else by a number that only one record has.
#: A URL or another folder may hold another project's records, so there the name must agree too.
TARGET_OF_REF: Final = """coalesce(
    (SELECT id FROM records WHERE records.path = refs.to_path),
    CASE WHEN refs.folder IS NULL THEN coalesce(
        (SELECT id FROM records WHERE records.number = refs.to_number
            AND instr(replace(lower(refs.to_path), '.', '/') || '/',
                '/' || replace(stem, '.', '/') || '/')),
        refs.to_path) END,
    CASE WHEN refs.to_number IS NOT NULL THEN printf('%sADR-%04d', refs.folder, refs.to_number) END,
    refs.to_path)"""

_RELINK: Final = (
    """UPDATE records SET id = plain_id WHERE id != plain_id AND (number, folder) IN
        (SELECT number, folder FROM records GROUP BY number, folder HAVING count(*) > 1)""",
    """UPDATE records SET id = printf('%sADR-%04d', folder, number)
        WHERE id = plain_id AND number IS NOT NULL
        AND (SELECT count(*) FROM records AS same
            WHERE same.number = records.number AND same.folder = records.folder) = 1""",
    "DELETE FROM links",
    f"INSERT INTO links SELECT path, kind, {TARGET_OF_REF} FROM refs ORDER BY rowid",
    # "Superseded" with no name beside it: the successor may still say whom it replaced.
    """INSERT INTO links SELECT old.path, 'superseded_by', new.id
        FROM links JOIN records AS new USING (path) JOIN records AS old ON old.id = links.target
        WHERE kind = 'supersedes' AND old.status = 'superseded' AND old.path != new.path
        AND new.status NOT IN ('proposed', 'rejected') AND NOT EXISTS
        (SELECT 1 FROM refs WHERE refs.path = old.path AND refs.kind = 'superseded_by')""",
    "DELETE FROM meta WHERE name = 'unlinked'",
    "INSERT INTO generations SELECT hex(randomblob(8)), max(serial) FROM changes",
    "DELETE FROM generations WHERE rowid < (SELECT max(rowid) - 100 FROM generations)",
)


def reader_version() -> int:
    """Changes with the code that fills the tables."""
    return code_version(
        "records/formats/read/*.py",
        "records/formats/markups/*.py",
        "records/indexing.py",
        "records/placement.py",
        "core/adr/model.py",
        "project/record_names.py",
        "text/*.py",
    )


def update(db: sqlite3.Connection, files: Mapping[str, Path | None], workspace: Workspace) -> bool:
    """Update these paths' rows; None is a file that is gone. True if any content had changed."""
    paths = sorted(files)
    changed = False
    for start in range(0, len(paths), _BATCH):
        # Each file is read inside the transaction, so a slower process cannot store older content.
        with writing(db):
            for path in paths[start : start + _BATCH]:
                if _update_file(db, workspace, path, files[path]):
                    changed = True
                    db.execute("REPLACE INTO changes (path) VALUES (?)", (path,))
                    db.execute("REPLACE INTO meta VALUES ('unlinked', 1)")
        if len(paths) > _BATCH:
            workspace.progress("Indexing", min(start + _BATCH, len(paths)), len(paths))
    if db.execute("SELECT 1 FROM meta WHERE name = 'unlinked'").fetchone():
        with writing(db):
            for statement in _RELINK:
                db.execute(statement)
    return changed


def _update_file(
    db: sqlite3.Connection, workspace: Workspace, path: str, file: Path | None
) -> bool:
    known = db.execute("SELECT digest FROM files WHERE path = ?", (path,)).fetchone()
    stamp, content = _read(file) if file else (UNSETTLED, None)
    if content is None:
        _forget(db, path, ["files"])
        return known is not None
    data = content if isinstance(content, bytes) else content.message.encode(errors="replace")
    digest = hashlib.blake2b(data, digest_size=16).hexdigest()
    db.execute("REPLACE INTO files VALUES (?, ?, ?)", (path, stamp, digest))
    if known and known[0] == digest:
        return False
    _forget(db, path, [])
    outcome = parse_file(workspace, content, path) if isinstance(content, bytes) else content
    if isinstance(outcome, AdrlError):
        row = (path, outcome.code, outcome.message, outcome.hint)
        db.execute("INSERT INTO problems VALUES (?, ?, ?, ?)", row)
    elif outcome:
        _insert(db, workspace.folder_of(path), path, outcome)
    return True


def _read(file: Path) -> tuple[int, bytes | AdrlError | None]:
    try:
        status = file.lstat()
        if not stat.S_ISREG(status.st_mode):
            return UNSETTLED, None
        is_settled = abs(time.time_ns() - status.st_ctime_ns) > _SETTLE_NS
        return stamp_of(status) if is_settled else UNSETTLED, read_bytes(file)
    except (FileNotFoundError, NotADirectoryError):
        return UNSETTLED, None
    except AdrlError as error:
        return UNSETTLED, error
    except OSError as error:
        message = f"Cannot read {file}: {error.strerror}."
        return UNSETTLED, AdrlError("unreadable_file", message, "Check its permissions.")


def parse_file(workspace: Workspace, data: bytes, path: str) -> "ParsedRecord | AdrlError | None":
    from lifecycle.records.placement import read_placed

    try:
        return read_placed(workspace, data, path)
    except AdrlError as error:
        return error
    except Exception as error:  # A fault in the reader must cost one file, not the folder.
        message = f"Cannot read {path}: {type(error).__name__}: {error}."
        return AdrlError("unreadable_file", message, "Please report this file as a bug.")


def _forget(db: sqlite3.Connection, path: str, also: Iterable[str]) -> None:
    for table in ("problems", "records", "contents", "refs", "keys", "statuses", *also):
        db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))


def _insert(db: sqlite3.Connection, folder: Folder, path: str, parsed: "ParsedRecord") -> None:
    record = parsed.record
    fields = record.model_dump(mode="json")
    by_epic = bool(record.source_epic_id) or any(entry.epic for entry in record.history)
    plain_id = folder.qualifier + folder.inner(path)
    db.execute(
        "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(path, plain_id, record.number, record.title, fields["status"], fields["date"]),
            *(record.source_epic_id, by_epic, *names_of(path), folder.qualifier, plain_id),
        ),
    )
    db.execute(
        "INSERT INTO contents VALUES (?, ?, ?)",
        (path, json.dumps(fields, ensure_ascii=False), parsed.text),
    )
    db.executemany(
        "INSERT INTO refs VALUES (?, ?, ?, ?, ?, ?)",
        [
            (path, ref.kind.value, ref.path, ref.number, ref.line, ref.folder)
            for ref in parsed.references
        ],
    )
    db.executemany(
        "INSERT INTO statuses VALUES (?, ?, ?)",
        [(path, stated.status.value, stated.line) for stated in parsed.statuses],
    )
    keys = {entry.key for entry in record.history if entry.key}
    db.executemany("INSERT INTO keys VALUES (?, ?)", [(path, key) for key in keys])


def names_of(path: str) -> tuple[str, str]:
    """The file name and the short name, folded. A record with its own folder goes by the folder."""
    import unicodedata

    parts = unicodedata.normalize("NFC", path).casefold().split("/")
    stem = parts[-1].rpartition(".")[0] or parts[-1]
    return parts[-1], parts[-2] if stem in ("index", "readme") and len(parts) > 1 else stem

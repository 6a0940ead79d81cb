"""Keeps the catalog's tables equal to the files, parsing only those that changed."""

import hashlib
import json
import sqlite3
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Final

from lifecycle.core.errors import AdrlError
from lifecycle.project.cache import code_version, writing
from lifecycle.project.files import read_bytes
from lifecycle.project.folders import Folder
from lifecycle.project.workspace import Workspace
from lifecycle.records.listing import stamp_of
from lifecycle.records.logs import anchor_of, find_logs, import_key
from lifecycle.records.relinking import relink
from lifecycle.records.selection import Shape, naming_of, strays

if TYPE_CHECKING:
    from lifecycle.records.formats.parsed import ParsedRecord

SCHEMA: Final = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value)",
    # `shape` is null for a page that is no record even alone. `reason` says why one is none.
    """CREATE TABLE files (path TEXT PRIMARY KEY, stamp INTEGER, digest TEXT, folder TEXT,
        shape INTEGER, naming TEXT, reason TEXT) WITHOUT ROWID""",
    # The parts of one-file logs. Each has a row in `files` too, with no stamp.
    "CREATE TABLE entries (path TEXT PRIMARY KEY, log TEXT, title TEXT, key TEXT)",
    "CREATE TABLE problems (path TEXT PRIMARY KEY, code TEXT, message TEXT, hint TEXT)",
    """CREATE TABLE records (path TEXT PRIMARY KEY, id TEXT, number INTEGER, title TEXT,
        status TEXT, date TEXT, epic TEXT, by_epic INTEGER, name TEXT, stem TEXT,
        folder TEXT, plain_id TEXT, own_id TEXT, own_status TEXT, has_history INTEGER,
        other_number INTEGER, other_line INTEGER) WITHOUT ROWID""",
    "CREATE TABLE contents (path TEXT PRIMARY KEY, fields TEXT, text TEXT)",
    """CREATE TABLE refs (path TEXT, kind TEXT, to_path TEXT, to_number INTEGER, line INTEGER,
        folder TEXT, text TEXT, in_front_matter INTEGER, is_hedged INTEGER)""",
    "CREATE TABLE links (path TEXT, kind TEXT, target TEXT, to_path TEXT, is_hedged INTEGER)",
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

_RELINKED: Final = (
    "DELETE FROM meta WHERE name = 'unlinked'",
    "INSERT INTO generations SELECT hex(randomblob(8)), max(serial) FROM changes",
    "DELETE FROM generations WHERE rowid < (SELECT max(rowid) - 100 FROM generations)",
)
#: The entries of a log that are records of their own too.
_DOUBLES: Final = """SELECT path FROM entries WHERE key IN (SELECT key FROM keys)
    OR lower(title) IN (SELECT lower(title) FROM records
        WHERE NOT has_history AND path NOT IN (SELECT path FROM entries))"""
_DOUBLE: Final = "it has a record of its own"


def reader_version() -> int:
    """Changes with the code that fills the tables."""
    return code_version(
        "records/formats/read/*.py",
        "records/formats/markups/*.py",
        "records/indexing.py",
        "records/ids.py",
        "records/links.py",
        "records/relinking.py",
        "records/selection.py",
        "records/series.py",
        "records/placement.py",
        "core/adr/model.py",
        "project/record_names.py",
        "text/*.py",
    )


def update(db: sqlite3.Connection, files: Mapping[str, Path | None], workspace: Workspace) -> bool:
    """Update these paths' rows; None is a file that is gone. True if any content had changed."""
    paths = sorted(files)
    logs = find_logs(workspace) if paths else []
    changed = False
    for start in range(0, len(paths), _BATCH):
        # Each file is read inside the transaction, so a slower process cannot store older content.
        with writing(db):
            batch = paths[start : start + _BATCH]
            if sum(_update_file(db, workspace, p, files[p], is_log=p in logs) for p in batch):
                changed = True
                db.execute("REPLACE INTO meta VALUES ('unlinked', 1)")
        if len(paths) > _BATCH:
            workspace.progress("Indexing", min(start + _BATCH, len(paths)), len(paths))
    if db.execute("SELECT 1 FROM meta WHERE name = 'unlinked'").fetchone():
        with writing(db):
            _pass_over_strays(db, workspace)
            relink(db)
            for statement in _RELINKED:
                db.execute(statement)
    return changed


def _update_file(
    db: sqlite3.Connection, workspace: Workspace, path: str, file: Path | None, *, is_log: bool
) -> bool:
    known = db.execute("SELECT digest FROM files WHERE path = ?", (path,)).fetchone()
    stamp, content = _read(file) if file else (UNSETTLED, None)
    data = content.message.encode(errors="replace") if isinstance(content, AdrlError) else content
    if known and data is not None and known[0] == _digest(data):
        db.execute("UPDATE files SET stamp = ? WHERE path = ?", (stamp, path))
        return False
    if known:
        entries = db.execute("SELECT path FROM entries WHERE log = ?", (path,)).fetchall()
        for gone in (path, *(entry for (entry,) in entries)):
            _forget(db, gone, ["files", "entries"])
    if content is None or data is None:
        return known is not None
    outcome: ParsedRecord | AdrlError | str
    if isinstance(content, AdrlError):
        outcome = content
    elif is_log and (_store_entries(db, workspace, path, data) or path.startswith("../")):
        outcome = ""
    else:
        outcome = parse_file(workspace, data, path)
    _store(db, workspace.folder_of(path), path, (stamp, _digest(data)), outcome)
    return True


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


def _store(
    db: sqlite3.Connection,
    folder: Folder,
    path: str,
    version: tuple[int | None, str],
    outcome: "ParsedRecord | AdrlError | str",
) -> None:
    """`version` is the stamp and the digest. An `outcome` in words says why it is no record."""
    verdict: tuple[int | None, str | None, str | None] = (None, None, None)
    if isinstance(outcome, AdrlError):
        row = (path, outcome.code, outcome.message, outcome.hint)
        db.execute("INSERT INTO problems VALUES (?, ?, ?, ?)", row)
    elif isinstance(outcome, str):
        verdict = (None, None, outcome or None)
    else:
        verdict = (outcome.shape, naming_of(folder.inner(path)), None)
        _insert(db, folder, path, outcome)
    values = (path, *version, folder.qualifier, *verdict)
    db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", values)
    db.execute("REPLACE INTO changes (path) VALUES (?)", (path,))


def _store_entries(db: sqlite3.Connection, workspace: Workspace, log: str, data: bytes) -> bool:
    """False if the file holds no log after all."""
    from lifecycle.records.formats.read.log import split_log
    from lifecycle.records.placement import read_entry
    from lifecycle.text.encoding import decode

    try:
        entries = split_log(decode(data, log).text)
    except AdrlError as error:
        _store(db, workspace.folders[0], f"{log}#", (None, ""), error)
        db.execute("INSERT INTO entries VALUES (?, ?, '', '')", (f"{log}#", log))
        return True
    uses: Counter[str] = Counter()
    for title, text in entries:
        anchor = anchor_of(title)
        uses[anchor] += 1
        path = f"{log}#{anchor}" + (f"~{uses[anchor]}" if uses[anchor] > 1 else "")
        outcome = _guarded(partial(read_entry, workspace, text, log, path), path)
        db.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", (path, log, title, import_key(path)))
        _store(db, workspace.folders[0], path, (None, _digest(text.encode())), outcome)
    return bool(entries)


def _pass_over_strays(db: sqlite3.Connection, workspace: Workspace) -> None:
    """A page that was passed over for its folder's sake comes back when the folder changes."""
    reasons = {path: _DOUBLE for (path,) in db.execute(_DOUBLES)}
    doubting = db.execute("SELECT DISTINCT folder FROM files WHERE shape < ?", (Shape.FULL,))
    for (folder,) in doubting.fetchall():
        sql = "SELECT path, shape, naming FROM files WHERE folder = ? AND shape + stamp IS NOT NULL"
        reasons |= strays(db.execute(sql, (folder,)).fetchall())
    passed = db.execute(
        "SELECT path, log FROM files LEFT JOIN entries USING (path)"
        " WHERE shape IS NOT NULL AND reason IS NOT NULL"
    )
    for path, log in {(log or path, log) for path, log in passed if path not in reasons}:
        db.execute("UPDATE files SET digest = '' WHERE path = ?", (path,))
        _update_file(db, workspace, path, workspace.file_path(path), is_log=bool(log))
    for path, reason in reasons.items():
        sql = "UPDATE files SET reason = ? WHERE path = ? AND reason IS NOT ?"
        if db.execute(sql, (reason, path, reason)).rowcount:
            _forget(db, path, [])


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


def parse_file(workspace: Workspace, data: bytes, path: str) -> "ParsedRecord | AdrlError | str":
    """The record, what is wrong with the file, or the reason why it is no record."""
    from lifecycle.records.placement import read_placed_page

    return _guarded(partial(read_placed_page, workspace, data, path), path)


def _guarded(
    parse: "Callable[[], ParsedRecord | str]", path: str
) -> "ParsedRecord | AdrlError | str":
    try:
        return parse()
    except AdrlError as error:
        return error
    except Exception as error:  # A fault in the reader must cost one file, not the folder.
        message = f"Cannot read {path}: {type(error).__name__}: {error}."
        return AdrlError("unreadable_file", message, "Please report this file as a bug.")


def _forget(db: sqlite3.Connection, path: str, also: Iterable[str]) -> None:
    for table in ("problems", "records", "contents", "refs", "keys", "statuses", *also):
        db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
    db.execute("REPLACE INTO changes (path) VALUES (?)", (path,))


def _insert(db: sqlite3.Connection, folder: Folder, path: str, parsed: "ParsedRecord") -> None:
    record = parsed.record
    fields = record.model_dump(mode="json")
    by_epic = bool(record.source_epic_id) or any(entry.epic for entry in record.history)
    plain_id = folder.qualifier + folder.inner(path).rpartition("../")[2]
    db.execute(
        f"INSERT INTO records VALUES (?{', ?' * 16})",
        (
            *(path, plain_id, record.number, record.title, fields["status"], fields["date"]),
            *(record.source_epic_id, by_epic, *names_of(path), folder.qualifier, plain_id),
            *(parsed.own_id, fields["status"], bool(record.history)),
            *(parsed.other_number or (None, None)),
        ),
    )
    db.execute(
        "INSERT INTO contents VALUES (?, ?, ?)",
        (path, json.dumps(fields, ensure_ascii=False), parsed.text),
    )
    db.executemany(
        "INSERT INTO refs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(path, *reference) for reference in parsed.references],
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
    if ".md#" in parts[-1]:
        return parts[-1], parts[-1].partition("#")[2]
    stem = parts[-1].rpartition(".")[0] or parts[-1]
    return parts[-1], parts[-2] if stem in ("index", "readme") and len(parts) > 1 else stem

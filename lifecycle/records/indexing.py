"""Keeps the catalog's tables equal to the files, parsing only those that changed."""

import os
import sqlite3
import stat
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Final, NamedTuple

from lifecycle.core.errors import AdrlError
from lifecycle.core.limits import MAX_BYTES
from lifecycle.project.cache import writing
from lifecycle.project.files import read_bytes
from lifecycle.project.folders import Folder
from lifecycle.project.record_names import anchor_of
from lifecycle.project.time_limit import TimeLimit, time_limit
from lifecycle.project.workspace import Workspace
from lifecycle.records import rows
from lifecycle.records.listing import stamp_of
from lifecycle.records.logs import find_logs, import_key, keeps_numbers
from lifecycle.records.relinking import is_unlinked, relink
from lifecycle.records.rows import Rows
from lifecycle.records.selection import Shape, strays
from lifecycle.text.digests import digest

if TYPE_CHECKING:
    from lifecycle.records.formats.parsed import ParsedRecord

#: Where each path's file is. None for one that is gone.
Files = Mapping[str, str | None]

#: Stored for a file so new that another edit could still get the same timestamp.
UNSETTLED: Final = 0
_SETTLE_NS: Final = 2_000_000_000
# Committed in batches, so that a first indexing that is cut short keeps what it did.
_BATCH: Final = 100
#: Under a time limit: how many files are indexed whatever the time, so that every call gets on;
#: how much parsing is done between looks at the clock; and the share of the time to use.
_SHORT_BATCH: Final = 20
_SHORT_BATCH_BYTES: Final = 300_000
_SHARE: Final = 0.6
_SHORT_RELINKING: Final = 2_000

#: The entries of a log that are records of their own too.
_DOUBLES: Final = """SELECT path FROM entries WHERE key IN (SELECT key FROM keys)
    OR lower(title) IN (SELECT lower(title) FROM records
        WHERE NOT has_history AND path NOT IN (SELECT path FROM entries))"""
_DOUBLE: Final = "it has a record of its own"


class _Prepared(NamedTuple):
    """A file that was parsed ahead of its transaction."""

    stamp: int
    digest: str
    outcome: Rows | str


class Updated(NamedTuple):
    #: Whether any content had changed.
    has_changed: bool
    #: False if time ran out first.
    is_whole: bool


def update(db: sqlite3.Connection, files: Files, workspace: Workspace) -> Updated:
    """Update these paths' rows."""
    limit, is_whole = time_limit(), True
    indexer = _Indexer(db, files, workspace)
    if limit.is_set:
        is_whole = indexer.store_within(limit)
    else:
        indexer.store_all()
    while is_unlinked(db):
        with writing(db):
            _pass_over_strays(db, workspace)
            relink(db, _SHORT_RELINKING if limit.is_set else None)
        if limit.is_up(_SHARE):
            return Updated(indexer.has_changed, is_whole and not is_unlinked(db))
    return Updated(indexer.has_changed, is_whole)


class _Indexer:
    def __init__(self, db: sqlite3.Connection, files: Files, workspace: Workspace) -> None:
        self._db, self._files, self._workspace = db, files, workspace
        self._logs = find_logs(workspace) if files else []
        self.has_changed = False

    def store_all(self) -> None:
        paths = sorted(self._files)
        if len(paths) <= _BATCH:
            self._store(paths, {})
            return
        from lifecycle.project.parallel import in_parallel

        batches = [paths[at : at + _BATCH] for at in range(0, len(paths), _BATCH)]
        known = dict(self._db.execute("SELECT path, digest FROM files"))
        done = 0
        with closing(in_parallel(partial(self._prepare, known), batches)) as results:
            for batch, prepared in zip(batches, results, strict=True):
                self._store(batch, prepared)
                done += len(batch)
                self._workspace.progress("Indexing", done, len(paths))

    def store_within(self, limit: TimeLimit) -> bool:
        """The newest first. False if any is left, as one is that alone would take too long."""
        waiting, is_whole = sorted(self._files), True
        while waiting:
            batch: list[str] = []
            weight = 0
            while waiting and len(batch) < _SHORT_BATCH and weight < _SHORT_BATCH_BYTES:
                path = waiting.pop()
                size = _size(self._files[path])
                if _SHORT_BATCH_BYTES < size <= MAX_BYTES and not self._is_stored(path):
                    is_whole = False
                else:
                    batch.append(path)
                    weight += size
            self._store(batch[::-1], {})
            if limit.is_up(_SHARE):
                break
        return is_whole and not waiting

    def _is_stored(self, path: str) -> bool:
        """Whether only the file's stamp has changed."""
        content = _read(self._files[path] or "")[1]
        sql = "SELECT 1 FROM files WHERE path = ? AND digest = ?"
        return bool(content and self._db.execute(sql, (path, _digest(content))).fetchone())

    def _prepare(self, known: Mapping[str, str], paths: Sequence[str]) -> dict[str, _Prepared]:
        """In a worker. Logs and faulty files are left to the transaction."""
        prepared = {}
        for path in paths:
            file = self._files[path]
            stamp, data = _read(file) if file and path not in self._logs else (UNSETTLED, None)
            if isinstance(data, bytes) and (now := _digest(data)) != known.get(path):
                outcome = _outcome(self._workspace, path, parse_file(self._workspace, data, path))
                if not isinstance(outcome, AdrlError):
                    prepared[path] = _Prepared(stamp, now, outcome)
        return prepared

    def _store(self, paths: Sequence[str], prepared: Mapping[str, _Prepared]) -> None:
        if not paths:
            return
        db, workspace = self._db, self._workspace
        # Each file is checked inside the transaction, so a slower process cannot store older text.
        with writing(db):
            for path in paths:
                file, is_log = self._files[path], path in self._logs
                self.has_changed |= _update_file(
                    db, workspace, path, file, prepared.get(path), is_log=is_log
                )


def _update_file(
    db: sqlite3.Connection,
    workspace: Workspace,
    path: str,
    file: str | None,
    prepared: _Prepared | None = None,
    *,
    is_log: bool,
) -> bool:
    known = db.execute("SELECT digest FROM files WHERE path = ?", (path,)).fetchone()
    content: bytes | AdrlError | None = None
    if file and prepared and _has_stamp(file, prepared.stamp):
        stamp, now = prepared.stamp, prepared.digest
    else:
        stamp, content = _read(file) if file else (UNSETTLED, None)
        now = "" if content is None else _digest(content)
    if known and now and known[0] == now:
        db.execute("UPDATE files SET stamp = ? WHERE path = ?", (stamp, path))
        return False
    if known:
        entries = db.execute("SELECT path FROM entries WHERE log = ?", (path,)).fetchall()
        for gone in (path, *(entry for (entry,) in entries)):
            rows.delete(db, gone)
            for table in ("files", "entries"):
                db.execute(f"DELETE FROM {table} WHERE path = ?", (gone,))
    outcome: Rows | AdrlError | str
    if prepared and prepared.digest == now:
        outcome = prepared.outcome
    elif content is None:
        return known is not None
    elif isinstance(content, AdrlError):
        outcome = content
    elif is_log and (_store_entries(db, workspace, path, content) or path.startswith("../")):
        outcome = ""
    else:
        outcome = _outcome(workspace, path, parse_file(workspace, content, path))
    _store(db, workspace.folder_of(path), path, (stamp, now), outcome)
    return True


def _digest(content: bytes | str | AdrlError) -> str:
    return digest(content.message if isinstance(content, AdrlError) else content, 16)


def _outcome(
    workspace: Workspace, path: str, parsed: "ParsedRecord | AdrlError | str"
) -> Rows | AdrlError | str:
    if isinstance(parsed, AdrlError | str):
        return parsed
    return rows.rows_of(workspace.folder_of(path), path, parsed)


def _store(
    db: sqlite3.Connection,
    folder: Folder,
    path: str,
    version: tuple[int | None, str],
    outcome: Rows | AdrlError | str,
) -> None:
    """`version` is the stamp and the digest. An `outcome` in words says why it is no record."""
    verdict: tuple[int | None, str | None, str | None] = (None, None, None)
    aliases = []
    if isinstance(outcome, AdrlError):
        row = (path, outcome.code, outcome.message, outcome.hint)
        db.execute("INSERT INTO problems VALUES (?, ?, ?, ?)", row)
    elif isinstance(outcome, str):
        verdict = (None, None, outcome or None)
    else:
        verdict, aliases = (outcome.shape, outcome.naming, None), outcome.aliases
        rows.insert(db, outcome)
    values = (path, *version, folder.qualifier, *verdict)
    db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", values)
    rows.note_change(db, path, aliases)


def _store_entries(db: sqlite3.Connection, workspace: Workspace, log: str, data: bytes) -> bool:
    """False if the file holds no log after all."""
    from lifecycle.records.formats.read.log import split_log
    from lifecycle.records.placement import read_entry
    from lifecycle.text.encoding import decode

    try:
        entries = split_log(decode(data, log).text, numbered=keeps_numbers(workspace, log))
    except AdrlError as error:
        _store(db, workspace.folders[0], f"{log}#", (None, ""), error)
        db.execute("INSERT INTO entries VALUES (?, ?, '', '')", (f"{log}#", log))
        return True
    uses: Counter[str] = Counter()
    for title, text in entries:
        anchor = anchor_of(title)
        uses[anchor] += 1
        path = f"{log}#{anchor}" + (f"~{uses[anchor]}" if uses[anchor] > 1 else "")
        parsed = _guarded(partial(read_entry, workspace, text, log, path), path)
        outcome = _outcome(workspace, path, parsed)
        db.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", (path, log, title, import_key(path)))
        _store(db, workspace.folders[0], path, (None, _digest(text)), outcome)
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
        _update_file(db, workspace, path, str(workspace.file_path(path)), is_log=bool(log))
    for path, reason in reasons.items():
        sql = "UPDATE files SET reason = ? WHERE path = ? AND reason IS NOT ?"
        if db.execute(sql, (reason, path, reason)).rowcount:
            rows.delete(db, path)


def _size(file: str | None) -> int:
    try:
        return os.lstat(file).st_size if file else 0
    except OSError:
        return 0


def _has_stamp(file: str, stamp: int) -> bool:
    try:
        return stamp_of(os.lstat(file)) == stamp
    except OSError:
        return False


def _read(file: str) -> tuple[int, bytes | AdrlError | None]:
    try:
        status = os.lstat(file)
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

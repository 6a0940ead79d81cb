"""Keeps the catalog's tables equal to the files, parsing only those that changed."""

from __future__ import annotations

import json
import os
import stat
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Final, NamedTuple

from lifecycle.core.adr.vocabulary import IN_FORCE, LinkKind, numbered_id
from lifecycle.core.errors import AdrlError
from lifecycle.project.cache import SealedConnection
from lifecycle.project.files import digest, read_bytes
from lifecycle.project.home_folder import Folder, is_usual_name
from lifecycle.project.record_names import anchor_of, names_of, naming_of
from lifecycle.project.workspace import Workspace
from lifecycle.records.listing import (
    find_logs,
    import_key,
    keeps_numbers,
    stamp_of,
    strays,
)

if TYPE_CHECKING:
    from lifecycle.formats.read.parsed import ParsedRecord, Reference

_BATCH: Final = 50
#: Stored for a file so new that another edit could still get the same timestamp.
UNSETTLED: Final = 0
_SETTLE_NS: Final = 2_000_000_000
#: The entries of a log that are records of their own too.
_DOUBLES: Final = """SELECT path FROM entries WHERE key IN (SELECT key FROM keys)
    OR lower(title) IN (SELECT lower(title) FROM records
        WHERE NOT has_history AND path NOT IN (SELECT path FROM entries))"""
_DOUBLE: Final = "it has a record of its own"


class _Standing(NamedTuple):
    """What decides whether one record has replaced another."""

    path: str
    id: str
    status: str
    own_status: str
    stated: str
    has_history: bool
    folder: str
    number: int | None
    date: str | None


def update(db: SealedConnection, files: Mapping[str, str | None], workspace: Workspace) -> bool:
    """Update the rows of these paths, each with its file or None. Gives whether any changed."""
    logs = find_logs(workspace)
    # The newest first, which are the most useful to a hook that runs out of time.
    paths = sorted(files, reverse=True)
    for start in range(0, len(paths), _BATCH):
        # Each file is read inside the transaction, so a slower process cannot store older text.
        with db.transaction():
            for path in paths[start : start + _BATCH]:
                _update_file(db, workspace, path, files[path], is_log=path in logs)
        if len(paths) > _BATCH:
            workspace.progress("Indexing", min(start + _BATCH, len(paths)), len(paths))
    if db.execute("SELECT 1 FROM meta WHERE name = 'generation' AND value != ''").fetchone():
        return False
    with db.transaction():
        _drop_strays(db, workspace)
        _resolve_links(db)
        db.execute("REPLACE INTO meta VALUES ('generation', hex(randomblob(8)))")
    return True


def _update_file(
    db: SealedConnection, workspace: Workspace, path: str, file: str | None, *, is_log: bool
) -> None:
    known = db.execute("SELECT digest FROM files WHERE path = ?", (path,)).fetchone()
    stamp, content = _read(file) if file else (UNSETTLED, None)
    now = "" if content is None else _digest(content)
    if known and now and known[0] == now:
        db.execute("UPDATE files SET stamp = ? WHERE path = ?", (stamp, path))
        return
    db.execute("REPLACE INTO meta VALUES ('generation', '')")
    entries = db.execute("SELECT path FROM entries WHERE log = ?", (path,)) if known else ()
    for gone in [path, *(entry for (entry,) in entries)]:
        _delete(db, gone, "files", "entries")
    if content is None:
        return
    outcome: ParsedRecord | AdrlError | str
    if isinstance(content, AdrlError):
        outcome = content
    elif is_log and (_store_entries(db, workspace, path, content) or path.startswith("../")):
        outcome = ""
    else:
        outcome = parse_file(workspace, content, path)
    _store(db, workspace.folder_of(path), path, (stamp, now), outcome)


def _delete(db: SealedConnection, path: str, *more_tables: str) -> None:
    for table in ("problems", "records", "contents", "refs", "keys", *more_tables):
        db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))


def _store(
    db: SealedConnection,
    folder: Folder,
    path: str,
    version: tuple[int | None, str],
    outcome: ParsedRecord | AdrlError | str,
) -> None:
    """`version` is the stamp and the digest. An `outcome` in words says why it is no record."""
    verdict: tuple[int | None, str | None, str | None] = (None, None, None)
    if isinstance(outcome, AdrlError):
        _insert(db, "problems", [(path, outcome.code, outcome.message, outcome.hint)])
    elif isinstance(outcome, str):
        verdict = (None, None, outcome or None)
    else:
        verdict = (outcome.shape, naming_of(folder.inner(path)), None)
        _store_record(db, folder, path, outcome)
    _insert(db, "files", [(path, *version, folder.qualifier, *verdict)])


def _store_record(db: SealedConnection, folder: Folder, path: str, parsed: ParsedRecord) -> None:
    record = parsed.record
    status, date = record.status.value, record.date and record.date.isoformat()
    by_epic = bool(record.source_epic_id) or any(entry.epic for entry in record.history)
    plain_id = likely_id = folder.qualifier + folder.inner(path).rpartition("../")[2]
    # Resolving the links corrects it if the number turns out to be shared.
    if record.number is not None:
        likely_id = folder.qualifier + (parsed.own_id or numbered_id(record.number))
    row = (
        *(None, path, likely_id, record.number, record.title, status, date),
        *(record.source_epic_id, by_epic, *names_of(path), folder.qualifier, plain_id),
        *(parsed.own_id, status, record.stated_status, bool(record.history)),
        json.dumps([parsed.own_id, parsed.statuses, parsed.other_number]),
        json.dumps(record.scope),
        *(parsed.checksum, record.distilled),
    )
    fields = json.dumps(record.model_dump(mode="json"), ensure_ascii=False)
    _insert(db, "records", [row])
    _insert(db, "contents", [(path, fields, parsed.text, json.dumps(parsed.sections))])
    _insert(db, "refs", [(path, kind.value, *rest) for kind, *rest in parsed.references])
    _insert(db, "keys", [(path, key) for key in {e.key for e in record.history if e.key}])


def _insert(db: SealedConnection, table: str, rows: Sequence[Sequence[object]]) -> None:
    if rows:
        db.executemany(f"INSERT INTO {table} VALUES (?{', ?' * (len(rows[0]) - 1)})", rows)


def _store_entries(db: SealedConnection, workspace: Workspace, log: str, data: bytes) -> bool:
    """False if the file holds no log after all."""
    from lifecycle.formats.read.log import split_log
    from lifecycle.project.files import decode
    from lifecycle.records.placement import read_entry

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
        outcome = _guarded(partial(read_entry, workspace, text, log, path), path)
        db.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", (path, log, title, import_key(path)))
        _store(db, workspace.folders[0], path, (None, _digest(text)), outcome)
    return bool(entries)


def _drop_strays(db: SealedConnection, workspace: Workspace) -> None:
    """Leave out pages that do not match their folder's pattern, and bring back any that now do."""
    reasons = {path: _DOUBLE for (path,) in db.execute(_DOUBLES)}
    for folder in workspace.folders:
        sql = "SELECT path, shape, naming FROM files WHERE folder = ? AND shape + stamp IS NOT NULL"
        pages = db.execute(sql, (folder.qualifier,)).fetchall()
        reasons |= strays(pages, is_for_adrs=is_usual_name(folder.path.name))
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
            _delete(db, path)


def _resolve_links(db: SealedConnection) -> None:
    """Work out again all that depends on several records: ids, links, and who is superseded."""
    from lifecycle.records.links import stored_resolver

    resolver = stored_resolver(db)
    columns = ", ".join(_Standing._fields)
    records = {row[0]: _Standing(*row) for row in db.execute(f"SELECT {columns} FROM records")}
    links = [
        (path, link, *resolver.resolve(path, link))
        for path, stated in resolver.references.items()
        for link in stated
    ]
    claims = {(path, to) for path, link, _, to in links if link.kind is LinkKind.SUPERSEDES}
    saying_so = {path for path, link, _, _ in links if link.kind is LinkKind.SUPERSEDED_BY}
    rows = [(path, link.kind.value, target) for path, link, target, _ in links]
    amended = {(to, path) for path, link, _, to in links if to and link.kind is LinkKind.AMENDS}
    amended |= {
        (path, to) for path, link, _, to in links if to and link.kind is LinkKind.AMENDED_BY
    }
    retired = set()
    for path, link, _, other in links:
        if other and other != path and link.kind in (LinkKind.SUPERSEDES, LinkKind.SUPERSEDED_BY):
            old, new = (other, path) if link.kind is LinkKind.SUPERSEDES else (path, other)
            # A record's own status stands unless its successor plainly replaces all of it.
            if (
                (old, new) in amended
                and old not in saying_so
                and records[old].own_status in IN_FORCE
            ):
                rows.append((old, "amended_by", resolver.ids[new]))
            elif _has_replaced(records[new], records[old], link, is_mutual=(old, new) in claims):
                retired.add(old)
                rows += [(old, "superseded_by", resolver.ids[new])] * (old not in saying_so)
    db.execute("DELETE FROM links")
    _insert(db, "links", rows)
    for path, record in records.items():
        now = (resolver.ids[path], "superseded" if path in retired else record.own_status)
        if now != (record.id, record.status):
            db.execute("UPDATE records SET id = ?, status = ? WHERE path = ?", (*now, path))


def _has_replaced(new: _Standing, old: _Standing, link: Reference, *, is_mutual: bool) -> bool:
    """Whether `new` took effect in place of `old`, whichever of the two states the link."""
    if new.own_status in ("proposed", "rejected"):
        return False
    if new.stated and old.own_status != "superseded":
        return False
    if old.own_status not in IN_FORCE:
        return old.own_status == "superseded"
    # A record that adrl has moved was linked on both sides then, unless it is accepted now.
    is_effective = new.own_status == "accepted" or not new.has_history
    is_backwards = (
        link.kind is LinkKind.SUPERSEDES
        and old.folder == new.folder
        and (old.number is not None and new.number is not None and old.number > new.number)
        and not (old.date and new.date and old.date < new.date)
    )
    return is_effective and not (is_backwards or is_mutual)


def parse_file(workspace: Workspace, data: bytes, path: str) -> ParsedRecord | AdrlError | str:
    """The record, what is wrong with the file, or the reason why it is no record."""
    from lifecycle.records.placement import read_placed_page

    return _guarded(partial(read_placed_page, workspace, data, path), path)


def _digest(content: bytes | str | AdrlError) -> str:
    return digest(content.message if isinstance(content, AdrlError) else content, 16)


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


def _guarded(parse: Callable[[], ParsedRecord | str], path: str) -> ParsedRecord | AdrlError | str:
    try:
        return parse()
    except AdrlError as error:
        return error
    except Exception as error:  # A fault in the reader must cost one file, not the folder.
        message = f"Cannot read {path}: {type(error).__name__}: {error}."
        return AdrlError("unreadable_file", message, "Please report this file as a bug.")

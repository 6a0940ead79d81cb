"""Keeps the catalog's tables equal to the files, parsing only those that changed.

A warm read comes here too, for files too new to trust their stamps, so the parsers load late.
"""

from __future__ import annotations

import json
import os
import stat
import time
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Final

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, LinkKind
from lifecycle.core.errors import AdrlError
from lifecycle.project.cache import SealedConnection
from lifecycle.project.files import decode, digest, read_bytes
from lifecycle.project.record_names import anchor_of, names_of
from lifecycle.project.workspace import Workspace
from lifecycle.records.listing import (
    find_logs,
    import_key,
    keeps_numbers,
    stamp_of,
    strays,
)

if TYPE_CHECKING:
    from lifecycle.formats.read.record import ParsedRecord
    from lifecycle.records.links import LinkResolver, Succession

    #: The record, what is wrong with the file, or the reason why it is no record.
    Reading = ParsedRecord | AdrlError | str

#: Stored for a file so new that another edit could still get the same timestamp.
_UNSETTLED: Final = 0
_SETTLE_NS: Final = 2_000_000_000
#: Leaves out the entries of a log that were imported, or that a hand-written record repeats.
_LEAVE_OUT_DOUBLES: Final = """UPDATE files SET reason = iif(
    import_key IN (SELECT json_extract(value, '$.key') FROM records, json_each(fields, '$.history'))
    OR lower(title) IN (SELECT lower(title) FROM records
        WHERE log IS NULL AND json_array_length(fields, '$.history') = 0),
    'it has a record of its own', NULL) WHERE log NOT NULL AND id NOT NULL"""


def update(db: SealedConnection, files: Mapping[str, Path | None], workspace: Workspace) -> bool:
    """Update the rows of these paths, each with its file or None. Gives whether any changed."""
    logs = find_logs(workspace)

    # Each file is read inside the transaction, so a slower process cannot store older text.
    def update_file(path: str) -> None:
        stamp, content = _read(file) if (file := files[path]) else (_UNSETTLED, None)
        now = None if content is None else _digest(content)
        unchanged = "UPDATE files SET stamp = ? WHERE path = ? AND digest = ?"
        if db.execute(unchanged, (stamp, path, now)).rowcount:
            return
        db.execute("REPLACE INTO meta VALUES ('generation', '')")
        db.execute("DELETE FROM files WHERE ? IN (path, log)", (path,))
        if isinstance(content, bytes):
            is_log = path in logs and _store_entries(db, workspace, path, content)
            is_page = not (is_log or (path in logs and path.startswith("../")))
            outcome = parse_file(workspace, content, path) if is_page else ""
            _store(db, workspace, outcome, path=path, stamp=stamp, digest=now)
        elif content:
            _store(db, workspace, content, path=path, stamp=stamp, digest=now)

    # The newest first, which are the most useful to a hook that runs out of time.
    db.index_in_batches(sorted(files, reverse=True), update_file, workspace.progress)
    if db.execute("SELECT 1 FROM meta WHERE name = 'generation' AND value != ''").fetchone():
        return False
    with db.transaction():
        _leave_out_strays(db, workspace)
        db.execute(_LEAVE_OUT_DOUBLES)
        _resolve_links(db, workspace)
        db.execute("REPLACE INTO meta VALUES ('generation', hex(randomblob(8)))")
    return True


def _store(db: SealedConnection, workspace: Workspace, outcome: Reading, **columns: object) -> None:
    if isinstance(outcome, AdrlError):
        columns["error"] = json.dumps([outcome.code, outcome.message, outcome.hint])
    elif isinstance(outcome, str):
        columns["reason"] = outcome or None
    else:
        columns |= _record_columns(workspace, outcome)
    slots = ", ".join(f":{name}" for name in columns)
    db.execute(f"INSERT INTO files ({', '.join(columns)}) VALUES ({slots})", columns)


def _record_columns(workspace: Workspace, parsed: ParsedRecord) -> dict[str, object]:
    from lifecycle.records.links import Named, ids_of

    record, named = parsed.record, Named.of(workspace, parsed)
    fields = record.model_dump(mode="json")
    return {
        **{name: fields[name] for name in ("number", "title", "date", "status", "distilled")},
        **{name: getattr(parsed, name) for name in ("shape", "own_id", "checksum")},
        **dict(zip(("name", "stem"), names_of(named.path), strict=True)),
        # Resolving the links corrects it if the number turns out to be shared.
        "id": ids_of([named])[named.path],
        "folder": named.folder,
        "own_status": record.status,
        "stated": record.stated_status,
        "epic": record.source_epic_id,
        "by_epic": bool(record.source_epic_id) or any(entry.epic for entry in record.history),
        "scope": json.dumps(record.scope),
        # What follows the sections in a `ParsedRecord`, for `stored_records`.
        "details": json.dumps(parsed[3:]),
        "fields": json.dumps(fields, ensure_ascii=False),
        "sections": json.dumps(parsed.sections),
        "content": parsed.text,
    }


def _store_entries(db: SealedConnection, workspace: Workspace, log: str, data: bytes) -> bool:
    """False if the file holds no log after all."""
    from lifecycle.formats.read.log import split_log
    from lifecycle.records.placement import read_entry

    try:
        entries = split_log(decode(data, log).text, numbered=keeps_numbers(workspace, log))
    except AdrlError as error:
        _store(db, workspace, error, path=f"{log}#", log=log)
        return True
    uses: Counter[str] = Counter()
    for title, text, _ in entries:
        anchor = anchor_of(title)
        uses[anchor] += 1
        path = f"{log}#{anchor}" + (f"~{uses[anchor]}" if uses[anchor] > 1 else "")
        outcome = _guarded(partial(read_entry, workspace, text, log, path), path)
        key = import_key(path)
        _store(db, workspace, outcome, path=path, log=log, import_key=key, digest=_digest(text))
    return bool(entries)


def _leave_out_strays(db: SealedConnection, workspace: Workspace) -> None:
    """Leave out pages that do not match their folder's pattern, and bring back any that now do."""
    for folder in workspace.folders:
        sql = "SELECT path, shape FROM files WHERE folder = ? AND log IS NULL"
        reasons = strays(folder, dict(db.execute(sql, (folder.qualifier,))))
        rows = [(reason or None, path) for path, reason in reasons.items()]
        db.executemany("UPDATE files SET reason = ? WHERE path = ?", rows)


def _resolve_links(db: SealedConnection, workspace: Workspace) -> None:
    """Work out again all that depends on several records: ids, links, and who is superseded."""
    from lifecycle.records.links import stored_resolver

    resolver = stored_resolver(db, workspace)
    links = [
        (path, link.kind, resolver.identify(path, link))
        for path, parsed in resolver.records.items()
        for link in parsed.references
    ]
    with_successor = {path for path, kind, _ in links if kind is LinkKind.SUPERSEDED_BY}
    statuses = {path: parsed.record.status for path, parsed in resolver.records.items()}
    for each in resolver.successions.values():
        is_silent = each.old not in with_successor
        # A record's own status stands unless its successor plainly replaces all of it.
        if each.is_partial and is_silent and resolver.records[each.old].record.status in IN_FORCE:
            links.append((each.old, LinkKind.AMENDED_BY, resolver.ids[each.new]))
        elif each.old != each.new and _has_taken_effect(resolver, each):
            statuses[each.old] = ADRStatus.SUPERSEDED
            links += [(each.old, LinkKind.SUPERSEDED_BY, resolver.ids[each.new])] * is_silent
    db.execute("DELETE FROM links")
    db.executemany("INSERT INTO links VALUES (?, ?, ?)", dict.fromkeys(links))
    rows = [(resolver.ids[path], status, path) for path, status in statuses.items()]
    db.executemany("UPDATE files SET id = ?, status = ? WHERE path = ?", rows)


def _has_taken_effect(resolver: LinkResolver, succession: Succession) -> bool:
    """Whether the successor has replaced the record, whichever of the two states the link."""
    old, new = (resolver.records[path].record for path in succession[:2])
    if new.status in (ADRStatus.PROPOSED, ADRStatus.REJECTED):
        return False
    if new.stated_status or old.status not in IN_FORCE:
        return old.status is ADRStatus.SUPERSEDED
    # A record that adrl has moved was linked on both sides then, unless it is accepted now.
    is_effective = new.status is ADRStatus.ACCEPTED or not new.history
    is_backwards = (
        not succession.old_line
        and resolver.named[succession.old].folder == resolver.named[succession.new].folder
        and (old.number is not None and new.number is not None and old.number > new.number)
        and not (old.date and new.date and old.date < new.date)
    )
    reverse = resolver.successions.get((succession.new, succession.old))
    return is_effective and not (is_backwards or (reverse and reverse.new_line))


def parse_file(workspace: Workspace, data: bytes, path: str) -> Reading:
    from lifecycle.records.placement import read_placed

    return _guarded(partial(read_placed, workspace, data, path), path)


def _digest(content: bytes | str | AdrlError) -> str:
    return digest(content.message if isinstance(content, AdrlError) else content, 16)


def _read(file: Path) -> tuple[int, bytes | AdrlError | None]:
    try:
        status = os.lstat(file)
        if not stat.S_ISREG(status.st_mode):
            return _UNSETTLED, None
        is_settled = abs(time.time_ns() - status.st_ctime_ns) > _SETTLE_NS
        return stamp_of(status) if is_settled else _UNSETTLED, read_bytes(file)
    except (FileNotFoundError, NotADirectoryError):
        return _UNSETTLED, None
    except AdrlError as error:
        return _UNSETTLED, error
    except OSError as error:
        message = f"Cannot read {file}: {error.strerror}."
        return _UNSETTLED, AdrlError("unreadable_file", message, "Check its permissions.")


def _guarded(parse: Callable[[], ParsedRecord | str], path: str) -> Reading:
    try:
        return parse()
    except AdrlError as error:
        return error
    except Exception as error:  # A fault in the reader must cost one file, not the folder.
        message = f"Cannot read {path}: {type(error).__name__}: {error}."
        return AdrlError("unreadable_file", message, "Please report this file as a bug.")

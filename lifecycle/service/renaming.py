"""Giving a record's file the name of its new title, while git does not know the file."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack
from urllib.parse import quote

from lifecycle.core.adr import editing
from lifecycle.core.adr.case import Call
from lifecycle.core.adr.record import Record
from lifecycle.core.errors import BadInput
from lifecycle.git.history import History
from lifecycle.project.record_names import record_name
from lifecycle.records.formats.write.file_names import naming_of
from lifecycle.records.session import Session
from lifecycle.service.events import write_each
from lifecycle.service.queries import RecordId
from lifecycle.service.writing import Outcome, WriteOptions

if TYPE_CHECKING:
    from lifecycle.service.sync_service import SyncADRService


def rename_adr(
    service: SyncADRService,
    adr_id: RecordId,
    changes: Mapping[str, Any],
    **options: Unpack[WriteOptions],
) -> Outcome:
    """Edit a record, name its uncommitted file after its title, and mend the links to it."""

    def edit(name: RecordId, call: Call) -> str:
        record = session.get(name)
        editing.edit(session, record, changes, call)
        return record.id

    with service.writing(**options) as (session, call):
        (outcome,) = write_each(session, call, [adr_id], edit)
        session.flush()
        # A warning here means that the key was seen before.
        record = outcome.stored if outcome.warnings else _rename(session, outcome.stored, call)
        if record is not outcome.stored:
            # It is written already, and must not be written again under its old name.
            session.staged.clear()
        return outcome._replace(record=record, changed=bool(session.files.changes))


def _rename(session: Session, record: Record, call: Call) -> Record:
    old = session.catalog.file(str(record.path))
    history = History(session.workspace)
    if history.knows(old) or record_name(str(record.path)) != old.stem:
        raise BadInput(
            "cannot_rename",
            f"{record.location} is staged, committed or has a folder of its own, "
            "so others may already link to it.",
            "Leave out --rename, or move it with `git mv` and run `adrl check --fix`.",
        )
    day = record.date or call.now.date()
    name = naming_of([old.name]).path_for(record.title, record.number, day)
    if name == old.name:
        return record
    if session.files.read(old.with_name(name)) is not None:
        raise BadInput("cannot_rename", f"{name} is already there.", "Choose another title.")
    for before, after in {old.name: name, quote(old.name): quote(name)}.items():
        for file in history.files_naming(before):
            if file.is_relative_to(session.workspace.root):
                text = session.files.read(file) or b""
                session.files.write(file, text.replace(before.encode(), after.encode()))
    session.files.write(old.with_name(name), session.files.read(old))
    session.files.write(old, None)
    path = posixpath.join(posixpath.dirname(str(record.path)), name)
    return replace(
        record,
        id=record.id.replace(old.name, name),
        path=path,
        location=session.workspace.location(path),
    )

"""Changing a record's file as a whole: in an editor, or by giving it the name of its new title."""

import posixpath
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Unpack
from urllib.parse import quote

from lifecycle.core.adr import editing
from lifecycle.core.adr.guards import Call
from lifecycle.core.adr.machine import allowed_events
from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.errors import AdrlError, BadInput, Refusal
from lifecycle.formats.write.house_style import naming_of
from lifecycle.project.files import read_bytes
from lifecycle.project.history import History
from lifecycle.project.record_names import record_name
from lifecycle.project.repository import files_naming
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog, RecordId
from lifecycle.records.folder_writer import refuse_if_shared
from lifecycle.records.listing import read_only
from lifecycle.records.placement import read_placed
from lifecycle.records.session import Outcome, Session, WriteOptions, write_each, writing
from lifecycle.records.transaction import edited_meanwhile


def rewrite(
    workspace: Workspace,
    adr_id: RecordId,
    editor: Callable[[str], None],
    **options: Unpack[WriteOptions],
) -> Outcome:
    """The editor gets a copy, so that the lock is not held while someone types."""
    with Catalog(workspace) as catalog:
        path = catalog.resolve(adr_id)
        file = catalog.file(path)
        if catalog.is_log_entry(path):
            raise read_only(catalog.summary(path)["location"])
    refuse_if_shared(workspace.folder_of(path))
    original = read_bytes(file)
    copy = Path(tempfile.mkdtemp(prefix="adrl-")) / f"record{file.suffix}"
    copy.write_bytes(original)
    try:
        editor(str(copy))
        edited = read_bytes(copy)
        with writing(workspace, **options) as (session, call):
            before = session.get(path)
            if session.files.read(file) != original:
                raise edited_meanwhile(file)
            parsed = read_placed(workspace, edited, path)
            if parsed is None:
                raise BadInput("not_a_record", f"The edited {path} no longer reads as a record.")
            after = session.resolved(parsed, before.id)
            _check_lifecycle_is_untouched(before, after)
            editing.check_decision(before, after)
            if edited != original:
                # Rules and scopes can stand anywhere in the text.
                editing.check_right_to_edit(session, before, call)
            session.files.write(file, edited)
    except AdrlError as error:
        if copy.is_file() and copy.read_bytes() != original:
            error.hint = f"{error.hint} Your text is kept in {copy}.".strip()
        else:
            shutil.rmtree(copy.parent)
        raise
    shutil.rmtree(copy.parent)
    return Outcome(after, edited != original)


def _check_lifecycle_is_untouched(before: ADREntity, after: ADREntity) -> None:
    def lifecycle(record: ADREntity) -> dict[str, object]:
        return {
            "status": record.status,
            "history": record.history,
            "epic": record.source_epic_id,
            "successors": record.targets(LinkKind.SUPERSEDED_BY),
            "predecessors": record.targets(LinkKind.SUPERSEDES),
        }

    for name, value in lifecycle(before).items():
        if lifecycle(after)[name] != value:
            raise Refusal(
                "edit_changes_status",
                f"The edit changes the {name} of {before.id}, which only a command may change.",
                "Use an event such as `adrl accept`, or `adrl link`.",
                allowed_events(before),
            )


def rename_adr(
    workspace: Workspace,
    adr_id: RecordId,
    changes: Mapping[str, Any],
    **options: Unpack[WriteOptions],
) -> Outcome:
    """Edit a record, name its uncommitted file after its title, and mend the links to it."""

    def edit(name: RecordId, call: Call) -> str:
        record = session.get(name)
        editing.edit(session, record, changes, call)
        return record.id

    with writing(workspace, **options) as (session, call):
        (outcome,) = write_each(session, call, [adr_id], edit)
        session.flush()
        # A warning here means that the key was seen before.
        record = outcome.record if outcome.warnings else _rename(session, outcome.record, call)
        if record is not outcome.record:
            # It is written already, and must not be written again under its old name.
            session.staged.clear()
        return outcome._replace(record=record, changed=bool(session.files.changes))


def _rename(session: Session, record: ADREntity, call: Call) -> ADREntity:
    old = session.catalog.file(str(record.path))
    if History(session.workspace).knows(old) or record_name(str(record.path)) != old.stem:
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
        for file in files_naming(session.workspace.root, before):
            text = session.files.read(file) or b""
            session.files.write(file, text.replace(before.encode(), after.encode()))
    session.files.write(old.with_name(name), session.files.read(old))
    session.files.write(old, None)
    path = posixpath.join(posixpath.dirname(str(record.path)), name)
    return record.replace(
        id=record.id.replace(old.name, name),
        path=path,
        location=session.workspace.location(path),
    )

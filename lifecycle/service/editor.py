"""Editing a record's file in an editor, without that becoming a way past the machine."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from lifecycle.core.adr.editing import check_decision
from lifecycle.core.adr.machine import allowed_events
from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.core.errors import AdrlError, BadInput, Refusal
from lifecycle.project.files import read_bytes
from lifecycle.records.catalog import Catalog
from lifecycle.records.folder_writer import refuse_if_shared
from lifecycle.records.logs import read_only
from lifecycle.records.placement import read_placed
from lifecycle.records.transaction import edited_meanwhile
from lifecycle.service.queries import RecordId
from lifecycle.service.sync_service import SyncADRService
from lifecycle.service.writing import Outcome, WriteOptions


def compose(
    service: SyncADRService,
    draft: Record,
    editor: Callable[[str], None],
    **options: Unpack[WriteOptions],
) -> Outcome:
    """Create a record and open it. It is a proposal until the editor closes."""
    made = service.new(replace(draft, status=ADRStatus.PROPOSED), **options)
    if not made.changed:
        return made
    actor, path = options.get("actor"), str(made.stored.path)
    try:
        last = rewrite(service, path, editor, actor=actor)
        if draft.status is ADRStatus.ACCEPTED:
            last = service.accept_adr(path, actor=actor)
    except AdrlError as error:
        error.hint = f"{error.hint} {made.stored.id} was created, and is a proposal.".strip()
        raise
    return made._replace(record=last.stored, others=(*made.also_stored, *last.also_stored))


def rewrite(
    service: SyncADRService,
    adr_id: RecordId,
    editor: Callable[[str], None],
    **options: Unpack[WriteOptions],
) -> Outcome:
    """The editor gets a copy, so that the lock is not held while someone types."""
    with Catalog(service.workspace) as catalog:
        path = catalog.resolve(adr_id)
        file = catalog.file(path)
        if catalog.is_log_entry(path):
            raise read_only(catalog.summary(path)["location"])
    refuse_if_shared(service.workspace.folder_of(path))
    original = read_bytes(file)
    copy = Path(tempfile.mkdtemp(prefix="adrl-")) / f"record{file.suffix}"
    copy.write_bytes(original)
    try:
        editor(str(copy))
        edited = read_bytes(copy)
        with service.writing(**options) as (session, _):
            before = session.get(path)
            if session.files.read(file) != original:
                raise edited_meanwhile(file)
            parsed = read_placed(service.workspace, edited, path)
            if parsed is None:
                raise BadInput("not_a_record", f"The edited {path} no longer reads as a record.")
            after = session.resolved(parsed, before.id)
            _check_lifecycle_is_untouched(before, after)
            check_decision(before, after)
            session.files.write(file, edited)
    except AdrlError as error:
        if copy.is_file() and copy.read_bytes() != original:
            error.hint = f"{error.hint} Your text is kept in {copy}.".strip()
        else:
            shutil.rmtree(copy.parent)
        raise
    shutil.rmtree(copy.parent)
    return Outcome(after, edited != original)


def _check_lifecycle_is_untouched(before: Record, after: Record) -> None:
    def lifecycle(record: Record) -> dict[str, object]:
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

"""Sending events to several records at once, and discarding a record made by mistake.

Each function takes the service first, and is also its method of the same name.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeVar, Unpack

from lifecycle.core.adr import machine
from lifecycle.core.adr.case import Call, Event
from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.core.errors import AdrlError
from lifecycle.git.private_state import find_state, write_state
from lifecycle.project.files import write_failure
from lifecycle.records.session import Session
from lifecycle.service.queries import RecordId
from lifecycle.service.writing import Outcome, WriteOptions

if TYPE_CHECKING:
    from lifecycle.service.sync_service import SyncADRService

Name = TypeVar("Name")

MISTAKE: Final = "Recorded by mistake"


class Discarded(NamedTuple):
    outcome: Outcome
    #: Whether the file was deleted. If not, the record is deprecated.
    removed: bool = False
    #: Where a deleted file's text was saved.
    copy: str | None = None

    def as_json(self) -> dict[str, Any]:
        return self.outcome.as_json() | {"removed": self.removed, "copy": self.copy}


def accept_adrs(
    service: SyncADRService,
    adr_ids: Sequence[RecordId],
    reason: str = "",
    **options: Unpack[WriteOptions],
) -> list[Outcome]:
    """Accept several proposals. If one is refused, none is accepted."""
    with service.writing(**options) as (session, call):
        return _send(session, call, adr_ids, Event("accept", reason or ""))


def reject_adrs(
    service: SyncADRService,
    adr_ids: Sequence[RecordId],
    reason: str,
    **options: Unpack[WriteOptions],
) -> list[Outcome]:
    """Reject several proposals. If one is refused, none is rejected."""
    with service.writing(**options) as (session, call):
        return _send(session, call, adr_ids, Event("reject", reason or ""))


def supersede_by(
    service: SyncADRService,
    adr_id: RecordId,
    by: RecordId | Sequence[RecordId],
    reason: str = "",
    **options: Unpack[WriteOptions],
) -> Outcome:
    """Retire a record in favour of accepted ones that already exist."""

    def supersede(name: RecordId, call: Call) -> str:
        record = session.get(name)
        targets = tuple(dict.fromkeys(session.get(each).id for each in _listed(by)))
        machine.fire(session, record, Event("supersede", reason or "", targets=targets), call)
        return record.id

    with service.writing(**options) as (session, call):
        return next(write_each(session, call, [adr_id], supersede))


def discard_adr(
    service: SyncADRService, adr_id: RecordId, reason: str = "", **options: Unpack[WriteOptions]
) -> Discarded:
    """Take back a record that was made by mistake, so that it neither binds nor warns.

    A captured record is removed if git does not know it and nothing refers to it. Any other
    becomes deprecated, and what it superseded is back in force.
    """
    from lifecycle.service.inbox import Inbox, Item

    with service.writing(**options) as (session, call):
        (outcome,) = _send(session, call, [adr_id], Event("discard", reason or MISTAKE))
        record, done = outcome.stored, Discarded(outcome)
        if outcome.changed and _can_vanish(session, record):
            file = session.catalog.file(str(record.path))
            copy = None if options.get("dry_run") else _save_copy(session, file)
            del session.staged[record.id]
            session.files.write(file, None)
            done = Discarded(outcome, removed=True, copy=copy)
    if outcome.changed and not options.get("dry_run"):
        with suppress(AdrlError):
            Inbox(service.workspace).remember_dropped(Item(record.title, source="discard"))
    return done


def _save_copy(session: Session, file: Path) -> str:
    """Someone may have written in the file since it was captured."""
    name = f"discarded/{file.name}"
    try:
        write_state(session.workspace, name, session.files.read(file))
    except OSError as error:
        raise write_failure(error) from None
    return str(find_state(session.workspace, name))


def _can_vanish(session: Session, record: Record) -> bool:
    from lifecycle.git.history import History

    is_captured = record.author is not None and record.trigger is not ADRTrigger.MANUAL
    if not is_captured or record.links or record.source_epic_id or not session.workspace.git:
        return False
    history, file = History(session.workspace), session.catalog.file(str(record.path))
    if not file.is_relative_to(history.repository.top) or history.knows(file):
        return False
    return {*history.files_naming(file.name), *history.files_naming(record.id)} <= {file}


def write_each(
    session: Session, call: Call, names: Sequence[Name], write: Callable[[Name, Call], str]
) -> Iterator[Outcome]:
    """Run `write`, which gives a record's id, for each name. Each gets its own part of the key."""
    for position, name in enumerate(names):
        key = f"{call.key}/{position}" if call.key and position else call.key
        if key and (first := session.with_key(key)):
            used = next((entry.event for entry in first.history if entry.key == key), "a write")
            seen = f"The key was first used for `{used}` on {first.id}, so nothing was done."
            yield Outcome(first, changed=False, warnings=(seen,))
            continue
        before = dict(session.staged)
        record = session.get(write(name, replace(call, key=key)))
        changed = [each for each in session.staged.values() if before.get(each.id) is not each]
        yield Outcome(record, bool(changed), tuple(r for r in changed if r.id != record.id))


def _send(session: Session, call: Call, ids: Sequence[RecordId], event: Event) -> list[Outcome]:
    def fire(name: RecordId, call: Call) -> str:
        record = session.get(name)
        machine.fire(session, record, event, call)
        return record.id

    return list(write_each(session, call, _listed(ids), fire))


def _listed(ids: RecordId | Sequence[RecordId]) -> Sequence[RecordId]:
    return [ids] if isinstance(ids, str | int) else ids

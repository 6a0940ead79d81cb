"""What the ADR machine's guards and effects work on."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from lifecycle.core.adr.checking import entry_from
from lifecycle.core.adr.record import Record, RecordEntry
from lifecycle.core.adr.vocabulary import ADRStatus


class Ledger(Protocol):
    """The records within one transaction. What is put is kept only if nothing refuses."""

    def find(self, record_id: str) -> Record | None: ...

    def put(self, record: Record) -> None: ...


@dataclass(frozen=True)
class Call:
    """Who is writing, and when."""

    actor: str
    now: dt.datetime
    key: str = ""
    #: Set when an epic's signal makes the call.
    epic: str = ""
    #: Events that only the named actors may send.
    reserved: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def entry(
        self, event: str, before: ADRStatus | None, after: ADRStatus, **details: Any
    ) -> RecordEntry:
        who = {"at": self.now, "actor": self.actor, "key": self.key, "epic": self.epic}
        return entry_from({**who, "event": event, "from_": before, "to": after, **details})


@dataclass(frozen=True)
class Event:
    name: str
    reason: str = ""
    evidence: str = ""
    constraint: str = ""
    caveats: tuple[str, ...] = ()
    #: The successors' ids, for `supersede`.
    targets: tuple[str, ...] = ()

    def details(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "name"}


@dataclass(frozen=True)
class Case:
    record: Record
    event: Event
    call: Call
    ledger: Ledger


def status_changes(record: Record) -> list[RecordEntry]:
    return [entry for entry in record.history if entry.from_ not in (None, entry.to)]


def undoable(record: Record) -> RecordEntry | None:
    """The latest status change that has not been undone, if the status still stands at it."""
    standing: list[RecordEntry] = []
    for entry in status_changes(record):
        if entry.event == "undo":
            del standing[-1:]
        else:
            standing.append(entry)
    return standing[-1] if standing and standing[-1].to is record.status else None


def noted(record: Record, call: Call, event: str, **details: Any) -> Record:
    """The record with a history entry for a write that leaves its status alone."""
    entry = call.entry(event, record.status, record.status, **details)
    return replace(record, history=[*record.history, entry])

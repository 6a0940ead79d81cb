"""Turning inbox items into records."""

from __future__ import annotations

import datetime as dt
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Final, NamedTuple, Unpack

from lifecycle.core.adr import editing, machine
from lifecycle.core.adr.case import Call, Event
from lifecycle.core.adr.checking import checked_record
from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, LinkKind
from lifecycle.core.errors import BadInput
from lifecycle.records.session import Session
from lifecycle.service.create import create
from lifecycle.service.events import write_each
from lifecycle.service.inbox.items import Item
from lifecycle.service.inbox.storage import Entries
from lifecycle.service.inbox.store import Inbox, find_entry, waiting_entry
from lifecycle.service.queries import RecordId
from lifecycle.service.warnings import advice_on
from lifecycle.service.writing import Outcome, WriteOptions

if TYPE_CHECKING:
    from lifecycle.service.sync_service import SyncADRService

_OF_ONE_ITEM: Final = {"title", "decision"}


class Kept(NamedTuple):
    #: The inbox item's id.
    item: str
    outcome: Outcome
    #: Commands that would guard the decision. None has been run.
    suggested_rules: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        extra = {"item": self.item, "suggested_rules": list(self.suggested_rules)}
        return self.outcome.as_json() | extra


def inbox_keep(
    service: SyncADRService,
    item_ids: Sequence[str],
    changes: Mapping[str, Any] | None = None,
    *,
    accept: bool = False,
    **options: Unpack[WriteOptions],
) -> list[Kept]:
    """Make a proposed record of each item. `changes` replaces fields, as in `edit_adr`."""
    store, changes = Inbox(service.workspace), dict(changes or {})

    def keep(item: Item, call: Call) -> str:
        # The item's id is the key, so that a crash between the two stores makes no second record.
        call = replace(call, key=call.key or item.id)
        record = _record_of(session, entries, item)
        if record is None:
            waiting_entry(entries, item.id)
            record = create(session, _draft(item, changes, accept), call)
        elif accept and record.status is ADRStatus.PROPOSED:
            machine.fire(session, record, Event("accept"), replace(call, key=""))
        return record.id

    with service.writing(**options) as (session, call):
        entries = store.entries()
        names = [item_ids] if isinstance(item_ids, str) else item_ids
        items = list({e.item.id: e.item for e in (find_entry(entries, n) for n in names)}.values())
        if len(items) > 1 and (single := _OF_ONE_ITEM & changes.keys()):
            message = f"Several items cannot share one `{min(single)}`."
            raise BadInput("bad_input", message, "Keep them one at a time.")
        outcomes = write_each(session, call, items, keep)
        kept = [_kept(session, *pair) for pair in zip(items, outcomes, strict=True)]
    if not options.get("dry_run"):
        store.mark_kept({each.item: each.outcome.stored.id for each in kept})
    return kept


def inbox_merge(
    service: SyncADRService, item_id: str, adr_id: RecordId, **options: Unpack[WriteOptions]
) -> Kept:
    """Give a record the reason, alternatives and scope that an item adds to it."""
    store = Inbox(service.workspace)

    def merge(item: Item, call: Call) -> str:
        record = session.get(adr_id)
        if entry.record != record.id:
            waiting_entry({item.id: entry}, item.id)
            editing.edit(session, record, _additions(record, item), call)
        return record.id

    with service.writing(**options) as (session, call):
        entry = find_entry(store.entries(), item_id)
        (outcome,) = write_each(session, call, [entry.item], merge)
    record = outcome.stored
    if record.status not in (*IN_FORCE, ADRStatus.PROPOSED):
        outcome = outcome._replace(warnings=(f"{record.id} is {record.status}: it binds nobody.",))
    if not options.get("dry_run"):
        store.mark_kept({entry.item.id: record.id})
    return Kept(entry.item.id, outcome, _rules(entry.item, record))


def _record_of(session: Session, entries: Entries, item: Item) -> Record | None:
    known = entries[item.id].record
    return session.with_key(item.id) or (session.find(known) if known else None)


def _kept(session: Session, item: Item, outcome: Outcome) -> Kept:
    advice = tuple(advice_on(session, outcome.stored)) if outcome.changed else ()
    outcome = outcome._replace(warnings=(*outcome.warnings, *advice))
    return Kept(item.id, outcome, _rules(item, outcome.stored))


def _rules(item: Item, record: Record) -> tuple[str, ...]:
    names = (part for name in item.forbids for part in ("--forbid-dependency", name))
    return (shlex.join(["adrl", "rule", "add", record.id, *names]),) if item.forbids else ()


def _draft(item: Item, changes: dict[str, Any], accept: bool) -> Record:
    changes = dict(changes)
    replaced = changes.pop("supersedes", ())
    if unknown := changes.keys() - editing.EDITABLE:
        message = f"`{min(unknown)}` is not a field that can be set."
        raise BadInput("bad_input", message, f"Use: {', '.join(editing.EDITABLE)}.")
    evidence = f"Evidence: {', '.join(item.evidence)}." if item.evidence else ""
    is_past = accept and item.date < dt.date.today().isoformat()
    fields = {
        "title": item.title,
        "status": ADRStatus.ACCEPTED if accept else ADRStatus.PROPOSED,
        "context": "\n\n".join(filter(None, (item.context, evidence))),
        "decision": item.decision or f"{changes.get('title', item.title).rstrip('.')}.",
        "rationale": item.rationale,
        "alternatives_considered": item.alternatives,
        "consequences": item.consequences,
        "scope": item.scope,
        "tags": item.tags,
        "trigger": item.trigger,
        "source_command": item.source or None,
        "confidence": item.confidence,
        "date": item.date or None,
        "decided_at": f"{item.date}T12:00:00" if is_past else None,
        "links": [
            {"kind": LinkKind.SUPERSEDES, "target": str(old)}
            for old in ([replaced] if isinstance(replaced, str | int) else replaced)
        ],
    }
    return checked_record(fields | changes, "The record")


def _additions(record: Record, item: Item) -> dict[str, object]:
    def united(old: Sequence[str], new: Sequence[str]) -> list[str]:
        known = {text.casefold() for text in old}
        return [*old, *(text for text in new if text.casefold() not in known)]

    rationale = record.rationale
    if item.rationale.casefold() not in f"{rationale}\n{record.decision}".casefold():
        rationale = f"{rationale}\n\n{item.rationale}".strip()
    return {
        "context": record.context or item.context,
        "rationale": rationale,
        "alternatives_considered": united(record.alternatives_considered, item.alternatives),
        "consequences": united(record.consequences, item.consequences),
        "scope": united(record.scope, item.scope),
    }

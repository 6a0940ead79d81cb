"""The one door for status changes: guards, then the change, then its effects on other records."""

from dataclasses import replace
from typing import Any

from lifecycle.core.adr import table as adr_table
from lifecycle.core.adr.case import Call, Case, Event, Ledger, noted, status_changes, undoable
from lifecycle.core.adr.guards import linked_records
from lifecycle.core.adr.record import Record, RecordEntry
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.core.errors import Refusal


def allowed_events(record: Record) -> list[str]:
    """What a refusal suggests. `discard` is left out, so that it is not taken for a way forward."""
    if record.is_open_hypothesis:
        return ["accept", "reject"] if record.awaits_sign_off else []
    last = undoable(record)
    can_undo = last is not None and not last.epic
    events = (name for name in adr_table.ADR_TABLE.allowed(record.status) if name != "discard")
    return [event for event in events if event != "undo" or can_undo]


def fire(ledger: Ledger, record: Record, event: Event, call: Call) -> bool:
    """Put the event's changes in the ledger. False where it only repeats the last event."""
    try:
        return _fire(Case(record, event, call, ledger))
    except Refusal as refusal:
        refusal.allowed = allowed_events(record)
        raise


def retire_predecessors(ledger: Ledger, successor: Record, call: Call) -> None:
    for old_id in successor.targets(LinkKind.SUPERSEDES):
        old = ledger.find(old_id)
        if old and old.status is not ADRStatus.SUPERSEDED:
            event = Event("supersede", targets=(successor.id,))
            _fire(Case(old, event, replace(call, key=""), ledger))


def _fire(case: Case) -> bool:
    record, event = case.record, case.event
    for guard in adr_table.ENTRY_GUARDS:
        guard(case)
    if _repeats_last_event(case):
        return False
    status = adr_table.ADR_TABLE.fire(record.status, event.name, case)
    if status is None:
        raise _no_such_move(case)
    entry = case.call.entry(
        event.name, record.status, status, was=record.stated_status, **event.details()
    )
    moved = replace(record, status=status, stated_status="", history=[*record.history, entry])
    undone = undoable(record) if event.name == "undo" else None
    if undone:
        _move_back(case, moved, undone)
    else:
        _move_on(case, moved)
    if event.name == "discard":
        _restore_predecessors(replace(case, event=Event("undo", event.reason)), moved)
    return True


def _repeats_last_event(case: Case) -> bool:
    changes = status_changes(case.record)
    if not changes or changes[-1].event != case.event.name:
        return False
    last = changes[-1]
    payload = {name: getattr(last, name) for name in case.event.details()}
    wanted = case.event.details()
    same_targets = set(payload.pop("targets")) == set(wanted.pop("targets"))
    return last.to is case.record.status and same_targets and payload == wanted


def _move_on(case: Case, record: Record) -> None:
    event, now = case.event, case.call.now
    update: dict[str, Any] = {
        "caveats": _extended(record.caveats, *event.caveats),
        "learnings": _extended(record.learnings, event.constraint),
    }
    if record.status in (ADRStatus.ACCEPTED, ADRStatus.REJECTED):
        update["decided_at"] = now
    if record.status is ADRStatus.DEPRECATED:
        update["deprecated_at"] = now
        update["consequences"] = [*record.consequences, _deprecation_note(event.reason)]
    record = replace(record, **update)
    for successor in filter(None, map(case.ledger.find, event.targets)):
        record = record.linked(LinkKind.SUPERSEDED_BY, successor.id)
        if record.id not in successor.targets(LinkKind.SUPERSEDES):
            _relink(case, successor.linked(LinkKind.SUPERSEDES, record.id), "link", record.id)
    case.ledger.put(record)
    if record.status is ADRStatus.ACCEPTED:
        retire_predecessors(case.ledger, record, case.call)


def _move_back(case: Case, record: Record, undone: RecordEntry) -> None:
    # Learnings stay: what was found out is still true when the verdict was a mistake.
    update: dict[str, Any] = {
        "stated_status": undone.was,
        "caveats": [caveat for caveat in record.caveats if caveat not in undone.caveats],
    }
    if undone.to in (ADRStatus.ACCEPTED, ADRStatus.REJECTED):
        update["decided_at"] = None
    if undone.to is ADRStatus.DEPRECATED:
        note = _deprecation_note(undone.reason)
        update["deprecated_at"] = None
        update["consequences"] = [text for text in record.consequences if text != note]
    record = replace(record, **update)
    if undone.to is ADRStatus.SUPERSEDED:
        for successor_id in record.targets(LinkKind.SUPERSEDED_BY):
            record = record.unlinked(LinkKind.SUPERSEDED_BY, successor_id)
            successor = case.ledger.find(successor_id)
            # A successor that is a proposal again keeps its intent to supersede.
            if successor and successor.status not in (ADRStatus.PROPOSED, ADRStatus.UNKNOWN):
                unlinked = successor.unlinked(LinkKind.SUPERSEDES, record.id)
                _relink(case, unlinked, "unlink", record.id)
    case.ledger.put(record)
    if undone.to is ADRStatus.ACCEPTED:
        _restore_predecessors(case, record)


def _restore_predecessors(case: Case, record: Record) -> None:
    for old in linked_records(record, LinkKind.SUPERSEDES, case.ledger):
        successors = old.targets(LinkKind.SUPERSEDED_BY)
        if successors == [record.id]:
            _fire(replace(case, record=old, call=replace(case.call, key="")))
        elif record.id in successors:
            _relink(case, old.unlinked(LinkKind.SUPERSEDED_BY, record.id), "unlink", record.id)


def _relink(case: Case, other: Record, event: str, target: str) -> None:
    case.ledger.put(noted(other, replace(case.call, key=""), event, targets=(target,)))


def _extended(texts: list[str], *more: str) -> list[str]:
    return [*texts, *(text for text in dict.fromkeys(more) if text and text not in texts)]


def _deprecation_note(reason: str) -> str:
    return f"Deprecated: {reason}"


def _no_such_move(case: Case) -> Refusal:
    record, event = case.record, case.event.name
    successors = ", ".join(record.targets(LinkKind.SUPERSEDED_BY))
    state = f"superseded by {successors}" if successors else record.status.value
    allowed = allowed_events(record)
    hint = (
        f"It can take: {', '.join(allowed)}."
        if set(allowed) - {"undo"}
        else "Write a new record with `adrl new`"
        + (f", or correct a mistake with `adrl undo {record.id}`." if allowed else ".")
    )
    if event == "undo":
        message = f"{record.id} is {state}, and its history has no change that led there."
        return Refusal("nothing_to_undo", message, hint)
    return Refusal(
        "illegal_transition", f"{record.id} is {state}, so it cannot take `{event}`.", hint
    )

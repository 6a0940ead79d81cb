"""The one door for status changes: the table, then guards, the change, and its effects."""

from dataclasses import replace
from typing import Any, Final

from lifecycle.core.adr import guards as guard
from lifecycle.core.adr.guards import (
    Call,
    Case,
    Event,
    Ledger,
    linked_records,
    noted,
    status_changes,
    undoable,
)
from lifecycle.core.adr.model import ADREntity, HistoryEntry
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.core.adr.vocabulary import ADRStatus as Status
from lifecycle.core.errors import Refusal
from lifecycle.core.machine import Move, Table

# `unknown` is a file with no readable status, and takes any event.
_OPEN: Final = (Status.PROPOSED, Status.UNKNOWN)
_RETIRABLE: Final = (Status.ACCEPTED, Status.DEPRECATED, *_OPEN)

_ACCEPTING: Final = (guard.has_decision, guard.predecessors_can_retire)
_REVIEWING: Final = (guard.has_evidence, guard.reviewer_is_not_author)
SUPERSEDING: Final = (
    guard.is_not_own_successor,
    guard.makes_no_cycle,
    guard.successors_are_accepted,
)

#: Run before the table is consulted, whatever the event.
ENTRY_GUARDS: Final = (guard.not_an_open_hypothesis, guard.actor_is_allowed)

_FORWARD: Final[tuple[Move[Status, Case], ...]] = (
    Move("accept", _OPEN, Status.ACCEPTED, _ACCEPTING),
    Move("reject", _OPEN, Status.REJECTED, (guard.has_reason,)),
    Move("deprecate", (Status.ACCEPTED, Status.UNKNOWN), Status.DEPRECATED, (guard.has_reason,)),
    Move("supersede", _RETIRABLE, Status.SUPERSEDED, SUPERSEDING),
    Move("confirmed", _OPEN, Status.ACCEPTED, (*_ACCEPTING, *_REVIEWING)),
    Move(
        "partially_confirmed", _OPEN, Status.ACCEPTED, (*_ACCEPTING, *_REVIEWING, guard.has_caveat)
    ),
    Move("invalidated", _OPEN, Status.REJECTED, (*_REVIEWING, guard.has_constraint)),
    # Not to `rejected`: a record made by mistake is no dead end to warn the next author of.
    Move("discard", (Status.ACCEPTED, *_OPEN), Status.DEPRECATED, (guard.has_reason,)),
)


def _undo_to(status: Status) -> Move[Status, Case]:
    def came_from_there(case: Case) -> bool:
        entry = undoable(case.record)
        return entry is not None and entry.from_ is status

    reached = tuple(dict.fromkeys(move.target for move in _FORWARD if status in move.sources))
    guards = (guard.was_not_done_by_an_epic, guard.has_reason)
    return Move("undo", reached, status, guards, when=came_from_there)


ADR_TABLE: Final = Table(Status, (*_FORWARD, *map(_undo_to, _RETIRABLE)))


def allowed_events(record: ADREntity) -> list[str]:
    """What a refusal suggests. `discard` is left out, so that it is not taken for a way forward."""
    if record.is_open_hypothesis:
        return ["accept", "reject"] if record.awaits_sign_off else []
    last = undoable(record)
    can_undo = last is not None and not last.epic
    events = (name for name in ADR_TABLE.allowed(record.status) if name != "discard")
    return [event for event in events if event != "undo" or can_undo]


def fire(ledger: Ledger, record: ADREntity, event: Event, call: Call) -> bool:
    """Put the event's changes in the ledger. False where it only repeats the last event."""
    try:
        return _fire(Case(record, event, call, ledger))
    except Refusal as refusal:
        refusal.allowed = allowed_events(record)
        raise


def retire_predecessors(ledger: Ledger, successor: ADREntity, call: Call) -> None:
    for old_id in successor.targets(LinkKind.SUPERSEDES):
        old = ledger.find(old_id)
        if old and old.status is not ADRStatus.SUPERSEDED:
            event = Event("supersede", targets=(successor.id,))
            _fire(Case(old, event, replace(call, key=""), ledger))


def _fire(case: Case) -> bool:
    record, event = case.record, case.event
    for entry_guard in ENTRY_GUARDS:
        entry_guard(case)
    if _repeats_last_event(case):
        return False
    status = ADR_TABLE.fire(record.status, event.name, case)
    if status is None:
        raise _no_such_move(case)
    entry = case.call.entry(
        event.name, record.status, status, was=record.stated_status, **event.details()
    )
    moved = record.replace(status=status, stated_status="", history=[*record.history, entry])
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


def _move_on(case: Case, record: ADREntity) -> None:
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
    record = record.replace(**update)
    for successor in filter(None, map(case.ledger.find, event.targets)):
        record = record.linked(LinkKind.SUPERSEDED_BY, successor.id)
        if record.id not in successor.targets(LinkKind.SUPERSEDES):
            _relink(case, successor.linked(LinkKind.SUPERSEDES, record.id), "link", record.id)
    case.ledger.put(record)
    if record.status is ADRStatus.ACCEPTED:
        retire_predecessors(case.ledger, record, case.call)


def _move_back(case: Case, record: ADREntity, undone: HistoryEntry) -> None:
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
    record = record.replace(**update)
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


def _restore_predecessors(case: Case, record: ADREntity) -> None:
    for old in linked_records(record, LinkKind.SUPERSEDES, case.ledger):
        successors = old.targets(LinkKind.SUPERSEDED_BY)
        if successors == [record.id]:
            _fire(replace(case, record=old, call=replace(case.call, key="")))
        elif record.id in successors:
            _relink(case, old.unlinked(LinkKind.SUPERSEDED_BY, record.id), "unlink", record.id)


def _relink(case: Case, other: ADREntity, event: str, target: str) -> None:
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

"""The guards of the ADR machine, and what they work on.

Each guard refuses with a code, a reason and the next step.
"""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Final, Protocol

from lifecycle.core.adr.model import ADREntity, HistoryEntry
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind, Verdict
from lifecycle.core.errors import Refusal

# A verdict or a discard must not be a way round an event that is reserved.
_RESERVED_THROUGH: Final[dict[str, tuple[str, ...]]] = {
    Verdict.CONFIRMED: ("verdict", "accept"),
    Verdict.PARTIALLY_CONFIRMED: ("verdict", "accept"),
    Verdict.INVALIDATED: ("verdict", "reject"),
    "discard": ("deprecate", "reject"),
}


class Ledger(Protocol):
    """The records within one transaction. What is put is kept only if nothing refuses."""

    def find(self, record_id: str) -> ADREntity | None: ...

    def put(self, record: ADREntity) -> None: ...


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
    ) -> HistoryEntry:
        who = {"at": self.now, "actor": self.actor, "key": self.key, "epic": self.epic}
        return HistoryEntry.model_validate(
            {**who, "event": event, "from_": before, "to": after, **details}
        )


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
    record: ADREntity
    event: Event
    call: Call
    ledger: Ledger


def status_changes(record: ADREntity) -> list[HistoryEntry]:
    return [entry for entry in record.history if entry.from_ not in (None, entry.to)]


def standing_moves(history: Sequence[HistoryEntry]) -> list[HistoryEntry]:
    """The changes of status that have not been undone."""
    standing: list[HistoryEntry] = []
    for entry in history:
        if entry.from_ not in (None, entry.to):
            standing = standing[:-1] if entry.event == "undo" else [*standing, entry]
    return standing


def undoable(record: ADREntity) -> HistoryEntry | None:
    """The latest status change that has not been undone, if the status still stands at it."""
    standing = standing_moves(record.history)
    return standing[-1] if standing and standing[-1].to is record.status else None


def noted(record: ADREntity, call: Call, event: str, **details: Any) -> ADREntity:
    """The record with a history entry for a write that leaves its status alone."""
    entry = call.entry(event, record.status, record.status, **details)
    return record.replace(history=[*record.history, entry])


def _same_actor(first: str, second: str) -> bool:
    return first.strip().casefold() == second.strip().casefold()


def may_send(call: Call, event: str) -> bool:
    actors = _reserved_for(call, event)
    return actors is None or any(_same_actor(call.actor, actor) for actor in actors)


def _reserved_for(call: Call, event: str) -> list[str] | None:
    names = (event, *_RESERVED_THROUGH.get(event, ()))
    return next((list(call.reserved[name]) for name in names if name in call.reserved), None)


def actor_is_allowed(case: Case) -> None:
    entry = undoable(case.record) if case.event.name == "undo" else None
    if entry and "undo" not in case.call.reserved:
        # Unless it is reserved itself, it takes the right to the event that it takes back.
        case = replace(case, event=Event(entry.event))
    if not may_send(case.call, case.event.name):
        actors = ", ".join(_reserved_for(case.call, case.event.name) or ["nobody"])
        raise Refusal(
            "actor_not_allowed",
            f"`{case.event.name}` is reserved for {actors}, and you are {case.call.actor}.",
            "Ask one of them, or change [permissions] in .adrl.toml.",
        )


def not_an_open_hypothesis(case: Case) -> None:
    record, epic = case.record, case.record.source_epic_id
    if record.awaits_sign_off and case.event.name in ("accept", "reject"):
        return
    if record.is_open_hypothesis and case.call.epic != epic:
        signal = {
            "accept": "bart_ok",
            "confirmed": "bart_ok",
            "partially_confirmed": "bart_ok",
            "invalidated": "bart_fail_adr",
            "supersede": "lisa_redecide",
        }.get(case.event.name, "cancel")
        raise Refusal(
            "open_hypothesis",
            f"{record.id} is the open hypothesis of epic {epic}, so only that epic can settle it.",
            f"Use `adrl epic signal {epic} {signal}`; `adrl epic next {epic}` says what is due.",
        )


def has_decision(case: Case) -> None:
    if not case.record.decision.strip():
        raise Refusal(
            "no_decision",
            f"{case.record.id} cannot be accepted because it states no decision.",
            f"Write one with `adrl edit {case.record.id} --decision TEXT`, then try again.",
        )


def predecessors_can_retire(case: Case) -> None:
    record = case.record
    for old in linked_records(record, LinkKind.SUPERSEDES, case.ledger):
        successors = old.targets(LinkKind.SUPERSEDED_BY)
        unlink = f"adrl link {record.id} {old.id} --kind supersedes --remove"
        if old.status is ADRStatus.SUPERSEDED and record.id not in successors:
            by = f" by {', '.join(successors)}" if successors else ""
            raise Refusal(
                "already_superseded",
                f"{old.id} is already superseded{by}, so it cannot be superseded again.",
                f"Supersede the record now in force instead; on a proposal, first run `{unlink}`.",
            )
        if old.status is ADRStatus.REJECTED:
            raise Refusal(
                "predecessor_rejected",
                f"{old.id} was rejected, so there is nothing to supersede.",
                f"Relate the two instead; on a proposal, first run `{unlink}`.",
            )


def _require(case: Case, value: str, code: str, what: str, hint: str) -> None:
    if not value.strip():
        raise Refusal(code, f"`{case.event.name}` on {case.record.id} needs {what}.", hint)


def has_reason(case: Case) -> None:
    _require(case, case.event.reason, "no_reason", "a reason", "Say why with --reason TEXT.")


def has_evidence(case: Case) -> None:
    hint = "Say what was measured or observed with --evidence TEXT."
    _require(case, case.event.evidence, "no_evidence", "evidence", hint)


def has_caveat(case: Case) -> None:
    hint = "Name what did not hold with --caveat TEXT, or use `confirmed`."
    _require(case, "".join(case.event.caveats), "no_caveat", "a caveat", hint)


def has_constraint(case: Case) -> None:
    what, hint = "the constraint that was learned", "State it with --constraint TEXT."
    _require(case, case.event.constraint, "no_constraint", what, hint)


def reviewer_is_not_author(case: Case) -> None:
    author = case.record.author
    if author and _same_actor(author, case.call.actor):
        raise Refusal(
            "self_review",
            f"{author} wrote {case.record.id} and cannot give the verdict on it.",
            "Have someone else give it, with --actor NAME.",
        )


def successors_are_accepted(case: Case) -> None:
    if not case.event.targets:
        raise Refusal(
            "no_successor",
            f"{case.record.id} cannot be superseded without a successor.",
            "Name one with --by ID, or deprecate it if nothing replaces it.",
        )
    for target in case.event.targets:
        successor = case.ledger.find(target)
        status = successor.status.value if successor else "missing"
        if status != ADRStatus.ACCEPTED:
            raise Refusal(
                "successor_not_accepted",
                f"{target} is {status}, and only an accepted record can supersede another.",
                f"Accept {target} first, or name the record that is in force.",
            )


def is_not_own_successor(case: Case) -> None:
    if case.record.id in case.event.targets:
        raise Refusal(
            "self_supersession",
            f"{case.record.id} cannot supersede itself.",
            "Name the record that replaces it.",
        )


def makes_no_cycle(case: Case) -> None:
    record = case.record
    for successor in filter(None, map(case.ledger.find, case.event.targets)):
        if _reaches(record, LinkKind.SUPERSEDES, successor.id, case.ledger) or _reaches(
            successor, LinkKind.SUPERSEDED_BY, record.id, case.ledger
        ):
            raise Refusal(
                "supersession_cycle",
                f"{record.id} already supersedes {successor.id}, so the reverse would be a cycle.",
                "To go back to an earlier decision, write a new record that supersedes this one.",
            )


def was_not_done_by_an_epic(case: Case) -> None:
    entry = undoable(case.record)
    if entry and entry.epic:
        raise Refusal(
            "done_by_epic",
            f"Epic {entry.epic} made {case.record.id} {entry.to}, and that cannot be undone.",
            f"See `adrl epic next {entry.epic}`, or write a new record.",
        )


def linked_records(record: ADREntity, kind: LinkKind, ledger: Ledger) -> Iterator[ADREntity]:
    return filter(None, map(ledger.find, record.targets(kind)))


def _reaches(start: ADREntity, kind: LinkKind, goal: str, ledger: Ledger) -> bool:
    seen = {start.id}
    waiting = [start]
    while waiting:
        for record in linked_records(waiting.pop(), kind, ledger):
            if record.id == goal:
                return True
            if record.id not in seen:
                seen.add(record.id)
                waiting.append(record)
    return False

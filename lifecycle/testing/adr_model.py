"""The ADR lifecycle as the manual states it, in memory. It shares no code with the product."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lifecycle.testing.invariants import LEGAL_MOVES

VERDICTS = ("confirmed", "partially_confirmed", "invalidated")


class Action(NamedTuple):
    record: str
    event: str
    actor: str
    reason: str = ""
    evidence: str = ""
    caveat: str = ""
    constraint: str = ""
    by: tuple[str, ...] = ()

    @property
    def payload(self) -> tuple[object, ...]:
        return (self.event, *self[3:-1], frozenset(self.by))


@dataclass
class Record:
    status: str
    author: str | None
    has_decision: bool
    supersedes: set[str] = field(default_factory=set)
    superseded_by: set[str] = field(default_factory=set)
    learnings: set[str] = field(default_factory=set)
    #: The statuses that `undo` leads back through.
    earlier: list[str] = field(default_factory=list)
    changes: list[Action] = field(default_factory=list)


class ADRModel:
    def __init__(self, permissions: dict[str, list[str]]) -> None:
        self.records: dict[str, Record] = {}
        self.permissions = permissions

    def may(self, actor: str, event: str) -> bool:
        names = [event]
        if event in VERDICTS:
            names += ["verdict", "reject" if event == "invalidated" else "accept"]
        actors = next(
            (self.permissions[name] for name in names if name in self.permissions), [actor]
        )
        return actor.casefold() in map(str.casefold, actors)

    def is_repeat(self, action: Action) -> bool:
        changes = self.records[action.record].changes
        return bool(changes) and changes[-1].payload == action.payload

    def objections(self, action: Action) -> set[str]:
        """The codes of every rule that the action breaks."""
        record = self.records[action.record]
        if not self.may(action.actor, action.event):
            return {"actor_not_allowed"}
        if self.is_repeat(action):
            return set()
        if action.event == "undo" and not record.earlier:
            return {"nothing_to_undo"}
        if action.event != "undo" and record.status not in LEGAL_MOVES[action.event][0]:
            return {"illegal_transition"}
        return {code for code, is_broken in self._rules(record, action) if is_broken}

    def _rules(self, record: Record, action: Action) -> Iterator[tuple[str, bool]]:
        event = action.event
        yield "no_reason", event in ("reject", "deprecate", "undo") and not action.reason.strip()
        if event in VERDICTS:
            yield "no_evidence", not action.evidence.strip()
            yield "self_review", action.actor == record.author
            yield "no_caveat", event == "partially_confirmed" and not action.caveat.strip()
            yield "no_constraint", event == "invalidated" and not action.constraint.strip()
        if event in ("accept", "confirmed", "partially_confirmed"):
            yield "no_decision", not record.has_decision
            yield from self.retiring_rules(record.supersedes, action.actor)
        if event == "supersede":
            yield "no_successor", not action.by
            yield "self_supersession", action.record in action.by
            yield "supersession_cycle", bool(self._ancestors(action.record) & set(action.by))
            statuses = {self.records[name].status for name in action.by}
            yield "successor_not_accepted", bool(statuses - {"accepted"})

    def retiring_rules(self, predecessors: set[str], actor: str) -> Iterator[tuple[str, bool]]:
        statuses = {self.records[name].status for name in predecessors}
        yield "already_superseded", "superseded" in statuses
        yield "predecessor_rejected", "rejected" in statuses
        yield "actor_not_allowed", bool(predecessors) and not self.may(actor, "supersede")

    def _ancestors(self, name: str) -> set[str]:
        direct = self.records[name].supersedes
        return direct.union(*map(self._ancestors, direct))

    def add(self, name: str, record: Record) -> None:
        self.records[name] = record
        if record.status == "accepted":
            self._retire_predecessors(name)

    def apply(self, action: Action) -> None:
        if self.is_repeat(action):
            return
        name, record = action.record, self.records[action.record]
        record.changes.append(action)
        if action.event == "undo":
            self._undo(action)
            return
        record.earlier.append(record.status)
        record.status = LEGAL_MOVES[action.event][1]
        record.learnings |= {action.constraint} - {""}
        record.superseded_by |= set(action.by)
        for successor in action.by:
            self.records[successor].supersedes.add(name)
        if record.status == "accepted":
            self._retire_predecessors(name)

    def _retire_predecessors(self, name: str) -> None:
        for old in sorted(self.records[name].supersedes):
            self.apply(Action(old, "supersede", "", by=(name,)))

    def _undo(self, action: Action) -> None:
        name, record = action.record, self.records[action.record]
        left, record.status = record.status, record.earlier.pop()
        for successor in (self.records[other] for other in record.superseded_by):
            if successor.status not in ("proposed", "unknown"):
                successor.supersedes.discard(name)
        record.superseded_by = set()
        for old in sorted(record.supersedes) if left == "accepted" else ():
            if self.records[old].superseded_by == {name}:
                self.apply(action._replace(record=old))
            self.records[old].superseded_by.discard(name)

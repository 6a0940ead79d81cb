"""The ADR machine's table. The machine, the list of legal moves and the diagram all read it."""

from typing import Final

from lifecycle.core.adr import guards as guard
from lifecycle.core.adr.case import Case, undoable
from lifecycle.core.adr.vocabulary import ADRStatus as Status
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

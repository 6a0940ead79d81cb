"""The epic machine's table. The machine, `epic next` and the diagram all read it."""

from typing import Final

from lifecycle.core.epic import guards as guard
from lifecycle.core.epic.case import EpicCase
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.vocabulary import OPEN_STATES, PAUSED_STATES, WORKING_STATES
from lifecycle.core.epic.vocabulary import EpicState as State
from lifecycle.core.machine import Move, Table

#: Run before the table is consulted, whatever the signal.
ENTRY_GUARDS: Final = (guard.actor_has_the_role,)

_DECIDING: Final = (
    guard.has_acceptance_criteria,
    guard.has_enough_options,
    guard.lane_is_clear,
    guard.option_is_live,
    guard.rivals_exist,
    guard.has_enough_passes,
    guard.all_passes_are_viable,
    guard.passes_agree,
    guard.score_reaches_the_floor,
    guard.rivals_are_evaluated,
)
_VERIFYING: Final = (
    guard.hypothesis_can_be_confirmed,
    guard.partial_verdict_has_a_caveat,
    guard.no_rule_is_broken,
)
_MERGING: Final = (
    guard.feedback_is_triaged,
    guard.nothing_waits_to_be_fixed,
    guard.record_is_signed_off,
)


def past_the_iteration_cap(case: EpicCase) -> bool:
    return case.epic.iterations >= case.plan.rules.max_iterations


def option_has_failed(case: EpicCase) -> bool:
    return case.epic.failure is not None


def was_verified(epic: Epic) -> bool:
    return epic.resumes_at is State.VERIFIED


def _resume_to(state: State) -> Move[State, EpicCase]:
    def was_paused_there(case: EpicCase) -> bool:
        return case.epic.resumes_at is state

    guards = () if state is State.PLANNED else (guard.lane_is_clear,)
    return Move("resume", PAUSED_STATES, state, guards, when=was_paused_there)


_MOVES: Final[tuple[Move[State, EpicCase], ...]] = (
    Move("lisa_ready", (State.PLANNED,), State.READY, _DECIDING),
    Move("tick", (State.READY,), State.IN_PROGRESS),
    Move("ralph_done", (State.IN_PROGRESS,), State.IMPLEMENTED, (guard.handoff_is_as_fixed,)),
    Move("ralph_blocked", (State.IN_PROGRESS,), State.BLOCKED),
    Move("bart_ok", (State.IMPLEMENTED,), State.VERIFIED, _VERIFYING),
    Move(
        "bart_fail_implementation", (State.IMPLEMENTED,), State.BLOCKED, when=past_the_iteration_cap
    ),
    Move("bart_fail_implementation", (State.IMPLEMENTED,), State.IN_PROGRESS),
    Move("bart_fail_viability", (State.IMPLEMENTED, State.IN_PROGRESS), State.BLOCKED),
    Move("bart_fail_adr", (State.IMPLEMENTED,), State.BLOCKED),
    Move("lisa_redecide", (State.BLOCKED,), State.READY, (guard.was_decided_before, *_DECIDING)),
    Move("rework", (State.VERIFIED,), State.IN_PROGRESS),
    Move("rework", (State.BLOCKED,), State.IN_PROGRESS, when=lambda case: was_verified(case.epic)),
    Move("lovejoy_merge", (State.VERIFIED,), State.DONE, _MERGING),
    Move("block", OPEN_STATES, State.BLOCKED),
    Move("defer", OPEN_STATES, State.DEFERRED),
    Move("resume", PAUSED_STATES, State.BLOCKED, (guard.lane_is_clear,), when=option_has_failed),
    *map(_resume_to, WORKING_STATES),
    Move("cancel", OPEN_STATES, State.CANCELLED),
)

EPIC_TABLE: Final = Table(State, _MOVES)

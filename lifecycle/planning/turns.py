"""Whose turn it is, on which epic, and what they are there to do."""

from collections.abc import Iterable
from typing import Final, NamedTuple

from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.plan import Plan
from lifecycle.core.epic.vocabulary import EpicState, FeedbackStatus, Role

#: The inputs that are each role's business.
INPUTS_OF: Final = {
    Role.PLANNER: ("add", "edit", "options", "evaluate", "triage", "note"),
    Role.IMPLEMENTER: ("note",),
    Role.REVIEWER: ("note",),
    Role.RELEASER: ("note",),
}


class Turn(NamedTuple):
    role: Role | None
    task: str
    #: False where a person paused the epic, it has ended, or it waits for its lane.
    is_due: bool = True


_IN_STATE: Final = {
    EpicState.READY: Turn(Role.IMPLEMENTER, "Send `tick`, then implement the handoff."),
    EpicState.IN_PROGRESS: Turn(
        Role.IMPLEMENTER, "Implement the handoff and any fix-now feedback, then send `ralph_done`."
    ),
    EpicState.IMPLEMENTED: Turn(
        Role.REVIEWER, "Review the code and the hypothesis, then send one `bart_` signal."
    ),
    EpicState.VERIFIED: Turn(Role.RELEASER, "Merge the work, then send `lovejoy_merge`."),
    EpicState.BLOCKED: Turn(Role.PLANNER, "Remove the cause, then send `resume`.", False),
    EpicState.DEFERRED: Turn(Role.PLANNER, "Send `resume` when it is wanted again.", False),
    EpicState.DONE: Turn(None, "Nothing: it is done.", False),
    EpicState.CANCELLED: Turn(None, "Nothing: it was cancelled.", False),
}


def turn_of(plan: Plan, epic: Epic) -> Turn:
    is_on_hold = epic.state is EpicState.BLOCKED and not _awaits_redecision(epic)
    if epic.items(FeedbackStatus.UNTRIAGED) and not is_on_hold:
        return Turn(Role.PLANNER, "Triage each feedback item: fix_now, defer or learning.")
    if epic.state is EpicState.VERIFIED and epic.items(FeedbackStatus.FIX_NOW):
        return Turn(Role.PLANNER, "Send `rework`, for the fix-now feedback.")
    if epic.state is not EpicState.PLANNED and not _awaits_redecision(epic):
        return _IN_STATE[epic.state]
    if others := plan.holding_up(epic):
        return Turn(Role.PLANNER, f"Wait for {others[0].id}, which holds the lane.", False)
    return Turn(Role.PLANNER, _planning_task(epic))


def due_epic(plan: Plan, among: Iterable[Epic]) -> Epic | None:
    """Work that is under way comes before a new decision."""
    due = (epic for epic in among if turn_of(plan, epic).is_due)
    return min(due, key=lambda epic: epic.decision is None, default=None)


def _awaits_redecision(epic: Epic) -> bool:
    """An explicit `block` holds even an epic whose option has failed, until `resume`."""
    was_held = epic.last_signal is not None and epic.last_signal.event == "block"
    return epic.state is EpicState.BLOCKED and epic.failure is not None and not was_held


def _planning_task(epic: Epic) -> str:
    if epic.failure:
        return (
            "Evaluate the kept candidates again under the new constraint, then send "
            "`lisa_redecide`. If none survives, give new options."
            if epic.live_options
            else "No candidate is left. Give new options, evaluate them and send `lisa_redecide`."
        )
    steps = [
        *([] if epic.acceptance_criteria else ["write acceptance criteria with `edit`"]),
        *([] if 2 <= len(epic.live_options) <= 3 else ["give two or three options"]),
        "evaluate the options",
    ]
    return f"{', '.join(steps).capitalize()}, then send `lisa_ready`."

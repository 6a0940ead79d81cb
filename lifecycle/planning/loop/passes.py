"""When the loop asks for an evaluation pass in place of a planner's ordinary turn."""

from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.plan import Plan
from lifecycle.core.epic.vocabulary import EpicState, FeedbackStatus, Role
from lifecycle.planning.turns import turn_of


def option_to_evaluate(plan: Plan, epic: Epic, *, is_redeciding: bool) -> str:
    """The id of a live option that lacks a pass, if passes are all that a decision lacks.

    After an escalation an answer may be enough, so none is paid for until `is_redeciding`.
    """
    turn, least = turn_of(plan, epic), 1 if epic.decision else 2
    if turn.role is not Role.PLANNER or not turn.is_due or epic.items(FeedbackStatus.UNTRIAGED):
        return ""
    if raised := epic.escalation:
        since = (step.event for step in epic.history if step.number > raised.step)
        must_decide = is_redeciding or "options" in since
    else:
        must_decide = epic.state is EpicState.PLANNED or epic.failure is not None
    is_complete = epic.acceptance_criteria and least <= len(epic.live_options) <= 3
    lacking = plan.lacking_passes(epic) if must_decide and is_complete else []
    return lacking[0].id if lacking else ""

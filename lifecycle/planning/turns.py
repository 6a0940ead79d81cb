"""Whose turn it is on an epic, what they must do, and which signals would be accepted."""

import datetime as dt
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Final, NamedTuple

from lifecycle.core.adr.guards import Call
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.epic import machine
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.payloads import PAYLOADS, Choice, Payload
from lifecycle.core.epic.plan import Plan
from lifecycle.core.epic.vocabulary import SENDERS, EpicState, FeedbackStatus, Role
from lifecycle.core.errors import Refusal
from lifecycle.planning import hypotheses
from lifecycle.planning.operations import case_for
from lifecycle.planning.results import Json
from lifecycle.planning.session import EpicSession
from lifecycle.records.session import reserved_events

#: The inputs that are each role's business.
INPUTS_OF: Final = {
    Role.PLANNER: ("add", "edit", "options", "evaluate", "triage", "note"),
    Role.IMPLEMENTER: ("note",),
    Role.REVIEWER: ("note",),
    Role.RELEASER: ("note",),
}

#: Values that satisfy every signal's required fields, and no guard objects to.
_BLAMELESS: Final = {
    **dict.fromkeys(("evidence", "constraint", "reason"), "any"),
    "verdict": "confirmed",
}


class Turn(NamedTuple):
    role: Role | None
    task: str
    #: False where a person paused the epic, it has ended, or it waits for its lane.
    is_due: bool = True
    #: What it waits for, where that is not the role.
    waits_for: str = ""
    #: Who is to sign the record off.
    signer: str | None = None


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
    is_on_hold = epic.state is EpicState.BLOCKED and not _awaits_the_planner(epic)
    if epic.items(FeedbackStatus.UNTRIAGED) and not is_on_hold:
        return Turn(Role.PLANNER, "Triage each feedback item: fix_now, defer or learning.")
    if epic.state is EpicState.VERIFIED and epic.items(FeedbackStatus.FIX_NOW):
        return Turn(Role.PLANNER, "Send `rework`, for the fix-now feedback.")
    if epic.state is EpicState.VERIFIED and plan.lacks_sign_off(epic):
        return _sign_off(plan, epic)
    if epic.state is not EpicState.PLANNED and not _awaits_the_planner(epic):
        return _IN_STATE[epic.state]
    if others := plan.holding_up(epic):
        holder = f"{others[0].id}, which holds the lane"
        return Turn(Role.PLANNER, f"Wait for {holder}.", False, holder)
    return Turn(Role.PLANNER, _planning_task(epic))


def due_epic(plan: Plan, among: Iterable[Epic]) -> Epic | None:
    """Work that is under way comes before a new decision."""
    due = (epic for epic in among if turn_of(plan, epic).is_due)
    return min(due, key=lambda epic: epic.decision is None, default=None)


def _awaits_the_planner(epic: Epic) -> bool:
    """A later `block` holds even an epic that has failed or been escalated, until `resume`."""
    last, raised = epic.last_signal, epic.escalation
    if epic.state is not EpicState.BLOCKED or last is None:
        return False
    return raised.step == last.number if raised else bool(epic.failure) and last.event != "block"


def _sign_off(plan: Plan, epic: Epic) -> Turn:
    if plan.record_status(epic) is not ADRStatus.PROPOSED:
        task = f"{epic.adr} was not signed off. Send `block`, then `lisa_redecide`; or `cancel`."
        return Turn(Role.PLANNER, task, False)
    signer, signers = epic.sign_off[0], " or ".join(epic.sign_off)
    task = f"Sign off the verdict with `adrl accept {epic.adr} --actor {signer}`, or reject it."
    return Turn(None, task, False, f"{signers} to accept {epic.adr}", signer)


def _planning_task(epic: Epic) -> str:
    if epic.escalation and not epic.escalation.constraint:
        return "The merge failed. Send `rework` with what must be done, or `resume` to try again."
    if epic.escalation:
        return (
            "Rule on the escalation. If the approach can go on, send `resume` with an `answer`. "
            "If not, have the options evaluated under its constraint and send `lisa_redecide`."
        )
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


def prospect_of(session: EpicSession, epic: Epic, signal: str, actor: str = "") -> Json:
    """For the best input that could be sent. The default actor is the first with the role."""
    role = SENDERS[signal]
    named: Json = {"signal": signal, "role": role.value if role else None}
    actor = actor or (session.plan.rules.actors[role][0] if role else "")
    call = Call(actor, dt.datetime.now(dt.UTC), reserved=reserved_events(session.workspace))
    case = case_for(session, epic, signal, call)
    refusals = []
    if signal in machine.allowed_signals(epic):
        named["schema"] = PAYLOADS[signal].model_json_schema()
        for payload in _stand_ins(epic, signal):
            try:
                state = machine.destination(replace(case, payload=payload))
                hypotheses.rehearse(session, replace(case, payload=payload))
            except Refusal as refusal:
                refusals.append(refusal)
            else:
                return {**named, "to": state.value}
    first = refusals[0] if refusals else machine.no_such_move(case)
    return {**named, "code": first.code, "message": first.message, "hint": first.hint}


def sendable(session: EpicSession, epic: Epic, actor: str) -> list[str]:
    """The signals that this actor has the role for, and whose guards can pass."""
    roles = (None, *session.plan.rules.roles_of(actor))
    own = (signal for signal in machine.allowed_signals(epic) if SENDERS[signal] in roles)
    return [signal for signal in own if "to" in prospect_of(session, epic, signal, actor)]


def _stand_ins(epic: Epic, signal: str) -> Iterator[Payload]:
    model = PAYLOADS[signal]
    if model is Choice:
        for option_id in [option.id for option in epic.live_options] or [""]:
            yield Choice.model_construct(option=option_id, rationale="")
    else:
        yield model.model_construct(None, **_BLAMELESS)

"""Whose turn it is on an epic, what they must do, and which signals would be accepted."""

import datetime as dt
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.adr.guards import Call
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.epic import machine
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.payloads import PAYLOADS, Choice, Payload
from lifecycle.core.epic.plan import Plan
from lifecycle.core.epic.vocabulary import SENDERS, EpicState, FeedbackStatus, Role
from lifecycle.core.errors import AdrlError, BadInput, Refusal
from lifecycle.planning import hypotheses
from lifecycle.planning.operations import case_for
from lifecycle.planning.results import Json
from lifecycle.planning.session import EpicSession, Store
from lifecycle.records.session import default_actor, reserved_events

#: Values that satisfy every signal's required fields, and no guard objects to.
_ACCEPTABLE_INPUT: Final = {
    **dict.fromkeys(("evidence", "constraint", "reason"), "any"),
    "verdict": "confirmed",
}


_TURNS: Final = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


class Turn(NamedTuple):
    task: str
    role: str | None = None
    #: False where a person paused the epic, it has ended, or it waits for its lane.
    is_due: bool = True
    #: What it waits for, where that is not the role.
    waits_for: str = ""
    #: Who is to sign the record off.
    signer: str | None = None


def turn_of(plan: Plan, epic: Epic) -> Turn:
    is_on_hold = epic.state is EpicState.BLOCKED and not _awaits_the_planner(epic)
    if epic.items(FeedbackStatus.UNTRIAGED) and not is_on_hold:
        return _turn("triage")
    if epic.state is EpicState.VERIFIED and epic.items(FeedbackStatus.FIX_NOW):
        return _turn("rework")
    if epic.state is EpicState.VERIFIED and plan.lacks_sign_off(epic):
        name = "sign_off" if plan.record_status(epic) is ADRStatus.PROPOSED else "not_signed_off"
        return _turn(
            name, adr=epic.adr, signer=epic.sign_off[0], signers=" or ".join(epic.sign_off)
        )
    if epic.state is not EpicState.PLANNED and not _awaits_the_planner(epic):
        return _turn(epic.state)
    if others := plan.holding_up(epic):
        return _turn("lane_busy", holder=others[0].id)
    if epic.escalation:
        return _turn("escalated" if epic.escalation.constraint else "merge_failed")
    if epic.failure:
        return _turn("option_failed" if epic.live_options else "no_option_left")
    steps = [
        *([] if epic.acceptance_criteria else ["write acceptance criteria with `edit`"]),
        *([] if 2 <= len(epic.live_options) <= 3 else ["give two or three options"]),
        "evaluate the options",
    ]
    return _turn("planned", steps=", ".join(steps).capitalize())


def _turn(situation: str, **values: object) -> Turn:
    row = _TURNS[situation]
    return Turn(**row | {k: text.format(**values) for k, text in row.items() if k != "is_due"})


def inputs_of(role: str) -> tuple[str, ...]:
    """The inputs that are a role's business."""
    planning = ("add", "edit", "options", "evaluate", "triage")
    return (*planning, "note") if role == Role.PLANNER else ("note",)


def due_epic(plan: Plan, among: Iterable[Epic]) -> Epic | None:
    return first_to_work_on(epic for epic in among if turn_of(plan, epic).is_due)


def first_to_work_on(epics: Iterable[Epic]) -> Epic | None:
    """Work that is under way comes before a new decision."""
    return min(epics, key=lambda epic: epic.decision is None, default=None)


def _awaits_the_planner(epic: Epic) -> bool:
    """A later `block` holds even an epic that has failed or been escalated, until `resume`."""
    last, raised = epic.last_signal, epic.escalation
    if epic.state is not EpicState.BLOCKED or last is None:
        return False
    return raised.step == last.number if raised else bool(epic.failure) and last.event != "block"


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
        for payload in _trial_inputs(epic, signal):
            try:
                state = machine.destination(replace(case, payload=payload))
                hypotheses.rehearse(session, replace(case, payload=payload))
            except Refusal as refusal:
                refusals.append(refusal)
            else:
                return {**named, "to": state.value}
    first = refusals[0] if refusals else machine.no_such_move(case)
    return {**named, "code": first.code, "message": first.message, "hint": first.hint}


@contextmanager
def naming_allowed(store: Store, epic_id: str, op: str, actor: str | None) -> Iterator[None]:
    """Fill in an error's `allowed` with the other signals that this actor could send."""
    try:
        yield
    except (Refusal, BadInput) as error:
        error.allowed = []
        # In a new session, since the failed one may have moved the epic in memory.
        with suppress(AdrlError), store.reading() as session:
            epic, actor = session.epic(epic_id), (actor or "").strip()
            actor = actor or default_actor(store.workspace)
            roles = (None, *session.plan.rules.roles_of(actor))
            own = (s for s in machine.allowed_signals(epic) if SENDERS[s] in roles and s != op)
            error.allowed = [s for s in own if "to" in prospect_of(session, epic, s, actor)]
        raise


def _trial_inputs(epic: Epic, signal: str) -> Iterator[Payload]:
    model = PAYLOADS[signal]
    if model is Choice:
        for option_id in [option.id for option in epic.live_options] or [""]:
            yield Choice.model_construct(option=option_id, rationale="")
    else:
        yield model.model_construct(None, **_ACCEPTABLE_INPUT)

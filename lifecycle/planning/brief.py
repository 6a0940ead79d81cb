"""`epic next`: all that an agent needs in order to take its turn."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace

from lifecycle.core.adr.case import Call
from lifecycle.core.epic import inputs as epic_inputs
from lifecycle.core.epic import machine as epic_machine
from lifecycle.core.epic.case import EpicCase
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.payloads import PAYLOADS, Approval, Choice, Nothing, Payload
from lifecycle.core.epic.vocabulary import SENDERS, EpicState, FeedbackStatus
from lifecycle.core.errors import AdrlError, Refusal
from lifecycle.planning.constraints import constraints_on
from lifecycle.planning.handoff import Handoff
from lifecycle.planning.handoff_text import PAUSE
from lifecycle.planning.operations import case_for
from lifecycle.planning.session import EpicSession
from lifecycle.planning.turns import INPUTS_OF, turn_of
from lifecycle.planning.views import Document, option_document, summary_of


def nothing_due() -> Document:
    return {
        **dict.fromkeys(("id", "state", "adr", "role", "actor")),
        "due": False,
        "task": "Nothing: no epic is open.",
        "meanwhile": {},
        **{name: [] for name in ("allowed", "blocked", "inputs")},
        "context": {},
    }


def brief_for(desk: EpicSession, epic: Epic) -> Document:
    turn = turn_of(desk.plan, epic)
    signals = [_prospect(desk, epic, signal) for signal in SENDERS]
    is_paused = epic.state is EpicState.BLOCKED and epic.failure is not None
    return summary_of(desk.plan, epic) | {
        "actor": turn.role and desk.plan.rules.actors[turn.role][0],
        "due": turn.is_due,
        "task": turn.task,
        "meanwhile": {"implementer": PAUSE} if is_paused else {},
        "allowed": [signal for signal in signals if "code" not in signal],
        "blocked": [signal for signal in signals if "code" in signal],
        "inputs": [
            {"op": op, "schema": PAYLOADS[op].model_json_schema()}
            for op in (INPUTS_OF[turn.role] if turn.role else ())
            if _is_taken(epic, op)
        ],
        "context": planning_context(desk, epic) | _working_context(desk, epic),
    }


def planning_context(desk: EpicSession, epic: Epic) -> Document:
    """What an option is evaluated against."""
    fields = {"title", "intent", "acceptance_criteria", "definition_of_done"}
    return {
        **epic.model_dump(include=fields),
        **constraints_on(desk, epic),
        "quality": desk.settings.quality,
        "options": [option_document(desk.plan, epic, option) for option in epic.options],
    }


def _working_context(desk: EpicSession, epic: Epic) -> Document:
    rules, hypothesis = desk.plan.rules, desk.hypothesis(epic)
    feedback = epic.items(FeedbackStatus.UNTRIAGED, FeedbackStatus.FIX_NOW)
    stated = {"id", "title", "status", "decision", "rationale", "caveats"}
    return {
        "hypothesis": hypothesis and hypothesis.model_dump(mode="json", include=stated),
        "handoff": _handoff(desk, epic) if epic.layers else None,
        "feedback": [i.model_dump(mode="json", include={"id", "text", "status"}) for i in feedback],
        "notes": [note.model_dump() for note in epic.notes],
        "iterations": epic.iterations,
        "rules": {
            name: getattr(rules, name) for name in ("max_iterations", "min_passes", "max_spread")
        },
        "future_epics": [
            {"id": other.id, "title": other.title}
            for other in desk.plan.in_order()
            if other.state is EpicState.PLANNED and other is not epic
        ],
    }


def _handoff(desk: EpicSession, epic: Epic) -> Document:
    """The layers as they were fixed, whatever has been done to the file."""
    handoff = Handoff(desk, epic)
    try:
        working = handoff.working
    except AdrlError as error:
        desk.workspace.warn(error.message)
        working = ""
    layers = epic.layers.model_dump() if epic.layers else {}
    return {"path": str(handoff.file), "intact": handoff.is_intact, **layers, "working": working}


def _prospect(desk: EpicSession, epic: Epic, signal: str) -> Document:
    """What the real guards say to the best payload that could be sent."""
    role = SENDERS[signal]
    named: Document = {"signal": signal, "role": role and role.value}
    case = case_for(desk, epic, signal, Call("", dt.datetime.now(dt.UTC)))
    if signal not in epic_machine.allowed_signals(epic):
        return named | _why_not(epic_machine.no_such_move(case))
    named["schema"] = PAYLOADS[signal].model_json_schema()
    refusals = []
    for payload in _stand_ins(case):
        try:
            return named | {"to": epic_machine.destination(replace(case, payload=payload)).value}
        except Refusal as refusal:
            refusals.append(refusal)
    return named | _why_not(refusals[0])


def _stand_ins(case: EpicCase) -> Iterator[Payload]:
    model = PAYLOADS[case.signal]
    if model is Choice:
        for option_id in [option.id for option in case.epic.live_options] or [""]:
            yield Choice.model_construct(option=option_id, rationale="")
    elif model is Approval:
        retrospective = {"next_epic": "", "decomposability": ""}
        yield Approval.model_validate(
            {"verdict": "confirmed", "evidence": "any", "retrospective": retrospective}
        )
    else:
        yield Nothing()


def _why_not(refusal: Refusal) -> Document:
    return {"code": refusal.code, "message": refusal.message, "hint": refusal.hint}


def _is_taken(epic: Epic, op: str) -> bool:
    if op == "triage":
        return bool(epic.items(FeedbackStatus.UNTRIAGED, FeedbackStatus.FIX_NOW))
    try:
        if op in epic_inputs.TAKEN_IN:
            epic_inputs.check_taken(epic, op)
    except Refusal:
        return False
    return True

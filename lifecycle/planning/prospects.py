"""Which signals would go through now, found by running the real guards and changing nothing."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from lifecycle.core.adr.case import Call
from lifecycle.core.epic import machine as epic_machine
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.payloads import PAYLOADS, Choice, Payload
from lifecycle.core.epic.vocabulary import SENDERS
from lifecycle.core.errors import Refusal
from lifecycle.planning import hypotheses
from lifecycle.planning.brief_types import Prospect
from lifecycle.planning.operations import case_for
from lifecycle.planning.session import EpicSession
from lifecycle.service.writing import reserved_events

#: Values that satisfy every signal's required fields, and no guard objects to.
_BLAMELESS: Final = {
    **dict.fromkeys(("evidence", "constraint", "reason"), "any"),
    "verdict": "confirmed",
}


def prospect_of(session: EpicSession, epic: Epic, signal: str, actor: str = "") -> Prospect:
    """For the best input that could be sent. The default actor is the first with the role."""
    role = SENDERS[signal]
    named: Prospect = {"signal": signal, "role": role.value if role else None}
    actor = actor or (session.plan.rules.actors[role][0] if role else "")
    call = Call(actor, dt.datetime.now(dt.UTC), reserved=reserved_events(session.workspace))
    case = case_for(session, epic, signal, call)
    refusals = []
    if signal in epic_machine.allowed_signals(epic):
        named["schema"] = PAYLOADS[signal].model_json_schema()
        for payload in _stand_ins(epic, signal):
            try:
                state = epic_machine.destination(replace(case, payload=payload))
                hypotheses.rehearse(session, replace(case, payload=payload))
            except Refusal as refusal:
                refusals.append(refusal)
            else:
                return {**named, "to": state.value}
    first = refusals[0] if refusals else epic_machine.no_such_move(case)
    return {**named, "code": first.code, "message": first.message, "hint": first.hint}


def sendable(session: EpicSession, epic: Epic, actor: str) -> list[str]:
    """The signals that this actor has the role for, and whose guards can pass."""
    roles = (None, *session.plan.rules.roles_of(actor))
    own = (signal for signal in epic_machine.allowed_signals(epic) if SENDERS[signal] in roles)
    return [signal for signal in own if "to" in prospect_of(session, epic, signal, actor)]


def _stand_ins(epic: Epic, signal: str) -> Iterator[Payload]:
    model = PAYLOADS[signal]
    if model is Choice:
        for option_id in [option.id for option in epic.live_options] or [""]:
            yield Choice.model_construct(option=option_id, rationale="")
    else:
        yield model.model_construct(None, **_BLAMELESS)

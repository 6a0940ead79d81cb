"""`epic next`: all that an agent needs in order to take its turn."""

from typing import Final, cast

from lifecycle.core.epic import inputs
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.payloads import PAYLOADS
from lifecycle.core.epic.vocabulary import SENDERS, EpicState, FeedbackStatus, Role
from lifecycle.core.errors import AdrlError
from lifecycle.enforce.results import Violation
from lifecycle.planning.constraints import constraints_on
from lifecycle.planning.handoff import PAUSE, Handoff
from lifecycle.planning.operations import findings_in
from lifecycle.planning.results import Brief, Json
from lifecycle.planning.session import EpicSession
from lifecycle.planning.turns import inputs_of, prospect_of, turn_of
from lifecycle.planning.views import option_view, summary_of, without_scores

_RULES: Final = {"max_iterations", "min_passes", "max_spread", "min_score"}
_HYPOTHESIS: Final = {"id", "title", "status", "decision", "rationale", "caveats"}
_ESCALATED: Final = (
    "The planner has your escalation. Go on with the work that does not depend on the approach, "
    "such as tests of the acceptance criteria."
)


def nothing_due() -> Brief:
    nobody = dict.fromkeys(("id", "state", "adr", "role", "actor"))
    nothing: Json = {"meanwhile": {}, "allowed": [], "blocked": [], "inputs": [], "context": {}}
    return cast(Brief, nobody | {"due": False, "task": "Nothing: no epic is open."} | nothing)


def brief_for(session: EpicSession, epic: Epic) -> Brief:
    plan = session.plan
    if plan.loop_call and plan.loop_call.option and plan.loop_call.epic == epic.id:
        return _brief_for_a_pass(session, without_scores(epic), plan.loop_call.option)
    turn = turn_of(plan, epic)
    signals = [prospect_of(session, epic, signal) for signal in SENDERS]
    ops = inputs_of(turn.role) if turn.role else ()
    return {
        **summary_of(plan, epic),
        "actor": plan.rules.actors[Role(turn.role)][0] if turn.role else turn.signer,
        "due": turn.is_due,
        "task": turn.task,
        "meanwhile": _meanwhile(epic),
        "allowed": [signal for signal in signals if "to" in signal],
        "blocked": [signal for signal in signals if "to" not in signal],
        "inputs": [_schema_of(op) for op in ops if _is_taken(epic, op)],
        "context": _context(session, epic),
    }


def planning_context(session: EpicSession, epic: Epic) -> Json:
    """What an option is evaluated against."""
    return {
        "title": epic.title,
        "intent": epic.intent,
        "acceptance_criteria": epic.acceptance_criteria,
        "definition_of_done": epic.definition_of_done,
        **constraints_on(session, epic),
        "quality": session.settings.quality,
        "options": [option_view(session.plan, epic, option) for option in epic.options],
        "escalations": [each.model_dump() for each in epic.escalations],
    }


def _brief_for_a_pass(session: EpicSession, epic: Epic, option_id: str) -> Brief:
    """It leaves out whatever could give away a score, a rival or the planner's leaning."""
    context = _context(session, epic)
    context["options"] = [o for o in context["options"] if o["id"] == option_id or o["failure"]]
    context["handoff"], context["notes"], context["feedback"] = None, [], []
    if context["hypothesis"]:
        context["hypothesis"]["rationale"] = ""
    return {
        **summary_of(session.plan, epic),
        "actor": session.plan.rules.actors[Role.PLANNER][0],
        "due": True,
        "task": f"Make one pass on option {option_id}, with `evaluate`.",
        "meanwhile": {},
        "allowed": [],
        "blocked": [],
        "inputs": [_schema_of("evaluate")],
        "context": context,
    }


def _meanwhile(epic: Epic) -> dict[str, str]:
    if epic.state is not EpicState.BLOCKED:
        return {}
    if epic.failure:
        return {"implementer": PAUSE}
    return {"implementer": _ESCALATED} if epic.escalation and epic.escalation.constraint else {}


def _context(session: EpicSession, epic: Epic) -> Json:
    record = session.hypothesis(epic)
    feedback = epic.items(FeedbackStatus.UNTRIAGED, FeedbackStatus.FIX_NOW)
    return {
        **planning_context(session, epic),
        "hypothesis": record and record.model_dump(mode="json", include=_HYPOTHESIS),
        "handoff": _handoff(session, epic),
        "feedback": [{"id": i.id, "text": i.text, "status": i.status.value} for i in feedback],
        "notes": [note.model_dump() for note in epic.notes],
        "iterations": epic.iterations,
        "rules": session.plan.rules.model_dump(include=_RULES),
        "future_epics": [
            {"id": other.id, "title": other.title}
            for other in session.plan.in_order()
            if other.state is EpicState.PLANNED and other.id != epic.id
        ],
        "findings": _findings(session, epic),
    }


def _findings(session: EpicSession, epic: Epic) -> list[Violation]:
    try:
        return findings_in(session, epic) if epic.state is EpicState.IMPLEMENTED else []
    except AdrlError as error:
        session.workspace.warn(f"The work was not checked against the rules: {error.message}")
        return []


def _handoff(session: EpicSession, epic: Epic) -> Json | None:
    """The layers as they were fixed, whatever has been done to the file."""
    if epic.layers is None:
        return None
    handoff = Handoff(session, epic)
    try:
        working = handoff.working
    except AdrlError as error:
        session.workspace.warn(error.message)
        working = ""
    state = {"path": str(handoff.file), "intact": handoff.is_intact}
    return state | epic.layers.model_dump() | {"working": working}


def _schema_of(op: str) -> Json:
    return {"op": op, "schema": PAYLOADS[op].model_json_schema()}


def _is_taken(epic: Epic, op: str) -> bool:
    if op == "triage":
        return bool(epic.items(FeedbackStatus.UNTRIAGED, FeedbackStatus.FIX_NOW))
    is_fixed = op == "edit" and epic.decision
    return op == "add" or (epic.state in inputs.TAKEN_IN[op] and not is_fixed)

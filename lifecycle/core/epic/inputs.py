"""The writes that move no state. Each says whether it changed anything."""

from dataclasses import replace
from itertools import count
from typing import Final

from lifecycle.core.adr.guards import Call
from lifecycle.core.epic import guards, payloads, vocabulary
from lifecycle.core.epic.model import Debt, Epic, Feedback, Note, Option, Pass
from lifecycle.core.epic.plan import Plan
from lifecycle.core.epic.vocabulary import OPEN_STATES, PAUSED_STATES, EpicState, FeedbackStatus
from lifecycle.core.errors import BadInput, Refusal

_STUB_TITLE_CHARS: Final = 80
_PLANNING_STATES: Final = (EpicState.PLANNED, *PAUSED_STATES)
#: The states in which each input is taken. A cancelled epic's feedback can still hold up its lane.
TAKEN_IN: Final[dict[str, tuple[EpicState, ...]]] = {
    "edit": _PLANNING_STATES,
    "options": _PLANNING_STATES,
    "evaluate": _PLANNING_STATES,
    "note": OPEN_STATES,
    "triage": tuple(EpicState),
}
_TRIAGED_AS: Final = {
    "fix_now": FeedbackStatus.FIX_NOW,
    "defer": FeedbackStatus.DEFERRED,
    "learning": FeedbackStatus.LEARNING,
}


def check_taken(epic: Epic, op: str) -> None:
    if op == "edit" and epic.decision:
        raise Refusal(
            "intent_is_fixed",
            f"{epic.id} has been decided, so it can no longer be edited.",
            "Add another epic for the new intent, and cancel this one if it is obsolete.",
        )
    if epic.state not in TAKEN_IN[op]:
        raise Refusal(
            "illegal_input",
            f"{epic.id} is {epic.state}, so it cannot take `{op}`.",
            f"`{op}` needs an epic that is {' or '.join(TAKEN_IN[op])}.",
        )


def take(plan: Plan, epic: Epic, op: str, values: object, call: Call) -> bool:
    check_taken(epic, op)
    if op == "triage":
        guards.actor_may_triage(plan, call.actor)
    payload = payloads.payload_for(op, values)
    before = epic.model_copy(deep=True)
    match payload:
        case payloads.Amendment():
            for name, value in payload.model_dump(exclude_none=True).items():
                setattr(epic, name, value)
        case payloads.Proposals():
            _replace_options(epic, payload.options)
        case payloads.Evaluation():
            _add_pass(plan, epic, payload, call)
            call = replace(call, key=plan.loop_call.key) if plan.loop_call else call
        case payloads.Observation():
            _add_note(epic, payload, call)
        case payloads.Triage():
            _triage(plan, epic, payload, call)
    if epic != before:
        plan.record(epic, op, payload, call)
    return epic != before


def add(plan: Plan, epic_id: str, values: object, call: Call) -> bool:
    outline = payloads.payload_for("add", values)
    # Names that differ only in case are one file on macOS and Windows.
    for taken in (*plan.epics, *plan.unreadable):
        if taken.casefold() == epic_id.casefold():
            history = plan.get(taken).history
            if taken == epic_id and history and history[0].digest == outline.digest():
                return False
            raise Refusal(
                "epic_exists",
                f"There is already an epic {taken}.",
                f"Change it with `adrl epic edit {taken}`, or use another id.",
            )
    last = max((epic.order for epic in plan.epics.values()), default=0)
    epic = Epic(id=epic_id, **{"order": last + 1} | outline.model_dump(exclude_none=True))
    epic.definition_of_done = epic.definition_of_done or list(plan.rules.definition_of_done)
    plan.epics[epic_id] = epic
    plan.record(epic, "add", outline, call)
    return True


def _replace_options(epic: Epic, proposals: list[payloads.Proposal]) -> None:
    failed = [option for option in epic.options if option.failure]
    earlier = [*epic.live_options, *epic.withdrawn]
    live = []
    for proposal in proposals:
        if any(option.proposal() == proposal for option in failed):
            continue
        _check_is_not_a_failed_one(proposal, failed)
        # Neither a new id nor a spell of absence is a revision, so the passes stay.
        same = (o for o in earlier if o.proposal() == proposal.model_copy(update={"id": o.id}))
        taken = {other.id for other in proposals} - {proposal.id}
        passes = next((option.passes for option in same if option.id not in taken), [])
        live.append(Option(**proposal.model_dump(), passes=list(passes)))
    kept = [made for option in live for made in option.passes]
    epic.options = [*failed, *live]
    epic.withdrawn = [
        option for option in earlier if option.passes and option.passes[0] not in kept
    ]


def _check_is_not_a_failed_one(proposal: payloads.Proposal, failed: list[Option]) -> None:
    for option in failed:
        is_copy = (option.title, option.approach) == (proposal.title, proposal.approach)
        if is_copy or option.id == proposal.id:
            raise Refusal(
                "failed_option",
                f"`options`: {proposal.id} would bring back option {option.id}, which has failed.",
                "It stays as a learning. Give a different approach under a new `id`.",
            )


def _add_pass(plan: Plan, epic: Epic, evaluation: payloads.Evaluation, call: Call) -> None:
    option = guards.live_option(epic, evaluation.option, BadInput)
    guards.pass_is_independent(plan, epic, option.id)
    findings = evaluation.model_dump(exclude={"option"})
    option.passes.append(Pass(step=plan.next_step(), actor=call.actor, **findings))


def _add_note(epic: Epic, observation: payloads.Observation, call: Call) -> None:
    stated = observation.assumption
    assumption = observation.text if stated is True else stated or ""
    note = Note(actor=call.actor, text=observation.text, assumption=assumption)
    if epic.notes[-1:] != [note] or epic.history[-1].event != "note":
        epic.notes.append(note)


def _triage(plan: Plan, epic: Epic, triage: payloads.Triage, call: Call) -> None:
    item, status = _item(epic, triage.item), _TRIAGED_AS[triage.as_]
    if triage.epic and status is not FeedbackStatus.DEFERRED:
        raise BadInput("bad_input", "`epic` goes only with `as: defer`.", "Leave it out.")
    waits_for = next((debt.epic for debt in plan.debt if debt.id == item.debt), None)
    if item.status is status and triage.epic in (None, waits_for):
        return
    if item.status not in (FeedbackStatus.UNTRIAGED, FeedbackStatus.FIX_NOW):
        raise Refusal(
            "already_triaged",
            f"`item`: {item.id} is already settled, as {item.status}.",
            f"`adrl epic show {epic.id}` lists the items that are open.",
        )
    if status is FeedbackStatus.FIX_NOW and epic.state not in OPEN_STATES:
        message = f"`as`: {epic.id} is {epic.state}, so nothing in it will be fixed."
        raise Refusal("illegal_input", message, "Use `defer` or `learning`.")
    if status is FeedbackStatus.DEFERRED:
        item.debt = _register_debt(plan, epic, item, triage.epic, call)
    item.status = status


def _item(epic: Epic, item_id: str) -> Feedback:
    for item in epic.feedback:
        if item.id.casefold() == item_id.casefold():
            return item
    untriaged = ", ".join(item.id for item in epic.items(FeedbackStatus.UNTRIAGED)) or "none"
    message = f"`item`: {epic.id} has no feedback item {item_id!r}."
    raise BadInput("unknown_item", message, f"Untriaged items: {untriaged}.")


def _register_debt(plan: Plan, epic: Epic, item: Feedback, named: str | None, call: Call) -> str:
    stem = f"{epic.id[: vocabulary.MAX_ID_CHARS - 12].rstrip('.')}-debt-"
    future_id = vocabulary.checked_id(
        named or unused_id(stem, [*plan.epics, *plan.unreadable]), "epic"
    )
    if future_id not in plan.epics:
        title = f"Debt: {item.text}"
        title = title if len(title) <= _STUB_TITLE_CHARS else f"{title[:_STUB_TITLE_CHARS]}..."
        stub = {"title": title, "intent": item.text, "lane": epic.lane}
        add(plan, future_id, stub, replace(call, key=""))
    future = plan.get(future_id)
    if future is epic or future.state not in OPEN_STATES:
        raise Refusal(
            "not_a_future_epic",
            f"`epic`: debt cannot wait for {future_id}, which is "
            f"{'the epic that it came from' if future is epic else future.state}.",
            "Name another open epic, or leave `epic` out to get a stub.",
        )
    debt_id = unused_id("D", [debt.id for debt in plan.debt])
    plan.debt.append(Debt(id=debt_id, text=item.text, source=epic.id, epic=future_id))
    return debt_id


def unused_id(stem: str, taken: list[str]) -> str:
    folded = set(map(str.casefold, taken))
    return next(f"{stem}{n}" for n in count(1) if f"{stem}{n}".casefold() not in folded)

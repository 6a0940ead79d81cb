"""Applying a signal: check the role, the move, the payload and the guards, then run the effects."""

from collections.abc import Callable
from dataclasses import replace
from typing import Final

from lifecycle.core.adr.vocabulary import Verdict
from lifecycle.core.epic import guards as guard
from lifecycle.core.epic import model, payloads
from lifecycle.core.epic.guards import EpicCase
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.payloads import payload_for
from lifecycle.core.epic.plan import why_rivals_lost
from lifecycle.core.epic.vocabulary import (
    ALIASES,
    OPEN_STATES,
    PAUSED_STATES,
    SENDERS,
    WORKING_STATES,
    FeedbackStatus,
)
from lifecycle.core.epic.vocabulary import EpicState as State
from lifecycle.core.errors import BadInput, Refusal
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
    guard.passes_support_the_option,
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


def allowed_signals(epic: Epic) -> list[str]:
    """Those that its state has a move for, whoever sends them and whatever the guards say."""
    signals = EPIC_TABLE.allowed(epic.state)
    return [signal for signal in signals if signal != "rework" or was_verified(epic)]


def signal_named(name: str) -> str:
    signal = ALIASES.get(name, name)
    if signal not in SENDERS:
        raise BadInput(
            "unknown_signal",
            f"`signal`: there is no signal {name[:80]!r}.",
            f"The signals are: {', '.join(SENDERS)}.",
        )
    return signal


def fire(case: EpicCase, values: object) -> EpicCase | None:
    """Move the epic, and give the case with its payload. None where it repeats the last signal."""
    epic = case.epic
    for entry_guard in ENTRY_GUARDS:
        entry_guard(case)
    if _repeats_last_signal(case, values):
        return None
    if case.signal not in allowed_signals(epic):
        raise no_such_move(case)
    case = replace(case, payload=payload_for(case.signal, values))
    before, epic.state = epic.state, destination(case)
    epic.reason = case.payload.reason if isinstance(case.payload, payloads.Reason) else ""
    if epic.state in WORKING_STATES:
        epic.resumes_at = epic.state
    for effect in _EFFECTS.get(case.signal, ()):
        effect(case)
    case.plan.record(epic, case.signal, case.payload, case.call, before)
    return case


def destination(case: EpicCase) -> State:
    """Run the guards, and change nothing."""
    state = EPIC_TABLE.fire(case.epic.state, case.signal, case)
    if state is None:
        raise no_such_move(case)
    return state


def no_such_move(case: EpicCase) -> Refusal:
    epic = case.epic
    allowed = [f"{name} ({SENDERS[name] or 'anyone'})" for name in allowed_signals(epic)]
    return Refusal(
        "illegal_transition",
        f"{epic.id} is {epic.state}, so it cannot take `{case.signal}`.",
        f"It can take: {', '.join(allowed)}." if allowed else "Add a new epic for further work.",
    )


def _repeats_last_signal(case: EpicCase, values: object) -> bool:
    last = case.epic.last_signal
    if last is None or last.event != case.signal or last.to is not case.epic.state:
        return False
    try:
        return last.digest == payload_for(case.signal, values).digest()
    except BadInput:
        return False


def _decide(case: EpicCase) -> None:
    choice, epic = case.carrying(payloads.Choice), case.epic
    chosen = next(option for option in epic.options if option.id == choice.option)
    rivals = why_rivals_lost(case.plan, epic, choice)
    details = choice.model_dump(exclude={"option"}) | {"rivals": rivals}
    if epic.decision and not choice.scope:
        # The record first, since its scope may have been edited since the decision.
        details["scope"] = (case.hypothesis and case.hypothesis.scope) or epic.decision.scope
    epic.decisions.append(model.Decision(at=case.call.now, option=chosen.proposal(), **details))


def _escalate(case: EpicCase) -> None:
    obstacle, actor = case.carrying(payloads.Obstacle), case.call.actor
    raised = model.Escalation(step=case.plan.next_step(), actor=actor, **obstacle.model_dump())
    case.epic.escalations.append(raised)
    case.epic.reason = f"{actor} cannot go on: {obstacle.evidence}"


def _answer_escalation(case: EpicCase) -> None:
    if raised := case.epic.escalation:
        given = (
            case.payload.answer if isinstance(case.payload, payloads.Answer) else case.epic.reason
        )
        raised.outcome, raised.answer = "answered", given
    elif isinstance(case.payload, payloads.Answer) and case.payload.answer:
        case.epic.notes.append(model.Note(actor=case.call.actor, text=case.payload.answer))


def _uphold_escalation(case: EpicCase) -> None:
    """Choosing another option over an obstacle is the ruling that the old one has failed."""
    epic, raised = case.epic, case.epic.escalation
    if raised is None or epic.decision is None:
        return
    raised.outcome = "redecided"
    if raised.constraint and epic.decision.option.id != case.carrying(payloads.Choice).option:
        _mark_failed(epic, raised.step, raised.evidence, raised.constraint)


def _complete(case: EpicCase) -> None:
    for item in case.epic.items(FeedbackStatus.FIX_NOW):
        item.status = FeedbackStatus.FIXED
    if summary := case.carrying(payloads.Completion).summary:
        case.epic.notes.append(model.Note(actor=case.call.actor, text=summary))


def _approve(case: EpicCase) -> None:
    approval = case.carrying(payloads.Approval)
    findings = approval.model_dump(exclude={"feedback"})
    review = model.Review(step=case.plan.next_step(), sign_off=list(case.sign_off), **findings)
    case.epic.reviews.append(review)
    _add_feedback(case, approval.feedback, FeedbackStatus.UNTRIAGED)


def _send_back(case: EpicCase) -> None:
    epic = case.epic
    _add_feedback(case, case.carrying(payloads.Defects).feedback, FeedbackStatus.FIX_NOW)
    epic.iterations += 1
    # Also when it is blocked: what waits then is the fixes, not another review.
    epic.resumes_at = State.IN_PROGRESS
    if epic.state is State.BLOCKED:
        epic.reason = (
            f"The implementation failed review {epic.iterations} times, "
            f"past the iteration cap of {case.plan.rules.max_iterations}."
        )


def _add_feedback(case: EpicCase, comments: list[payloads.Comment], status: FeedbackStatus) -> None:
    items, step = case.epic.feedback, case.plan.next_step()
    for comment in comments:
        items.append(
            model.Feedback(id=f"F{len(items) + 1}", step=step, text=comment.text, status=status)
        )


def _fail_option(case: EpicCase) -> None:
    dead_end = case.carrying(payloads.DeadEnd)
    _mark_failed(case.epic, case.plan.next_step(), dead_end.evidence, dead_end.constraint)
    _add_feedback(case, dead_end.feedback, FeedbackStatus.UNTRIAGED)


def _mark_failed(epic: Epic, step: int, evidence: str, constraint: str) -> None:
    if epic.decision is None:
        return
    # From the decision, since the options may have been replaced while the epic was paused.
    chosen, known = epic.decision.option, [*epic.options, *epic.withdrawn]
    passes = next((option.passes for option in known if option.proposal() == chosen), [])
    revisions = [option for option in epic.options if option.id == chosen.id and option.passes]
    epic.withdrawn = [o for o in (*epic.withdrawn, *revisions) if o.proposal() != chosen]
    failure = model.Failure(step=step, evidence=evidence, constraint=constraint)
    failed = model.Option(**chosen.model_dump(), passes=passes, failure=failure)
    epic.options = [failed, *(option for option in epic.options if option.id != chosen.id)]


def _explain_failure(case: EpicCase) -> None:
    epic = case.epic
    if epic.decision and epic.failure:
        epic.reason = f"Option {epic.decision.option.id} failed: {epic.failure.evidence}"


def _invalidate(case: EpicCase) -> None:
    found = case.carrying(payloads.Invalidation).model_dump(include={"evidence", "retrospective"})
    review = model.Review(step=case.plan.next_step(), verdict=Verdict.INVALIDATED.value, **found)
    case.epic.reviews.append(review)


def _close_debt(case: EpicCase) -> None:
    for item in case.plan.open_debt():
        if item.epic == case.epic.id:
            item.closed_at = case.call.now


def _reset_iterations(case: EpicCase) -> None:
    case.epic.iterations = 0


_EFFECTS: Final[dict[str, tuple[Callable[[EpicCase], None], ...]]] = {
    "lisa_ready": (_decide, _reset_iterations),
    "lisa_redecide": (_uphold_escalation, _decide, _reset_iterations),
    "ralph_done": (_complete,),
    "ralph_blocked": (_escalate,),
    "rework": (_answer_escalation,),
    "bart_ok": (_approve,),
    "bart_fail_implementation": (_send_back,),
    "bart_fail_viability": (_fail_option, _explain_failure),
    "bart_fail_adr": (_fail_option, _explain_failure, _invalidate),
    "lovejoy_merge": (_close_debt,),
    "resume": (_reset_iterations, _answer_escalation, _explain_failure),
}

"""The guards of the epic machine. Each refuses with a code, a reason and the next step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final, TypeVar

from lifecycle.core.adr.guards import Call
from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus, Verdict
from lifecycle.core.epic.model import Epic, Option
from lifecycle.core.epic.payloads import Approval, Choice, Nothing, Payload
from lifecycle.core.epic.plan import Plan, Tally
from lifecycle.core.epic.vocabulary import SENDERS, EpicState, FeedbackStatus, Role
from lifecycle.core.errors import AdrlError, Refusal

Carried = TypeVar("Carried", bound=Payload)

#: The refusal's code for each standing that rules an option out.
_RULED_OUT: Final = {
    "not_viable": "option_not_viable",
    "unstable": "unstable_option",
    "below_floor": "score_too_low",
}


@dataclass(frozen=True)
class EpicCase:
    plan: Plan
    epic: Epic
    signal: str
    call: Call
    #: The ADR of the epic's latest decision, if it can be found.
    hypothesis: ADREntity | None = None
    #: Whether the handoff's file still holds the layers that were fixed.
    handoff_is_intact: bool = True
    #: Finds where the work breaks a written rule. Called only by the guard, since it reads a diff.
    broken_rules: Callable[[], list[str]] = list
    #: Who must accept the record, if this actor's verdict cannot.
    sign_off: tuple[str, ...] = ()
    payload: Payload = field(default_factory=Nothing)

    def carrying(self, kind: type[Carried]) -> Carried:
        if not isinstance(self.payload, kind):
            raise TypeError(f"`{self.signal}` does not carry a {kind.__name__}")
        return self.payload


def actor_has_the_role(case: EpicCase) -> None:
    role = SENDERS[case.signal]
    actors = case.plan.rules.actors[role] if role else []
    if role and role not in case.plan.rules.roles_of(case.call.actor):
        raise Refusal(
            "wrong_role",
            f"`{case.signal}` is for the {role} ({', '.join(actors)}), "
            f"and `actor` is {case.call.actor}.",
            f"Have the {role} send it, with --actor {actors[0]}; "
            f"`adrl epic next {case.epic.id}` says whose turn it is.",
        )


def actor_may_triage(plan: Plan, actor: str) -> None:
    """A person with no role may triage. Whoever the feedback is for or from may not."""
    roles, planner = plan.rules.roles_of(actor), plan.rules.actors[Role.PLANNER][0]
    if roles and Role.PLANNER not in roles:
        raise Refusal(
            "wrong_role",
            f"{actor} is the {roles[0]}, and so may not triage feedback.",
            f"Have the planner triage it, with --actor {planner}. Object with `adrl epic note`.",
        )


def pass_is_independent(plan: Plan, epic: Epic, option_id: str) -> None:
    asked = plan.loop_call
    if asked and (
        (asked.epic, asked.option) != (epic.id, option_id) or epic.step_with_key(asked.key)
    ):
        raise Refusal(
            "pass_not_independent",
            "In the loop each pass is a call of its own, and this call has none left to make "
            f"on option {option_id}.",
            "End your turn. The loop asks for each pass, and then for the decision.",
        )


def has_acceptance_criteria(case: EpicCase) -> None:
    if not case.epic.acceptance_criteria:
        raise Refusal(
            "no_acceptance_criteria",
            f"{case.epic.id} has no `acceptance_criteria`, so no review could settle it.",
            f"Add them with `adrl epic edit {case.epic.id} --input FILE`.",
        )


def has_enough_options(case: EpicCase) -> None:
    count, least = len(case.epic.live_options), 1 if case.epic.decision else 2
    if not least <= count <= 3:
        raise Refusal(
            "too_few_options" if count < least else "too_many_options",
            f"A decision needs {least} to 3 live `options`, and {case.epic.id} has {count}.",
            f"Set them with `adrl epic options {case.epic.id} --input FILE`.",
        )


def lane_is_clear(case: EpicCase) -> None:
    for problem in case.plan.unreadable.values():
        message = f"An epic that may be in this lane cannot be read. {problem.message}"
        raise Refusal("lane_unknown", message, problem.hint)
    for other in case.plan.holding_up(case.epic):
        untriaged = other.items(FeedbackStatus.UNTRIAGED)
        state = (
            "waits for its sign-off" if other.state is EpicState.VERIFIED else f"is {other.state}"
        )
        why = "has feedback that is not triaged" if untriaged else state
        raise Refusal(
            "lane_busy",
            f"It is too early for {case.epic.id}: {other.id}, in the same lane, {why}.",
            f"Settle {other.id} first (`adrl epic next {other.id}`), defer it, "
            "or use another `lane` for parallel work.",
        )


def was_decided_before(case: EpicCase) -> None:
    if case.epic.decision is None:
        raise Refusal(
            "no_earlier_decision",
            f"{case.epic.id} has never been decided, so there is nothing to decide again.",
            "Send `resume`, then `lisa_ready`.",
        )


def live_option(epic: Epic, option_id: str, unknown: type[AdrlError]) -> Option:
    """`unknown` is the kind of error to raise if the epic has no such option."""
    option = epic.option(option_id)
    live = ", ".join(other.id for other in epic.live_options) or "none"
    hint = f"Live options: {live}. Set others with `adrl epic options {epic.id}`."
    if option is None:
        raise unknown("unknown_option", f"`option`: {epic.id} has no option {option_id!r}.", hint)
    if option.failure:
        message = f"`option`: {option_id} has failed, and taught: {option.failure.constraint}"
        raise Refusal("failed_option", message, hint)
    return option


def option_is_live(case: EpicCase) -> None:
    live_option(case.epic, case.carrying(Choice).option, Refusal)


def rivals_exist(case: EpicCase) -> None:
    for name in case.carrying(Choice).rivals:
        if case.epic.option(name) is None:
            known = ", ".join(option.id for option in case.epic.options)
            message = f"`rivals`: {case.epic.id} has no option {name!r}."
            raise Refusal("unknown_option", message, f"Its options are: {known}.")


def has_enough_passes(case: EpicCase) -> None:
    count, least = len(_tally(case).passes), case.plan.rules.min_passes
    if count < least:
        raise Refusal(
            "too_few_passes",
            f"Option {case.carrying(Choice).option} has {count} of the {least} passes it needs "
            "since its last revision and the lane's last retrospective or new constraint.",
            f"Add passes with `adrl epic evaluate {case.epic.id}`.",
        )


def passes_support_the_option(case: EpicCase) -> None:
    tally, rules = _tally(case), case.plan.rules
    if code := _RULED_OUT.get(tally.standing(rules)):
        raise Refusal(
            code,
            f"Option {case.carrying(Choice).option} is ruled out. {tally.objection(rules)}",
            "More passes cannot outvote that. Choose another option, or revise this one with "
            f"`adrl epic options {case.epic.id}` and evaluate it again.",
        )


def rivals_are_evaluated(case: EpicCase) -> None:
    """Only in the loop. A person may turn an option down unscored, and is warned."""
    lacking = case.plan.lacking_passes(case.epic) if case.plan.loop_call else []
    if rivals := [option.id for option in lacking if option.id != case.carrying(Choice).option]:
        raise Refusal(
            "too_few_passes",
            f"In the loop every live option is evaluated, and {', '.join(rivals)} lacks passes.",
            "End your turn. The loop asks for each pass, and then for the decision.",
        )


def handoff_is_as_fixed(case: EpicCase) -> None:
    if not case.handoff_is_intact:
        raise Refusal(
            "handoff_changed",
            f"The handoff of {case.epic.id} no longer holds the intent, approach and constraints "
            "that were fixed.",
            f"Restore them with `adrl epic handoff {case.epic.id}`, which keeps the working "
            "layer, and raise any objection with `adrl epic note`.",
        )


def hypothesis_can_be_confirmed(case: EpicCase) -> None:
    if case.hypothesis is None or case.hypothesis.status is ADRStatus.REJECTED:
        raise Refusal(
            "hypothesis_undecided",
            f"{case.epic.id} cannot be verified: its hypothesis, {case.epic.adr}, is "
            f"{'rejected' if case.hypothesis else 'missing'}.",
            "Restore the record's file, or have the planner send `block`, then `lisa_redecide`.",
        )


def partial_verdict_has_a_caveat(case: EpicCase) -> None:
    approval = case.carrying(Approval)
    if Verdict(approval.verdict) is Verdict.PARTIALLY_CONFIRMED and not approval.caveats:
        raise Refusal(
            "no_caveat",
            f"{case.epic.adr} cannot be partially confirmed without `caveats`.",
            "Name what did not hold, or use the verdict `confirmed`.",
        )


def no_rule_is_broken(case: EpicCase) -> None:
    if broken := case.broken_rules():
        more = f" (and {len(broken) - 3} more)" if broken[3:] else ""
        raise Refusal(
            "rule_broken",
            f"The work on {case.epic.id} breaks a written rule: {'; '.join(broken[:3])}{more}",
            "Send `bart_fail_implementation` with the findings as feedback.",
        )


def record_is_signed_off(case: EpicCase) -> None:
    epic = case.epic
    if not case.plan.lacks_sign_off(epic):
        return
    if case.plan.record_status(epic) is ADRStatus.PROPOSED:
        raise Refusal(
            "not_signed_off",
            f"{epic.adr} was confirmed, and waits for {' or '.join(epic.sign_off)} to accept it.",
            f"Have them run `adrl accept {epic.adr} --actor {epic.sign_off[0]}`.",
        )
    message = f"{epic.adr} was rejected at its sign-off, or is missing."
    raise Refusal("not_signed_off", message, "Have the planner send `block`, then `lisa_redecide`.")


def feedback_is_triaged(case: EpicCase) -> None:
    if items := case.epic.items(FeedbackStatus.UNTRIAGED):
        raise Refusal(
            "untriaged_feedback",
            f"{case.epic.id} has feedback that is not triaged: {', '.join(i.id for i in items)}.",
            f"Have the planner run `adrl epic triage {case.epic.id}` for each item.",
        )


def nothing_waits_to_be_fixed(case: EpicCase) -> None:
    if items := case.epic.items(FeedbackStatus.FIX_NOW):
        raise Refusal(
            "unfixed_feedback",
            f"{case.epic.id} has feedback waiting to be fixed: {', '.join(i.id for i in items)}.",
            "Have the planner send `rework`.",
        )


def _tally(case: EpicCase) -> Tally:
    option = case.epic.option(case.carrying(Choice).option)
    return Tally.of(case.plan, case.epic, option) if option else Tally([])

"""All of a project's epics together, with its debt and rules, and what their options score."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Annotated, Final, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from lifecycle.core.adr.guards import Call
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.epic.model import Debt, Epic, Option, Pass, Step
from lifecycle.core.epic.payloads import Choice, Payload, Retrospective, Scores, Texts
from lifecycle.core.epic.vocabulary import EpicState, FeedbackStatus, Role
from lifecycle.core.errors import AdrlError, BadInput

DEFAULT_ACTORS: Final = {
    Role.PLANNER: ["lisa"],
    Role.IMPLEMENTER: ["ralph"],
    Role.REVIEWER: ["bart"],
    Role.RELEASER: ["lovejoy"],
}
_DEFINITION_OF_DONE: Final = [
    "Every acceptance criterion has a test that passes.",
    "The work is committed and reviewed.",
]
_SETTLED: Final = (EpicState.VERIFIED, EpicState.DONE, EpicState.DEFERRED, EpicState.CANCELLED)

Standing = Literal["not_viable", "unstable", "needs_passes", "below_floor", "stable"]

#: A rival whose mean is higher by more than this scored clearly better.
_CLEAR_LEAD: Final = 0.1
_NOTES_CHARS: Final = 300


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Rules(Settings):
    """The settings under [epics] that the guards read."""

    roles: dict[Role, Annotated[Texts, Field(min_length=1)]] = Field(default_factory=dict)
    max_iterations: int = Field(default=5, ge=0)
    min_passes: int = Field(default=3, ge=1)
    max_spread: float = Field(default=0.2, ge=0, le=1)
    min_score: float = Field(default=0.3, ge=0, le=1)
    definition_of_done: Texts = _DEFINITION_OF_DONE

    @property
    def actors(self) -> dict[Role, list[str]]:
        return DEFAULT_ACTORS | self.roles

    def roles_of(self, actor: str) -> list[Role]:
        folded = actor.casefold()
        return [role for role in Role if folded in map(str.casefold, self.actors[role])]


class LoopCall(NamedTuple):
    """The call of `adrl loop run` that a write comes from. Stricter rules on passes apply."""

    epic: str
    #: The option that it was asked to evaluate, if it was.
    option: str = ""
    #: The key of its one pass.
    key: str = ""


@dataclass
class _Lane:
    epics: list[Epic] = field(default_factory=list)
    #: The decided epics whose evidence is not yet in.
    holders: list[Epic] = field(default_factory=list)
    #: The step of its last retrospective or new constraint.
    learned_at: int = 0


class Learning(NamedTuple):
    step: int
    epic: str
    text: str


@dataclass
class Plan:
    rules: Rules = field(default_factory=Rules)
    epics: dict[str, Epic] = field(default_factory=dict)
    debt: list[Debt] = field(default_factory=list)
    #: Why a file could not be read, by the id that its name gives.
    unreadable: dict[str, AdrlError] = field(default_factory=dict)
    loop_call: LoopCall | None = None
    #: The status of an epic's latest record, which a sign-off changes from outside the epic.
    record_status: Callable[[Epic], ADRStatus | None] = lambda epic: None
    # Worked out once for each write, or a listing would scan every epic for every epic.
    _lanes: dict[str, _Lane] | None = field(default=None, init=False)

    def get(self, epic_id: str) -> Epic:
        if epic_id in self.unreadable:
            raise self.unreadable[epic_id]
        if epic_id not in self.epics:
            raise BadInput(
                "not_found",
                f"There is no epic {epic_id!r}.",
                "`adrl epic list` shows the ids, and `adrl epic add` makes one.",
            )
        return self.epics[epic_id]

    def in_order(self) -> list[Epic]:
        return sorted(self.epics.values(), key=lambda epic: (epic.order, epic.id))

    def lane_of(self, epic: Epic) -> list[Epic]:
        return self._lane(epic).epics

    def holding_up(self, epic: Epic) -> list[Epic]:
        """The other epics in its lane whose evidence is not yet in."""
        return [other for other in self._lane(epic).holders if other.id != epic.id]

    def lacks_sign_off(self, epic: Epic) -> bool:
        """Its review left the acceptance to someone else, who has not given it."""
        unsigned = (None, ADRStatus.PROPOSED, ADRStatus.REJECTED)
        return bool(epic.sign_off) and self.record_status(epic) in unsigned

    def next_step(self) -> int:
        return 1 + max((step.number for e in self.epics.values() for step in e.history), default=0)

    def record(
        self, epic: Epic, event: str, payload: Payload, call: Call, before: EpicState | None = None
    ) -> None:
        """Add a write to the epic's history. `before` is given for a signal."""
        step = Step(
            number=self.next_step(),
            at=call.now,
            actor=call.actor,
            event=event,
            from_=before or epic.state,
            to=epic.state,
            reason=epic.reason if before else "",
            key=call.key,
            digest=payload.digest(),
        )
        epic.history.append(step)
        self._lanes = None

    def current_passes(self, epic: Epic, option: Option) -> list[Pass]:
        """Those made since the lane's last retrospective or new constraint."""
        return [made for made in option.passes if made.step > self._lane(epic).learned_at]

    def lacking_passes(self, epic: Epic) -> list[Option]:
        least = self.rules.min_passes
        return [o for o in epic.live_options if len(self.current_passes(epic, o)) < least]

    def open_debt(self) -> list[Debt]:
        return [item for item in self.debt if item.closed_at is None]

    def learnings(self) -> list[Learning]:
        """From every lane, oldest first."""
        found = (learning for epic in self.epics.values() for learning in learnings_of(epic))
        return sorted(found, key=lambda learning: learning.step)

    def _lane(self, epic: Epic) -> _Lane:
        if self._lanes is None:
            self._lanes = defaultdict(_Lane)
            for each in self.in_order():
                lane = self._lanes[each.lane]
                lane.epics.append(each)
                lane.holders += [each] if self._holds_its_lane(each) else []
                lane.learned_at = max([lane.learned_at, *_steps_of_learning(each)])
        return self._lanes[epic.lane]

    def _holds_its_lane(self, epic: Epic) -> bool:
        return epic.decision is not None and (
            epic.state not in _SETTLED
            or bool(epic.items(FeedbackStatus.UNTRIAGED))
            or (epic.state is EpicState.VERIFIED and self.lacks_sign_off(epic))
        )


def _steps_of_learning(epic: Epic) -> Iterator[int]:
    yield from (review.step for review in epic.reviews if review.retrospective)
    yield from (option.failure.step for option in epic.options if option.failure)
    # An escalation that the planner answered leaves the decision, and so the passes, standing.
    yield from (e.step for e in epic.escalations if e.constraint and e.outcome != "answered")


def learnings_of(epic: Epic) -> Iterator[Learning]:
    for option in epic.options:
        if failure := option.failure:
            text = f'{failure.constraint} (learned when "{option.title}" failed)'
            yield Learning(failure.step, epic.id, text)
    failed_at = {option.failure.step for option in epic.options if option.failure}
    for each in epic.escalations:
        if each.outcome == "redecided" and each.constraint and each.step not in failed_at:
            yield Learning(each.step, epic.id, each.constraint)
    for review in epic.reviews:
        if review.retrospective:
            yield from (Learning(review.step, epic.id, t) for t in _lessons(review.retrospective))
    for item in epic.items(FeedbackStatus.LEARNING):
        yield Learning(item.step, epic.id, item.text)


def _lessons(retrospective: Retrospective) -> Iterator[str]:
    if retrospective.next_epic:
        yield f"For the next epic: {retrospective.next_epic}"
    yield from (f"Wrong constraint: {text}" for text in retrospective.wrong_constraints)
    yield from (f"Failed assumption: {text}" for text in retrospective.invalidated_assumptions)
    if retrospective.decomposability:
        yield f"Decomposability: {retrospective.decomposability}"


class Tally(NamedTuple):
    passes: list[Pass]

    @classmethod
    def of(cls, plan: Plan, epic: Epic, option: Option) -> "Tally":
        return cls(plan.current_passes(epic, option))

    @property
    def is_viable(self) -> bool:
        return all(made.viable for made in self.passes)

    @property
    def means(self) -> dict[str, float]:
        return {name: _rounded(fmean(scores)) for name, scores in self._columns()}

    @property
    def mean(self) -> float:
        return _rounded(fmean(self.means.values())) if self.passes else 0.0

    @property
    def spreads(self) -> dict[str, float]:
        return {name: _rounded(max(scores) - min(scores)) for name, scores in self._columns()}

    @property
    def identical(self) -> int:
        """How many of the passes have the same scores and notes as another."""
        findings = [(made.viable, made.scores, made.notes) for made in self.passes]
        return sum(findings.count(each) > 1 for each in findings)

    def standing(self, rules: Rules) -> Standing:
        if not self.is_viable:
            return "not_viable"
        if max(self.spreads.values(), default=0) > rules.max_spread:
            return "unstable"
        if len(self.passes) < rules.min_passes:
            return "needs_passes"
        return "below_floor" if self.mean < rules.min_score else "stable"

    def objection(self, rules: Rules) -> str:
        """Why these passes rule the option out, if they do."""
        match self.standing(rules):
            case "not_viable":
                against = [made for made in self.passes if not made.viable]
                found = f"Found not viable in {len(against)} of {len(self.passes)} passes."
                return f"{found} {_notes(against)}".rstrip()
            case "unstable":
                name, spread = max(self.spreads.items(), key=lambda item: item[1])
                return f"Its passes disagree: `{name}` spreads by {spread:g}."
            case "below_floor":
                return f"It scored {self.mean:.2f}, below the floor of {rules.min_score:g}."
        return ""

    def _columns(self) -> Iterator[tuple[str, list[float]]]:
        for name in Scores.model_fields if self.passes else ():
            yield name, [getattr(made.scores, name) for made in self.passes]


def why_rivals_lost(plan: Plan, epic: Epic, choice: Choice) -> dict[str, str]:
    """The planner's own reason for each, then what its passes show."""
    tallies = {option.id: Tally.of(plan, epic, option) for option in epic.live_options}
    winner = tallies.pop(choice.option)
    reasons = {
        rival: (choice.rivals.get(rival), tally.objection(plan.rules) or _compared(tally, winner))
        for rival, tally in tallies.items()
    }
    return {rival: " ".join(filter(None, parts)) for rival, parts in reasons.items() if any(parts)}


def copied_passes(plan: Plan, epic: Epic, option_id: str) -> list[str]:
    """A sentence if some passes may be copies. The loop asks for each in a call of its own."""
    option = epic.option(option_id)
    tally = Tally.of(plan, epic, option) if option and not plan.loop_call else Tally([])
    if not tally.identical:
        return []
    return [
        f"{tally.identical} of the {len(tally.passes)} evaluation passes on option {option_id} are "
        "identical, so they may be copies and not independent judgements."
    ]


def doubts_about(plan: Plan, epic: Epic, choice: Choice) -> Iterator[str]:
    """Warnings on a choice that the guards allow."""
    tallies = {option.id: Tally.of(plan, epic, option) for option in epic.live_options}
    winner = tallies.pop(choice.option)
    for rival, tally in tallies.items():
        if not tally.passes and rival not in choice.rivals:
            yield (
                f"Option {rival} was not evaluated and has no reason under `rivals`, "
                "so the record cannot say why it lost."
            )
        elif tally.is_viable and _rounded(tally.mean - winner.mean) > _CLEAR_LEAD:
            yield (
                f"Option {rival} scored clearly better than {choice.option}, which was chosen: "
                f"{tally.mean:.2f} against {winner.mean:.2f}."
            )
    yield from copied_passes(plan, epic, choice.option)


def _compared(rival: Tally, winner: Tally) -> str:
    if not rival.passes:
        return ""
    gap, name = max((winner.means[name] - mean, name) for name, mean in rival.means.items())
    behind = f", furthest behind on `{name}`" if gap > 0 else ""
    scored = f"It scored {rival.mean:.2f} against {winner.mean:.2f}{behind}."
    if rival.mean >= winner.mean:
        return f"{scored} The rationale decided, not the scores."
    return f"{scored} {_notes(rival.passes)}".rstrip()


def _notes(passes: list[Pass]) -> str:
    """Those of the harshest pass that has any."""
    ranked = sorted(passes, key=lambda made: Tally([made]).mean)
    notes = next((made.notes for made in ranked if made.notes), "")
    return notes if len(notes) <= _NOTES_CHARS else f"{notes[:_NOTES_CHARS]}..."


def _rounded(value: float) -> float:
    # 0.9 - 0.7 is a little more than 0.2 in binary.
    return round(value, 9)

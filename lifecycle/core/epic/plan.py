"""All of a project's epics together, with its debt and its rules."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from lifecycle.core.adr.case import Call
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.epic.model import Debt, Epic, Option, Pass, Step
from lifecycle.core.epic.payloads import Payload, Retrospective
from lifecycle.core.epic.vocabulary import EpicState, FeedbackStatus, Role
from lifecycle.core.errors import AdrlError, BadInput

DEFAULT_ACTORS: Final[dict[Role, tuple[str, ...]]] = {
    Role.PLANNER: ("lisa",),
    Role.IMPLEMENTER: ("ralph",),
    Role.REVIEWER: ("bart",),
    Role.RELEASER: ("lovejoy",),
}
_SETTLED: Final = (EpicState.VERIFIED, EpicState.DONE, EpicState.DEFERRED, EpicState.CANCELLED)


@dataclass(frozen=True)
class Rules:
    actors: dict[Role, tuple[str, ...]] = field(default_factory=DEFAULT_ACTORS.copy)
    max_iterations: int = 5
    min_passes: int = 3
    max_spread: float = 0.2
    min_score: float = 0.3
    definition_of_done: tuple[str, ...] = ()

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

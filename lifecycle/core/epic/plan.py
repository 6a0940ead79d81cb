"""All of a project's epics together, with its debt and its rules."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from lifecycle.core.adr.case import Call
from lifecycle.core.epic.model import Debt, Epic, Option, Pass, Step
from lifecycle.core.epic.payloads import Payload, Retrospective, Scores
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
    definition_of_done: tuple[str, ...] = ()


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
        return [other for other in self.in_order() if other.lane == epic.lane]

    def holding_up(self, epic: Epic) -> list[Epic]:
        """The other epics in its lane whose evidence is not yet in."""
        return [
            other
            for other in self.lane_of(epic)
            if other.id != epic.id
            and other.decision
            and (other.state not in _SETTLED or other.items(FeedbackStatus.UNTRIAGED))
        ]

    def next_step(self) -> int:
        return 1 + max((e.history[-1].number for e in self.epics.values() if e.history), default=0)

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

    def current_passes(self, epic: Epic, option: Option) -> list[Pass]:
        """Those made since the lane's last retrospective or new constraint."""
        lane = self.lane_of(epic)
        steps = [review.step for e in lane for review in e.reviews if review.retrospective]
        steps += [other.failure.step for e in lane for other in e.options if other.failure]
        return [made for made in option.passes if made.step > max(steps, default=0)]

    def open_debt(self) -> list[Debt]:
        return [item for item in self.debt if item.closed_at is None]

    def learnings(self) -> list[Learning]:
        """From every lane, oldest first."""
        found = (learning for epic in self.epics.values() for learning in _learnings_of(epic))
        return sorted(found, key=lambda learning: learning.step)


def spreads(passes: list[Pass]) -> dict[str, float]:
    columns = {
        name: [getattr(made.scores, name) for made in passes] for name in Scores.model_fields
    }
    # Rounded, since 0.9 - 0.7 is a little more than 0.2 in binary.
    return {name: round(max(s) - min(s), 9) for name, s in columns.items() if s}


def _learnings_of(epic: Epic) -> Iterator[Learning]:
    for option in epic.options:
        if failure := option.failure:
            text = f'{failure.constraint} (learned when "{option.title}" failed)'
            yield Learning(failure.step, epic.id, text)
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

"""The epic machine as the manual states it, in memory. It shares no code with the product."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lifecycle.testing.invariants import LEGAL_SIGNALS

_DEFAULT_ACTORS = {
    "planner": "lisa",
    "implementer": "ralph",
    "reviewer": "bart",
    "releaser": "lovejoy",
}
_ROLE_BY_PREFIX = {"ralph": "implementer", "bart": "reviewer", "lovejoy": "releaser"}
_PAUSED = ("blocked", "deferred")


class Signal(NamedTuple):
    epic: str
    name: str
    actor: str
    input: dict[str, Any]


@dataclass
class Epic:
    lane: str
    has_criteria: bool
    state: str = "planned"
    resumes_at: str = "planned"
    #: The live options, each with the viability and score of the passes that count.
    options: dict[str, list[tuple[bool, float]]] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)
    chosen: str | None = None
    #: The status of each ADR that it made, the latest last.
    adrs: list[str] = field(default_factory=list)
    feedback: list[str] = field(default_factory=list)
    learnings: list[str] = field(default_factory=list)
    iterations: int = 0
    signals: list[Signal] = field(default_factory=list)


class EpicModel:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.epics: dict[str, Epic] = {}
        self.min_passes: int = settings.get("min_passes", 3)
        self.max_spread: float = settings.get("max_spread", 0.2)
        self._max_iterations: int = settings.get("max_iterations", 5)
        self._actors = _DEFAULT_ACTORS | settings.get("roles", {})

    def sender(self, signal: str) -> str:
        actors = self._actors[_ROLE_BY_PREFIX.get(signal.partition("_")[0], "planner")]
        return actors if isinstance(actors, str) else str(actors[0])

    def holding_up(self, name: str) -> list[str]:
        settled = ("verified", "done", "deferred", "cancelled")
        return [
            other
            for other, epic in self.epics.items()
            if other != name
            and epic.lane == self.epics[name].lane
            and epic.chosen
            and (epic.state not in settled or "untriaged" in epic.feedback)
        ]

    def is_repeat(self, signal: Signal) -> bool:
        last = self.epics[signal.epic].signals[-1:]
        return [(sent.name, sent.input) for sent in last] == [(signal.name, signal.input)]

    def objections(self, signal: Signal) -> set[str]:
        """The codes of every rule that the signal breaks."""
        if signal.name != "tick" and signal.actor != self.sender(signal.name):
            return {"wrong_role"}
        if self.is_repeat(signal):
            return set()
        if self.epics[signal.epic].state not in LEGAL_SIGNALS[signal.name][0]:
            return {"illegal_transition"}
        return {code for code, is_broken in self._rules(signal) if is_broken}

    def _rules(self, signal: Signal) -> Iterator[tuple[str, bool]]:
        epic, name = self.epics[signal.epic], signal.name
        is_decision = name in ("lisa_ready", "lisa_redecide")
        if is_decision or (name == "resume" and epic.chosen):
            yield "lane_busy", bool(self.holding_up(signal.epic))
        if is_decision:
            yield "no_earlier_decision", name == "lisa_redecide" and not epic.chosen
            yield "no_acceptance_criteria", not epic.has_criteria
            yield "too_few_options", len(epic.options) < (1 if epic.chosen else 2)
            yield "too_many_options", len(epic.options) > 3
            yield from self._option_rules(epic, signal.input["option"])
        if name == "bart_ok":
            is_partial = signal.input["verdict"] == "partially_confirmed"
            yield "no_caveat", is_partial and not signal.input["caveats"]
        if name == "lovejoy_merge":
            yield "untriaged_feedback", "untriaged" in epic.feedback
            yield "unfixed_feedback", "fix_now" in epic.feedback

    def _option_rules(self, epic: Epic, option: str) -> Iterator[tuple[str, bool]]:
        if option not in epic.options:
            yield "failed_option" if option in epic.failed else "unknown_option", True
            return
        scores = [score for _, score in epic.options[option]]
        yield "too_few_passes", len(scores) < self.min_passes
        yield "option_not_viable", not all(viable for viable, _ in epic.options[option])
        yield "unstable_option", bool(scores) and max(scores) - min(scores) > self.max_spread

    def stable_options(self, name: str) -> list[str]:
        epic = self.epics[name]
        return [
            o for o in epic.options if not any(broken for _, broken in self._option_rules(epic, o))
        ]

    def apply(self, signal: Signal) -> None:
        if self.is_repeat(signal):
            return
        epic, name, given = self.epics[signal.epic], signal.name, signal.input
        epic.signals.append(signal)
        epic.state = self._destination(epic, name)
        if epic.state not in _PAUSED:
            epic.resumes_at = epic.state
        self._move_adrs(epic, name)
        if "option" in given:
            epic.chosen = given["option"]
        if "option" in given or name == "resume":
            epic.iterations = 0
        if name == "ralph_done":
            epic.feedback = ["fixed" if item == "fix_now" else item for item in epic.feedback]
        if name == "bart_fail_implementation":
            epic.iterations, epic.resumes_at = epic.iterations + 1, "in_progress"
        epic.feedback += ["untriaged" if name == "bart_ok" else "fix_now"] * len(
            given.get("feedback", ())
        )
        if "constraint" in given or "retrospective" in given:
            self._learn(epic, given)

    def _destination(self, epic: Epic, signal: str) -> str:
        if signal == "resume":
            return "blocked" if epic.chosen in epic.failed else epic.resumes_at
        if signal == "bart_fail_implementation":
            return "blocked" if epic.iterations >= self._max_iterations else "in_progress"
        [target] = LEGAL_SIGNALS[signal][1]
        return target

    def _move_adrs(self, epic: Epic, signal: str) -> None:
        if signal == "bart_ok":
            epic.adrs = ["superseded" if s == "accepted" else s for s in epic.adrs[:-1]] + [
                "accepted"
            ]
        if signal == "bart_fail_adr" and epic.adrs[-1] == "accepted":
            epic.adrs[-1] = "deprecated"
        if signal in ("bart_fail_adr", "lisa_redecide", "cancel"):
            epic.adrs = ["rejected" if status == "proposed" else status for status in epic.adrs]
        if signal in ("lisa_ready", "lisa_redecide"):
            epic.adrs.append("proposed")

    def _learn(self, epic: Epic, given: dict[str, Any]) -> None:
        if "constraint" in given:
            epic.failed.add(str(epic.chosen))
            epic.options.pop(str(epic.chosen), None)
        epic.learnings.append(given.get("constraint") or given["retrospective"]["next_epic"])
        for other in self.epics.values():
            if other.lane == epic.lane:
                other.options = {option: [] for option in other.options}

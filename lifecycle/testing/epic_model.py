"""The epic machine as the manual states it, in memory. It shares no code with the product."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from lifecycle.testing.harness import LEGAL_SIGNALS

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


class Pass(NamedTuple):
    viable: bool
    score: float
    #: On the model's clock.
    at: int


@dataclass
class Epic:
    lane: str
    has_criteria: bool
    state: str = "planned"
    resumes_at: str = "planned"
    #: The live options, each with its passes.
    options: dict[str, list[Pass]] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)
    chosen: str | None = None
    #: The status of each ADR that it made, the latest last.
    adrs: list[str] = field(default_factory=list)
    feedback: list[str] = field(default_factory=list)
    learnings: list[str] = field(default_factory=list)
    #: When it last gave its lane a retrospective or a constraint.
    learned_at: int = 0
    #: When the open escalation was raised, and its constraint.
    escalation: tuple[int, str] | None = None
    awaits_sign_off: bool = False
    iterations: int = 0
    signals: list[Signal] = field(default_factory=list)


class EpicModel:
    def __init__(self, settings: dict[str, Any], permissions: dict[str, Any] | None = None) -> None:
        self.epics: dict[str, Epic] = {}
        self.min_passes: int = settings.get("min_passes", 3)
        self.max_spread: float = settings.get("max_spread", 0.2)
        self._max_iterations: int = settings.get("max_iterations", 5)
        self._actors = _DEFAULT_ACTORS | settings.get("roles", {})
        self.min_score: float = settings.get("min_score", 0.3)
        self.clock = count(1)
        accepting = _names((permissions or {}).get("accept", []))
        #: Who signs a verdict off, if the reviewer may not accept.
        self.signer = accepting[0] if accepting and self.sender("bart") not in accepting else None

    def sender(self, signal: str) -> str:
        actors = self._actors[_ROLE_BY_PREFIX.get(signal.partition("_")[0], "planner")]
        return _names(actors)[0]

    def may_not_triage(self) -> set[str]:
        others = {name for role in _ROLE_BY_PREFIX.values() for name in _names(self._actors[role])}
        return others - set(_names(self._actors["planner"]))

    def passes(self, epic: Epic, option: str) -> list[Pass]:
        """Those that count."""
        lane = [other for other in self.epics.values() if other.lane == epic.lane]
        since = max(max(e.learned_at, e.escalation[0] if e.escalation else 0) for e in lane)
        return [made for made in epic.options[option] if made.at > since]

    def sign_off(self, epic: Epic) -> None:
        earlier = ["superseded" if status == "accepted" else status for status in epic.adrs[:-1]]
        epic.adrs, epic.awaits_sign_off = [*earlier, "accepted"], False

    def holding_up(self, name: str) -> list[str]:
        settled = ("verified", "done", "deferred", "cancelled")
        return [
            other
            for other, epic in self.epics.items()
            if other != name
            and epic.lane == self.epics[name].lane
            and epic.chosen
            and (
                epic.state not in settled
                or "untriaged" in epic.feedback
                or (epic.state == "verified" and epic.awaits_sign_off)
            )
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
        epic = self.epics[signal.epic]
        is_unverified = signal.name == "rework" and epic.resumes_at != "verified"
        if epic.state not in LEGAL_SIGNALS[signal.name][0] or is_unverified:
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
            yield "unknown_option", "missing" in signal.input.get("rivals", ())
            yield from self._option_rules(epic, signal.input["option"])
        if name == "bart_ok":
            is_partial = signal.input["verdict"] == "partially_confirmed"
            yield "no_caveat", is_partial and not signal.input["caveats"]
        if name == "lovejoy_merge":
            yield "untriaged_feedback", "untriaged" in epic.feedback
            yield "unfixed_feedback", "fix_now" in epic.feedback
            yield "not_signed_off", epic.awaits_sign_off

    def _option_rules(self, epic: Epic, option: str) -> Iterator[tuple[str, bool]]:
        if option not in epic.options:
            yield "failed_option" if option in epic.failed else "unknown_option", True
            return
        passes = self.passes(epic, option)
        scores = [made.score for made in passes]
        yield "too_few_passes", len(scores) < self.min_passes
        yield "option_not_viable", not all(made.viable for made in passes)
        yield "unstable_option", bool(scores) and max(scores) - min(scores) > self.max_spread
        yield "score_too_low", bool(scores) and sum(scores) / len(scores) < self.min_score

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
        self._escalate(epic, name, given)
        if "option" in given:
            epic.chosen = given["option"]
        if "option" in given or name == "resume":
            epic.iterations = 0
        if name == "ralph_done":
            epic.feedback = ["fixed" if item == "fix_now" else item for item in epic.feedback]
        if name == "bart_fail_implementation":
            epic.iterations, epic.resumes_at = epic.iterations + 1, "in_progress"
        status = "fix_now" if name == "bart_fail_implementation" else "untriaged"
        epic.feedback += [status] * len(given.get("feedback", ()))
        if name.startswith("bart") and "constraint" in given:
            self._fail_option(epic)
        if name.startswith("bart") and ("constraint" in given or "retrospective" in given):
            epic.learnings.append(given.get("constraint") or given["retrospective"]["next_epic"])
            epic.learned_at = next(self.clock)

    def _escalate(self, epic: Epic, name: str, given: dict[str, Any]) -> None:
        if name == "ralph_blocked":
            epic.escalation = next(self.clock), given["constraint"]
        if name == "lisa_redecide" and epic.escalation:
            epic.learned_at = max(epic.learned_at, epic.escalation[0])
            epic.learnings.append(epic.escalation[1])
            if given["option"] != epic.chosen:
                self._fail_option(epic)
        if name in ("lisa_redecide", "resume"):
            epic.escalation = None

    def _destination(self, epic: Epic, signal: str) -> str:
        if signal == "resume":
            return "blocked" if epic.chosen in epic.failed else epic.resumes_at
        if signal == "bart_fail_implementation":
            return "blocked" if epic.iterations >= self._max_iterations else "in_progress"
        [target] = LEGAL_SIGNALS[signal][1]
        return target

    def _move_adrs(self, epic: Epic, signal: str) -> None:
        if signal == "bart_ok" and self.signer and epic.adrs[-1] == "proposed":
            epic.awaits_sign_off = True
        elif signal == "bart_ok":
            self.sign_off(epic)
        if signal in ("rework", "lisa_redecide", "cancel"):
            epic.awaits_sign_off = False
        if signal == "bart_fail_adr" and epic.adrs[-1] == "accepted":
            epic.adrs[-1] = "deprecated"
        if signal in ("bart_fail_adr", "lisa_redecide", "cancel"):
            epic.adrs = ["rejected" if status == "proposed" else status for status in epic.adrs]
        if signal in ("lisa_ready", "lisa_redecide"):
            epic.adrs.append("proposed")

    def _fail_option(self, epic: Epic) -> None:
        epic.failed.add(str(epic.chosen))
        epic.options.pop(str(epic.chosen), None)


def _names(actors: str | list[str]) -> list[str]:
    return [actors] if isinstance(actors, str) else actors

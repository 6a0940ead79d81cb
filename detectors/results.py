"""What goes into the chain and what comes out of it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple


class Exchange(NamedTuple):
    """The text to judge, already redacted. A comment or remark has an empty question."""

    question: str
    answer: str
    context: str = ""
    options: tuple[str, ...] = ()
    #: Where it was heard, such as "plan", "prompt" or "answer". Empty if that is not known.
    source: str = ""


class Components(NamedTuple):
    """The parts of a record. An empty part is one that was not found."""

    title: str = ""
    context: str = ""
    decision: str = ""
    rationale: str = ""
    alternatives: tuple[str, ...] = ()

    def updated_with(self, newer: "Components") -> "Components":
        """These components, with each part that `newer` found put in its place."""
        return self._replace(**{name: part for name, part in newer._asdict().items() if part})


class Finding(NamedTuple):
    """What one stage says.

    A `score` from 0 to 1 replaces the chain's score so far, and None leaves it alone. A `final`
    finding ends the chain. A `note` tells the user about something that went wrong.
    """

    score: float | None = None
    evidence: tuple[str, ...] = ()
    components: Components | None = None
    final: bool = False
    note: str = ""


class StageReport(NamedTuple):
    """One stage's part in a detection. The score is None if it abstained."""

    name: str
    score: float | None
    evidence: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return {"name": self.name, "score": self.score, "evidence": list(self.evidence)}


class Detection(NamedTuple):
    """The chain's verdict. The record's parts are empty unless it is significant."""

    significant: bool
    confidence: float
    title: str
    context: str
    decision: str
    rationale: str
    alternatives: tuple[str, ...]
    stages: tuple[StageReport, ...]
    notes: tuple[str, ...]
    #: It plainly picks an option or says what we will do, and nothing takes it back.
    settled: bool = False

    def as_json(self) -> dict[str, Any]:
        """One line of `adrl detect --json`."""
        return {
            **self._asdict(),
            "alternatives": list(self.alternatives),
            "stages": [stage.as_json() for stage in self.stages],
            "notes": list(self.notes),
        }


class DetectorError(ValueError):
    """A setting or an input is not usable. The message names which, and why."""


def probability(odds: float) -> float:
    return 1 / (1 + math.exp(-max(-30.0, min(30.0, odds))))


def log_odds_of(chance: float) -> float:
    bounded = max(0.001, min(0.999, chance))
    return math.log(bounded / (1 - bounded))


class Draft(NamedTuple):
    """Something that may be a decision. It binds nobody."""

    title: str
    decision: str = ""
    context: str = ""
    rationale: str = ""
    alternatives: Sequence[str] = ()
    scope: Sequence[str] = ()
    confidence: float = 0.5
    #: Where it was found, in a word or two: "plan", "prompt", "discover".
    source: str = ""
    #: The words that it came from. Shown at review, and not copied into the record.
    exchange: str = ""
    #: The conversation that it was last heard in.
    session: str = ""
    trigger: str = "implementation"
    #: The day that it was decided, as YYYY-MM-DD. Today, if left empty.
    date: str = ""
    consequences: Sequence[str] = ()
    tags: Sequence[str] = ()
    #: The commits and files that show it.
    evidence: Sequence[str] = ()
    #: Dependencies that it replaced. Keeping the item suggests a rule against them.
    forbids: Sequence[str] = ()
    #: The id of the record that it replaces.
    supersedes: str = ""
    #: Tells a repeat of the same event. By default it is made from the title and the exchange.
    key: str = ""
    #: A person clearly chose it, it is weighty, and its title stands alone.
    is_sure: bool = False
    #: It is said to hold everywhere, so the files edited next are not its scope.
    is_project_wide: bool = False
    #: Only on a distilled record: which record it is, and the checks and rules to give it.
    proposal: dict[str, Any] = {}  # noqa: RUF012
    #: The inbox sets these three.
    id: str = ""
    times_heard: int = 1
    edited: bool = False

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id} | {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in self._asdict().items()
            if name not in ("key", "is_sure", "is_project_wide")
        }

"""What goes into the chain and what comes out of it."""

import math
from typing import Any, NamedTuple


class Exchange(NamedTuple):
    """The text to judge, already redacted. A comment or remark has an empty question."""

    question: str
    answer: str
    context: str = ""
    options: tuple[str, ...] = ()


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

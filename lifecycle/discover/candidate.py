"""A decision that the history shows, as `adrl discover` gives it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from lifecycle.capture.inbox import item_id
from lifecycle.discover.commits import Commit
from lifecycle.discover.timeline import Usage

Kind = Literal["adopted", "replaced", "dropped", "dead_end", "reverted", "stated"]


class Evidence(NamedTuple):
    commit: str
    file: str


class Discovery(NamedTuple):
    #: Names the decision, however the history grows. The id is made from it.
    key: str
    title: str
    kind: Kind
    #: YYYY-MM-DD. None where the clone lacks the history that would tell.
    date: str | None
    evidence: Sequence[Evidence]
    weight: float
    chosen: Sequence[str] = ()
    replaced: Sequence[str] = ()
    #: Quoted from the history, or empty.
    rationale: str = ""
    scope: Sequence[str] = ()
    #: What happened, told from the evidence.
    context: str = ""
    decision: str = ""
    alternatives: Sequence[str] = ()
    #: The replaced packages, which a rule could keep out.
    forbids: Sequence[str] = ()
    #: The id of a record that already covers it.
    recorded_in: str | None = None
    #: The commits that tell of it, oldest first.
    story: Sequence[Commit] = ()
    #: For each of its tools, whether today's tree has it.
    in_use: Mapping[str, bool] | None = None
    #: The tools that it is about. The first is the chosen one, if any was chosen.
    usages: Sequence[Usage] = ()

    @property
    def id(self) -> str:
        """Also its id in the inbox."""
        return item_id(f"discover:{self.key}")

    @property
    def is_bare(self) -> bool:
        """Whether the history says only that it happened, with no reason and no rival."""
        return self.kind in ("adopted", "stated") and not (self.rationale or self.alternatives)

    @property
    def confidence(self) -> float:
        """The weight on a scale from 0 to 1. It orders candidates, and is not a probability."""
        weight = max(self.weight, 0.1)
        return round((weight**2 / (weight**2 + 16) + (not self.is_bare)) / 2, 2)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "title": self.title,
            "kind": self.kind,
            "chosen": list(self.chosen),
            "replaced": list(self.replaced),
            "date": self.date,
            "rationale": self.rationale,
            "scope": list(self.scope),
            "evidence": [each._asdict() for each in self.evidence],
            "confidence": self.confidence,
            "recorded_in": self.recorded_in,
            "context": self.context,
            "quote": self.rationale,
        }


def in_words(names: Iterable[str], most: int = 4) -> str:
    """`A, B and C`."""
    listed = list(dict.fromkeys(names))
    if len(listed) > most:
        listed[most - 1 :] = [f"{len(listed) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(listed[:-1]), *listed[-1:])))

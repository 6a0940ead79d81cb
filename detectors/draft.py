"""The parts of a possible decision, from any source, before it is a record."""

from collections.abc import Sequence
from typing import Any, NamedTuple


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
    #: Tells a repeat of the same event. By default it is made from the title and the exchange.
    key: str = ""
    #: A person clearly chose it, it is weighty, and its title stands alone.
    is_sure: bool = False
    #: It is said to hold everywhere, so the files edited next are not its scope.
    is_project_wide: bool = False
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

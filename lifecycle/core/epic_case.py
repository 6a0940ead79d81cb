"""What the epic machine's guards and effects work on."""

from dataclasses import dataclass, field
from typing import TypeVar

from lifecycle.core.adr_case import Call
from lifecycle.core.epic import Epic
from lifecycle.core.epic_payloads import Nothing, Payload
from lifecycle.core.epic_plan import Plan
from lifecycle.core.record import ADREntity

Carried = TypeVar("Carried", bound=Payload)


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
    payload: Payload = field(default_factory=Nothing)

    def carrying(self, kind: type[Carried]) -> Carried:
        if not isinstance(self.payload, kind):
            raise TypeError(f"`{self.signal}` does not carry a {kind.__name__}")
        return self.payload

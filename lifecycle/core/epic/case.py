"""What the epic machine's guards and effects work on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from lifecycle.core.adr.case import Call
from lifecycle.core.adr.record import Record
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.payloads import Nothing, Payload
from lifecycle.core.epic.plan import Plan

Carried = TypeVar("Carried", bound=Payload)


@dataclass(frozen=True)
class EpicCase:
    plan: Plan
    epic: Epic
    signal: str
    call: Call
    #: The ADR of the epic's latest decision, if it can be found.
    hypothesis: Record | None = None
    #: Whether the handoff's file still holds the layers that were fixed.
    handoff_is_intact: bool = True
    #: Finds where the work breaks a written rule. Called only by the guard, since it reads a diff.
    broken_rules: Callable[[], list[str]] = list
    #: Who must accept the record, if this actor's verdict cannot.
    sign_off: tuple[str, ...] = ()
    payload: Payload = field(default_factory=Nothing)

    def carrying(self, kind: type[Carried]) -> Carried:
        if not isinstance(self.payload, kind):
            raise TypeError(f"`{self.signal}` does not carry a {kind.__name__}")
        return self.payload

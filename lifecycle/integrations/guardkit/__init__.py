"""GuardKit's two capture points, and stand-ins for the classes in `guardkit.knowledge`."""

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger
from lifecycle.integrations.guardkit.adapters import ADRService, DecisionDetector
from lifecycle.integrations.guardkit.hooks import handle_clarifying_answer, on_task_review_complete

__all__ = [
    "ADREntity",
    "ADRService",
    "ADRStatus",
    "ADRTrigger",
    "DecisionDetector",
    "handle_clarifying_answer",
    "on_task_review_complete",
]

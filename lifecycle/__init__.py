"""Keep architecture decisions as ADRs, and move them through a guarded lifecycle."""

from lifecycle.version import __version__

# Spelled out, since importing `typing` would be paid for by every hook call.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from lifecycle.core.adr.model import ADREntity, HistoryEntry, Link
    from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger, LinkKind, Verdict
    from lifecycle.core.errors import AdrlError, BadInput, Refusal
    from lifecycle.integrations.guardkit import handle_clarifying_answer, on_task_review_complete
    from lifecycle.planning.service import EpicService, SyncEpicService
    from lifecycle.service.async_service import ADRService, record_decision
    from lifecycle.service.capture import Candidate, Captured
    from lifecycle.service.sync_service import SyncADRService
    from lifecycle.service.writing import Outcome

__all__ = [
    "ADREntity",
    "ADRService",
    "ADRStatus",
    "ADRTrigger",
    "AdrlError",
    "BadInput",
    "Candidate",
    "Captured",
    "EpicService",
    "HistoryEntry",
    "Link",
    "LinkKind",
    "Outcome",
    "Refusal",
    "SyncADRService",
    "SyncEpicService",
    "Verdict",
    "__version__",
    "handle_clarifying_answer",
    "on_task_review_complete",
    "record_decision",
]

_HOMES = {
    "core.errors": ("AdrlError", "BadInput", "Refusal"),
    "core.adr.model": ("ADREntity", "HistoryEntry", "Link"),
    "core.adr.vocabulary": ("ADRStatus", "ADRTrigger", "LinkKind", "Verdict"),
    "integrations.guardkit": ("handle_clarifying_answer", "on_task_review_complete"),
    "planning.service": ("EpicService", "SyncEpicService"),
    "service.async_service": ("ADRService", "record_decision"),
    "service.capture": ("Candidate", "Captured"),
    "service.sync_service": ("SyncADRService",),
    "service.writing": ("Outcome",),
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)

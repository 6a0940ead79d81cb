"""Keep architecture decisions as ADRs, and move them through a guarded lifecycle."""

from lifecycle.version import __version__

# Spelled out, since importing `typing` would be paid for by every hook call.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from lifecycle.core.adr.model import ADREntity, HistoryEntry, Link
    from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger, LinkKind, Verdict
    from lifecycle.core.errors import AdrlError, BadInput, Refusal
    from lifecycle.integrations.guardkit import handle_clarifying_answer, on_task_review_complete
    from lifecycle.planning.results import EpicResult, EpicSummary, EpicView
    from lifecycle.planning.service import EpicService, SyncEpicService
    from lifecycle.rules.written import Rule
    from lifecycle.service.async_service import ADRService, record_decision
    from lifecycle.service.capture import Candidate, Captured
    from lifecycle.service.check.finding import Finding
    from lifecycle.service.code import Code
    from lifecycle.service.context import Context
    from lifecycle.service.discover.candidate import Discovery
    from lifecycle.service.discover.drift import Drift
    from lifecycle.service.enforce import Enforcement, Violation
    from lifecycle.service.rules import RuleView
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
    "Code",
    "Context",
    "Discovery",
    "Drift",
    "Enforcement",
    "EpicResult",
    "EpicService",
    "EpicSummary",
    "EpicView",
    "Finding",
    "HistoryEntry",
    "Link",
    "LinkKind",
    "Outcome",
    "Refusal",
    "Rule",
    "RuleView",
    "SyncADRService",
    "SyncEpicService",
    "Verdict",
    "Violation",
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
    "rules.written": ("Rule",),
    "service.check.finding": ("Finding",),
    "service.code": ("Code",),
    "service.context": ("Context",),
    "service.discover.candidate": ("Discovery",),
    "service.discover.drift": ("Drift",),
    "service.enforce": ("Enforcement", "Violation"),
    "service.rules": ("RuleView",),
    "planning.results": ("EpicResult", "EpicSummary", "EpicView"),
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

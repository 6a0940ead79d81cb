"""Keep architecture decisions as ADRs, and move them through a guarded lifecycle."""

from lifecycle.version import __version__

# Spelled out, since importing `typing` would be paid for by every hook call.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from lifecycle.api import ADRService, EpicService, SyncADRService, record_decision
    from lifecycle.capture.candidates import Candidate, Captured
    from lifecycle.check.snapshot import Finding
    from lifecycle.context.code import Code
    from lifecycle.context.summary import Context
    from lifecycle.core.adr.model import ADREntity, HistoryEntry, Link
    from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger, LinkKind, Verdict
    from lifecycle.core.errors import AdrlError, BadInput, Refusal
    from lifecycle.discover.candidate import Discovery
    from lifecycle.discover.drift import Drift
    from lifecycle.enforce.results import Enforcement, Violation
    from lifecycle.enforce.rules import RuleView
    from lifecycle.enforce.written import Rule
    from lifecycle.integrations.guardkit import handle_clarifying_answer, on_task_review_complete
    from lifecycle.planning.results import EpicResult, EpicSummary, EpicView
    from lifecycle.planning.service import SyncEpicService
    from lifecycle.records.session import Outcome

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
    "api": ("ADRService", "EpicService", "SyncADRService", "record_decision"),
    "capture.candidates": ("Candidate", "Captured"),
    "check.snapshot": ("Finding",),
    "context.code": ("Code",),
    "context.summary": ("Context",),
    "core.adr.model": ("ADREntity", "HistoryEntry", "Link"),
    "core.adr.vocabulary": ("ADRStatus", "ADRTrigger", "LinkKind", "Verdict"),
    "core.errors": ("AdrlError", "BadInput", "Refusal"),
    "discover.candidate": ("Discovery",),
    "discover.drift": ("Drift",),
    "enforce.results": ("Enforcement", "Violation"),
    "enforce.rules": ("RuleView",),
    "enforce.written": ("Rule",),
    "integrations.guardkit": ("handle_clarifying_answer", "on_task_review_complete"),
    "planning.results": ("EpicResult", "EpicSummary", "EpicView"),
    "planning.service": ("SyncEpicService",),
    "records.session": ("Outcome",),
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)

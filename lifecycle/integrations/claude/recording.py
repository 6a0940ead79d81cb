"""Writing the record of a decision that a hook is sure of."""

from collections.abc import Sequence

from detectors.conversation.heard import Heard
from lifecycle.core.adr.checking import checked_record
from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.project.workspace import Workspace
from lifecycle.service.capture import Candidate
from lifecycle.service.graph_link import GraphLink
from lifecycle.service.sync_service import SyncADRService


class _NoGraph(GraphLink):
    """A hook starts no other process. The next sync takes up what it wrote."""

    def on_write(self, changed: Sequence[Record]) -> None:
        return


def service_for(workspace: Workspace) -> SyncADRService:
    service = SyncADRService(workspace=workspace)
    service.graph = _NoGraph(workspace)
    return service


def candidate_of(heard: Heard, scope: list[str], trigger: ADRTrigger, host: str) -> Candidate:
    fields = {
        "title": heard.title,
        "context": heard.context,
        "decision": heard.decision,
        "rationale": heard.rationale,
        "alternatives_considered": list(heard.alternatives),
        "consequences": list(heard.consequences),
        "confidence": round(heard.confidence, 3),
    }
    return Candidate(
        heard.decision,
        trigger=trigger,
        command="claude-code" if host == "claude" else host,
        scope=scope,
        stated=checked_record(fields, "The decision"),
    )

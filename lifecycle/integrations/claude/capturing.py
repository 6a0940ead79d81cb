"""Recording what was decided in a conversation, and saying so."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import IN_FORCE
from lifecycle.integrations.claude import candidates
from lifecycle.integrations.claude.payload import Payload
from lifecycle.integrations.claude.quoting import QUOTED, quoted
from lifecycle.project.workspace import Workspace
from lifecycle.service.detection import detector_for
from lifecycle.service.graph_link import GraphLink
from lifecycle.service.sync_service import SyncADRService

#: Who a remark's record is by, so that a person may give the verdict on it.
AGENT: Final = "claude"

_READERS: Final = {
    "answers": candidates.in_answers,
    "plan": candidates.in_plan,
    "remarks": candidates.in_remarks,
}
_MOST_TOLD: Final = 5


class Notice(NamedTuple):
    for_agent: str = ""
    for_user: str = ""


class _NoGraph(GraphLink):
    """A hook starts no other process. The next sync takes up what it wrote."""

    def on_write(self, changed: Sequence[ADREntity]) -> None:
        return


def capture(job: str, payload: Payload, workspace: Workspace) -> Notice:
    found = _READERS[job](payload, workspace)
    if not found:
        return Notice()
    service = SyncADRService(workspace=workspace)
    service.graph = _NoGraph(workspace)
    results = service.capture(
        found, detector_for(workspace, offline=True), actor=AGENT if job == "remarks" else None
    )
    new = [result for result in results if result.changed]
    # Else a person would take their choice for recorded, when it binds no one.
    unbinding = [
        f"adrl recorded nothing: {result.id} says the same, and is {result.status}."
        for candidate, result in zip(found, results, strict=True)
        if result.captured
        and not (result.changed or candidate.proposed or result.status in IN_FORCE)
    ]
    if not new:
        return Notice(for_user="\n".join(unbinding[:_MOST_TOLD]))
    told = new[:_MOST_TOLD]
    lines = [quoted(result.as_json(), "may_reverse", chars=120) for result in told]
    messages = [f"adrl recorded {r.id} ({r.status}): {r.title}" for r in told]
    messages += [warning for result in told for warning in result.warnings]
    messages += unbinding[:_MOST_TOLD]
    if len(new) > len(told):
        messages.append(f"It recorded {len(new) - len(told)} more; see `adrl list`.")
    return Notice(
        "\n".join([f"adrl has recorded these decisions. {QUOTED}", *lines]),
        "\n".join(_printable(message)[:400] for message in messages),
    )


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)

"""The hook's capture: hear an event, then record or queue what it holds."""

from typing import NamedTuple

from lifecycle.integrations.claude.candidates import Listener
from lifecycle.integrations.claude.payload import Payload
from lifecycle.integrations.claude.turns import Turns
from lifecycle.project.workspace import Workspace
from lifecycle.service.detection import input_errors, threshold


class Notice(NamedTuple):
    for_agent: str = ""
    for_user: str = ""


def capture(job: str, payload: Payload, workspace: Workspace) -> Notice:
    """Do a job that `listening.job_for` named."""
    turns, listener = Turns(payload), Listener(payload, workspace)
    edited: list[str] = []
    # No code is edited while planning, so an edit that is noted by now already follows the plan.
    if job != "plan" and turns.has_edits():
        from lifecycle.integrations.claude.edited_scope import settle_scopes

        edited = settle_scopes(turns, workspace)
    with input_errors():
        found = [heard for heard in listener.hear(job) if heard.confidence >= threshold(workspace)]
    for_agent, for_user = turns.take_untold() if job != "edits" else "", ""
    if found:
        from lifecycle.integrations.claude.filing import Filing

        filing = Filing(payload, workspace)
        # The agent's remark comes after its edits, and a person's decision before them.
        filing.file(
            found, listener.plan if job == "plan" else "", edited if job == "remarks" else []
        )
        turns.await_scope(filing.unscoped)
        for_agent = "\n".join(filter(None, (for_agent, filing.for_agent())))
        for_user = filing.for_user()
    if for_agent and job == "remarks":
        turns.hold_for_agent(for_agent)
        return Notice(for_user=for_user)
    return Notice(for_agent, for_user)

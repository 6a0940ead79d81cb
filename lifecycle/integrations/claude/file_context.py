"""Tells the agent which decisions govern the file that it is working on."""

from lifecycle.integrations.claude.payload import Payload, file_in
from lifecycle.integrations.claude.quoting import QUOTED, budget_for
from lifecycle.integrations.claude.shown import Conversation, first_showings
from lifecycle.project.workspace import Workspace
from lifecycle.service.queries import Queries


def on_file(payload: Payload, workspace: Workspace) -> str:
    if not (path := file_in(payload)):
        return ""
    conversation, budget = Conversation(workspace, payload), budget_for(workspace)
    with Queries(workspace) as queries:
        context = queries.context([path], budget=budget, exclude=conversation.shown())
    lines, left_out = first_showings(context.records, conversation, budget)
    if not lines:
        return ""
    more = left_out + context.omitted
    rest = [f"{more} more apply; `adrl context FILE` lists them."] if more else []
    return "\n".join([f"Architecture decisions that apply to this file. {QUOTED}", *lines, *rest])

"""Tells the agent which decisions govern the file that it is working on."""

from typing import Final

from lifecycle.integrations.claude.payload import Payload, file_in
from lifecycle.integrations.claude.quoting import QUOTED, budget_for
from lifecycle.integrations.claude.shown import Conversation, first_showings
from lifecycle.project.workspace import Workspace
from lifecycle.service.context import ContextRecord, context_for
from lifecycle.service.queries import Queries

_INFERRED: Final = "Where `inferred` gives a reason, the link is adrl's guess: judge if it holds."


class _Shown(ContextRecord):
    inferred: str


def on_file(payload: Payload, workspace: Workspace) -> str:
    if not (path := file_in(payload)):
        return ""
    conversation, budget = Conversation(workspace, payload), budget_for(workspace)
    with Queries(workspace) as queries:
        shown = conversation.shown()
        context = context_for(queries.catalog, [path], budget=budget, exclude=shown, wait=False)
    records = [_as_shown(record) for record in context.records]
    lines, left_out = first_showings(records, conversation, budget)
    if not lines:
        return ""
    more = left_out + context.omitted
    rest = [f"{more} more apply; `adrl context FILE` lists them."] if more else []
    opening = f"Architecture decisions that apply to this file. {QUOTED}"
    if any(record["basis"] != "scope" for record in records):
        opening += f" {_INFERRED}"
    return "\n".join([opening, *lines, *rest])


def _as_shown(record: ContextRecord) -> _Shown:
    reason = "" if record["basis"] == "scope" else record["matched"]
    return {**record, "decision": record["excerpt"], "inferred": reason}

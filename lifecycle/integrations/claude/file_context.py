"""Tells the agent which decisions govern the files that it is working on."""

from typing import Final

from lifecycle.integrations.claude.payload import Payload
from lifecycle.integrations.claude.quoting import QUOTED, budget_for
from lifecycle.integrations.claude.shown import Conversation, first_showings
from lifecycle.project.workspace import Workspace
from lifecycle.service.context import ContextRecord
from lifecycle.service.queries import Queries

_INFERRED: Final = "Where `inferred` gives a reason, the link is adrl's guess: judge if it holds."


class _Shown(ContextRecord):
    inferred: str


def on_files(paths: list[str], payload: Payload, workspace: Workspace) -> str:
    conversation, budget = Conversation(workspace, payload), budget_for(workspace)
    with Queries(workspace) as queries:
        context = queries.context(paths, budget=budget, exclude=conversation.shown(), wait=False)
    records = [_as_shown(record) for record in context.records]
    lines, left_out = first_showings(records, conversation, budget)
    if not lines:
        return ""
    more = left_out + context.omitted
    rest = [f"{more} more apply; `adrl context FILE` lists them."] if more else []
    which = "these files" if paths[1:] else "this file"
    opening = f"Architecture decisions that apply to {which}. {QUOTED}"
    if any(record["basis"] != "scope" for record in records):
        opening += f" {_INFERRED}"
    return "\n".join([opening, *lines, *rest])


def _as_shown(record: ContextRecord) -> _Shown:
    reason = "" if record["basis"] == "scope" else record["matched"]
    return {**record, "decision": record["excerpt"], "inferred": reason}

"""What a working agent is told: the decisions on a file, and the dead ends behind a prompt."""

import os
import re
from collections.abc import Iterable
from typing import Any, Final

from lifecycle.integrations.claude.conversation import Conversation
from lifecycle.integrations.claude.payload import Payload, object_at, text_at
from lifecycle.integrations.claude.quoting import QUOTED, budget_for, quoted, size
from lifecycle.records.catalog import Catalog
from lifecycle.records.workspace import Workspace

_PROMPT_SENTENCES: Final = 4


def on_file(payload: Payload, workspace: Workspace) -> str:
    from lifecycle.search.context import context_for

    tool_input = object_at(payload, "tool_input")
    path = text_at(tool_input, "file_path") or text_at(tool_input, "notebook_path")
    if not path:
        return ""
    path = os.path.join(text_at(payload, "cwd"), path)
    conversation, budget = Conversation(workspace, payload), budget_for(workspace)
    with Catalog(workspace) as catalog:
        context = context_for(catalog, [path], budget=budget, exclude=conversation.shown())
    lines, left_out = _first_showings(context.records, conversation, budget)
    if not lines:
        return ""
    more = left_out + context.omitted
    rest = [f"{more} more apply; `adrl context FILE` lists them."] if more else []
    return "\n".join([f"Architecture decisions that apply to this file. {QUOTED}", *lines, *rest])


def on_prompt(payload: Payload, workspace: Workspace) -> str:
    from lifecycle.search.resemblance import dead_ends

    # Sentence by sentence, since the rest of a long prompt would dilute the likeness.
    sentences = re.split(r"[.?!]\s+|\n+", text_at(payload, "prompt")[:4000].strip())
    with Catalog(workspace) as catalog:
        found = {
            record["id"]: record
            for sentence in sentences[:_PROMPT_SENTENCES]
            for record in dead_ends(catalog, sentence, sentence)
        }
    conversation = Conversation(workspace, payload)
    lines, _ = _first_showings(found.values(), conversation, budget_for(workspace))
    opening = f"This request resembles a proposal that the project rejected. {QUOTED}"
    return "\n".join([opening, *lines]) if lines else ""


def _first_showings(
    records: Iterable[dict[str, Any]], conversation: Conversation, room: int
) -> tuple[list[str], int]:
    """The lines to show, and how many did not fit. Those come with the next event."""
    lines, left_out = [], 0
    for record in records:
        parts = ("why",) if record["status"] == "rejected" else ("decision", "caveats", "scope")
        fitting = (line for line in (quoted(record, *parts), quoted(record)) if size(line) <= room)
        if (line := next(fitting, None)) is None:
            left_out += 1
        elif conversation.claim(record["id"]):
            lines.append(line)
            room -= size(line)
    return lines, left_out

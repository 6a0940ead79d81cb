"""What a working agent is told: the decisions on a file, and the dead ends behind a prompt."""

import re
from collections.abc import Iterable
from typing import Any, Final

from lifecycle.integrations.claude.conversation import Conversation
from lifecycle.integrations.claude.payload import Payload, file_in, text_at
from lifecycle.integrations.claude.quoting import QUOTED, budget_for, quoted, size
from lifecycle.records.catalog import Catalog
from lifecycle.records.workspace import Workspace

_PROMPT_SENTENCES: Final = 12
_SENTENCE_CHARS: Final = 1_000


def on_file(payload: Payload, workspace: Workspace) -> str:
    from lifecycle.search.context import context_for

    if not (path := file_in(payload)):
        return ""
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
    sentences = re.split(r"[.?!]\s+|\n+", text_at(payload, "prompt").strip())
    # A long prompt asks at its start or at its end.
    half = _PROMPT_SENTENCES // 2
    sentences = [text[:_SENTENCE_CHARS] for text in sentences[:half] + sentences[half:][-half:]]
    with Catalog(workspace) as catalog:
        found = {
            record["id"]: record
            for sentence in sentences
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

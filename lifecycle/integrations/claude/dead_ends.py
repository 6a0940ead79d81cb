"""Tells the agent when a prompt asks for something that the project rejected."""

import re
from typing import Final

from lifecycle.integrations.claude.payload import Payload, text_at
from lifecycle.integrations.claude.quoting import QUOTED, budget_for
from lifecycle.integrations.claude.shown import Conversation, first_showings
from lifecycle.project.workspace import Workspace
from lifecycle.service.queries import Queries

_PROMPT_SENTENCES: Final = 12
_SENTENCE_CHARS: Final = 1_000


def on_prompt(payload: Payload, workspace: Workspace) -> str:
    # Sentence by sentence, since the rest of a long prompt would dilute the likeness.
    sentences = re.split(r"[.?!]\s+|\n+", text_at(payload, "prompt").strip())
    # A long prompt asks at its start or at its end.
    half = _PROMPT_SENTENCES // 2
    sentences = [text[:_SENTENCE_CHARS] for text in sentences[:half] + sentences[half:][-half:]]
    with Queries(workspace) as queries:
        found = {
            record["id"]: record
            for sentence in sentences
            for record in queries.dead_ends(sentence, sentence)
        }
    conversation = Conversation(workspace, payload)
    lines, _ = first_showings(found.values(), conversation, budget_for(workspace))
    opening = f"This request resembles a proposal that the project rejected. {QUOTED}"
    return "\n".join([opening, *lines]) if lines else ""

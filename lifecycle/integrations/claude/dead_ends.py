"""Tells the agent when a prompt asks for something that the project rejected."""

import re
from typing import Final

from lifecycle.integrations.claude.payload import Payload, text_at
from lifecycle.integrations.claude.prompt_gate import watch
from lifecycle.integrations.claude.quoting import QUOTED, budget_for, quoted, size
from lifecycle.integrations.claude.shown import Conversation, first_showings
from lifecycle.project.workspace import Workspace
from lifecycle.service.objections import objections_to, watched_words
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
        objections = objections_to(queries.catalog, sentences)
        watch(payload, workspace, lambda: watched_words(queries.catalog))
    conversation, room = Conversation(workspace, payload), budget_for(workspace)
    lines, _ = first_showings(found.values(), conversation, room)
    opening = f"This request resembles a proposal that the project rejected. {QUOTED}"
    parts = [opening, *lines] if lines else []
    room -= sum(map(size, lines))
    lines = []
    for record, clause, quote in objections:
        line = quoted({**record, "it": clause, "says": quote}, "it", "says")
        # The briefing may have shown the record, but not this in it.
        is_due = record["id"] not in found and size(line) <= room
        if is_due and conversation.claim(f"{record['id']} {clause}"[:100]):
            lines.append(line)
            room -= size(line)
    opening = f"This request names something that the project decided against. {QUOTED}"
    return "\n".join([*parts, opening, *lines] if lines else parts)

"""What the agent is told of the records: at the start, about a file, and about a prompt."""

import re
from collections.abc import Container, Sequence
from typing import Final

from detectors.text import counted
from lifecycle.capture.inbox import Inbox
from lifecycle.context.governing import extent_of
from lifecycle.context.summary import ContextRecord, context_for
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.enforce.objections import dead_ends, objections_to
from lifecycle.hooks.payload import Payload, text_at
from lifecycle.hooks.quoting import QUOTED, Conversation, budget_for, first_showings, quoted, size
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

_DECISION_CHARS: Final = 200
_CLOSING: Final = "`adrl search QUERY`, `adrl show ID` and `adrl context PATH` give more."

_INFERRED: Final = "Where `inferred` gives a reason, the link is adrl's guess: judge if it holds."

_PROMPT_SENTENCES: Final = 12
_SENTENCE_CHARS: Final = 1_000


def on_start(payload: Payload, workspace: Workspace) -> str:
    from lifecycle.context.code import project_wide

    conversation = Conversation(workspace, payload)
    if text_at(payload, "source") != "resume":
        # After a compaction or /clear, the agent no longer has what it was shown.
        conversation.forget()
    conversation.forget_old_ones()
    budget = budget_for(workspace)
    with Catalog(workspace) as catalog:
        rows = catalog.by_priority()
        wide = project_wide(catalog)
        in_force = [path for path, status in rows if status in IN_FORCE]
        in_force.sort(key=lambda path: path not in wide)
        proposed = [path for path, status in rows if status == ADRStatus.PROPOSED]
        share = budget // 3 if in_force else budget
        hypotheses = _section(catalog, "Open hypotheses, not yet binding", proposed, share)
        room = budget - sum(map(size, hypotheses))
        lines = [*_section(catalog, "In force", in_force, room, wide), *hypotheses]
    opening = f"This project keeps architecture decision records (ADRs). {QUOTED}"
    briefing = [opening, *lines, _CLOSING] if lines else []
    if waiting := Inbox(workspace).count():
        count = counted(waiting, "possible decision waits", "possible decisions wait")
        briefing.append(f"{count} for review in `adrl inbox`. Nothing there is binding.")
    return "\n".join(briefing)


def _section(
    catalog: Catalog, name: str, paths: Sequence[str], room: int, wide: Container[str] = ()
) -> list[str]:
    lines: list[str] = []
    is_crowded = len(paths) * _DECISION_CHARS > room
    spare = room // 2 if is_crowded else 0
    for path in paths:
        extent = extent_of(catalog, path) if path in wide else ""
        applies = f"to all of {extent}" if extent else "project-wide" * (path in wide)
        record = {**catalog.record(path), "applies": applies}
        details = ("applies", "scope", "source_epic_id")
        line = quoted(record, "decision", "caveats", *details, chars=_DECISION_CHARS)
        # In a crowd, the later half of the room goes to bare titles.
        if size(line) > room - spare:
            line = quoted(record, *details, chars=_DECISION_CHARS)
        if size(line) > room:
            break
        lines.append(line)
        room -= size(line)
    count = f"{len(lines)} of {len(paths):,}" if len(lines) < len(paths) else len(lines)
    return [f"{name} ({count}):", *lines] if lines else []


class _Shown(ContextRecord):
    inferred: str


def on_files(paths: list[str], payload: Payload, workspace: Workspace) -> str:
    conversation, budget = Conversation(workspace, payload), budget_for(workspace)
    with Catalog(workspace) as catalog:
        context = context_for(catalog, paths, budget=budget, exclude=conversation.shown())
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


def on_prompt(payload: Payload, workspace: Workspace) -> str:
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
        objections = objections_to(catalog, sentences)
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

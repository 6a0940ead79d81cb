"""What a conversation starts with: the decisions in force, project-wide first, and hypotheses."""

from collections.abc import Container, Sequence
from typing import Final

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.integrations.claude.payload import Payload, text_at
from lifecycle.integrations.claude.quoting import QUOTED, budget_for, quoted, size
from lifecycle.integrations.claude.shown import Conversation
from lifecycle.project.workspace import Workspace
from lifecycle.service.code import project_wide
from lifecycle.service.governing import extent_of
from lifecycle.service.inbox import Inbox
from lifecycle.service.queries import Queries
from lifecycle.text.lines import counted

_DECISION_CHARS: Final = 200
_CLOSING: Final = "`adrl search QUERY`, `adrl show ID` and `adrl context PATH` give more."


def on_start(payload: Payload, workspace: Workspace) -> str:
    conversation = Conversation(workspace, payload)
    if text_at(payload, "source") != "resume":
        # After a compaction or /clear, the agent no longer has what it was shown.
        conversation.forget()
    conversation.forget_old_ones()
    budget = budget_for(workspace)
    with Queries(workspace) as queries:
        rows = queries.by_priority()
        wide = project_wide(queries, wait=False)
        in_force = [path for path, status in rows if status in IN_FORCE]
        in_force.sort(key=lambda path: path not in wide)
        proposed = [path for path, status in rows if status == ADRStatus.PROPOSED]
        share = budget // 3 if in_force else budget
        hypotheses = _section(queries, "Open hypotheses, not yet binding", proposed, share)
        room = budget - sum(map(size, hypotheses))
        lines = [*_section(queries, "In force", in_force, room, wide), *hypotheses]
    opening = f"This project keeps architecture decision records (ADRs). {QUOTED}"
    briefing = [opening, *lines, _CLOSING] if lines else []
    if waiting := Inbox(workspace).count():
        count = counted(waiting, "possible decision waits", "possible decisions wait")
        briefing.append(f"{count} for review in `adrl inbox`. Nothing there is binding.")
    return "\n".join(briefing)


def _section(
    queries: Queries, name: str, paths: Sequence[str], room: int, wide: Container[str] = ()
) -> list[str]:
    lines: list[str] = []
    is_crowded = len(paths) * _DECISION_CHARS > room
    spare = room // 2 if is_crowded else 0
    for path in paths:
        extent = extent_of(queries, path) if path in wide else ""
        applies = f"to all of {extent}" if extent else "project-wide" * (path in wide)
        record = {**queries.record_at(path), "applies": applies}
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

"""What the agent is told of the records: at the start, about a file, and about a prompt.

Each imports what only it needs, since every prompt waits for this module to load.
"""

import re
from typing import Any, Final

from detectors.text import counted
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.hooks.payload import Payload, text_at
from lifecycle.hooks.quoting import QUOTED, Conversation, budget_for, first_showings, quoted, size
from lifecycle.project.files import digest
from lifecycle.project.private_state import read_answers
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import status_words

_DECISION_CHARS: Final = 200
_TITLE_CHARS: Final = 100
_FIRST_HYPOTHESES: Final = 3
_CLOSING: Final = "`adrl search QUERY`, `adrl show ID` and `adrl context PATH` give more."

_INFERRED: Final = "Where `inferred` gives a reason, the link is adrl's guess: judge if it holds."

_MOST_FILES: Final = 30
_PROMPT_SENTENCES: Final = 12
_SENTENCE_CHARS: Final = 1_000


def on_start(payload: Payload, workspace: Workspace) -> str:
    from lifecycle.capture.inbox import Inbox

    conversation = Conversation(workspace, payload)
    if text_at(payload, "source") != "resume":
        # After a compaction or /clear, the agent no longer has what it was shown.
        conversation.forget()
    conversation.forget_old_ones()
    with Catalog(workspace) as catalog:
        lines = _briefing(catalog, budget_for(workspace))
        # Apart from those whose answer is in the inbox, or was dropped.
        answered = {key.rpartition(" ")[0] for key in read_answers(workspace).get("distill", ())}
        undistilled = sum(f"{row[0]} {row[3]}" not in answered for row in catalog.undistilled())
    opening = f"This project keeps architecture decision records (ADRs). {QUOTED}"
    briefing = [opening, *lines, _CLOSING] if lines else []
    if undistilled:
        count = counted(undistilled, "record waits", "records wait")
        briefing.append(f"{count} to be distilled into rules: `adrl assist next --kind distill`.")
    if waiting := Inbox(workspace).count():
        count = counted(waiting, "possible decision waits", "possible decisions wait")
        briefing.append(f"{count} for review in `adrl inbox`. Nothing there is binding.")
    return "\n".join(briefing)


def _briefing(catalog: Catalog, room: int) -> list[str]:
    """Every record in force gets its title before any gets more, and before any proposal."""
    from lifecycle.context.code import project_wide

    wide, rows = project_wide(catalog), catalog.by_priority()
    binding = {record["file"] for record in catalog.in_force()}
    in_force = sorted((path for path, _ in rows if path in binding), key=lambda p: p not in wide)
    proposed = [path for path, status in rows if status == ADRStatus.PROPOSED]
    tested = {each.path for each in catalog.of_epics()}
    # What an epic is testing is being built now, so a few of those come before all else.
    urgent = [path for path in proposed if path in tested][:_FIRST_HYPOTHESES]
    others = [path for path in proposed if path not in urgent]
    lines: dict[str, str] = {}
    for paths, is_whole in ((urgent, True), (in_force, False), (in_force, True), (others, True)):
        for path in paths:
            line = _line(catalog, path, is_whole=is_whole, is_wide=path in wide)
            more = size(line) - (size(lines[path]) if path in lines else 0)
            if more > room:
                break
            lines[path], room = line, room - more
    briefing = []
    for name, paths in (("In force", in_force), ("Open hypotheses, not yet binding", proposed)):
        shown = [lines[path] for path in paths if path in lines]
        count = f"{len(shown)} of {len(paths):,}" if len(shown) < len(paths) else len(shown)
        briefing += [f"{name} ({count}):", *shown] if paths else []
    return briefing


def _line(catalog: Catalog, path: str, *, is_whole: bool, is_wide: bool) -> str:
    from lifecycle.context.governing import extent_of

    if not is_whole:
        return quoted({**catalog.summary(path), "status": ""}, chars=_TITLE_CHARS)
    record = catalog.record(path)
    extent = extent_of(catalog, path) if is_wide else ""
    applies = f"to all of {extent}" if extent else "project-wide" * is_wide
    values = {**record, "decision": record["summary"] or record["decision"], "applies": applies}
    details = ("decision", "caveats", "applies", "scope", "source_epic_id")
    return quoted(values, *details, chars=_DECISION_CHARS)


def on_files(paths: list[str], payload: Payload, workspace: Workspace) -> str:
    from lifecycle.context.summary import context_for

    conversation, budget = Conversation(workspace, payload), budget_for(workspace)
    with Catalog(workspace) as catalog:
        context = context_for(catalog, paths, budget=budget, exclude=conversation.shown())
    records: list[Any] = [
        {**r, "decision": r["excerpt"], "inferred": "" if r["basis"] == "scope" else r["matched"]}
        for r in context.records
    ]
    lines, left_out = first_showings(records, conversation, budget)
    if not lines:
        return ""
    related: list[str] = []
    for record in context.related:
        line = quoted({**record, "status": status_words(record)}, chars=_TITLE_CHARS)
        fits = sum(map(size, (*lines, *related, line))) <= budget
        # Apart from its full showing, which a file that it surely governs may yet bring.
        related += [line] if fits and conversation.claim(f"related {record['id']}"[:100]) else []
    more = left_out + context.omitted
    rest = [f"{more} more apply; `adrl context FILE` lists them."] if more else []
    which = "these files" if paths[1:] else "this file"
    opening = f"Architecture decisions that apply to {which}. {QUOTED}"
    if any(record["inferred"] for record in records):
        opening += f" {_INFERRED}"
    return "\n".join([opening, *lines, *rest, *(["May be related:", *related] if related else [])])


def on_commit(payload: Payload, workspace: Workspace) -> str:
    """Invite a review of governed files, once for each in a conversation."""
    from lifecycle.context.governing import governing
    from lifecycle.project.history import Diff

    with Catalog(workspace) as catalog:
        if not (workspace.git and catalog.count()):
            return ""
        diff, notes = Diff(workspace), read_answers(workspace).get("review", {}).values()
        reviewed = {file for note in notes if note["base"] == diff.commit for file in note["files"]}
        paths = [each.path for each in diff.files() if each.path not in reviewed]
        paths = [path for path in paths if not workspace.folder_holding(workspace.root / path)]
        governed = [
            path for path, links in governing(catalog, paths[:_MOST_FILES]).items() if links
        ]
    conversation = Conversation(workspace, payload)
    if not [path for path in governed if conversation.claim(f"review {digest(path, 8)}")]:
        return ""
    # With the base named, the request is the same once the commit has been made.
    base = f" --base {diff.commit[:12]}" if diff.commit else ""
    return (
        f"Architecture decisions govern {counted(len(governed), 'file')} of this change. To review"
        f" it against them, answer `adrl assist next --kind review{base}`, or the tool"
        " `assist_next` with the same arguments. This is optional, and blocks nothing."
    )


def on_prompt(payload: Payload, workspace: Workspace) -> str:
    # Sentence by sentence, since the rest of a long prompt would dilute the likeness.
    sentences = re.split(r"[.?!]\s+|\n+", text_at(payload, "prompt").strip())
    # A long prompt asks at its start or at its end.
    half = _PROMPT_SENTENCES // 2
    sentences = [text[:_SENTENCE_CHARS] for text in sentences[:half] + sentences[half:][-half:]]
    with Catalog(workspace) as catalog:
        if not catalog.count():
            return ""
        from lifecycle.enforce.objections import objections_to, rejected_like

        found = {
            record["id"]: record
            for sentence in sentences
            for record in rejected_like(catalog, sentence, sentence)
        }
        objections = objections_to(catalog, sentences)
    conversation, room = Conversation(workspace, payload), budget_for(workspace)
    lines, _ = first_showings(found.values(), conversation, room)
    opening = f"This request resembles a proposal that the project rejected. {QUOTED}"
    parts = [opening, *lines] if lines else []
    room -= sum(map(size, lines))
    lines = []
    for record, clause, quote, is_guess in objections:
        basis = "adrl's guess from its words: judge if it holds" if is_guess else ""
        line = quoted(
            {**record, "it": clause, "says": quote, "basis": basis}, "it", "says", "basis"
        )
        # The briefing may have shown the record, but not this in it.
        is_due = record["id"] not in found and size(line) <= room
        if is_due and conversation.claim(f"{record['id']} {clause}"[:100]):
            lines.append(line)
            room -= size(line)
    opening = f"This request names something that the project may have decided against. {QUOTED}"
    return "\n".join([*parts, opening, *lines] if lines else parts)

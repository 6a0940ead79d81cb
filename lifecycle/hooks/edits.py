"""Checks an edit that an agent proposes, and all that its turn changed, for any host."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Final, NamedTuple

from lifecycle.enforce.checks import GAPS
from lifecycle.enforce.results import Violation
from lifecycle.enforce.run import enforce, enforce_edit
from lifecycle.hooks.payload import Payload, object_at, objects_at, text_at
from lifecycle.hooks.quoting import QUOTED, Notice, quoted
from lifecycle.hooks.turns import Turns
from lifecycle.project.files import digest, read_code
from lifecycle.project.time_limit import TooSlow, time_limit
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

_MOST_FINDINGS: Final = 6
#: For checking all that a turn changed. Hosts wait 10 seconds.
_TURN_SECONDS: Final = 7
_UNCHECKED: Final = "adrl had no time to check your last turn's changes. Run `adrl enforce`."
#: The hosts whose agent goes on working when a hook blocks its stop. Claude Code gives no name.
_RESUMING: Final = (None, "codex", "gemini")

_SECTION: Final = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n"
_MOVE: Final = r"\*\*\* Move to: (.+)\n"


def on_edit(payload: Payload, workspace: Workspace) -> Notice:
    """Only a written rule denies, and only with `deny_edits` under `[enforce]`."""
    with Catalog(workspace) as catalog:
        results = [enforce_edit(catalog, *edit) for edit in proposed_edits(payload)]
    # Code is often incomplete between two edits, and a bad rule is not this edit's doing.
    found = [each for result in results for each in result.findings if each["code"] not in GAPS]
    if not found:
        return Notice()
    # After the edit there is nothing left to deny.
    may_deny = payload["hook_event_name"] == "PreToolUse" and not all(r.ok for r in results)
    if may_deny and workspace.config.section("enforce").flag("deny_edits"):
        return Notice(denial=f"This edit was denied. {_report('It', found)}")
    Turns(payload).note_told([_key(each) for each in found])
    return Notice(_report("This edit", found))


def on_turn_start(payload: Payload, workspace: Workspace) -> Notice:
    """Note what is wrong already, which is not the agent's doing."""
    from lifecycle.project.history import head_of

    turns = Turns(payload)
    turns.begin_work("unchecked")
    if workspace.git and workspace.is_in_use:
        start = f"{int(time.time()) - 1} {head_of(workspace) or ''}"
        found = _findings(workspace, None)
        turns.begin_work("late" if found is None else "\n".join([start, *map(_key, found)]))
    return Notice()


def on_turn_end(payload: Payload, workspace: Workspace) -> Notice:
    """A broken rule keeps the agent at work, once. Anything else waits for the next prompt."""
    turns = Turns(payload)
    start, *known = turns.end_work()
    findings: list[Violation] | None = None if start == "late" else []
    if start[:1].isdigit():
        findings = _findings(workspace, _before_own_commits(workspace, *start.split(" ")))
    found = [each for each in findings or () if _key(each) not in known]
    report = _report("Your work", found) if found else _UNCHECKED if findings is None else ""
    text = f"{turns.take_untold()}\n{report}".strip()
    if payload["hook_event_name"] != "Stop":
        return Notice(text)
    is_broken = any(each["severity"] == "error" for each in found)
    if is_broken and payload.get("host") in _RESUMING and not payload.get("stop_hook_active"):
        return Notice(denial=text)
    if text:
        turns.hold_for_agent(text)
    return Notice()


def _before_own_commits(workspace: Workspace, since: str, head: str) -> str | None:
    """Where the commits that the turn made begin. What it pulled or merged is not its own."""
    from lifecycle.project.history import History, head_of

    if not head or head_of(workspace) in (head, None):
        return None
    options = ("--first-parent", "--parents", f"--max-age={since}", "HEAD", f"^{head}")
    rows = (row.split() for row in History(workspace).git("rev-list", *options).splitlines())
    own = list(takewhile(lambda row: len(row) == 2, rows))
    return own[-1][1] if own else None


def _findings(workspace: Workspace, base: str | None) -> list[Violation] | None:
    """None if time ran out. While another process is indexing, each try ends early."""
    deadline = time.monotonic() + _TURN_SECONDS
    while (left := deadline - time.monotonic()) > 0:
        with suppress(TooSlow), time_limit(left), Catalog(workspace) as catalog:
            found = enforce(catalog, base=base, decisions=False).findings
            return [each for each in found if each["code"] not in GAPS and each["basis"] != "llm"]
        time.sleep(0.1)
    return None


def _key(finding: Violation) -> str:
    """Without the line, which later edits move."""
    return digest(ascii((finding["adr"], finding["file"], finding["message"])), 8)


def _report(subject: str, found: list[Violation]) -> str:
    shown = sorted(found, key=lambda each: each["severity"])[:_MOST_FINDINGS]
    lines = [QUOTED, *map(_line, shown)]
    lines += [f"`adrl enforce` lists all {len(found):,}."] if found[len(shown) :] else []
    if shown[0]["severity"] == "warning":
        opening = f"{subject} may go against a decision. This is a guess."
        return "\n".join([opening, *lines, "If it does, tell the user."])
    opening = f"{subject} breaks a rule of an architecture decision, so `adrl enforce` will fail."
    way_out = (
        "Find another way, or ask the user. They can allow the line with the comment "
        "`adrl: allow ID REASON`, or supersede the decision: "
        '`adrl new "TITLE" --supersedes ID`, then `adrl accept`.'
    )
    return "\n".join([opening, *lines, way_out])


def _line(finding: Violation) -> str:
    place = f"{finding['file']}:{finding['line']}"
    values = {**finding, "id": finding["adr"], "at": place}
    return quoted(values, "at", "message", "quote", "location", chars=300)


class ProposedEdit(NamedTuple):
    path: str
    before: str
    after: str


def proposed_edits(payload: Payload) -> list[ProposedEdit]:
    """An edit that does not fit its file is left out, since the host will refuse it."""
    tool, given = text_at(payload, "tool_name"), object_at(payload, "tool_input")
    folder = text_at(payload, "cwd")
    if payload["hook_event_name"] == "PostToolUse":
        # Gemini CLI, which shows the agent nothing beforehand but a denial.
        shown = object_at(payload, "tool_response").get("returnDisplay")
        diff = shown if isinstance(shown, dict) else {}
        keys = ("filePath", "originalContent", "newContent")
        edits = [ProposedEdit(*(_with_lf(text_at(diff, key)) for key in keys))]
    elif tool == "apply_patch":
        edits = list(_patched(text_at(given, "command"), folder))
    else:
        edits = _replaced(given, folder)
    return [edit for edit in edits if edit.before != edit.after]


def _replaced(given: Payload, folder: str) -> list[ProposedEdit]:
    edits: dict[str, ProposedEdit] = {}
    for step in objects_at(given, "edits") or [given]:
        if not (name := text_at(step, "file_path") or text_at(given, "file_path")):
            continue
        path = os.path.abspath(os.path.join(folder, name))
        _, before, text = edits.get(path) or (path, (saved := _saved(path)), saved)
        old, new = (_with_lf(text_at(step, key)) for key in ("old_string", "new_string"))
        if "content" in step:
            text = _with_lf(text_at(step, "content"))
        elif step.get("replace_all") and old and old in text:
            text = text.replace(old, new)
        elif old in text:
            text = text.replace(old, new, 1)
        else:
            # Hosts forgive a difference in indentation.
            text = _with_lines(text, old.strip("\n").split("\n"), new.split("\n"))[0]
        edits[path] = ProposedEdit(path, before, text)
    return list(edits.values())


def _patched(patch: str, folder: str) -> Iterator[ProposedEdit]:
    """Codex's `apply_patch` format, which opencode and VS Code share."""
    parts = re.split(_SECTION, _with_lf(patch).partition("\n*** End Patch")[0] + "\n")
    for action, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path = os.path.abspath(os.path.join(folder, name.strip()))
        before = _saved(path)
        if action == "Add":
            yield ProposedEdit(path, before, re.sub(r"(?m)^\+", "", body))
        elif action == "Update" and (move := re.match(_MOVE, body)):
            moved = os.path.abspath(os.path.join(folder, move[1].strip()))
            yield ProposedEdit(moved, _saved(moved), _with_hunks(before, body[move.end() :]))
        elif action == "Update":
            yield ProposedEdit(path, before, _with_hunks(before, body))


def _with_hunks(text: str, body: str) -> str:
    parts = re.split(r"(?m)^@@(.*)\n", f"@@\n{body}")
    start = 0
    for heading, hunk in zip(parts[1::2], parts[2::2], strict=True):
        if heading.strip():
            start = _find(text.split("\n"), [heading], start) + 1 or start
        lines = [line for line in hunk.split("\n")[:-1] if not line.startswith("***")]
        old = [line[1:] for line in lines if line[:1] != "+"]
        new = [line[1:] for line in lines if line[:1] != "-"]
        if old:
            text, start = _with_lines(text, old, new, start)
        elif new:
            text = "\n".join([*text.splitlines(), *new, ""])
    return text


def _with_lines(text: str, old: list[str], new: list[str], start: int = 0) -> tuple[str, int]:
    """The text with the lines replaced, and the number of the line after them."""
    lines = text.split("\n")
    if (at := _find(lines, old, start)) < 0:
        return text, start
    return "\n".join([*lines[:at], *new, *lines[at + len(old) :]]), at + len(new)


def _find(lines: list[str], wanted: list[str], start: int) -> int:
    for clean in (str, str.strip):
        haystack, needle = ("\n".join(["", *map(clean, x), ""]) for x in (lines[start:], wanted))
        if (at := haystack.find(needle)) >= 0:
            return start + haystack.count("\n", 0, at)
    return -1


def _saved(path: str) -> str:
    return read_code(path) if os.path.isfile(path) else ""


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")

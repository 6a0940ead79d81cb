"""Holds an edit that an agent proposes against the records, for any host."""

import os
import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from lifecycle.enforce.checks import GAPS
from lifecycle.enforce.results import Violation
from lifecycle.enforce.run import enforce_edit
from lifecycle.hooks.payload import Payload, object_at, objects_at, text_at
from lifecycle.hooks.quoting import QUOTED, quoted
from lifecycle.project.files import read_code
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

_MOST_FINDINGS: Final = 6

_SECTION: Final = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n", re.MULTILINE)
_MOVE: Final = re.compile(r"\*\*\* Move to: (.+)\n")


class Answer(NamedTuple):
    """Texts for the agent. At most one is given."""

    denial: str = ""
    warning: str = ""


def check_edit(workspace: Workspace, path: str, before: str, after: str) -> Answer:
    """Only a written rule denies, and only with `deny_edits` under `[enforce]`."""
    with Catalog(workspace) as catalog:
        result = enforce_edit(catalog, path, before, after)
    # Code is often incomplete between two edits, and a bad rule is not this edit's doing.
    found = [each for each in result.findings if each["code"] not in GAPS]
    if not found:
        return Answer()
    found = sorted(found, key=lambda each: each["severity"])[:_MOST_FINDINGS]
    lines = [QUOTED, *map(_line, found)]
    way_out = (
        "Find another way, or ask the user. They can allow the line with the comment "
        "`adrl: allow ID REASON`, or supersede the decision: "
        '`adrl new "TITLE" --supersedes ID`, then `adrl accept`.'
    )
    if not result.errors:
        opening = "This edit may go against a decision, as inferred from the record's words."
        return Answer(warning="\n".join([opening, *lines, "If it does, tell the user."]))
    if workspace.config.section("enforce").flag("deny_edits"):
        opening = "This edit was denied, since it breaks a rule of an architecture decision."
        return Answer(denial="\n".join([opening, *lines, way_out]))
    opening = "This edit breaks a rule of an architecture decision, so `adrl enforce` will fail."
    return Answer(warning="\n".join([opening, *lines, way_out]))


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
    parts = _SECTION.split(_with_lf(patch).partition("\n*** End Patch")[0] + "\n")
    for action, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path = os.path.abspath(os.path.join(folder, name.strip()))
        before = _saved(path)
        if action == "Add":
            yield ProposedEdit(path, before, re.sub(r"(?m)^\+", "", body))
        elif action == "Update" and (move := _MOVE.match(body)):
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

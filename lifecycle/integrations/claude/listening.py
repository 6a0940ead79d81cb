"""Whether an event may hold a decision. Most do not, so this loads no project and no detector."""

import os

from detectors.conversation import cues
from lifecycle.integrations.claude.turns import Turns

_EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_DECIDING_TOOLS = {"AskUserQuestion": "answers", "ExitPlanMode": "plan"}


def job_for(payload: dict[str, object]) -> str:
    """The job for `capturing.capture`, or an empty string. It notes what later events need."""
    event, tool = payload.get("hook_event_name"), str(payload.get("tool_name"))
    if event == "UserPromptSubmit":
        return _on_prompt(payload, Turns(payload))
    if event == "Stop":
        return _on_stop(str(payload.get("last_assistant_message") or ""), Turns(payload))
    if event == "PreToolUse" and tool in _EDITING_TOOLS:
        given = payload.get("tool_input")
        path = isinstance(given, dict) and (given.get("file_path") or given.get("notebook_path"))
        if isinstance(path, str):
            Turns(payload).note_edit(os.path.join(str(payload.get("cwd") or ""), path))
    return _DECIDING_TOOLS.get(tool, "") if event == "PostToolUse" else ""


def _on_prompt(payload: dict[str, object], turns: Turns) -> str:
    # Notifications and timers arrive as prompts too.
    if payload.get("source", "user") not in ("user", "sdk"):
        return ""
    prompt = str(payload.get("prompt") or "")
    if cues.plan_in(prompt):
        return "plan"
    if turns.has_untold() or cues.may_decide(prompt, turns.previous_message()):
        return "prompts"
    turns.forget_message()
    return ""


def _on_stop(message: str, turns: Turns) -> str:
    if cues.invites_reply(message):
        turns.note_message(message)
    else:
        turns.forget_message()
    if cues.may_announce(message):
        return "remarks"
    if turns.has_edits() and turns.unscoped():
        return "edits"
    turns.take_edits()
    return ""

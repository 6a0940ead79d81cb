"""Whether an event may hold a decision. Most do not, so this does not open the project."""

import os
import re
from contextlib import suppress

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
    previous = turns.previous_message()
    if previous and cues.asks_back(prompt) and cues.offers_options(previous):
        turns.hold_offer()
    if turns.has_untold() or (
        cues.may_decide(prompt, previous) and (_is_tuned(payload) or _is_heard(prompt, previous))
    ):
        return "prompts"
    turns.forget_message()
    return ""


def _is_heard(prompt: str, previous: str) -> bool:
    """Reading the prompt with the default settings costs less than opening the project."""
    from detectors.conversation.prompts import hear_prompt
    from detectors.conversation.weight import Scales
    from detectors.language.text import normalised

    heard = hear_prompt(normalised(cues.ends_of(prompt)), normalised(previous), Scales())
    return heard is not None and heard.confidence >= cues.DEFAULT_THRESHOLD


def _is_tuned(payload: dict[str, object]) -> bool:
    """Whether a configuration at or above the agent's place may make more prompts count."""
    places = (payload.get("cwd") or os.getcwd(), os.environ.get("CLAUDE_PROJECT_DIR") or ".")
    for place in places:
        folder, below = os.path.realpath(str(place)), ""
        while folder != below:
            with suppress(OSError), open(os.path.join(folder, ".adrl.toml"), "rb") as file:
                # UTF-16 puts a zero beside each letter.
                if re.search(b"topics|threshold", file.read().replace(b"\0", b"")):
                    return True
            folder, below = os.path.dirname(folder), folder
    return False


def _on_stop(message: str, turns: Turns) -> str:
    offer = turns.take_offer()
    if offer and not (cues.offers_options(message) or "?" in message or turns.has_edits()):
        turns.note_message(f"{message}\n\n{offer}")
    elif cues.invites_reply(message):
        turns.note_message(message)
    else:
        turns.forget_message()
    if cues.may_announce(message):
        return "remarks"
    if turns.has_edits() and turns.unscoped():
        return "edits"
    turns.take_edits()
    return ""

"""Which events call for work. Most do not, so nothing else is imported until that is known.

Claude Code fires no hook for that approval. It starts a new conversation whose first message holds
the plan, so the plan is taken from the transcript, at that conversation's first event.

This runs before every shell command of the agent, so it imports next to nothing.
"""

import json
import os
import re
from contextlib import suppress

from detectors.conversation import cues
from lifecycle.hooks.turns import Turns

_OPENING = b"Implement the following plan:"
#: Only what the SessionStart hooks added stands before the first message.
_HEAD_BYTES = 256 * 1024
_LINE_BYTES = 5 * 1024 * 1024

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch")
FILE_TOOLS = ("Read", *EDIT_TOOLS)

_MOST_FILES = 20
_COMMAND_CHARS = 10_000
#: Commands that show or change the files that they are given.
_READERS = {
    *("cat", "bat", "head", "tail", "less", "more", "nl", "sed", "awk", "perl", "tee"),
    *("grep", "egrep", "rg", "diff", "jq", "yq", "type", "Get-Content"),
}
_MENTION = r'(?<![^\s("\'])@(?:"([^"\n]+)"|((?:\\ |[^\s#])+))'
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"

#: How the names of our MCP tools start, when the project has the server and when the plugin has.
MCP_TOOLS = ("mcp__adrl__", "mcp__plugin_adrl_adrl__")

_EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_DECIDING_TOOLS = {"AskUserQuestion": "answers", "ExitPlanMode": "plan"}


def mentions_plan(payload: dict[str, object]) -> bool:
    is_due = payload.get("hook_event_name") in ("PreToolUse", "Stop")
    return is_due and not payload.get("agent_id") and bool(_plan_lines(payload))


def as_approval(payload: dict[str, object]) -> dict[str, object] | None:
    """The event that an ordinary approval would have been. Each plan gives it once."""
    from lifecycle.project.private_state import leave_note

    for line in _plan_lines(payload):
        try:
            entry = json.loads(line)
        except ValueError:
            continue
        # A person may type the same words, but only an approval has `planContent`.
        if isinstance(entry, dict) and (plan := entry.get("planContent")):
            if not leave_note(f"plan {entry.get('uuid') or payload.get('session_id')}"):
                return None
            event = {"hook_event_name": "PostToolUse", "tool_name": "ExitPlanMode"}
            return payload | event | {"tool_input": {}, "tool_response": {"plan": plan}}
    return None


def _plan_lines(payload: dict[str, object]) -> list[bytes]:
    try:
        with open(str(payload.get("transcript_path")), "rb") as transcript:
            head = transcript.read(_HEAD_BYTES)
            if _OPENING not in head:
                return []
            head += transcript.readline(_LINE_BYTES)
    except (OSError, ValueError):
        return []
    return [line for line in head.split(b"\n") if _OPENING in line and b'"planContent"' in line]


def files_in(payload: dict[str, object]) -> list[str]:
    """Absolute paths. A tool's own file need not exist yet; any other must."""
    folder = str(payload.get("cwd") or "")
    if payload.get("hook_event_name") == "UserPromptSubmit":
        paths = _mentioned(str(payload.get("prompt")), folder)
    elif (tool := payload.get("tool_name")) in FILE_TOOLS or tool == "Bash":
        paths = _used(str(tool), payload.get("tool_input") or {}, folder)
    else:
        return []
    return list(dict.fromkeys(map(os.path.abspath, paths)))[:_MOST_FILES]


def _used(tool: str, given: object, folder: str) -> list[str]:
    if not isinstance(given, dict):
        raise TypeError(f"The hook's `tool_input` is a {type(given).__name__}, not a dict.")
    if tool == "Bash":
        return _read_by(str(given.get("command")), os.path.join(folder, given.get("workdir") or ""))
    if tool == "apply_patch":
        names = [name.strip() for name in re.findall(_PATCHED, str(given.get("command")))]
    else:
        parts = [part for part in (given, *(given.get("edits") or ())) if isinstance(part, dict)]
        names = [part.get("file_path") or part.get("notebook_path") for part in parts]
    return [os.path.join(folder, name) for name in names if name]


def _mentioned(prompt: str, folder: str) -> list[str]:
    if "@" not in prompt:
        return []
    names = [quoted or bare.replace("\\ ", " ") for quoted, bare in re.findall(_MENTION, prompt)]
    # A mention may end a sentence.
    names = [each for name in names for each in (name, name.rstrip(".,;:!?)\"'"))]
    return [path for name in names if os.path.isfile(path := os.path.join(folder, name))]


def _read_by(command: str, folder: str) -> list[str]:
    command = command[:_COMMAND_CHARS]
    if ">" not in command and not any(reader in command for reader in _READERS):
        return []
    paths = []
    for words in _simple_commands(command):
        if words[0] == "cd" and words[1:]:
            folder = os.path.join(folder, words[-1])
        reads = os.path.basename(words[0]) in _READERS
        for before, word in zip(words, words[1:], strict=False):  # noqa: RUF007
            if reads or before in (">", ">>", "<"):
                paths += _matches(word, folder)
    return paths


def _simple_commands(command: str) -> list[list[str]]:
    import shlex

    lexer = shlex.shlex(command, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word and not word.strip("();|&\n"):
                commands.append([])
            else:
                commands[-1].append(word)
    except ValueError:
        # A here-document may hold a lone quote. What came before it still counts.
        pass
    return [words for words in commands if words]


def _matches(word: str, folder: str) -> list[str]:
    if os.path.isfile(path := os.path.join(folder, word)):
        return [path]
    if "*" not in word or "\0" in word:
        return []
    from glob import glob

    found = sorted(glob(word, root_dir=folder or None))[:_MOST_FILES]
    return [path for name in found if os.path.isfile(path := os.path.join(folder, name))]


def jobs_for(payload: dict[str, object]) -> list[str]:
    """What there is to do, in order. Most jobs are named as their switch under `[claude]`."""
    if (wanted := os.environ.get("ADRL_HOOKS")) == "off":
        return []
    jobs = _reminders(payload)
    # An agent of `adrl loop` records its decisions through its epic.
    if not (os.environ.get("ADRL_ROLE") and os.environ.get("ADRL_EPIC")):
        jobs += _captures(payload)
    if not wanted:
        return jobs
    switches = wanted.replace(",", " ").split()
    return [job for job in jobs if job == "worktree" or switch_for(job) in switches]


def switch_for(job: str) -> str:
    return "plan" if job == "cleared_plan" else job


def _reminders(payload: dict[str, object]) -> list[str]:
    event, tool = payload.get("hook_event_name"), str(payload.get("tool_name"))
    if event in ("SessionStart", "SubagentStart"):
        return ["briefing"]
    if event == "PreToolUse" and tool.startswith(MCP_TOOLS):
        return ["worktree"] if payload.get("cwd") != os.environ.get("CLAUDE_PROJECT_DIR") else []
    jobs = []
    if event == "UserPromptSubmit":
        # Notifications and timers arrive as prompts too.
        is_typed = payload.get("source", "user") in ("user", "sdk")
        jobs += ["dead_ends"] if is_typed and len(str(payload.get("prompt")).split()) > 1 else []
    elif tool in EDIT_TOOLS:
        jobs += ["enforce"]
    # Some hosts take no context before a tool runs, so the files are looked up afterwards.
    is_early = event == "PreToolUse" and payload.get("tells_late")
    return jobs + (["file"] if not is_early and files_in(payload) else [])


def _captures(payload: dict[str, object]) -> list[str]:
    event, tool = payload.get("hook_event_name"), payload.get("tool_name")
    jobs = ["cleared_plan"] if mentions_plan(payload) else []
    if event == "PreToolUse" and tool not in EDIT_TOOLS:
        return jobs
    if event != "PreToolUse":
        return [*jobs, job] if (job := job_for(payload)) else jobs
    # A patch may change several files, and each may become the scope of a decision.
    for file in files_in(payload):
        job_for(payload | {"tool_name": "Write", "tool_input": {"file_path": file}})
    return jobs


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
    from detectors.conversation.weight import TopicScorer
    from detectors.text import normalised

    heard = hear_prompt(normalised(cues.ends_of(prompt)), normalised(previous), TopicScorer())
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

"""Which events call for work. Most do not, and this runs before every shell command of the agent,
so it imports next to nothing.
"""

import json
import os
import re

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

_STAGE_OR_COMMIT = r"\bgit (?:-\S+ (?:\S+ )?)*(add|commit)\b"
_DECIDING_TOOLS = {"AskUserQuestion": "answers", "ExitPlanMode": "plan"}


def mentions_plan(payload: dict[str, object]) -> bool:
    """No hook fires for a plan that is approved with the context cleared. It opens a transcript."""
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
    jobs += _turn_checks(payload)
    if not wanted:
        return jobs
    switches = wanted.replace(",", " ").split()
    return [job for job in jobs if job == "worktree" or switch_for(job) in switches]


def switch_for(job: str) -> str:
    return {"cleared_plan": "plan", "turn_start": "enforce", "turn_end": "enforce"}.get(job, job)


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
    jobs += ["review"] if _git_verb(payload) else []
    return jobs + (["file"] if not is_early and files_in(payload) else [])


def _git_verb(payload: dict[str, object]) -> str:
    """Whether a shell command ends by staging or committing, if the agent can be told of it now."""
    is_early = payload.get("hook_event_name") == "PreToolUse" and payload.get("tells_late")
    is_shell = payload.get("tool_name") == "Bash" and not is_early
    command = str(payload.get("tool_input"))[:_COMMAND_CHARS] if is_shell else ""
    return "".join(re.findall(_STAGE_OR_COMMIT, command)[-1:]) if "git" in command else ""


def _turn_checks(payload: dict[str, object]) -> list[str]:
    """A shell command can change anything, so the work is compared before and after the turn."""
    event, turns = payload.get("hook_event_name"), Turns(payload)
    if event == "PreToolUse" and payload.get("tool_name") in ("Bash", *EDIT_TOOLS):
        return [] if turns.is_at_work() else ["turn_start"]
    # An interrupted turn has no Stop, and neither have some hosts.
    is_over = event in ("Stop", "UserPromptSubmit") and payload.get("session_id")
    return ["turn_end"] if is_over and (turns.is_at_work() or turns.has_untold()) else []


def _captures(payload: dict[str, object]) -> list[str]:
    """It also notes what later events need: the agent's last words, and the files it edits."""
    event, tool = payload.get("hook_event_name"), str(payload.get("tool_name"))
    jobs = ["cleared_plan"] if mentions_plan(payload) else []
    if event == "UserPromptSubmit" and payload.get("source", "user") in ("user", "sdk"):
        from detectors.conversation import plan_in, typed_in

        jobs += ["plan" if plan_in(typed_in(str(payload.get("prompt") or ""))) else "prompts"]
    elif event == "Stop":
        jobs += _on_stop(str(payload.get("last_assistant_message") or ""), Turns(payload))
    elif event == "PreToolUse" and tool in EDIT_TOOLS:
        for file in files_in(payload):
            Turns(payload).note_edit(file)
    elif event == "PostToolUse" and tool in _DECIDING_TOOLS:
        jobs += [_DECIDING_TOOLS[tool]]
    is_commit = _git_verb(payload) == "commit"
    is_pause = "plan" in jobs or "cleared_plan" in jobs or is_commit or event == "SessionStart"
    # At the end of a turn, any context would make the agent go on working.
    jobs += ["write_up"] if is_pause and event != "Stop" else []
    return ["digest"] if event == "SessionEnd" else jobs


def _on_stop(message: str, turns: Turns) -> list[str]:
    from detectors.conversation import may_announce

    if turns.has_edits():
        # The work has begun, so an earlier offer is closed.
        turns.forget_message()
    turns.note_message(message)
    if may_announce(message):
        return ["remarks"]
    if turns.has_edits() and turns.unscoped():
        return ["edits"]
    turns.take_edits()
    return []

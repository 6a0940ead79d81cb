"""Each host's events as Claude Code would send them, and our replies as that host reads them."""

import json
import os
import re

Event = dict[str, object]

HOSTS = ("claude", "codex", "cursor", "gemini", "opencode", "vscode")

#: A hook's command that starts adrl.
OUR_COMMAND = (
    r"(?s)(?P<launcher>.*\b(?:adrl|lifecycle)(?:\.exe)?['\"]?) hook (?P<host>[a-z]+)\b(?P<rest>.*)"
)

#: Each host's names for Claude Code's events.
_EVENTS = {
    "cursor": {
        "sessionStart": "SessionStart",
        "beforeSubmitPrompt": "UserPromptSubmit",
        "preToolUse": "PreToolUse",
        "postToolUse": "PostToolUse",
        "afterAgentResponse": "Stop",
    },
    "gemini": {
        "BeforeAgent": "UserPromptSubmit",
        "BeforeTool": "PreToolUse",
        "AfterTool": "PostToolUse",
        "AfterAgent": "Stop",
    },
}
#: Each host's names for Claude Code's tools. Codex uses Claude Code's own, and `apply_patch`.
TOOLS = {
    "cursor": {"Shell": "Bash"},
    "gemini": {
        "read_file": "Read",
        "write_file": "Write",
        "replace": "Edit",
        "run_shell_command": "Bash",
    },
    "opencode": {
        "read": "Read",
        "write": "Write",
        "edit": "Edit",
        "multiedit": "MultiEdit",
        "apply_patch": "apply_patch",
        "bash": "Bash",
    },
    "vscode": {
        "read_file": "Read",
        "create_file": "Write",
        "replace_string_in_file": "Edit",
        "multi_replace_string_in_file": "MultiEdit",
        # Its argument is a sketch for another model to apply, so only the path is of use.
        "insert_edit_into_file": "Read",
        "edit_notebook_file": "Read",
        "run_in_terminal": "Bash",
    },
}
_KEYS = {
    "hookEventName": "hook_event_name",
    "sessionId": "session_id",
    "conversation_id": "session_id",
    "text": "last_assistant_message",
    "prompt_response": "last_assistant_message",
    "filePath": "file_path",
    "oldString": "old_string",
    "newString": "new_string",
    "replaceAll": "replace_all",
    "allow_multiple": "replace_all",
    "replacements": "edits",
    "dir_path": "workdir",
    "working_directory": "workdir",
    "patchText": "command",
    "input": "command",
}


def translate_event(host: str, event: Event) -> Event:
    given = event.get("tool_input")
    if event.get("tool_name") == "PowerShell" and isinstance(given, dict):
        # A backslash is part of a path there, and escapes nothing.
        command = str(given.get("command")).replace("\\", "/")
        event = event | {"tool_name": "Bash", "tool_input": {"command": command}}
    # Cursor also runs the hooks that are set up for Claude Code.
    dialect = "cursor" if "cursor_version" in event else host
    if dialect == "claude":
        return event
    # These two show the agent a hook's context only once the tool has run.
    payload = _renamed(event) | {"host": dialect, "tells_late": host in ("cursor", "gemini")}
    # Only Claude Code's transcript has a format that we read.
    payload.pop("transcript_path", None)
    for key, names in (("hook_event_name", _EVENTS), ("tool_name", TOOLS)):
        if isinstance(name := payload.get(key), str):
            payload[key] = names.get(dialect, {}).get(name, name)
    if isinstance(given := payload.get("tool_input"), dict):
        payload["tool_input"] = given = _renamed(given)
        if isinstance(edits := given.get("edits"), list):
            given["edits"] = [_renamed(edit) for edit in edits if isinstance(edit, dict)]
    if dialect == "cursor":
        payload["cwd"] = payload.get("cwd") or _workspace_root(payload)
    if dialect == "gemini":
        # It puts the briefing before a prompt, and the text of each `@file` after it.
        typed = str(payload.get("prompt") or "").partition("\n--- Content from referenced files")[0]
        payload["prompt"] = typed.rpartition("</hook_context>")[2].strip()
    return payload


def translate_reply(event: Event, payload: Event, reply: Event) -> Event:
    """`event` is as the host sent it, and `payload` its translation."""
    specific = reply.get("hookSpecificOutput")
    specific = specific if isinstance(specific, dict) else {}
    denial = specific.get("permissionDecisionReason")
    if payload.get("host") == "cursor":
        if denial:
            return {"permission": "deny", "agent_message": denial, "user_message": denial}
        context = _due_in_cursor(payload, specific.get("additionalContext", ""))
        return {"additional_context": context} if context else {}
    if payload.get("host") != "gemini" or not specific:
        return reply
    if denial:
        return {"decision": "deny", "reason": denial}
    if event["hook_event_name"] == "BeforeTool":
        # It would drop the context, so the edit is checked again once it is made.
        return {}
    return reply | {"hookSpecificOutput": specific | {"hookEventName": event["hook_event_name"]}}


def _due_in_cursor(payload: Event, context: str) -> str:
    """Cursor takes no context with a prompt or before a tool, so it waits for a tool's result."""
    name = payload["hook_event_name"]
    may_have_context = context or name == "PostToolUse"
    if name == "SessionStart" or not (payload["tells_late"] and may_have_context):
        return context
    from lifecycle.project.private_state import leave_note, take_note

    for_any_call = f"cursor {payload.get('session_id')}"
    for_this_call = f"{for_any_call} {payload.get('tool_use_id')}"
    if name == "PostToolUse":
        return "\n".join(filter(None, (take_note(for_any_call), take_note(for_this_call), context)))
    note = for_this_call if name == "PreToolUse" else for_any_call
    leave_note(note, f"{take_note(note)}\n{context}".strip())
    return ""


def _renamed(values: Event) -> Event:
    return {_KEYS.get(key, key): value for key, value in values.items()}


def _workspace_root(payload: Event) -> str:
    """Of several, the one that holds the tool's file. On Windows they are written `/c:/work`."""
    listed, given = payload.get("workspace_roots"), payload.get("tool_input")
    file = str(given.get("file_path")) if isinstance(given, dict) else ""
    roots = [re.sub(r"^/(?=\w:)", "", str(r)) for r in (listed if isinstance(listed, list) else ())]
    return max(roots, key=lambda root: file.startswith(os.path.join(root, "")), default="")


def is_answered_elsewhere(host: str, is_plugin: bool, event: Event, payload: Event) -> bool:
    """Whether the host also sends this event to a hook of ours that comes before this one.

    Cursor's own hooks come before those of Claude Code's settings, and those before the plugin's.
    """
    if host != "claude" or not (is_plugin or "cursor_version" in event):
        return False
    project = os.environ.get("CLAUDE_PROJECT_DIR") or str(payload.get("cwd"))
    start: Event = {"hook_event_name": "sessionStart"}
    if "cursor_version" in event and _has_our_hook(f"{project}/.cursor/hooks.json", start):
        return True
    if not is_plugin:
        return False
    from pathlib import Path

    from lifecycle.project.repository import find_repository

    git = find_repository(Path(os.path.realpath(project)))
    user = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    files = (
        f"{project}/.claude/settings.json",
        f"{project}/.claude/settings.local.json",
        f"{git.main_top if git else project}/.claude/settings.local.json",
        f"{user}/settings.json",
    )
    sent = payload if "cursor_version" in event else event
    return any(_has_our_hook(file, sent) for file in files)


def _has_our_hook(file: str, event: Event) -> bool:
    """One whose program is missing, as for a teammate who has only the plugin, answers nothing."""
    import shlex
    import shutil

    try:
        with open(file, "rb") as settings:
            groups = json.load(settings)["hooks"][event["hook_event_name"]]
        tool = str(event.get("tool_name") or "")
        programs = [
            os.path.expanduser(os.path.expandvars(shlex.split(hook["command"])[0]))
            for group in groups
            if not tool or re.fullmatch(group.get("matcher", "").lstrip("*") or ".*", tool)
            for hook in group.get("hooks", [group])
            if re.match(OUR_COMMAND, hook.get("command", ""))
        ]
    except (OSError, ValueError, LookupError, TypeError, AttributeError, re.error):
        return False
    return any(name == "cd" or "=" in name or shutil.which(name) for name in programs)

"""Translates other hosts' hook events into Claude Code's, and our reply into theirs."""

HOSTS = ("claude", "codex", "gemini", "opencode", "vscode")

_GEMINI_EVENTS = {
    "BeforeAgent": "UserPromptSubmit",
    "BeforeTool": "PreToolUse",
    "AfterTool": "PostToolUse",
    "AfterAgent": "Stop",
}
#: Each host's names for Claude Code's tools. Codex uses Claude Code's own, and `apply_patch`.
TOOLS = {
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
    "prompt_response": "last_assistant_message",
    "filePath": "file_path",
    "oldString": "old_string",
    "newString": "new_string",
    "replaceAll": "replace_all",
    "allow_multiple": "replace_all",
    "replacements": "edits",
    "dir_path": "workdir",
    "patchText": "command",
    "input": "command",
}


def translate_event(host: str, event: dict[str, object]) -> dict[str, object]:
    if host == "claude":
        return event
    payload = _renamed(event) | {"host": host}
    # Only Claude Code's transcript has a format that we read.
    payload.pop("transcript_path", None)
    if isinstance(tool := payload.get("tool_name"), str):
        payload["tool_name"] = TOOLS.get(host, {}).get(tool, tool)
    if isinstance(given := payload.get("tool_input"), dict):
        payload["tool_input"] = given = _renamed(given)
        if isinstance(edits := given.get("edits"), list):
            given["edits"] = [_renamed(edit) for edit in edits if isinstance(edit, dict)]
    if host == "gemini":
        name = str(payload.get("hook_event_name"))
        payload["hook_event_name"] = _GEMINI_EVENTS.get(name, payload.get("hook_event_name"))
        payload["prompt"] = _as_typed(str(payload.get("prompt") or ""))
    return payload


def translate_reply(
    host: str, event: dict[str, object], reply: dict[str, object]
) -> dict[str, object]:
    specific = reply.get("hookSpecificOutput")
    if host != "gemini" or not isinstance(specific, dict):
        return reply
    if reason := specific.get("permissionDecisionReason"):
        return {"decision": "deny", "reason": reason}
    if event["hook_event_name"] == "BeforeTool":
        # It would drop the context, so the edit is checked again once it is made.
        return {}
    return reply | {"hookSpecificOutput": specific | {"hookEventName": event["hook_event_name"]}}


def _renamed(values: dict[str, object]) -> dict[str, object]:
    return {_KEYS.get(key, key): value for key, value in values.items()}


def _as_typed(prompt: str) -> str:
    """Gemini CLI puts the briefing before a prompt, and the text of each `@file` after it."""
    typed = prompt.partition("\n--- Content from referenced files ---")[0]
    return typed.rpartition("</hook_context>")[2].strip()

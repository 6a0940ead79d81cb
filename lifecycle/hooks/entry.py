"""`adrl hook HOST`, without click: it runs on every action of the agent, and always exits 0."""

import json
import os
import sys
import time

from lifecycle.hooks.events import jobs_for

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

# The limit on any input. `lifecycle.core.limits` would bring `typing` with it.
_MAX_BYTES = 5 * 1024 * 1024
_MOST_DRAINED = 20
_NOT_AN_EVENT = "The input is not a JSON object with a `hook_event_name`."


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


def run_hook(args: list[str]) -> int:
    payload: dict[str, object] = {}
    folder, start = None, time.monotonic()
    try:
        host, folder = _parse(args)
        event = _read_event()
        payload = translate_event(host, event)
        if not isinstance(payload.get("hook_event_name"), str):
            raise _bad_input(_NOT_AN_EVENT)
        # A host that serves as adrl's own model must not start adrl again.
        if not os.environ.get("ADRL_INSIDE_MODEL") and (jobs := jobs_for(payload)):
            from lifecycle.hooks.respond import respond

            if reply := respond(jobs, payload, folder, time.monotonic() - start):
                print(json.dumps(translate_reply(host, event, reply)), flush=True)
    except (Exception, KeyboardInterrupt) as error:
        _log(error, payload, folder)
    return 0


def _parse(args: list[str]) -> tuple[str, str | None]:
    """The host, and the ADR folder if one is named."""
    match [arg for arg in args if arg != "--json"]:
        case [host] if host in HOSTS:
            return host, None
        case [host, "--dir", folder] if host in HOSTS:
            return host, folder
        case [host, option] if host in HOSTS and option.startswith("--dir="):
            return host, option.removeprefix("--dir=")
    others = ", ".join(HOSTS[1:])
    raise _bad_input(f"Expected `adrl hook claude` (or {others}), not `{' '.join(args)}`.")


def _read_event() -> dict[str, object]:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        # The host is still writing, and would report a closed pipe as our failure.
        for _ in range(_MOST_DRAINED):
            sys.stdin.buffer.read(_MAX_BYTES)
        raise _bad_input(f"The input is larger than the limit of {_MAX_BYTES // 2**20} MB.")
    if not data.strip():
        raise _bad_input("The input is empty; expected a hook's JSON on standard input.")
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise _bad_input(f"The input is not valid JSON: {error}.") from None
    if not isinstance(payload, dict):
        raise _bad_input(_NOT_AN_EVENT)
    return payload


def _bad_input(message: str) -> Exception:
    from lifecycle.core.errors import BadInput

    return BadInput("bad_hook_input", message)


def _log(error: BaseException, payload: dict[str, object], folder: str | None) -> None:
    from contextlib import suppress

    with suppress(Exception):
        from lifecycle.hooks.payload import log_failure, place_for

        place = os.path.join(place_for(payload), folder or os.environ.get("ADRL_DIR", ""))
        log_failure(error, str(payload.get("hook_event_name", "input")), place)

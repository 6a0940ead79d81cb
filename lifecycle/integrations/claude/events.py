"""Which events call for work. Most do not, so nothing else is imported until that is known."""

import re

FILE_TOOLS = ("Read", "Edit", "Write", "MultiEdit", "NotebookEdit")
DECIDING_TOOLS = {"AskUserQuestion": "answers", "ExitPlanMode": "plan"}

#: How an agent says that it has made a choice. The detector then judges whether it matters.
ANNOUNCEMENT = r"""(?imx) \b(?:
      (?:i|we)(?:['’]ve|\ have)?\ (?:\w+ly\ |also\ )?
        (?:decided|chosen?|picked|opted|selected|adopted|switched|standardi[sz]ed|settled)
    | (?:i|we)(?:['’]ll|\ will|['’]m\ going\ to|\ am\ going\ to)
        \ (?:use|adopt|store|switch|standardi[sz]e)
    | (?:i|we)(?:['’]ve|\ have|['’]m|\ am|['’]re|\ are)?\ \w+\ [^\n]{1,100}
        \ (?:instead\ of|rather\ than)
    | (?:went|gone|going|go)\ with | decided\ (?:to|on|against) | opted\ (?:for|to) | settled\ on
    | decisions?(?:\ made)?\**(?::|$)
)"""


def job_for(payload: dict[str, object]) -> str:
    """The name of what there is to do, or an empty string."""
    event, tool = payload.get("hook_event_name"), str(payload.get("tool_name"))
    if event == "SessionStart":
        return "briefing"
    if event == "UserPromptSubmit":
        # Notifications and timers arrive as prompts too.
        is_typed = payload.get("source", "user") in ("user", "sdk")
        return "dead_ends" if is_typed and len(str(payload.get("prompt")).split()) > 1 else ""
    if event in ("PreToolUse", "PostToolUse") and tool in FILE_TOOLS:
        return "file"
    if event == "PostToolUse":
        return DECIDING_TOOLS.get(tool, "")
    if event == "Stop" and not payload.get("stop_hook_active"):
        message = str(payload.get("last_assistant_message") or "")
        return "remarks" if message and re.search(ANNOUNCEMENT, message) else ""
    return ""

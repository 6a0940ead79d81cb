"""Which events call for work. Most do not, so nothing else is imported until that is known."""

import os

from lifecycle.integrations.claude.cleared_plan import mentions_plan
from lifecycle.integrations.claude.touched_files import EDIT_TOOLS, files_in

MCP_TOOLS = "mcp__adrl__"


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
    # Gemini CLI takes no context before a tool runs, so its files are looked up afterwards.
    is_early = event == "PreToolUse" and payload.get("host") == "gemini"
    return jobs + (["file"] if not is_early and files_in(payload) else [])


def _captures(payload: dict[str, object]) -> list[str]:
    event, tool = payload.get("hook_event_name"), payload.get("tool_name")
    jobs = ["cleared_plan"] if mentions_plan(payload) else []
    if event == "PreToolUse" and tool not in EDIT_TOOLS:
        return jobs
    from lifecycle.integrations.claude.listening import job_for

    if event != "PreToolUse":
        return [*jobs, job] if (job := job_for(payload)) else jobs
    # A patch may change several files, and each may become the scope of a decision.
    for file in files_in(payload):
        job_for(payload | {"tool_name": "Write", "tool_input": {"file_path": file}})
    return jobs

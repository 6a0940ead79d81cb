"""Does an event's jobs and words the reply. Only a broken rule makes a reply block anything."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Final

from lifecycle.hooks.events import as_approval, files_in, switch_for
from lifecycle.hooks.payload import Payload, place_for, text_at, workspace_for
from lifecycle.hooks.quoting import Notice, size
from lifecycle.project import detached
from lifecycle.project.time_limit import TooSlow, time_limit
from lifecycle.project.workspace import Workspace

#: Claude Code swaps a longer context for a preview.
_MAX_CONTEXT: Final = 10_000
#: When a hook stops indexing, and how long it then has to answer from what is stored.
_SECONDS: Final = 0.6
_INCOMPLETE: Final = (
    "adrl had no time to index all of this project's decision records, so some that apply may be"
    " missing here. `adrl context PATH`, `adrl search QUERY` and `adrl enforce` read them all."
)

_LATE_SECONDS: Final = 0.25
#: What these jobs hear is never said again, so they are not cut short a second time.
_LISTENING: Final = ("answers", "plan", "cleared_plan", "prompts", "remarks")


def respond(
    jobs: Sequence[str], payload: Payload, folder: str | None = None, spent: float = 0
) -> Payload:
    """`spent` is the seconds that the hook has used already."""
    deadline = time.monotonic() + _allowed_seconds() - spent
    files, event = files_in(payload), payload["hook_event_name"]
    workspace = workspace_for(payload, folder, files[0] if files else "")
    # Unreadable records are for `adrl check` to report, not for every tool call.
    workspace.warn, workspace.is_hook = lambda message: None, True
    switches, replies = workspace.config.section("claude"), []
    for job in jobs:
        try:
            if switches.flag(switch_for(job), True):
                loading = time.monotonic()
                task = _task(job, payload, workspace, files)
                # The limit is on indexing. A slow import must not turn a record into an inbox item.
                deadline += time.monotonic() - loading
                if job not in ("turn_start", "turn_end"):
                    replies.append(_in_time(task, workspace, deadline, job in _LISTENING))
                elif not workspace.is_late:
                    replies.append(task())
        except Exception as error:
            _log(error, event, workspace)
        if replies and replies[-1].denial:
            break
    if workspace.is_late:
        replies.insert(0, Notice(_INCOMPLETE))
    if event == "SessionStart" and "briefing" in jobs and switches.flag("briefing", True):
        if hidden := workspace.records_not_checked_out:
            replies.insert(
                0, Notice(f"A sparse checkout hides {len(hidden)} of the decision records.")
            )
        _refresh_state(workspace, deadline)
    if workspace.is_late or workspace.needs_indexing:
        detached.start(workspace, f"{__package__}.indexes")
    return _worded(replies, event)


def _allowed_seconds() -> float:
    written = os.environ.get("ADRL_HOOK_SECONDS", "")
    return float(written) if written.replace(".", "", 1).isdecimal() else _SECONDS


def _fitted(text: str) -> str:
    """Whole lines only, since each quotes a record."""
    while size(text) > _MAX_CONTEXT:
        text = text.rpartition("\n")[0]
    return text


def _log(error: Exception, event: str, workspace: Workspace) -> None:
    from lifecycle.hooks.payload import log_failure

    log_failure(error, event, workspace.root)


def _in_time(
    task: Callable[[], Notice], workspace: Workspace, deadline: float, must_end: bool
) -> Notice:
    """A task that is still at work at the deadline starts again, with the index as it is."""
    with suppress(TooSlow), time_limit(0 if workspace.is_late else deadline - time.monotonic()):
        return task()
    workspace.is_late = True
    if must_end:
        return task()
    with suppress(TooSlow), time_limit(_LATE_SECONDS):
        return task()
    return Notice()


def _task(
    job: str, payload: Payload, workspace: Workspace, files: list[str]
) -> Callable[[], Notice]:
    """Each job imports only what it needs."""
    if job == "briefing":
        from lifecycle.hooks.reminders import on_start

        return lambda: Notice(on_start(payload, workspace))
    if job == "file":
        from lifecycle.hooks.reminders import on_files

        return lambda: Notice(on_files(files, payload, workspace))
    if job == "review":
        from lifecycle.hooks.reminders import on_commit

        return lambda: Notice(on_commit(payload, workspace))
    if switch_for(job) == "enforce":
        from lifecycle.hooks.edits import on_edit, on_turn_end, on_turn_start

        checks = {"enforce": on_edit, "turn_start": on_turn_start, "turn_end": on_turn_end}
        return partial(checks[job], payload, workspace)
    if job == "dead_ends":
        from lifecycle.hooks.reminders import on_prompt

        return lambda: Notice(on_prompt(payload, workspace))
    if job == "worktree":
        from lifecycle.project.private_state import leave_note

        # The MCP server stays where it was started, so it learns here where the call comes from.
        if (place := place_for(payload)) != place_for({}):
            leave_note(f"call {text_at(payload, 'tool_use_id')}", place)
        return Notice
    return _listening_task(job, payload, workspace)


def _listening_task(job: str, payload: Payload, workspace: Workspace) -> Callable[[], Notice]:
    from lifecycle.hooks.listener import Listener, invite, read_in_background

    if job == "write_up":
        return partial(invite, payload, workspace)
    if job == "digest":
        return partial(read_in_background, workspace)
    if job in ("answers", "plan", "cleared_plan"):
        # These may make a record, and loading what that needs must not use up their time.
        for module in ("capture.candidates", "hooks.capture", "context.mentions"):
            import_module(f"lifecycle.{module}")
    if job == "cleared_plan":
        approval = as_approval(payload)
        return Listener("plan", approval, workspace).run if approval else Notice
    return Listener(job, payload, workspace).run


def _worded(replies: list[Notice], event: str) -> Payload:
    if denial := _fitted("".join(reply.denial for reply in replies)):
        if event == "Stop":
            return {"decision": "block", "reason": denial}
        decision = {"permissionDecision": "deny", "permissionDecisionReason": denial}
        return {"hookSpecificOutput": {"hookEventName": event, **decision}}
    for_user = " ".join(reply.for_user for reply in replies if reply.for_user)
    for_agent = _fitted("\n".join(reply.for_agent for reply in replies if reply.for_agent))
    answer: Payload = {"systemMessage": for_user} if for_user else {}
    # On Stop, any context would make the agent go on working.
    if for_agent and event != "Stop":
        answer["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": for_agent}
    return answer


def _refresh_state(workspace: Workspace, deadline: float) -> None:
    """A failure here must not cost the conversation its briefing."""
    try:
        with time_limit(0 if workspace.is_late else deadline - time.monotonic()):
            refresh_if_kept(workspace)
    except TooSlow:
        workspace.needs_indexing = True
    except Exception as error:
        _log(error, "SessionStart", workspace)


def refresh_if_kept(workspace: Workspace) -> None:
    """Rewrite the state files that exist. With none, nothing slow is imported."""
    from lifecycle.artifacts.state.location import kept_files

    if files := kept_files(workspace):
        from lifecycle.artifacts.state.clock_in import clock_in, count_tests

        clock_in(workspace, files, lambda: count_tests(workspace))

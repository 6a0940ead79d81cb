"""Does an event's jobs and words the reply. Only a broken rule makes a reply block anything."""

import os
from collections.abc import Sequence
from typing import Final, NamedTuple

from lifecycle.integrations.claude.events import switch_for
from lifecycle.integrations.claude.payload import Payload, place_for, text_at, workspace_for
from lifecycle.integrations.claude.quoting import size
from lifecycle.integrations.claude.touched_files import files_in
from lifecycle.project.time_limit import OutOfTime, TimeLimit, limited, time_limit
from lifecycle.project.workspace import Workspace

#: Claude Code swaps a longer context for a preview.
_MAX_CONTEXT: Final = 10_000
#: When a hook stops catching up. The rest of its second is for starting, and for answering.
_SECONDS: Final = 0.6
_INCOMPLETE: Final = (
    "adrl had no time to index all of this project's decision records, so some that apply may be"
    " missing here. `adrl context PATH`, `adrl search QUERY` and `adrl enforce` read them all."
)


class _Told(NamedTuple):
    for_agent: str = ""
    for_user: str = ""
    denial: str = ""


def respond(
    jobs: Sequence[str], payload: Payload, folder: str | None = None, spent: float = 0
) -> Payload:
    """`spent` is the seconds that the hook has used already."""
    files = files_in(payload)
    with limited(TimeLimit(_allowed_seconds() - spent)) as limit:
        workspace = workspace_for(payload, folder, files[0] if files else "")
        # Unreadable records are for `adrl check` to report, not for every tool call.
        workspace.warn = lambda message: None
        reply = _reply(jobs, payload, workspace, files)
    if limit.fell_short:
        _catch_up_later(workspace)
    return reply


def _allowed_seconds() -> float:
    written = os.environ.get("ADRL_HOOK_SECONDS", "")
    return float(written) if written.replace(".", "", 1).isdecimal() else _SECONDS


def _reply(
    jobs: Sequence[str], payload: Payload, workspace: Workspace, files: list[str]
) -> Payload:
    switches, event = workspace.config.section("claude"), payload["hook_event_name"]
    results = []
    for job in jobs:
        try:
            if switches.flag(switch_for(job), True):
                results.append(_do(job, payload, workspace, files))
        except OutOfTime:
            time_limit().fall_short()
        except Exception as error:
            _log(error, event, workspace)
        if results and results[-1].denial:
            decision = {
                "permissionDecision": "deny",
                "permissionDecisionReason": results[-1].denial,
            }
            return {"hookSpecificOutput": {"hookEventName": event, **decision}}
    if time_limit().fell_short:
        results.insert(0, _Told(_INCOMPLETE))
    for_user = " ".join(told.for_user for told in results if told.for_user)
    for_agent = _fitted("\n".join(told.for_agent for told in results if told.for_agent))
    reply: Payload = {"systemMessage": for_user} if for_user else {}
    # On Stop, any context would make the agent go on working.
    if for_agent and event != "Stop":
        reply["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": for_agent}
    return reply


def _do(job: str, payload: Payload, workspace: Workspace, files: list[str]) -> _Told:
    """Each job imports only what it needs."""
    if job == "briefing":
        from lifecycle.integrations.claude.briefing import on_start

        briefing = on_start(payload, workspace)
        if payload["hook_event_name"] == "SessionStart":
            _refresh_state(workspace)
        return _Told(briefing)
    if job == "file":
        from lifecycle.integrations.claude.file_context import on_files

        return _Told(on_files(files, payload, workspace))
    if job == "enforce":
        return _enforce(payload, workspace)
    if job == "dead_ends":
        from lifecycle.integrations.claude.dead_ends import on_prompt

        return _Told(on_prompt(payload, workspace))
    if job == "worktree":
        from lifecycle.integrations.claude.notes import leave_note

        # The MCP server stays where it was started, so it learns here where the call comes from.
        if (place := place_for(payload)) != place_for({}):
            leave_note(f"call {text_at(payload, 'tool_use_id')}", place)
        return _Told()
    return _capture(job, payload, workspace)


def _enforce(payload: Payload, workspace: Workspace) -> _Told:
    from lifecycle.integrations.claude.edit_check import check_edit
    from lifecycle.integrations.claude.proposed_edits import proposed_edits

    answers = [check_edit(workspace, *edit) for edit in proposed_edits(payload)]
    warning = "\n".join(answer.warning for answer in answers if answer.warning)
    denial = "\n".join(answer.denial for answer in answers if answer.denial)
    # After the edit there is nothing left to deny.
    is_ahead = payload["hook_event_name"] == "PreToolUse"
    return _Told(warning, denial=_fitted(denial) if is_ahead else "")


def _capture(job: str, payload: Payload, workspace: Workspace) -> _Told:
    if job == "cleared_plan":
        from lifecycle.integrations.claude.cleared_plan import as_approval

        approval = as_approval(payload)
        return _capture("plan", approval, workspace) if approval else _Told()
    from lifecycle.integrations.claude.capturing import capture

    notice = capture(job, payload, workspace)
    return _Told(notice.for_agent, notice.for_user)


def _fitted(text: str) -> str:
    """Whole lines only, since each quotes a record."""
    while size(text) > _MAX_CONTEXT:
        text = text.rpartition("\n")[0]
    return text


def _refresh_state(workspace: Workspace) -> None:
    """A failure here must not cost the conversation its briefing."""
    try:
        from lifecycle.artifacts.state import refresh_if_kept

        refresh_if_kept(workspace)
    except OutOfTime:
        _catch_up_later(workspace)
    except Exception as error:
        _log(error, "SessionStart", workspace)


def _catch_up_later(workspace: Workspace) -> None:
    from lifecycle.project import detached

    detached.start(workspace, f"{__package__}.catching_up")


def _log(error: Exception, event: str, workspace: Workspace) -> None:
    from lifecycle.integrations.claude.failures import log_failure

    log_failure(error, event, workspace.root)

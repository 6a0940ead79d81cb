"""Does an event's job and words the reply. No reply can block, permit or continue anything."""

from lifecycle.integrations.claude.payload import Payload, file_in, workspace_for
from lifecycle.project.workspace import Workspace


def respond(job: str, payload: Payload, folder: str | None = None) -> Payload:
    workspace = workspace_for(payload, folder, file_in(payload) if job == "file" else "")
    # Unreadable records are for `adrl check` to report, not for every tool call.
    workspace.warn = lambda message: None
    if not workspace.config.section("claude").flag(job, True):
        return {}
    for_user = ""
    if job in ("briefing", "file", "dead_ends"):
        for_agent = _reminder(job, payload, workspace)
    else:
        from lifecycle.integrations.claude.capturing import capture

        for_agent, for_user = capture(job, payload, workspace)
    reply: Payload = {"systemMessage": for_user} if for_user else {}
    event = payload["hook_event_name"]
    # On Stop, any context would make the agent go on working.
    if for_agent and event != "Stop":
        reply["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": for_agent}
    return reply


def _reminder(job: str, payload: Payload, workspace: Workspace) -> str:
    if job == "briefing":
        from lifecycle.integrations.claude.briefing import on_start

        _refresh_state(workspace)
        return on_start(payload, workspace)
    if job == "file":
        from lifecycle.integrations.claude.file_context import on_file

        return on_file(payload, workspace)
    from lifecycle.integrations.claude.dead_ends import on_prompt

    return on_prompt(payload, workspace)


def _refresh_state(workspace: Workspace) -> None:
    """A failure here must not cost the conversation its briefing."""
    try:
        from lifecycle.artifacts.state import refresh_if_kept

        refresh_if_kept(workspace)
    except Exception as error:
        from lifecycle.integrations.claude.failures import log_failure

        log_failure(error, "SessionStart", workspace.root)

"""A plan that was approved with the context cleared.

Claude Code fires no hook for that approval. It starts a new conversation whose first message holds
the plan, so the plan is taken from the transcript, at that conversation's first event.
"""

import json

_OPENING = b"Implement the following plan:"
#: Only what the SessionStart hooks added stands before the first message.
_HEAD_BYTES = 256 * 1024
_LINE_BYTES = 5 * 1024 * 1024


def mentions_plan(payload: dict[str, object]) -> bool:
    is_due = payload.get("hook_event_name") in ("PreToolUse", "Stop")
    return is_due and not payload.get("agent_id") and bool(_plan_lines(payload))


def as_approval(payload: dict[str, object]) -> dict[str, object] | None:
    """The event that an ordinary approval would have been. Each plan gives it once."""
    from lifecycle.integrations.claude.notes import leave_note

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

"""The words that epics are described in. Kept apart from the models, which are slow to import."""

import re
from enum import StrEnum
from typing import Final

from lifecycle.core.errors import BadInput


class EpicState(StrEnum):
    PLANNED = "planned"
    READY = "ready"
    IN_PROGRESS = "in_progress"
    IMPLEMENTED = "implemented"
    VERIFIED = "verified"
    DONE = "done"
    BLOCKED = "blocked"
    DEFERRED = "deferred"
    CANCELLED = "cancelled"


class Role(StrEnum):
    PLANNER = "planner"
    IMPLEMENTER = "implementer"
    REVIEWER = "reviewer"
    RELEASER = "releaser"


class Fidelity(StrEnum):
    STUB = "stub"
    OPTIONS = "options"
    DECISION = "decision"
    WORKING = "working"


class FeedbackStatus(StrEnum):
    UNTRIAGED = "untriaged"
    FIX_NOW = "fix_now"
    FIXED = "fixed"
    DEFERRED = "deferred"
    LEARNING = "learning"


WORKING_STATES: Final = (
    EpicState.PLANNED,
    EpicState.READY,
    EpicState.IN_PROGRESS,
    EpicState.IMPLEMENTED,
    EpicState.VERIFIED,
)
PAUSED_STATES: Final = (EpicState.BLOCKED, EpicState.DEFERRED)
OPEN_STATES: Final = (*WORKING_STATES, *PAUSED_STATES)

#: Every signal, and who may send it. None is anyone.
SENDERS: Final[dict[str, Role | None]] = {
    "lisa_ready": Role.PLANNER,
    "tick": None,
    "ralph_done": Role.IMPLEMENTER,
    "ralph_blocked": Role.IMPLEMENTER,
    "bart_ok": Role.REVIEWER,
    "bart_fail_implementation": Role.REVIEWER,
    "bart_fail_viability": Role.REVIEWER,
    "bart_fail_adr": Role.REVIEWER,
    "lisa_redecide": Role.PLANNER,
    "rework": Role.PLANNER,
    "lovejoy_merge": Role.RELEASER,
    "block": Role.PLANNER,
    "defer": Role.PLANNER,
    "resume": Role.PLANNER,
    "cancel": Role.PLANNER,
}
ALIASES: Final = {"lisa_planned": "lisa_ready", "lovejoy_merged": "lovejoy_merge"}

MAX_ID_CHARS: Final = 64
_ID: Final = re.compile(r"[A-Za-z0-9][\w-]*(?:\.[\w-]+)*", re.ASCII)
_WINDOWS_DEVICE: Final = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def checked_id(epic_id: object, field: str = "id") -> str:
    """An id becomes part of file names, branch names and command arguments on every system."""
    text = str(epic_id) if isinstance(epic_id, str | int) else ""
    if len(text) > MAX_ID_CHARS or not _ID.fullmatch(text) or _WINDOWS_DEVICE.fullmatch(text):
        raise BadInput(
            "bad_epic_id",
            f"`{field}`: {str(epic_id)[:80]!r} cannot be an epic's id, which also names its file.",
            f"Use up to {MAX_ID_CHARS} ASCII letters, digits, `-`, `_` and `.`, such as td-9c1e.",
        )
    return text

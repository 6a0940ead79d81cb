"""An agent's typed reply, found in whatever else it printed."""

import json
import re
from contextlib import suppress
from typing import Any, Final

from pydantic import BaseModel, ConfigDict, Field

from lifecycle.core.epic.payloads import PAYLOADS, payload_for
from lifecycle.core.epic.vocabulary import ALIASES, SENDERS, Role
from lifecycle.core.errors import BadInput, Refusal
from lifecycle.core.validation import validated
from lifecycle.planning.turns import INPUTS_OF
from lifecycle.text.encoding import decode

_ACTIONS: Final = re.compile(r'"actions"\s*:\s*\[')
_MOST_OPENINGS: Final = 50


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid")

    op: str = Field(description="A signal or an input.")
    input: dict[str, Any] | None = None
    epic: str | None = Field(default=None, description="For the planner: another epic's id.")


class Usage(BaseModel):
    tokens: int = Field(default=0, ge=0)
    cost: float = Field(default=0, ge=0, allow_inf_nan=False)


class Reply(BaseModel):
    actions: list[Action] = Field(max_length=100)
    usage: Usage = Field(default_factory=Usage)


class Printed:
    """An agent's standard output."""

    def __init__(self, output: bytes) -> None:
        try:
            self.text = decode(output, "The output").text
        except BadInput:
            self.text = output.decode(errors="replace")
        self._reported: object = {}
        # Claude Code's `--output-format json` wraps the answer, and says what it cost.
        envelope, _ = _object_at(self.text.strip(), 0)
        if "actions" not in envelope and isinstance(envelope.get("result"), str):
            self.text = envelope["result"]
            self._reported = {"cost": envelope.get("total_cost_usd", 0)}
        self._values = _last_reply(self.text)
        self.has_reply = bool(self._values)

    @property
    def usage(self) -> Usage:
        """Read apart from the actions, since a reply that is refused has still been paid for."""
        with suppress(BadInput):
            return validated(Usage, self._reported or self._values.get("usage", {}), "usage")
        return Usage()

    def actions(self, role: Role) -> list[Action]:
        """All are checked before any is applied."""
        if not self.has_reply:
            raise BadInput(
                "bad_reply",
                f"The output holds no valid JSON object with `actions`: {self.text[:120]!r}.",
                "End with one object that fits `reply_schema`.",
            )
        actions = validated(Reply, self._values, "The reply", "bad_reply").actions
        for position, action in enumerate(actions):
            action.op = ALIASES.get(action.op, action.op)
            _check(action, role, f"actions.{position}")
        return actions


def _check(action: Action, role: Role, place: str) -> None:
    own = [*(op for op, sender in SENDERS.items() if sender in (role, None)), *INPUTS_OF[role]]
    hint = f"The {role} has: {', '.join(own)}."
    if action.op not in PAYLOADS:
        raise BadInput("bad_reply", f"`{place}.op`: there is no op {action.op[:80]!r}.", hint)
    if action.op not in own:
        raise Refusal("wrong_role", f"`{place}.op`: `{action.op}` is not for the {role}.", hint)
    if action.epic and role is not Role.PLANNER:
        message = f"`{place}.epic`: only the planner acts on other epics."
        raise Refusal("wrong_role", message, "Leave it out.")
    payload_for(action.op, action.input)


def _last_reply(text: str) -> dict[str, Any]:
    """Only the last counts: an earlier one is a draft, or a quotation."""
    start = mark = max((found.start() for found in _ACTIONS.finditer(text)), default=0)
    for _ in range(_MOST_OPENINGS):
        start = text.rfind("{", 0, start)
        if start < 0:
            break
        values, end = _object_at(text, start)
        if end > mark and "actions" in values:
            return values
    return {}


def _object_at(text: str, start: int) -> tuple[dict[str, Any], int]:
    """The JSON object that starts there, if one does, and where it ends."""
    with suppress(ValueError, RecursionError):
        value, end = json.JSONDecoder().raw_decode(text, start)
        if isinstance(value, dict):
            return value, end
    return {}, start

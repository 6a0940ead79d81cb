"""An agent's actions: take what is valid or harmless, and say which are wrong."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Final

from pydantic import BaseModel, ConfigDict, Field

from detectors.redaction import redacted
from lifecycle.core.epic.payloads import PAYLOADS, payload_for
from lifecycle.core.epic.plan import LoopCall
from lifecycle.core.epic.vocabulary import ALIASES, SENDERS, Role
from lifecycle.core.errors import AdrlError, BadInput, Refusal
from lifecycle.core.validation import validated
from lifecycle.planning.results import Json
from lifecycle.planning.turns import inputs_of
from lifecycle.project.files import decode

_ACTIONS: Final = re.compile(r'"actions"\s*:\s*\[')
_MOST_OPENINGS: Final = 50
# Claude Code leaves cached tokens out of the input count. Codex does not, and names them otherwise.
_TOKEN_COUNTS: Final = (
    *("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
    *("inputTokens", "outputTokens", "cacheCreationInputTokens", "cacheReadInputTokens"),
)
#: What `codex exec` ends its standard error with, when it is run without --json.
_TOKENS_USED: Final = re.compile(r"^tokens used:?\s+(\d[\d,]{0,20})\s*$", re.MULTILINE)

_MOST_ACTIONS: Final = 100
#: Keys that only comment on an action. Where its input has no such field, they become a note.
_COMMENTS: Final = ("summary", "note", "notes", "comment", "message", "reason", "details")
#: What a planner who was asked for a pass may send in its place.
_INSTEAD_OF_A_PASS: Final = ("options", "edit", "block", "defer", "cancel")


class Usage(BaseModel):
    tokens: int = Field(default=0, ge=0)
    cost: float = Field(default=0, ge=0, allow_inf_nan=False)


class AgentOutput:
    """Reads plain text, Claude Code's `json` and `stream-json`, and `codex exec --json`."""

    def __init__(self, output: bytes, errors: str = "", fault: str = "") -> None:
        #: What went wrong with the command, as a sentence.
        self.fault = fault
        #: It ran to its end and chose to exit with an error.
        self.gave_up = False
        try:
            self.text = decode(output, "The output").text
        except BadInput:
            self.text = output.decode(errors="replace")
        self._reported: Json = {}
        #: The tool calls that the host did not permit.
        self.denied: list[str] = []
        if used := _TOKENS_USED.findall(errors):
            self._reported["tokens"] = int(used[-1].replace(",", ""))
        for event in list(_events(self.text)):
            # What is not laid out as the host's events are is the agent's own text.
            with suppress(KeyError, TypeError, AttributeError):
                self._read(event)
        #: The last object with `actions`, and the text before it.
        self.reply, self.prose = redacted(_last_reply(self.text))

    @cached_property
    def usage(self) -> Usage:
        """The host's figures, else the agent's own. A reply that is refused is paid for too."""
        for values in (self._reported, self.reply.get("usage")):
            with suppress(BadInput):
                if values:
                    return validated(Usage, values, "usage")
        return Usage()

    def _read(self, event: Json) -> None:
        kind = event.get("type")
        if "actions" in event:
            return
        if kind == "result" or (kind is None and isinstance(event.get("result"), str)):
            self.text = str(event.get("result", ""))
            # By model, since `usage` leaves out subagents.
            counts = (event.get("modelUsage") or {"": event.get("usage", {})}).values()
            cost = event.get("total_cost_usd", 0)
            self._reported = {"tokens": sum(map(_tokens, counts)), "cost": cost}
            self.denied = [
                f"{call['tool_name']} {call['tool_input'].get('command', '')}".rstrip()
                for call in event.get("permission_denials", ())
            ]
        elif kind == "item.completed" and event["item"]["type"] == "agent_message":
            self.text = str(event["item"]["text"])
        elif kind == "turn.failed":
            self.text = str(event["error"]["message"])
        elif kind == "turn.completed":
            self._reported = {"tokens": _tokens(event["usage"])}


def _tokens(usage: Json) -> int:
    return sum(usage.get(name) or 0 for name in _TOKEN_COUNTS)


def _events(text: str) -> Iterator[Json]:
    """From one JSON value, or one on each line. Claude Code's `verbose` setting gives an array."""
    whole = _parsed(text)
    lines = (line for line in text.split("\n") if line.startswith(("{", "[")))
    for value in [whole] if whole else map(_parsed, lines):
        events = value if isinstance(value, list) else [value]
        yield from (event for event in events if isinstance(event, dict))


def _parsed(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _last_reply(text: str) -> tuple[Json, str]:
    """Only the last counts: an earlier one is a draft, or a quotation."""
    start = mark = max((found.start() for found in _ACTIONS.finditer(text)), default=0)
    for _ in range(_MOST_OPENINGS):
        start = text.rfind("{", 0, start)
        if start < 0:
            break
        with suppress(ValueError, RecursionError):
            values, end = json.JSONDecoder().raw_decode(text, start)
            if end > mark and "actions" in values:
                return values, text[:start].strip().removesuffix("```json").strip()
    return {}, text.strip()


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid")

    op: str = Field(description="A signal or an input.")
    input: Json | None = None
    epic: str | None = Field(default=None, description="For the planner: another epic's id.")


class Reply(BaseModel):
    actions: list[Action] = Field(max_length=_MOST_ACTIONS)
    usage: Usage = Field(default_factory=Usage)


def checked_actions(
    printed: AgentOutput, role: Role, call: LoopCall
) -> tuple[list[Action | None], AdrlError | None]:
    """The actions in order, with None in the place of each wrong one, and what is wrong."""
    given = printed.reply.get("actions")
    if not isinstance(given, list) or len(given) > _MOST_ACTIONS:
        message = f"The output holds no valid JSON object with `actions`: {printed.text[:120]!r}."
        hint = f"End with one object that fits `reply_schema`, of at most {_MOST_ACTIONS} actions."
        return [], BadInput("bad_reply", message, hint)
    if call.option:
        given = _one_pass(given, call.option)
    actions: list[Action | None] = []
    errors: list[AdrlError] = []
    for position, values in enumerate(given):
        try:
            actions += _checked(values, role, call.epic, f"actions.{position}")
        except (BadInput, Refusal) as error:
            actions.append(None)
            errors.append(error)
    message = " ".join(error.message for error in errors[:5])
    return actions, AdrlError(errors[0].code, message, errors[0].hint) if errors else None


def with_kept(kept: list[Action | None], new: list[Action | None]) -> list[Action | None]:
    """A corrected reply in the place of what was wrong. What it sends again is not done twice."""
    again = [action for action in new if action]
    signalled = {action.epic for action in again if action.op in SENDERS}
    replaced = [a for a in kept if a in again or (a and a.op in SENDERS and a.epic in signalled)]
    place = kept.index(None) if None in kept else 0
    before, after = (
        [a for a in part if a and a not in replaced] for part in (kept[:place], kept[place:])
    )
    return [*before, *new, *after]


def _one_pass(given: list[object], option: str) -> list[Json]:
    actions = [action for action in given if isinstance(action, dict)]
    for action in actions:
        values = action.get("input", action)
        is_pass = action.get("op") == "evaluate" and isinstance(values, dict)
        if is_pass and str(values.setdefault("option", option)) == option:
            return [action]
    return [action for action in actions if action.get("op") in _INSTEAD_OF_A_PASS]


def _checked(values: object, role: Role, epic_id: str, place: str) -> list[Action]:
    if isinstance(values, dict):
        # Fields are often put beside `input`, not in it.
        inner, outer = values.get("input") or {}, values.keys() - Action.model_fields.keys()
        if isinstance(inner, dict):
            inner = {name: values[name] for name in sorted(outer)} | inner
            values = {"op": values.get("op"), "epic": values.get("epic"), "input": inner}
    action = validated(Action, values, f"`{place}`", "bad_reply")
    action.op = ALIASES.get(action.op, action.op)
    action.epic = None if action.epic == epic_id else action.epic or None
    own = [*(op for op, sender in SENDERS.items() if sender in (role, None)), *inputs_of(role)]
    hint = f"The {role} has: {', '.join(own)}."
    if action.op not in PAYLOADS:
        raise BadInput("bad_reply", f"`{place}.op`: there is no op {action.op[:80]!r}.", hint)
    if action.op not in own:
        raise Refusal("wrong_role", f"`{place}.op`: `{action.op}` is not for the {role}.", hint)
    if action.epic and role is not Role.PLANNER:
        message = f"`{place}.epic`: only the planner acts on other epics."
        raise Refusal("wrong_role", message, "Leave it out.")
    notes = _tidy(action, action.epic or epic_id)
    for each in (*notes, action):
        payload_for(each.op, each.input)
    return [*notes, action]


def _tidy(action: Action, epic_id: str) -> list[Action]:
    """Put the input into the schema's shape, and give its comments as a note."""
    values, fields = action.input or {}, PAYLOADS[action.op].model_fields
    for name in ("epic", "id"):
        if name not in fields and values.get(name) == epic_id:
            del values[name]
    feedback = values.get("feedback")
    if isinstance(feedback, str | list):
        items = [feedback] if isinstance(feedback, str) else feedback
        values["feedback"] = [{"text": i} if isinstance(i, str) else i for i in items if i]
    known = {*fields, *(["reason"] if "answer" in fields and "answer" not in values else [])}
    names = [name for name in _COMMENTS if name not in known and isinstance(values.get(name), str)]
    text = " ".join(values.pop(name) for name in names).strip()
    if action.op == "note" and text:
        values["text"] = f"{values.get('text', '')} {text}".strip()
    elif text and action.op not in ("add", "evaluate"):
        return [Action(op="note", input={"text": text}, epic=action.epic)]
    return []

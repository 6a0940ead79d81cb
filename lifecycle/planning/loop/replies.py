"""An agent's actions: take what is valid or harmless, and say which are wrong."""

from typing import Final, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from lifecycle.core.epic.payloads import PAYLOADS, payload_for
from lifecycle.core.epic.plan import LoopCall
from lifecycle.core.epic.vocabulary import ALIASES, SENDERS, Role
from lifecycle.core.errors import AdrlError, BadInput, Refusal
from lifecycle.core.validation import validated
from lifecycle.planning.loop.output import Printed, Usage
from lifecycle.planning.results import Json
from lifecycle.planning.turns import INPUTS_OF

_MOST_ACTIONS: Final = 100
#: Keys that only comment on an action. Where its input has no such field, they become a note.
_COMMENTS: Final = ("summary", "note", "notes", "comment", "message", "reason", "details")
#: What a planner who was asked for a pass may send in its place.
_INSTEAD_OF_A_PASS: Final = ("options", "edit", "block", "defer", "cancel")


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid")

    op: str = Field(description="A signal or an input.")
    input: Json | None = None
    epic: str | None = Field(default=None, description="For the planner: another epic's id.")


class Reply(BaseModel):
    actions: list[Action] = Field(max_length=_MOST_ACTIONS)
    usage: Usage = Field(default_factory=Usage)


class Checked(NamedTuple):
    #: In order, with None in the place of each wrong one.
    actions: list[Action | None]
    error: AdrlError | None = None


def checked_actions(printed: Printed, role: Role, call: LoopCall) -> Checked:
    given = printed.reply.get("actions")
    if not isinstance(given, list) or len(given) > _MOST_ACTIONS:
        message = f"The output holds no valid JSON object with `actions`: {printed.text[:120]!r}."
        hint = f"End with one object that fits `reply_schema`, of at most {_MOST_ACTIONS} actions."
        return Checked([], BadInput("bad_reply", message, hint))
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
    if not errors:
        return Checked(actions)
    message = " ".join(error.message for error in errors[:5])
    return Checked(actions, AdrlError(errors[0].code, message, errors[0].hint))


def with_kept(kept: list[Action | None], new: list[Action | None]) -> list[Action | None]:
    """A corrected reply in the place of what was wrong. What it sends again is not done twice."""
    again = [action for action in new if action]
    signalled = {action.epic for action in again if action.op in SENDERS}

    def stands(action: Action | None) -> bool:
        return bool(
            action
            and action not in again
            and not (action.op in SENDERS and action.epic in signalled)
        )

    place = kept.index(None) if None in kept else 0
    return [*filter(stands, kept[:place]), *new, *filter(stands, kept[place:])]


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
    own = [*(op for op, sender in SENDERS.items() if sender in (role, None)), *INPUTS_OF[role]]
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

"""Editing a JSON settings file so that whatever did not change keeps its text."""

import json
import re
from collections.abc import Callable
from typing import Any, Final, NamedTuple

from lifecycle.integrations.install.refusal import unparsable

Settings = dict[str, Any]

_DECODER: Final = json.JSONDecoder()
_SPACE: Final = re.compile(r"\s*")
_KEY_END: Final = re.compile(r"\s*:\s*")


class _Member(NamedTuple):
    #: The white space before it.
    lead: str
    key: str | None
    #: The key and its colon as written; empty in an array.
    label: str
    text: str
    value: Any


def edited(text: str, name: str, edit: Callable[[Settings], None]) -> str:
    """The text after `edit` has changed the settings in place. Empty if it left nothing."""
    old, new = _parsed(text, name), _parsed(text, name)
    edit(new)
    if new == old:
        return text
    if not new:
        return ""
    indent = re.search(r"\n([ \t]+)\S", text)
    body = text.strip()
    rewritten = _rewritten(body, old, new, "", indent[1] if indent else "  ")
    return text.replace(body, rewritten, 1) if body else f"{rewritten}\n"


def table_at(settings: Settings, key: str, name: str) -> Settings:
    table = settings.get(key, {})
    if not isinstance(table, dict):
        raise unparsable(name, f"`{key}` is not an object")
    return table


def put(settings: Settings, key: str, value: object, *, was_filled: bool) -> None:
    """Set a container, or drop it if taking our entry out has left it empty."""
    if value:
        settings[key] = value
    elif was_filled:
        del settings[key]


def _parsed(text: str, name: str) -> Settings:
    def unique(pairs: list[tuple[str, Any]]) -> Settings:
        if len(table := dict(pairs)) < len(pairs):
            raise ValueError("an object has the same key twice")
        return table

    try:
        settings = json.loads(text if text.strip() else "{}", object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise unparsable(name, f"it is not valid JSON at line {error.lineno}") from None
    except (ValueError, RecursionError) as error:
        raise unparsable(name, error) from None
    if not isinstance(settings, dict):
        raise unparsable(name, "it does not hold a JSON object")
    return settings


def _rewritten(text: str, old: Any, new: Any, margin: str, indent: str) -> str:
    if old == new:
        return text
    if not (old and new and type(old) is type(new) and isinstance(new, dict | list)):
        return _dumped(new, margin, indent)
    members = _members(text)
    lead = members[-1].lead if len(members) > 1 else members[0].lead or " "
    inner = lead.rpartition("\n")[2]
    parts = []
    for key, value in new.items() if isinstance(new, dict) else ((None, item) for item in new):
        kept = next(
            (m for m in members if m.key == key and (key is not None or m.value == value)), None
        )
        if kept:
            parts.append(
                kept.lead + kept.label + _rewritten(kept.text, kept.value, value, inner, indent)
            )
        else:
            label = "" if key is None else f"{json.dumps(key)}: "
            parts.append(lead + label + _dumped(value, inner, indent if "\n" in lead else None))
    closing = text[len(text[:-1].rstrip()) :]
    return text[0] + ",".join(parts) + closing


def _dumped(value: object, margin: str, indent: str | None) -> str:
    return json.dumps(value, indent=indent).replace("\n", f"\n{margin}")


def _members(text: str) -> list[_Member]:
    """Of an object or array that is valid and not empty."""
    members = []
    position = 0
    while position < len(text) - 1:
        start = value_start = _past(_SPACE, text, position + 1)
        key = None
        if text[0] == "{":
            key, key_end = _DECODER.raw_decode(text, start)
            value_start = _past(_KEY_END, text, key_end)
        value, end = _DECODER.raw_decode(text, value_start)
        lead, label = text[position + 1 : start], text[start:value_start]
        members.append(_Member(lead, key, label, text[value_start:end], value))
        position = _past(_SPACE, text, end)
    return members


def _past(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position

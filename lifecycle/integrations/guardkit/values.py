"""GuardKit hands over dataclasses, dicts and YAML. These read all three alike."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, Final

_HOTKEY: Final = re.compile(r"(?<!\w)\[([A-Za-z])\](?=\w)|^\[[A-Za-z0-9]\]\s+")


def field(source: object, *names: str) -> Any:
    """The first of these keys or attributes that holds something."""
    for name in names:
        value = source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)
        if value:
            return value
    return None


def text(value: object) -> str:
    if isinstance(value, Mapping):
        return "\n".join(f"{key}: {text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return "\n".join(map(text, value))
    if isinstance(value, Enum):
        return str(value.value)
    return "" if value is None else str(value).strip()


def items(value: object) -> list[Any]:
    """One string or mapping is one item."""
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return [value] if value else []
    return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)


def texts(value: object) -> list[str]:
    return [words for words in map(text, items(value)) if words]


def without_hotkey(label: str) -> str:
    """`[F]ast path` as `Fast path`."""
    return _HOTKEY.sub(lambda found: found[1] or "", label)


def spelled_out(answer: str, options: Iterable[str] = ()) -> str:
    """An answer in words, where it may be just the key that was pressed."""
    key = f"[{answer.strip().upper()}]"
    chosen = next((option for option in options if option.upper().startswith(key)), None)
    return without_hotkey(chosen or {"[Y]": "Yes", "[N]": "No"}.get(key, answer))


def unslugged(slug: str) -> str:
    """`event_log` and `event-log` as `event log`. Prose is left as it is."""
    if " " in slug:
        return slug
    return slug.replace("_", " ") if "_" in slug else slug.replace("-", " ")

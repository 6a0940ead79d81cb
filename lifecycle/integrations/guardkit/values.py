"""GuardKit hands over dataclasses, dicts and YAML. These read all three alike."""

import re
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Any, Final

_NAMES: Final = ("label", "name", "title", "option", "text")
_HOTKEY: Final = re.compile(r"(?<!\w)\[([A-Za-z])\](?=\w)|^\[[A-Za-z0-9]\]\s+")


def field(source: object, *names: str) -> Any:
    """The first of these keys or attributes that holds something. A method holds nothing."""
    for name in names:
        value = source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)
        if value and not callable(value):
            return value
    return None


def text(value: object) -> str:
    if isinstance(value, Enum):
        return str(value.value)
    if isinstance(value, Mapping):
        return "\n".join(f"{key}: {text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return "\n".join(map(text, value))
    return "" if value is None else str(value).strip()


def name_of(item: object) -> str:
    """What an option, alternative or tag is called, whether it is text or has a name."""
    return text(_name_in(item) or item)


def described(item: object) -> str:
    """Its name, and then whatever else it says."""
    name = _name_in(item)
    if name is None:
        return text(item)
    parts = item.values() if isinstance(item, Mapping) else getattr(item, "__dict__", {}).values()
    said = "; ".join(text(part) for part in parts if part and part is not name)
    return f"{text(name)}: {said}" if said else text(name)


def _name_in(item: object) -> object:
    return None if isinstance(item, Enum) else field(item, *_NAMES)


def items(value: object) -> list[Any]:
    """One string or mapping is one item."""
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return [value] if value else []
    return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)


def texts(value: object, worded: Callable[[object], str] = described) -> list[str]:
    return [words for words in map(worded, items(value)) if words]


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

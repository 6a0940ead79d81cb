"""The simplest YAML, which most front matter is, read without loading a YAML parser."""

import re
from typing import Final

Flat = dict[str, str | list[str | None] | None]

NULLS: Final = frozenset({"", "~", "null", "Null", "NULL"})
_MOST_CHARS: Final = 4000
_QUOTED: Final = r""""[^"\\]*+"|'[^']*+'"""
_SCALAR: Final = re.compile(rf"{_QUOTED}|\w(?:[^: ]|:(?=[^ ])| (?!#))*+")
_IN_BRACKETS: Final = re.compile(rf"{_QUOTED}|\w[\w ./*@+-]*+")
_BRACKETS: Final = re.compile(
    rf"\[ *+(?:(?:{_IN_BRACKETS.pattern}) *+(?:, *+(?:{_IN_BRACKETS.pattern}) *+)*+)?\]"
)
_PAIR: Final = re.compile(r"([A-Za-z][\w-]{0,60}):(?: +(.*))?")
_ITEM: Final = re.compile(r"( *)- +(.*)")


def load_flat_yaml(text: str) -> Flat | None:
    """What `load_yaml` gives for keys with one-line values or lists of them. Else None."""
    lines = [line.rstrip(" ") for line in text.split("\n")]
    if len(text) > _MOST_CHARS or not all(map(str.isprintable, lines)):
        return None
    blocks: list[list[str]] = []
    for line in lines:
        if blocks and line.startswith((" ", "-")):
            blocks[-1].append(line)
        elif line and line[0] != "#":
            blocks.append([line])
    values: Flat = {}
    try:
        for first, *rest in blocks:
            key, value = _whole(_PAIR, first).groups("")
            if key in values or key in NULLS or (value and rest):
                return None
            values[key] = _items(rest) if rest else _value(value)
    except ValueError:
        return None
    return values or None


def _value(text: str) -> str | list[str | None] | None:
    if _BRACKETS.fullmatch(text):
        return [_scalar(item.rstrip(" ")) for item in _IN_BRACKETS.findall(text)]
    return _scalar(text) if text else None


def _items(lines: list[str]) -> list[str | None]:
    items = [_whole(_ITEM, line) for line in lines]
    if len({item[1] for item in items}) > 1:
        raise ValueError(lines)
    return [_scalar(item[2]) for item in items]


def _scalar(text: str) -> str | None:
    _whole(_SCALAR, text)
    if text[0] in "\"'":
        return text[1:-1]
    return None if text in NULLS else text


def _whole(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    if found := pattern.fullmatch(text):
        return found
    raise ValueError(text)

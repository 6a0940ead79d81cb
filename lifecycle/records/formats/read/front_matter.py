"""YAML and TOML front matter: its values, and where each one is."""

import re
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

from lifecycle.core.errors import BadInput
from lifecycle.text.flat_yaml import load_flat_yaml

_KEY: Final = re.compile(r"""([ \t]*+)["']?([^\W\d][\w -]{0,60}?)["']?[ \t]*+[:=][ \t]*""")
_GROUPS: Final = frozenset({"adr", "meta", "metadata", "extra", "params"})
_CLOSERS: Final = {"---": ("---", "..."), "+++": ("+++",)}


class Entry(NamedTuple):
    key: str
    #: None where the block is malformed, so that only its lines can be read.
    values: list[str] | None
    line: int
    column: int
    end: int


class FrontMatter(NamedTuple):
    is_toml: bool
    start: int
    #: The line after the closing rule.
    end: int
    entries: list[Entry]


def find_front_matter(lines: Sequence[str], source: str) -> FrontMatter | None:
    start = next((index for index, line in enumerate(lines) if line.strip()), None)
    if start is None or (closers := _CLOSERS.get(lines[start].rstrip())) is None:
        return None
    close = next((at for at in range(start + 1, len(lines)) if lines[at].rstrip() in closers), None)
    if close is None:
        return None
    block = lines[start + 1 : close]
    is_toml = closers[0] == "+++"
    first = next((line for line in block if line.strip() and line.lstrip()[0] != "#"), None)
    if first is not None and not (_KEY.match(first) or is_toml):
        return None
    data = _load("\n".join(block), is_toml, source)
    return FrontMatter(is_toml, start, close + 1, _entries(lines, start + 1, close, data))


def _load(text: str, is_toml: bool, source: str) -> dict[str, Any]:
    data: object
    try:
        if is_toml:
            import tomllib

            data = tomllib.loads(text)
        elif (data := load_flat_yaml(text)) is None:
            from lifecycle.text.safe_yaml import load_yaml

            data = load_yaml(text, source, last_key_wins=True)
    except BadInput as error:
        if error.code == "too_large":
            raise
        return {}
    except (ValueError, RecursionError):
        return {}
    if not isinstance(data, dict):
        return {}
    groups = [data[key] for key in data if key in _GROUPS and isinstance(data[key], dict)]
    return {key: value for group in (*groups, data) for key, value in group.items()}


def _entries(lines: Sequence[str], start: int, end: int, data: dict[str, Any]) -> list[Entry]:
    keys: list[tuple[int, re.Match[str]]] = []
    margin: str | None = None
    in_group = in_other_table = False
    for index in range(start, end):
        if lines[index].startswith("["):
            in_other_table = lines[index].strip("[] ") not in _GROUPS
        if in_other_table or not (found := _KEY.match(lines[index])):
            continue
        margin = found[1] if margin is None else margin
        if found[1] == margin:
            in_group = found[2] in _GROUPS
        if found[1] == margin or in_group:
            keys.append((index, found))
    entries = []
    for (index, found), stop in zip(keys, [*(at for at, _ in keys[1:]), end], strict=False):
        stop = next((at for at in range(index + 1, stop) if lines[at].startswith("[")), stop)
        while stop - 1 > index and lines[stop - 1].strip()[:1] in ("", "#"):
            stop -= 1
        values = _texts(data[found[2]]) if found[2] in data else None
        entries.append(Entry(found[2], values, index, found.end(), stop))
    return entries


def _texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [str(item) for item in items if item is not None and not isinstance(item, dict | list)]

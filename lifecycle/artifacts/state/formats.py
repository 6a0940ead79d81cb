"""The state as OCTAVE, JSON or Markdown. Each opens with the stamp that `location` reads."""

import json
import re
from collections.abc import Iterator
from typing import Any, Final

from lifecycle.formats.markdown_escapes import to_markdown

#: The document, or a part of it, as `clock-in --json` prints it. Every text is one line.
State = dict[str, Any]

_NOTICE: Final = "Written by `adrl clock-in`, which replaces any edit."
#: OCTAVE's parser turns these into a line end and a tab, however the backslash is escaped.
_UNQUOTABLE: Final = re.compile(r"\\[nt]")


def render(values: State, format: str) -> str:
    if format == "json":
        return json.dumps(values, indent=2, ensure_ascii=False) + "\n"
    return "\n".join(_octave(values) if format == "octave" else _markdown(values)) + "\n"


def _octave(values: State) -> Iterator[str]:
    yield "===CURRENT_STATE==="
    yield f"// {_NOTICE}"
    for key, value in values.items():
        yield from _octave_node(key, value, "")
    yield "===END==="


def _octave_node(key: str, value: Any, indent: str) -> Iterator[str]:
    name = indent + key.upper()
    if value and isinstance(value, list):
        # OCTAVE's own lists cannot hold blocks.
        value = {f"item_{number}": item for number, item in enumerate(value, 1)}
    if isinstance(value, dict):
        yield f"{name}:"
        for child, item in value.items():
            yield from _octave_node(child, item, indent + "  ")
    elif isinstance(value, str) and _UNQUOTABLE.search(value):
        fence = indent + "`" * max([3, *(len(run) + 1 for run in re.findall("`+", value))])
        yield from (f"{name}::", fence, value, fence)
    else:
        # For text with no control characters, JSON's escapes are OCTAVE's.
        yield f"{name}::{json.dumps(value, ensure_ascii=False)}"


def _markdown(values: State) -> Iterator[str]:
    yield "---"
    yield from (f"{key}: {json.dumps(value)}" for key, value in values["meta"].items())
    yield from ("---", "", "# Current state", "", _NOTICE)
    for key, value in values.items():
        if key != "meta":
            yield from _markdown_section(key, value, "##")


def _markdown_section(key: str, value: Any, level: str) -> Iterator[str]:
    yield from ("", f"{level} {_label(key)}")
    if isinstance(value, dict):
        lists = {name: item for name, item in value.items() if isinstance(item, list)}
        facts = [f"- {_label(name)}: {_cell(value[name])}" for name in value if name not in lists]
        yield from ["", *facts] if facts else []
        for name, items in lists.items():
            yield from _markdown_section(name, items, f"{level}#")
    elif value:
        rows = [item if isinstance(item, dict) else {"file": item} for item in value]
        table = [map(_label, rows[0]), ["---"] * len(rows[0])]
        table += [map(_cell, row.values()) for row in rows]
        yield from ("", *(f"| {' | '.join(cells)} |" for cells in table))
    else:
        yield from ("", "None.")


def _label(key: str) -> str:
    return key.upper() if key in ("id", "pr", "sha") else key.replace("_", " ").capitalize()


def _cell(value: Any) -> str:
    if value is None or value == []:
        return "none"
    return to_markdown("; ".join(value) if isinstance(value, list) else str(value))

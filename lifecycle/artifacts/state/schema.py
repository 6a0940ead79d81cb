"""What the current state holds, and writing it as OCTAVE, JSON or Markdown.

A part that could not be found out says why. Each format opens with the stamp that `location` reads.
"""

import datetime as dt
import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, Final, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt

from detectors.redaction import redact
from detectors.text import one_line
from lifecycle.artifacts.state.location import STATE_TYPE, STATE_VERSION
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.formats.markdown_escapes import to_markdown

Line = Annotated[str, BeforeValidator(lambda v: one_line(redact(v)) if isinstance(v, str) else v)]
Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}$")]

_NOTICE: Final = "Written by `adrl clock-in`, which replaces any edit."
#: OCTAVE's parser turns these into a line end and a tab, however the backslash is escaped.
_UNQUOTABLE: Final = re.compile(r"\\[nt]")


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Unavailable(Part):
    unavailable: Annotated[Line, Field(min_length=1)]


class Meta(Part):
    type: str = Field(default=STATE_TYPE, pattern=f"^{STATE_TYPE}$")
    version: int = Field(default=STATE_VERSION, ge=1, le=STATE_VERSION)
    generated_at: AwareDatetime
    commit: Sha | None


class RecentCommit(Part):
    sha: Sha
    date: dt.date
    author: Line
    subject: Line


class Git(Part):
    #: None when HEAD is detached.
    branch: Line | None
    #: None before the first commit.
    commit: Sha | None
    recent_commits: list[RecentCommit]


class RecentEntry(Part):
    pr: int | None
    sha: Line | None
    date: Line
    title: Line


class Changelog(Part):
    path: Line
    recent_entries: list[RecentEntry]


class Suite(Part):
    count: NonNegativeInt


class ContextFile(Part):
    path: Line
    modified_at: AwareDatetime


class Decision(Part):
    id: Line
    title: Line
    status: ADRStatus


class Hypothesis(Part):
    id: Line
    title: Line
    #: None for a proposal that no epic is testing.
    epic: Line | None


class Decisions(Part):
    in_force: list[Decision]
    open_hypotheses: list[Hypothesis]
    #: Files whose status cannot be told, so that the lists above may lack them.
    unreadable: list[Line]


class Epic(Part):
    id: Line
    title: Line
    state: Line
    blockers: list[Line]


class Drift(Part):
    """A line of a hand-kept file that the repository contradicts."""

    kind: Literal["merged_pr", "retired_record", "unreadable_file"]
    file: Line
    line: int | None
    message: Line


class State(Part):
    meta: Meta
    git: Git | Unavailable
    changelog: Changelog | Unavailable
    tests: Suite | Unavailable
    context_files: list[ContextFile] | Unavailable
    decisions: Decisions | Unavailable
    epics: list[Epic] | Unavailable
    drift: list[Drift] | Unavailable


def render(state: State, format: str) -> str:
    values = state.model_dump(mode="json")
    if format == "json":
        return json.dumps(values, indent=2, ensure_ascii=False) + "\n"
    return "\n".join(_octave(values) if format == "octave" else _markdown(values)) + "\n"


def _octave(values: dict[str, Any]) -> Iterator[str]:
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


def _markdown(values: dict[str, Any]) -> Iterator[str]:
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

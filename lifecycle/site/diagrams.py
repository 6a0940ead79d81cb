"""Mermaid and DOT text for the decision graph and the state machines. Needs no extra."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Final, Literal, NamedTuple
from urllib.parse import quote

from lifecycle.core.errors import BadInput
from lifecycle.core.machine import Table
from lifecycle.records.views import Summary
from lifecycle.site.decisions import Decisions, label_of

Language = Literal["mermaid", "dot"]

#: Fill and outline for each status.
_COLOURS: Final = {
    "proposed": ("#fef3c7", "#b45309"),
    "accepted": ("#dcfce7", "#15803d"),
    "rejected": ("#fee2e2", "#b91c1c"),
    "deprecated": ("#f3e8ff", "#7e22ce"),
    "superseded": ("#e2e8f0", "#475569"),
    "unknown": ("#e0f2fe", "#0369a1"),
}
_NOT_PLAIN: Final = re.compile(r"[^\w .,'()/?!+=-]|(?<![^\W_])_|(?<=direction) ")

_HEAD: Final = "# Architecture decisions\n\n<!-- Written by `adrl list --markdown`. -->\n\n"
# A plain code span is kept; any other mark is escaped, so that a title stays text.
_ACTIVE: Final = re.compile(r"(`[^`|\\<\]]+`(?!`))|[\\`*_\[\]<>|&~{}$]")


class _Machine(NamedTuple):
    starts: tuple[str, ...]
    ends: tuple[str, ...]
    #: The events that lead from one state to another.
    arrows: dict[tuple[str, str], list[str]]


def machine_diagram(name: str, language: Language = "mermaid", *, hide: Iterable[str] = ()) -> str:
    """The `adr` or `epic` machine from its table, without the events and states in `hide`."""
    machine = _machine(name, set(hide))
    arrows = [(a, b, ", ".join(events)) for (a, b), events in machine.arrows.items()]
    if language == "mermaid":
        lines = [f"[*] --> {state}" for state in machine.starts]
        lines += [f"{source} --> {target}: {events}" for source, target, events in arrows]
        lines += [f"{state} --> [*]" for state in machine.ends]
        return _block("stateDiagram-v2", lines)
    lines = ["node [shape=box, style=rounded];", "start [shape=point];"]
    lines += [f"{state} [peripheries=2];" for state in machine.ends]
    lines += [f"start -> {state};" for state in machine.starts]
    lines += [f'{source} -> {target} [label="{events}"];' for source, target, events in arrows]
    return _block(f"digraph {name} {{", lines, "}")


def _machine(name: str, hidden: set[str]) -> _Machine:
    table, starts = _table(name)
    names = [*table.events, *map(str, table.states.__members__.values())]
    if unknown := hidden.difference(names):
        raise BadInput(
            "bad_usage",
            f"The {name} machine has no event or state {min(unknown)!r}.",
            f"It has: {', '.join(names)}.",
        )
    arrows: dict[tuple[str, str], list[str]] = defaultdict(list)
    for move in table.moves:
        for source in move.sources:
            pair = (str(source), str(move.target))
            if hidden.isdisjoint((move.event, *pair)) and move.event not in arrows[pair]:
                arrows[pair].append(move.event)
    left = {source for source, _ in arrows}
    ends = dict.fromkeys(target for _, target in arrows if target not in left)
    return _Machine(tuple(s for s in starts if s not in hidden), tuple(ends), arrows)


def _table(name: str) -> tuple[Table[Any, Any], tuple[str, ...]]:
    if name == "adr":
        from lifecycle.core.adr.machine import ADR_TABLE

        return ADR_TABLE, ("proposed", "accepted")
    if name == "epic":
        from lifecycle.core.epic.machine import EPIC_TABLE

        return EPIC_TABLE, ("planned",)
    raise BadInput("bad_usage", f"There is no machine {name!r}.", "Name `adr` or `epic`.")


def decision_diagram(
    decisions: Decisions, language: Language = "mermaid", *, only: Iterable[str] | None = None
) -> str:
    """The records and their links. `only` keeps the records with these ids."""
    ids = decisions.by_id if only is None else sorted(only, key=decisions.position.__getitem__)
    # Ids can be paths, which neither language takes as a name.
    names = {record_id: f"n{at}" for at, record_id in enumerate(ids, 1)}
    nodes = []
    for record_id, name in names.items():
        record = decisions.by_id[record_id]
        heading = f"{label_of(record)} ({record['status']})".strip()
        title = textwrap.wrap(" ".join(record["title"].split()), 32, max_lines=4, placeholder="…")
        nodes.append((name, [heading, *title], record["status"]))
    arrows = [
        (names[edge.source], names[edge.target], decisions.verb(edge))
        for edge in decisions.edges
        if edge.source in names and edge.target in names
    ]
    return _flowchart(nodes, arrows) if language == "mermaid" else _digraph(nodes, arrows)


def connected_to(decisions: Decisions, record_id: str, depth: int) -> set[str]:
    """The record, and those at most `depth` links away from it."""
    found, frontier = {record_id}, {record_id}
    while frontier and depth:
        edges = [edge for each in frontier for edge in decisions.edges_of(each)]
        frontier = {end for edge in edges for end in (edge.source, edge.target)} - found
        found |= frontier
        depth -= 1
    return found


def _flowchart(nodes: list[tuple[str, list[str], str]], arrows: list[tuple[str, str, str]]) -> str:
    shapes = {"supersedes": "==>", "amends": "-->", "relates": "-.-", "would supersede": "-.->"}
    lines = [
        f'{name}["{"<br>".join(map(_mermaid_text, label))}"]:::{status}'
        for name, label, status in nodes
    ]
    lines += [f"{source} {shapes[verb]}|{verb}| {target}" for source, target, verb in arrows]
    used = {status for _, _, status in nodes}
    lines += [
        f"classDef {status} fill:{fill},stroke:{outline},color:#111827"
        for status, (fill, outline) in _COLOURS.items()
        if status in used
    ]
    return _block("flowchart RL", lines)


def _digraph(nodes: list[tuple[str, list[str], str]], arrows: list[tuple[str, str, str]]) -> str:
    styles = {
        "supersedes": "penwidth=2",
        "amends": "style=solid",
        "relates": "style=dotted, dir=none",
        "would supersede": "style=dashed",
    }
    lines = ["rankdir=RL;", 'node [shape=box, style="rounded,filled", fontname="sans-serif"];']
    for name, label, status in nodes:
        fill, outline = _COLOURS[status]
        text = "\\n".join(map(_dot_text, label))
        lines.append(f'{name} [label="{text}", fillcolor="{fill}", color="{outline}"];')
    lines += [f'{a} -> {b} [label="{verb}", {styles[verb]}];' for a, b, verb in arrows]
    return _block("digraph decisions {", lines, "}")


def _mermaid_text(text: str) -> str:
    return _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", text)


def _dot_text(text: str) -> str:
    printable = "".join(filter(str.isprintable, text))
    return printable.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _block(opening: str, lines: list[str], *closing: str) -> str:
    return "\n".join([opening, *(f"    {line}" for line in lines), *closing]) + "\n"


def index_page(rows: Iterable[Summary]) -> str:
    """A table of these records. Links are relative to the ADR folder."""
    by_id = {row["id"]: row for row in rows}
    if not by_id:
        return f"{_HEAD}No decisions are recorded yet.\n"
    lines = ["| Record | Title | Status | Date |", "| --- | --- | --- | --- |"]
    for row in by_id.values():
        link = _link(row["title"], row["file"])
        cells = (_text(label_of(row)), link, _status(row, by_id), row["date"] or "")
        lines.append(f"| {' | '.join(cells)} |")
    return _HEAD + "\n".join(lines) + "\n"


def _status(row: Summary, by_id: dict[str, Summary]) -> str:
    successors = ", ".join(
        _link(other, by_id[other]["file"]) if other in by_id else _text(other)
        for other in row["superseded_by"]
    )
    if not successors:
        return row["status"]
    lead = "" if row["status"] == "superseded" else f"{row['status']}, "
    return f"{lead}superseded by {successors}"


def _link(label: str, path: str) -> str:
    return f"[{_text(label)}]({quote(path, safe='/#' if '.md#' in path else '/')})"


def _text(text: str) -> str:
    return _ACTIVE.sub(lambda found: found[1] or f"\\{found[0]}", " ".join(text.split()))

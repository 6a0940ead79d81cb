"""Printing: tables and colour for terminals, plain lines for pipes, and always inert text."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Final, TextIO

STATUS_COLOURS: Final = {
    "proposed": "yellow",
    "accepted": "green",
    "rejected": "red",
    "deprecated": "magenta",
    "superseded": "blue",
}
_CONTROL: Final = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """With control characters spelled out, so that a record cannot drive the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def inert_line(text: object) -> str:
    return inert(" ".join(str(text).split()))


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def styled(text: str, **style: Any) -> str:
    """Inert text, in a click style where standard output takes colour."""
    return _coloured(inert(text), **style) if has_colour(sys.stdout) else inert(text)


def _coloured(text: str, **style: Any) -> str:
    import click

    return click.style(text, **style)


def say(text: str = "") -> None:
    print(inert(text))


def tell(text: str, label: str = "") -> None:
    """A line on standard error, which `--json` leaves free."""
    prefix = f"{label}: " if label else ""
    if label and has_colour(sys.stderr):
        prefix = _coloured(prefix, fg="yellow" if label == "warning" else "red", bold=True)
    print(prefix + inert(text), file=sys.stderr)


def warn(text: str) -> None:
    tell(inert_line(text), label="warning")


def print_json(value: object, *, compact: bool = False) -> None:
    is_for_a_person = sys.stdout.isatty() and not compact
    print(json.dumps(value, indent=2 if is_for_a_person else None))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The last column takes the room that is left. A pipe gets no header."""
    cells = [["" if cell is None else inert_line(cell) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            print("  ".join(c.ljust(w) for c, w in zip(row, widths, strict=True)).rstrip())
        return

    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, header in enumerate(headers):
        is_short = all(len(row[position]) <= 20 for row in cells)
        table.add_column(header, no_wrap=is_short, overflow="fold")
    for row in cells:
        table.add_row(*(Text(cell, STATUS_COLOURS.get(cell, "")) for cell in row))
    Console(color_system="auto" if has_colour(sys.stdout) else None).print(table)


def show_progress(label: str, done: int, total: int) -> None:
    """A bar on a terminal's standard error, cleared when the work is done."""
    if sys.stderr.isatty():
        filled = 30 * done // max(total, 1)
        line = f"{label} [{'#' * filled}{'-' * (30 - filled)}] {done:,}/{total:,}"
        sys.stderr.write(f"\r{line}" if done < total else f"\r{' ' * len(line)}\r")
        sys.stderr.flush()


def is_on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS", "") not in ("", "false")


def annotation(severity: str, file: str, line: int, title: str, message: str) -> str:
    """`file` is from the top of the repository."""
    file = _escaped(file).replace(":", "%3A").replace(",", "%2C")
    return f"::{severity} file={file},line={line},title={title}::{_escaped(message)}"


def log_line(text: str) -> str:
    """On one line, and without the older form of command that runners obey in mid-line."""
    return inert_line(text).replace("##[", "## [").replace("##vso[", "## vso[")


def log_place(path: str) -> str:
    """A path to start a line with. One that starts with `::` would be a command."""
    return log_line(f"./{path}" if path.lstrip().startswith("::") else path)


def _escaped(text: str) -> str:
    return inert(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))

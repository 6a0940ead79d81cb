"""Run `adrl demo` in a terminal, and draw its opening as docs/images/demo.svg.

python -m tools.record_demo
"""

import contextlib
import os
import pty
import subprocess
import sys
from html import escape
from pathlib import Path
from typing import Final

from rich.console import Console
from rich.style import Style
from rich.text import Text

from lifecycle.cli.demo import STEPS

PICTURE: Final = Path(__file__).parents[1] / "docs/images/demo.svg"
#: The picture ends with this command.
LAST_COMMAND: Final = "enforce"

_COLUMNS: Final = 100
_CELL_WIDTH: Final = 8.45
_LINE_HEIGHT: Final = 19
_MARGIN: Final = 18
_PLAIN: Final = "#d5d9e0"
_DIM: Final = "#8b94a3"
#: By ANSI number.
_COLOURS: Final = {
    1: "#ff7b72",
    2: "#7ee787",
    3: "#e3b341",
    4: "#79c0ff",
    5: "#d2a8ff",
    6: "#76e3ea",
}


def record() -> str:
    """What the demo prints to a terminal, with its colours."""
    ours, theirs = pty.openpty()
    terminal = {"TERM": "xterm", "COLUMNS": str(_COLUMNS), "NO_COLOR": ""}
    command, chunks = [sys.executable, "-m", "lifecycle", "demo"], []
    with subprocess.Popen(command, stdout=theirs, env=os.environ | terminal) as process:
        os.close(theirs)
        # Linux reports the end of a terminal's output as an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                chunks.append(chunk)
    os.close(ours)
    if process.returncode:
        raise SystemExit("The demo failed.")
    return b"".join(chunks).decode().replace("\r\n", "\n")


def draw(printed: str) -> str:
    console = Console(width=_COLUMNS)
    following = STEPS[[step.command for step in STEPS].index(LAST_COMMAND) + 1].story
    text = Text.from_ansi(printed)
    text = text[: text.plain.index(f"# {following}")]
    text.rstrip()
    rows = []
    for number, line in enumerate(text.wrap(console, _COLUMNS), 1):
        spans = "".join(_span(part.text, part.style) for part in line.render(console))
        rows.append(f'<text x="{_MARGIN}" y="{_MARGIN + number * _LINE_HEIGHT - 5}">{spans}</text>')
    width, height = _COLUMNS * _CELL_WIDTH + 2 * _MARGIN, len(rows) * _LINE_HEIGHT + 2 * _MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height}" role="img"'
            f' width="{width:g}" font-family="Menlo, Consolas, \'DejaVu Sans Mono\', monospace"'
            f' font-size="14" fill="{_PLAIN}">',
            "<title>adrl demo: discover, keep, context, enforce</title>",
            "<style>text { white-space: pre }</style>",
            '<rect width="100%" height="100%" rx="8" fill="#161b22"/>',
            *rows,
            "</svg>\n",
        ]
    )


def _span(text: str, style: Style | None) -> str:
    style = style or Style()
    colour = _COLOURS.get(style.color.number or 0) if style.color else None
    fill = colour or (_DIM if style.dim else "#ffffff" if style.bold else _PLAIN)
    weight = ' font-weight="bold"' if style.bold else ""
    return f'<tspan fill="{fill}"{weight}>{escape(text)}</tspan>' if text else ""


if __name__ == "__main__":
    PICTURE.write_text(draw(record()), "utf-8")

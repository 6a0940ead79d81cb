"""Lines for a CI log: GitHub's annotations, and text that no runner takes for a command."""

import os

from lifecycle.cli import output


def is_on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS", "") not in ("", "false")


def annotation(severity: str, file: str, line: int, title: str, message: str) -> str:
    """`file` is from the top of the repository."""
    file = _escaped(file).replace(":", "%3A").replace(",", "%2C")
    return f"::{severity} file={file},line={line},title={title}::{_escaped(message)}"


def log_line(text: str) -> str:
    """On one line, and without the older form of command that runners obey in mid-line."""
    return output.inert_line(text).replace("##[", "## [").replace("##vso[", "## vso[")


def log_place(path: str) -> str:
    """A path to start a line with. One that starts with `::` would be a command."""
    return log_line(f"./{path}" if path.lstrip().startswith("::") else path)


def _escaped(text: str) -> str:
    return output.inert(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))

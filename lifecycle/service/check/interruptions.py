"""The warning that an interrupted change is waiting for `adrl recover`."""

from collections.abc import Iterator

from lifecycle.project.workspace import Workspace
from lifecycle.service.check.finding import Finding
from lifecycle.service.interrupted import interrupted_changes


def interruptions(workspace: Workspace) -> Iterator[Finding]:
    for change in interrupted_changes(workspace):
        names = ", ".join(file["location"] for file in change.files)
        message = f"A change to {names} was interrupted, and may be half made."
        remedy = "Run `adrl recover` to see it, and to finish, undo or discard it."
        yield Finding(".", 1, "interrupted_change", "warning", message, remedy)

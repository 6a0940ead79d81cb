"""What an installer plans to do to a file. Planning writes nothing, so a dry run is the plan."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.records.files import write_atomically, write_failure

BEGIN: Final = "# adrl: begin"
END: Final = "# adrl: end"
#: Our lines in a file that is the user's.
BLOCK: Final = re.compile(rf"^ *{BEGIN}\n.*?^ *{END}$\n?", re.MULTILINE | re.DOTALL)


class Edit(NamedTuple):
    path: Path
    #: One of created, updated, moved, removed and unchanged.
    action: str
    data: bytes = b""
    is_executable: bool = False
    #: For a move, the file that goes to `path`.
    source: Path | None = None


class Plan(NamedTuple):
    edits: list[Edit]
    #: What is left for the user to do.
    notes: list[str]


def edit_to(path: Path, old: bytes | None, new: bytes | None, *, executable: bool = False) -> Edit:
    if old == new:
        return Edit(path, "unchanged")
    if new is None:
        return Edit(path, "removed")
    return Edit(path, "created" if old is None else "updated", new, executable)


def apply(edits: Iterable[Edit]) -> None:
    try:
        for edit in edits:
            if edit.source:
                edit.source.replace(edit.path)
            elif edit.action == "removed":
                edit.path.unlink()
            elif edit.action != "unchanged":
                write_atomically(edit.path, edit.data)
                if edit.is_executable:
                    edit.path.chmod(edit.path.stat().st_mode | 0o111)
    except OSError as error:
        raise write_failure(error) from None

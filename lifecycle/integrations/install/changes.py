"""A change to one settings file. All are worked out before any is written."""

import errno
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lifecycle.core.errors import BadInput
from lifecycle.records.files import read_bytes, write_atomically, write_failure
from lifecycle.records.formats.encoding import decode
from lifecycle.records.workspace import Workspace


class Change(NamedTuple):
    #: Relative to the project's root.
    name: str
    path: Path
    before: str
    after: str
    #: In the file's own encoding and line ends.
    data: bytes

    @property
    def action(self) -> str:
        if self.before == self.after:
            return "unchanged"
        return "removed" if not self.after else "updated" if self.before else "created"


def planned(workspace: Workspace, name: str, edit: Callable[[str], str]) -> Change:
    """`edit` is given the file's text, empty if there is none. An empty result removes the file."""
    path = workspace.path(name)
    try:
        found = decode(read_bytes(path), name)
    except FileNotFoundError:
        after = edit("")
        return Change(name, path, "", after, after.encode())
    after = edit(found.text)
    return Change(name, path, found.text, after, found.encode(after))


def apply(changes: Iterable[Change]) -> None:
    wanted = [change for change in changes if change.action != "unchanged"]
    try:
        for change in wanted:
            if change.path.exists() and not os.access(change.path, os.W_OK):
                raise PermissionError(errno.EACCES, "the file is read-only", change.name)
        for change in wanted:
            if change.after:
                write_atomically(change.path, change.data)
            else:
                _remove(change)
    except OSError as error:
        raise write_failure(error) from None


def _remove(change: Change) -> None:
    change.path.unlink()
    with suppress(OSError):
        for folder in change.path.parents[: change.name.count("/")]:
            folder.rmdir()


def unparsable(name: str, problem: object) -> BadInput:
    return BadInput(
        "bad_settings",
        f"{name} cannot be merged into: {problem}.",
        "Nothing was changed. Correct the file and retry.",
    )

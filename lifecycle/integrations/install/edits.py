"""What an installer plans to do to a file. Planning writes nothing, so a dry run is the plan."""

import errno
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import BadInput
from lifecycle.project.files import read_bytes, within, write_atomically, write_failure
from lifecycle.text.encoding import decode

BEGIN: Final = "# adrl: begin"
END: Final = "# adrl: end"
#: Our lines in a file that is the user's.
BLOCK: Final = re.compile(rf"^ *{BEGIN}\n.*?^ *{END}$\n?", re.MULTILINE | re.DOTALL)


class Edit(NamedTuple):
    path: Path
    #: None stands for no file.
    before: bytes | None = None
    after: bytes | None = None
    is_executable: bool = False
    #: For a move, the file that goes to `path`.
    source: Path | None = None
    #: These go with the file, innermost first, if it was all that they held.
    folders: Sequence[Path] = ()

    @property
    def action(self) -> str:
        if self.source:
            return "moved"
        if self.before == self.after:
            return "unchanged"
        return "removed" if self.after is None else "created" if self.before is None else "updated"


class Plan(NamedTuple):
    edits: Sequence[Edit]
    #: What is left for the user to do.
    notes: Sequence[str] = ()


def unparsable(name: str, problem: object) -> BadInput:
    return BadInput(
        "bad_settings",
        f"{name} cannot be merged into: {problem}.",
        "Nothing was changed. Correct the file and retry.",
    )


def template(name: str) -> str:
    return (resources.files(__package__) / "templates" / name).read_text("utf-8")


def saved_text(root: Path, name: str) -> str:
    """Empty if there is no such file."""
    return decode(_bytes_in(within(root / name, root), name) or b"", name).text


def text_edit(root: Path, name: str, edit: Callable[[str], str]) -> Edit:
    """`edit` is given the file's text, empty if there is none. An empty result removes the file.

    The file keeps its encoding and line ends.
    """
    path = within(root / name, root)
    before = _bytes_in(path, name)
    saved = decode(before or b"", name)
    text = edit(saved.text)
    if text == saved.text:
        return Edit(path, before, before)
    if text:
        return Edit(path, before, saved.encode(text))
    if path != root / name:
        # Deleting what a symbolic link leads to would break the link.
        return Edit(
            path, before, saved.encode("{}\n" if name.endswith((".json", ".jsonc")) else "")
        )
    return Edit(path, before, None, folders=path.parents[: name.count("/")])


def apply(edits: Sequence[Edit]) -> None:
    wanted = [edit for edit in edits if edit.action != "unchanged"]
    try:
        for edit in wanted:
            if edit.before is not None and not os.access(edit.path, os.W_OK):
                raise PermissionError(errno.EACCES, "the file is read-only", str(edit.path))
        for edit in wanted:
            _carry_out(edit)
    except OSError as error:
        raise write_failure(error) from None


def _carry_out(edit: Edit) -> None:
    if edit.source:
        edit.source.replace(edit.path)
    elif edit.after is None:
        edit.path.unlink()
        with suppress(OSError):
            for folder in edit.folders:
                folder.rmdir()
    else:
        write_atomically(edit.path, edit.after)
        if edit.is_executable:
            edit.path.chmod(edit.path.stat().st_mode | 0o111)


def _bytes_in(path: Path, name: str) -> bytes | None:
    try:
        return read_bytes(path)
    except FileNotFoundError:
        return None
    except OSError as error:
        message = f"Cannot read {name}: {error.strerror}."
        raise BadInput("unreadable_file", message, "Nothing was changed.") from None

"""The journal that makes a change to several files happen wholly or not at all.

It is written before the first file and removed after the last. Whoever finds one under the lock
finishes the change, or undoes it if the files or the branch have moved on.
"""

import base64
import json
import os
import zlib
from pathlib import Path
from typing import Any, Final, NamedTuple

from lifecycle.core.errors import AdrlError
from lifecycle.project.files import TEMPORARY_SUFFIX, sync_folder, write_atomically, write_failure
from lifecycle.project.repository import find_repository
from lifecycle.project.workspace import Workspace

JOURNAL_VERSION: Final = 1


class FileChange(NamedTuple):
    """None stands for a file that does not exist."""

    path: Path
    before: bytes | None
    after: bytes | None


def current(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def put(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
        sync_folder(path.parent)
    else:
        write_atomically(path, data)


def begin(workspace: Workspace, changes: list[FileChange]) -> None:
    base = workspace.journal_file.parent
    files = [
        # Relative, so that it still holds after the project is moved or copied.
        {"path": os.path.relpath(path, base), "before": _encoded(old), "after": _encoded(new)}
        for path, old, new in changes
    ]
    body = {"version": JOURNAL_VERSION, "head": _head(changes), "files": files}
    write_atomically(workspace.journal_file, json.dumps(body).encode())


def end(workspace: Workspace) -> None:
    put(workspace.journal_file, None)


def roll_back(changes: list[FileChange]) -> None:
    for change in reversed(changes):
        if current(change.path) == change.after:
            put(change.path, change.before)


def recover(workspace: Workspace) -> None:
    """Settle an interrupted change, if there is one. The caller holds the lock."""
    try:
        if (data := current(workspace.journal_file)) is not None:
            _settle(workspace, *_parse(workspace, data))
        # Left by a kill while the journal itself was being written.
        _sweep(workspace.journal_file.parent)
    except OSError as error:
        raise write_failure(error) from None


def _settle(workspace: Workspace, head: str, changes: list[FileChange]) -> None:
    names = ", ".join(change.path.name for change in changes)
    edited = [c.path.name for c in changes if current(c.path) not in (c.before, c.after)]
    if all(current(change.path) == change.after for change in changes):
        pass
    elif edited or head != _head(changes):
        roll_back(changes)
        cause = f"{edited[0]} has changed since" if edited else "the branch has changed since"
        workspace.warn(
            f"Undid an interrupted change to {names}, because {cause}. "
            "Run `adrl check`, then repeat it if it is still wanted."
        )
    else:
        for change in changes:
            put(change.path, change.after)
        workspace.warn(f"Finished an interrupted change to {names}.")
    for folder in {change.path.parent for change in changes}:
        _sweep(folder)
    end(workspace)


def _sweep(folder: Path) -> None:
    for leftover in folder.glob(f".*{TEMPORARY_SUFFIX}"):
        leftover.unlink(missing_ok=True)


def _parse(workspace: Workspace, data: bytes) -> tuple[str, list[FileChange]]:
    journal = workspace.journal_file
    try:
        body = json.loads(data)
        if body["version"] > JOURNAL_VERSION:
            raise AdrlError(
                "newer_format",
                f"{journal} was left by a newer adrl (journal version {body['version']}).",
                "Run any command with that version, or upgrade adr-lifecycle.",
            )
        return body["head"], [_change(workspace, file) for file in body["files"]]
    except (ValueError, KeyError, TypeError):
        kept = journal.with_name(f"{journal.name}.damaged")
        os.replace(journal, kept)
        raise AdrlError(
            "damaged_journal",
            f"The journal of an interrupted change is damaged, and was set aside as {kept}.",
            "That change may be half made. Run `adrl check --fix`, then repeat this command.",
        ) from None


def _change(workspace: Workspace, file: dict[str, Any]) -> FileChange:
    path = Path(os.path.realpath(workspace.journal_file.parent / file["path"]))
    # Without git the journal lies among the records, where anyone's download could put one.
    if not workspace.git and not (
        path.is_relative_to(workspace.root) or path.is_relative_to(workspace.folder)
    ):
        raise ValueError(path)
    return FileChange(path, _decoded(file["before"]), _decoded(file["after"]))


def _head(changes: list[FileChange]) -> str:
    repository = find_repository(changes[0].path.parent) if changes else None
    return repository.head() if repository else ""


def _encoded(data: bytes | None) -> dict[str, Any] | None:
    if data is None:
        return None
    return {"base64": base64.b64encode(data).decode(), "crc32": zlib.crc32(data)}


def _decoded(stored: dict[str, Any] | None) -> bytes | None:
    if stored is None:
        return None
    data = base64.b64decode(stored["base64"], validate=True)
    if zlib.crc32(data) != stored["crc32"]:
        raise ValueError("checksum")
    return data

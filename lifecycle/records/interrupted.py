"""Interrupted changes that adrl left for a person to settle, since the project had moved on."""

import difflib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.files import write_failure
from lifecycle.project.private_state import nearby_folders, own_folders, writer_lock
from lifecycle.project.workspace import Workspace
from lifecycle.records import recovery
from lifecycle.records.transaction import FileChange, Journal, Transaction, current

Settlement = Literal["finish", "undo", "discard"]


class InterruptedFile(TypedDict):
    #: From the project's root.
    location: str
    #: `edited` is neither as the change found it nor as it would leave it.
    state: Literal["made", "not made", "edited"]
    diff: str


class Interrupted(NamedTuple):
    journal: Path
    files: list[InterruptedFile]

    def as_json(self) -> dict[str, object]:
        return {"journal": str(self.journal), "files": self.files}


def interrupted_changes(workspace: Workspace) -> list[Interrupted]:
    """The latest first."""
    recovery.recover_for_reading(workspace)
    return [_described(workspace, file, journal) for file, journal in _kept(workspace)]


def settle_interrupted(
    workspace: Workspace, how: Settlement, *, dry_run: bool = False
) -> Interrupted:
    """Settle the latest, and give it as it stood. A file that was edited is never overwritten."""
    with writer_lock(workspace):
        recovery.recover(workspace, dry_run=dry_run)
        if not (latest := next(_kept(workspace), None)):
            raise BadInput("not_found", "No interrupted change is waiting.", "Nothing is needed.")
        file, journal = latest
        described, files = _described(workspace, file, journal), Transaction(workspace)
        for path, before, after in () if how == "discard" else journal.changes:
            if files.read(path) not in (before, after):
                raise AdrlError(
                    "edited_meanwhile",
                    f"{path} has changed since the interruption, so nothing was written.",
                    "Make the change by hand from `adrl recover`, then `adrl recover --discard`.",
                )
            files.write(path, after if how == "finish" else before)
        if not dry_run:
            files.commit()
            try:
                for waiting in journal.waiting().values():
                    waiting.unlink(missing_ok=True)
                recovery.close(workspace, file)
            except OSError as error:
                raise write_failure(error) from None
        return described


def _kept(workspace: Workspace) -> Iterator[tuple[Path, Journal]]:
    folders = nearby_folders(workspace) if workspace.git else own_folders(workspace)
    pattern = f"{workspace.journal_file.name}.*{recovery.KEPT_SUFFIX}"
    files = (file for folder in folders for file in folder.glob(pattern))
    for file in sorted(files, key=os.path.getmtime, reverse=True):
        if not recovery.is_closed(workspace, file):
            with suppress(ValueError):
                yield file, Journal.parse(workspace, file, file.read_bytes())


def _described(workspace: Workspace, file: Path, journal: Journal) -> Interrupted:
    return Interrupted(file, [_file(workspace, change) for change in journal.changes])


def _file(workspace: Workspace, change: FileChange) -> InterruptedFile:
    location = Path(os.path.relpath(change.path, workspace.root)).as_posix()
    old, new = (
        (data or b"").decode(errors="replace").splitlines()
        for data in (change.before, change.after)
    )
    now = current(change.path)
    return InterruptedFile(
        location=location,
        state="made" if now == change.after else "not made" if now == change.before else "edited",
        diff="\n".join(difflib.unified_diff(old, new, location, location, lineterm="")),
    )

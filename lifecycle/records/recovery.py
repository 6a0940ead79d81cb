"""Interrupted writes: finishing or undoing them, and those that a person must settle."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Final, Literal, NamedTuple, TypedDict

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project import private_state
from lifecycle.project.files import TEMPORARY_SUFFIX, write_atomically, writing_files
from lifecycle.project.home_folder import relative_path
from lifecycle.project.private_state import state_folders, writer_lock
from lifecycle.project.workspace import Workspace
from lifecycle.records.transaction import Journal, Transaction, current, repositories_of

#: Ends the name of a journal that was set aside for `adrl recover`.
KEPT_SUFFIX: Final = ".kept"

Settlement = Literal["finish", "undo", "discard"]
#: `edited` is neither as the change found it nor as it would leave it.
State = Literal["made", "not made", "edited"]


def recover_for_reading(workspace: Workspace) -> None:
    """Wait for a writer at work, or settle what one left. The read goes on even if that fails."""
    private_state.bring_home(workspace)
    if _journals(workspace):
        with _warning_if_stuck(workspace), writer_lock(workspace):
            recover(workspace)


def recover(workspace: Workspace, *, dry_run: bool = False) -> None:
    """Settle an interrupted change, if there is one. The caller holds the lock."""
    with _warning_if_stuck(workspace) if dry_run else nullcontext(), writing_files():
        for file in _journals(workspace):
            if is_closed(workspace, file):
                with suppress(OSError):
                    close(workspace, file)
            else:
                _settle(workspace, file)
    # Left by a kill while the journal itself was being written.
    sweep(workspace.journal_file.parent)


def close(workspace: Workspace, file: Path) -> None:
    """Remove a journal. In a sandbox, where it cannot be, leave a note that it is done with."""
    note = _note_on(file)
    try:
        private_state.remove(file)
    except OSError:
        if not is_closed(workspace, file):
            private_state.write_first(workspace, note, b"closed")
    else:
        private_state.write_state(workspace, note, None)


def is_closed(workspace: Workspace, file: Path) -> bool:
    return private_state.read_state(workspace, _note_on(file)) is not None


def sweep(folder: Path) -> None:
    with suppress(OSError):
        for leftover in folder.glob(f".*{TEMPORARY_SUFFIX}"):
            leftover.unlink(missing_ok=True)


def _folders(workspace: Workspace) -> list[Path]:
    # Without git, which folder is home may depend on where the command was run.
    return state_folders(workspace) if workspace.git else workspace.own_folders


def _journals(workspace: Workspace) -> list[Path]:
    files = (folder / workspace.journal_file.name for folder in _folders(workspace))
    return list(filter(os.path.isfile, files))


def _note_on(file: Path) -> str:
    return f"closed-{zlib.crc32(file.read_bytes(), zlib.crc32(file.name.encode())):08x}"


def _settle(workspace: Workspace, file: Path) -> None:
    try:
        journal = Journal.parse(workspace, file, file.read_bytes())
    except ValueError:
        kept = _set_aside(workspace, file, ".damaged")
        raise AdrlError(
            "damaged_journal",
            f"The journal of an interrupted change is damaged, and was set aside as {kept}.",
            "That change may be half made. Run `adrl check --fix`, then repeat this command.",
        ) from None
    changes, waiting = journal.changes, journal.waiting()
    names = ", ".join(change.path.name for change in changes)
    now = {change.path: current(change.path) for change in changes}
    unmade = [change for change in changes if now[change.path] != change.after]
    edited = [change for change in unmade if now[change.path] != change.before]
    # The change did reach these, so someone has since taken it back or built on it.
    overruled = [c for c in unmade if journal.token and not waiting[c.path].exists()]
    if not unmade:
        pass
    elif _has_git_moved(journal, file):
        return _keep(workspace, file, names, "git has moved on since")
    elif journal.token and all(now[change.path] == change.before for change in changes):
        workspace.warn(f"An interrupted change to {names} was not made. Repeat it if it is wanted.")
    elif overruled:
        return _keep(workspace, file, names, f"{overruled[0].path.name} has changed since")
    elif edited:
        journal.roll_back()
        workspace.warn(
            f"Undid an interrupted change to {names}, because {edited[0].path.name} has changed "
            "since. Run `adrl check`, then repeat it if it is still wanted."
        )
    else:
        journal.finish()
        workspace.warn(f"Finished an interrupted change to {names}.")
    for folder in {change.path.parent for change in changes}:
        sweep(folder)
    return close(workspace, file)


def _has_git_moved(journal: Journal, file: Path) -> bool:
    repositories = repositories_of(journal.changes)
    if journal.token:
        return journal.positions != [git.position() for git in repositories]
    # An older journal has only the branch, and its own age.
    logs = [log for git in repositories if (log := git.git_dir / "logs" / "HEAD").exists()]
    head = repositories[0].head() if repositories else ""
    return head != journal.head or any(log.stat().st_mtime > file.stat().st_mtime for log in logs)


def _keep(workspace: Workspace, file: Path, names: str, cause: str) -> None:
    _set_aside(workspace, file, f".{zlib.crc32(file.read_bytes()):08x}{KEPT_SUFFIX}")
    workspace.warn(
        f"A change to {names} was interrupted, and {cause}, so the files were left as they are. "
        "Run `adrl recover` to see it, and to finish, undo or discard it."
    )


def _set_aside(workspace: Workspace, file: Path, suffix: str) -> Path:
    name, data = file.name + suffix, file.read_bytes()
    if workspace.git:
        kept = private_state.write_first(workspace, name, data)
    else:
        write_atomically(kept := file.with_name(name), data)
    close(workspace, file)
    return kept


@contextmanager
def _warning_if_stuck(workspace: Workspace) -> Iterator[None]:
    try:
        yield
    except AdrlError as error:
        if error.code not in ("write_failed", "lock_timeout"):
            raise
        workspace.warn(
            f"A change may be half made, and cannot be settled from here. {error.message} "
            "The next command that can write will settle it."
        )


class InterruptedFile(TypedDict):
    #: From the project's root.
    location: str
    state: State
    diff: str


class Interrupted(NamedTuple):
    journal: Path
    files: list[InterruptedFile]

    def as_json(self) -> dict[str, object]:
        return {"journal": str(self.journal), "files": self.files}


def interrupted_changes(workspace: Workspace) -> list[Interrupted]:
    """The latest first."""
    recover_for_reading(workspace)
    return [_described(workspace, file, journal) for file, journal in _kept(workspace)]


def settle_interrupted(
    workspace: Workspace, how: Settlement, *, dry_run: bool = False
) -> Interrupted:
    """Settle the latest, and give it as it stood. A file that was edited is never overwritten."""
    with writer_lock(workspace):
        recover(workspace, dry_run=dry_run)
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
            with writing_files():
                for waiting in journal.waiting().values():
                    waiting.unlink(missing_ok=True)
                close(workspace, file)
        return described


def _kept(workspace: Workspace) -> Iterator[tuple[Path, Journal]]:
    pattern = f"{workspace.journal_file.name}.*{KEPT_SUFFIX}"
    files = (file for folder in _folders(workspace) for file in folder.glob(pattern))
    for file in sorted(files, key=os.path.getmtime, reverse=True):
        if not is_closed(workspace, file):
            with suppress(ValueError):
                yield file, Journal.parse(workspace, file, file.read_bytes())


def _described(workspace: Workspace, file: Path, journal: Journal) -> Interrupted:
    import difflib

    files: list[InterruptedFile] = []
    for path, before, after in journal.changes:
        location, now = relative_path(path, workspace.root), current(path)
        old, new = ((data or b"").decode(errors="replace").splitlines() for data in (before, after))
        diff = "\n".join(difflib.unified_diff(old, new, location, location, lineterm=""))
        state: State = "made" if now == after else "not made" if now == before else "edited"
        files.append({"location": location, "state": state, "diff": diff})
    return Interrupted(file, files)

"""Files that are private to a clone and shared by its worktrees, such as the journal and the inbox.

They live in `Workspace.state_dir`. Where that is read-only, as in an agent's sandbox, they go to a
folder in the work tree that git ignores. Readers look in both, so each side sees the other's.
"""

import errno
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Final

from lifecycle.core.errors import AdrlError
from lifecycle.project.config import user_cache_folder
from lifecycle.project.files import (
    digest,
    sync_folder,
    write_atomically,
    writing_files,
)
from lifecycle.project.repository import run_git
from lifecycle.project.workspace import Workspace

LOCAL_FOLDER: Final = ".adrl-local"

_FORBIDDEN: Final = (errno.EROFS, errno.EACCES, errno.EPERM)
_KEPT_SECONDS: Final = 30 * 24 * 3600
#: An agent waits for a hook, which has other ways to keep what it heard.
_HOOK_LOCK_SECONDS: Final = 0.25
_ANSWERS: Final = "answers-v1.json"
_MOST_ANSWERS: Final = 3_000


def state_folders(workspace: Workspace) -> list[Path]:
    """Every place where state may be. With no sandbox's folder, this costs only a few `stat`s."""
    # Without git, release 0.2.0 kept it in the cache.
    homes = [workspace.state_dir] if workspace.git else [workspace.state_dir, workspace.cache_dir]
    return homes + _local_folders(workspace)


def find_states(workspace: Workspace, pattern: str) -> list[Path]:
    """Every file whose name matches the glob, wherever it was written, oldest first."""
    found = (file for folder in state_folders(workspace) for file in folder.glob(pattern))
    return sorted(found, key=_written_at)


def copies_of(workspace: Workspace, name: str) -> list[Path]:
    """Oldest first."""
    found = (folder / name for folder in state_folders(workspace))
    return sorted(filter(os.path.isfile, found), key=_written_at)


def find_state(workspace: Workspace, name: str) -> Path | None:
    """The newest copy of this file."""
    return next(reversed(copies_of(workspace, name)), None)


def bring_home(workspace: Workspace) -> None:
    """Move what a sandbox left in a work tree to where `git clean -x` spares it."""
    is_outside = workspace.git and os.access(workspace.git.common_dir, os.W_OK)
    for folder in _local_folders(workspace) if is_outside else ():
        with suppress(OSError, AdrlError), writer_lock(workspace, seconds=0):
            for file in list(folder.rglob("[!.]*")):
                # A journal in `.git` is believed without the checks that one here gets.
                stays = file.name.startswith("journal") or file.name.endswith("lock")
                if file.is_file() and not (stays or file.is_symlink()):
                    home = workspace.state_dir / file.relative_to(folder)
                    if (written := _written_at(file)) > _written_at(home):
                        write_atomically(home, file.read_bytes())
                        os.utime(home, ns=(written, written))
                    remove(file)


def read_state(workspace: Workspace, name: str) -> bytes | None:
    """None if there is no such file. To change one, hold the writers' lock from here on."""
    with suppress(FileNotFoundError):
        if file := find_state(workspace, name):
            # An empty copy stands for one that a sandbox could not remove.
            return file.read_bytes() or None
    return None


def write_state(workspace: Workspace, name: str, data: bytes | None) -> None:
    """Replace the file atomically, or remove it for None. Raises `OSError`."""
    older = copies_of(workspace, name)
    latest = max(map(_written_at, older), default=0)
    kept = None if data is None else write_first(workspace, name, data)
    for file in set(older) - {kept}:
        with suppress(OSError):
            remove(file)
    if any(file.exists() for file in set(older) - {kept}):
        kept = kept or write_first(workspace, name, b"")
        # Two writes within one tick of the file system's clock would tie.
        if _written_at(kept) <= latest:
            os.utime(kept, ns=(latest + 10**9, latest + 10**9))


def read_answers(workspace: Workspace) -> dict[str, dict[str, Any]]:
    """By kind and key, a note on each request that a model answered. If lost, it is asked again."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        stored = json.loads(read_state(workspace, _ANSWERS) or "{}")
        return {kind: dict(notes) for kind, notes in stored.items()}
    return {}


def remember_answer(workspace: Workspace, kind: str, key: str, note: object) -> None:
    with writer_lock(workspace):
        answers = read_answers(workspace)
        answers[kind] = dict([*answers.get(kind, {}).items(), (key, note)][-_MOST_ANSWERS:])
        with writing_files():
            write_state(workspace, _ANSWERS, json.dumps(answers).encode())


def state_folder(workspace: Workspace, name: str = "") -> Path:
    """A folder that exists and can be written now, for logs and the like. Raises `OSError`."""
    return write_first(workspace, f"{name or '.'}/.probe", b"").parent


def write_first(workspace: Workspace, name: str, data: bytes) -> Path:
    """Write the file in the first place that allows it, and give its path. Raises `OSError`."""
    refusal = None
    for folder in (workspace.state_dir, *(top / LOCAL_FOLDER for top in _holders(workspace))):
        try:
            if folder == workspace.state_dir:
                folder.mkdir(mode=0o777 if workspace.git else 0o700, parents=True, exist_ok=True)
            elif os.path.lexists(folder) and not _is_ours(workspace, folder):
                continue
            elif not (folder / ".gitignore").exists():
                write_atomically(folder / ".gitignore", b"*\n")
            write_atomically(folder / name, data)
            return folder / name
        except OSError as error:
            if error.errno not in _FORBIDDEN:
                raise
            refusal = refusal or error
    raise refusal or PermissionError(errno.EACCES, "no folder can be written")


def remove(file: Path) -> None:
    """Remove one copy, and the work tree's folder with the last file in it."""
    file.unlink(missing_ok=True)
    sync_folder(file.parent)
    with suppress(OSError):
        if file.parent.name == LOCAL_FOLDER and os.listdir(file.parent) == [".gitignore"]:
            (file.parent / ".gitignore").unlink()
            file.parent.rmdir()


def _holders(workspace: Workspace) -> list[Path]:
    """The folders that a sandbox may allow to be written, the likeliest first."""
    top = workspace.git.top if workspace.git else workspace.root
    return list(dict.fromkeys([top, workspace.root, *workspace.own_folders]))


def _local_folders(workspace: Workspace) -> list[Path]:
    holders = [*_holders(workspace), *(workspace.git.worktrees() if workspace.git else ())]
    local = (holder / LOCAL_FOLDER for holder in dict.fromkeys(holders))
    return [folder for folder in local if _is_ours(workspace, folder)]


def _is_ours(workspace: Workspace, folder: Path) -> bool:
    """False for a folder that came with the repository, which could hold anything."""
    if folder.is_symlink() or not folder.is_dir() or os.path.lexists(folder / ".git"):
        return False
    if not workspace.git:
        return not any(path.is_symlink() for path in folder.rglob("*"))
    try:
        return not run_git(folder.parent, "ls-files", "--", f":(icase){LOCAL_FOLDER}")
    except AdrlError:
        return False


def _written_at(file: Path) -> int:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return 0


@contextmanager
def writer_lock(workspace: Workspace, *, seconds: float | None = None) -> Iterator[None]:
    """The operating system frees it when its holder dies, so it is never stale."""
    if seconds is None:
        seconds = workspace.config.number("lock_timeout", 60)
        seconds = min(seconds, _HOOK_LOCK_SECONDS) if workspace.is_hook else seconds
    folder = workspace.git.common_dir if workspace.git else workspace.root
    file = (workspace.state_dir if workspace.git else workspace.cache_dir) / "lock"
    with ExitStack() as held:
        with writing_files():
            try:
                _acquire(held, folder, file, time.monotonic() + seconds)
            except TimeoutError:
                raise AdrlError(
                    "lock_timeout",
                    f"Another writer has held the lock on {folder} for more than {seconds:g} s.",
                    "Retry, or raise `lock_timeout` in .adrl.toml.",
                ) from None
        yield


if sys.platform == "win32":  # pragma: no cover

    def _acquire(held: ExitStack, folder: Path, file: Path, deadline: float) -> None:
        from filelock import FileLock

        file.parent.mkdir(parents=True, exist_ok=True)
        held.enter_context(FileLock(file).acquire(max(deadline - time.monotonic(), 0), 0.02))

else:

    def _acquire(held: ExitStack, folder: Path, file: Path, deadline: float) -> None:
        """Lock both. A folder can be locked without writing anything, so a sandbox can do it.

        The file is for NFS, which locks only what is open for writing, and for older releases.
        """
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
        has_folder = _lock(held, folder, os.O_RDONLY, deadline)
        has_file = _lock(held, file, os.O_RDWR | os.O_CREAT, deadline) or _lock(
            held, file, os.O_RDONLY, deadline
        )
        if not (has_folder or has_file):
            folder.mkdir(parents=True, exist_ok=True)
            if not _lock(held, folder, os.O_RDONLY, deadline):
                raise OSError(0, "its file system has no locks", str(folder))

    def _lock(held: ExitStack, path: Path, flags: int, deadline: float) -> bool:
        """False if this path cannot be locked at all."""
        import fcntl

        try:
            descriptor = os.open(path, flags, 0o666)
        except OSError:
            return False
        held.callback(os.close, descriptor)
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise TimeoutError from None
                time.sleep(0.02)
            except OSError:
                return False
            else:
                # A child that was forked meanwhile would keep the lock past our closing it.
                held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
                return True


def leave_note(name: str, text: str = "") -> bool:
    """False if there is a note of that name already."""
    file = _note_file(name)
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8", errors="surrogateescape") as note:
            note.write(text)
    except OSError:
        return not file.exists()
    with suppress(OSError):
        for other in file.parent.iterdir():
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                other.unlink()
    return True


def take_note(name: str) -> str:
    """Its text, or an empty string. The note is gone afterwards."""
    text = ""
    with suppress(OSError):
        text = _note_file(name).read_text("utf-8", "surrogateescape")
        _note_file(name).unlink()
    return text


def _note_file(name: str) -> Path:
    return user_cache_folder() / "hook-notes" / digest(name.encode(errors="replace"), 12)

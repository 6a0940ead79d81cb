"""The writers' lock: one for a repository and all its worktrees, in a sandbox or out of it."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from lifecycle.core.errors import AdrlError
from lifecycle.project.files import write_failure
from lifecycle.project.time_limit import OutOfTime, time_limit
from lifecycle.project.workspace import Workspace

#: Under a time limit, another writer is still waited for this long.
_LEAST_SECONDS = 0.15


@contextmanager
def writer_lock(workspace: Workspace, *, seconds: float | None = None) -> Iterator[None]:
    """The operating system frees it when its holder dies, so it is never stale."""
    if seconds is None:
        seconds = workspace.config.number("lock_timeout", 60)
    wait = time_limit().wait(seconds, _LEAST_SECONDS)
    folder = workspace.git.common_dir if workspace.git else workspace.root
    file = workspace.state_dir / "lock"
    with ExitStack() as held:
        try:
            _acquire(held, folder, file, time.monotonic() + wait)
        except TimeoutError:
            if wait < seconds:
                raise OutOfTime from None
            raise AdrlError(
                "lock_timeout",
                f"Another writer has held the lock on {folder} for more than {seconds:g} s.",
                "Retry, or raise `lock_timeout` in .adrl.toml.",
            ) from None
        except OSError as error:
            raise write_failure(error) from None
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

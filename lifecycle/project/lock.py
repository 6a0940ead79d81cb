"""The writers' lock: one for a repository and all its worktrees."""

from collections.abc import Iterator
from contextlib import contextmanager

from lifecycle.core.errors import AdrlError
from lifecycle.project.files import write_failure
from lifecycle.project.workspace import Workspace


@contextmanager
def writer_lock(workspace: Workspace) -> Iterator[None]:
    """The operating system frees it when its holder dies, so it is never stale."""
    from filelock import FileLock, Timeout

    seconds = workspace.config.number("lock_timeout", 60)
    lock = FileLock(workspace.state_dir / "lock")
    try:
        workspace.state_dir.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=seconds, poll_interval=0.02)
    except Timeout:
        raise AdrlError(
            "lock_timeout",
            f"Another writer has held {lock.lock_file} for more than {seconds:g} s.",
            "Retry, or raise `lock_timeout` in .adrl.toml.",
        ) from None
    except OSError as error:
        raise write_failure(error) from None
    try:
        yield
    finally:
        lock.release()

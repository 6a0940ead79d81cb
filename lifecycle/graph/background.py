"""Syncing after a write, in a process of its own.

Importing Graphiti takes seconds and a server may hang, so the writer only starts the process. It
outlives a short script. At most one runs for a folder while one more waits, however many writes
there are.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from filelock import FileLock

from lifecycle.core.errors import AdrlError
from lifecycle.project import detached
from lifecycle.project.workspace import Workspace

#: After this long, a process that was to sync is taken to have been killed.
_WAITING_SECONDS: Final = 60


def start_sync(workspace: Workspace) -> None:
    waiting = _waiting_mark(workspace)
    with suppress(FileNotFoundError):
        if abs(time.time() - waiting.stat().st_mtime) < _WAITING_SECONDS:
            return
    workspace.cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    waiting.touch()
    folder = [str(workspace.folder)] * workspace.is_one_folder
    detached.spawn(workspace, __name__, str(workspace.root), *folder)


def sync_now(workspace: Workspace, **options: bool) -> dict[str, Any]:
    """With the graph that `ADRL_GRAPH_URL` names, or else the embedded one."""
    from lifecycle.graph.projection import Projection, run

    workspace.cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    # One at a time, so that an older reading of the files never overwrites a newer.
    with FileLock(workspace.cache_dir / "graph.lock"):
        # Removed before the files are read, so that any later write starts another sync.
        _waiting_mark(workspace).unlink(missing_ok=True)
        report = run(Projection(workspace).sync(**options))
        _failure_file(workspace).unlink(missing_ok=True)
        return report


def sync_in_turn(workspace: Workspace) -> None:
    try:
        sync_now(workspace)
    except AdrlError as error:
        _failure_file(workspace).write_text(error.message, "utf-8", "replace")


def last_failure(workspace: Workspace) -> str | None:
    """Why the last sync after a write failed, unless one has succeeded since."""
    try:
        return _failure_file(workspace).read_text("utf-8", "replace")
    except OSError:
        return None


def _waiting_mark(workspace: Workspace) -> Path:
    return workspace.cache_dir / "graph-waiting"


def _failure_file(workspace: Workspace) -> Path:
    return workspace.cache_dir / "graph-failure.log"


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)
    sync_in_turn(Workspace.open(*sys.argv[1:]))

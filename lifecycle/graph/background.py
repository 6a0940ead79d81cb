"""Syncing after a write, in a process of its own.

Importing Graphiti takes seconds and a server may hang, so the writer only starts the process. It
outlives a short script. At most one runs for a folder while one more waits, however many writes
there are.
"""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Final

from filelock import FileLock

from lifecycle.core.errors import AdrlError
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
    # -P keeps the current directory, which may be any repository, off the import path.
    command = [sys.executable, "-P", "-m", __name__, str(workspace.root)]
    command += [str(workspace.folder)] * workspace.is_one_folder
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    threading.Thread(target=child.wait, daemon=True).start()


def sync_in_turn(workspace: Workspace) -> None:
    with turn(workspace):
        # Removed before the files are read, so that any later write starts another sync.
        _waiting_mark(workspace).unlink(missing_ok=True)
        from lifecycle.graph.projection import Projection, run

        try:
            run(Projection(workspace).sync())
        except AdrlError as error:
            _failure_file(workspace).write_text(error.message, "utf-8", "replace")
        else:
            forget_failure(workspace)


def turn(workspace: Workspace) -> FileLock:
    """Held by whoever syncs this folder, so that an older reading never overwrites a newer."""
    workspace.cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(workspace.cache_dir / "graph.lock")


def last_failure(workspace: Workspace) -> str | None:
    """Why the last sync after a write failed, unless one has succeeded since."""
    try:
        return _failure_file(workspace).read_text("utf-8", "replace")
    except OSError:
        return None


def forget_failure(workspace: Workspace) -> None:
    _failure_file(workspace).unlink(missing_ok=True)


def _waiting_mark(workspace: Workspace) -> Path:
    return workspace.cache_dir / "graph-waiting"


def _failure_file(workspace: Workspace) -> Path:
    return workspace.cache_dir / "graph-failure.log"


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)
    sync_in_turn(Workspace.open(*sys.argv[1:]))

"""Finishing the indexes in a process of its own, which a hook starts and does not wait for.

Nothing depends on it: where it cannot run, later calls do the same work.
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Final

from lifecycle.project.workspace import Workspace

#: After this long, a process that was to do the work is taken to have been killed.
_WORKING_SECONDS: Final = 300


def is_at_work(workspace: Workspace) -> bool:
    with suppress(OSError):
        return abs(time.time() - _mark(workspace).stat().st_mtime) < _WORKING_SECONDS
    return False


def start(workspace: Workspace, module: str) -> None:
    """Run a module that calls `serve`, unless one is running for this project."""
    if is_at_work(workspace):
        return
    # Where the mark cannot be written, nor could the result be.
    with suppress(OSError):
        workspace.cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        _mark(workspace).touch()
        folder = [str(workspace.folder)] * workspace.is_one_folder
        spawn(workspace, module, str(workspace.start), *folder)


def spawn(workspace: Workspace, module: str, *arguments: str) -> None:
    """Run one of our modules in the project, and do not wait for it."""
    import subprocess
    import threading

    # -P keeps the current directory, which may be any repository, off the import path.
    command, quiet = [sys.executable, "-P", "-m", module, *arguments], subprocess.DEVNULL
    child = subprocess.Popen(
        command, cwd=workspace.root, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    threading.Thread(target=child.wait, daemon=True).start()


def serve(work: Callable[[Workspace], None]) -> None:
    workspace = Workspace.around(*sys.argv[1:])
    if hasattr(os, "nice"):
        os.nice(5)
    try:
        work(workspace)
    finally:
        _mark(workspace).unlink(missing_ok=True)


def _mark(workspace: Workspace) -> Path:
    return workspace.cache_dir / "indexing"

"""Keeping the profiles up to date: at once for a command, and in the background for a hook."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Final

from lifecycle.codebase.files import has_more_than, is_prose, stamp_of
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.scope.profiles import Profiles

#: Edits that git has not been told of are looked for this often.
_RECHECK_SECONDS: Final = 600
#: A hook does the work itself for up to this many files, and for up to this long.
_HOOK_FILES: Final = 500
_HOOK_SECONDS: Final = 0.5
#: After this long, a process that was to do the work is taken to have been killed.
_WORKING_SECONDS: Final = 300


def is_stale(catalog: Catalog, profiles: Profiles, asked: str = "") -> bool:
    """Costs a few `stat` calls. In a small project, a change to the file `asked` about counts."""
    state = profiles.state()
    if state.get("key") != _key(catalog) or abs(time.time() - state["at"]) > _RECHECK_SECONDS:
        return True
    file = os.path.join(catalog.workspace.root, asked)
    is_known = state["stamps"].get(asked, "") == stamp_of(file)
    return bool(state["is_small"] and not is_known and os.path.isfile(file) and not is_prose(asked))


def catch_up(catalog: Catalog, profiles: Profiles, *, wait: bool = True) -> None:
    """Without `wait`, what would take long is left to a process of its own."""
    workspace = catalog.workspace
    if not wait and (_is_at_work(workspace) or has_more_than(workspace, _HOOK_FILES)):
        _start(workspace)
        return
    deadline = None if wait else time.monotonic() + _HOOK_SECONDS
    from lifecycle.scope.code_index import OutOfTime
    from lifecycle.scope.profiling import update

    try:
        update(catalog, profiles, _key(catalog), deadline)
    except OutOfTime:
        _start(workspace)


def update_profiles(catalog: Catalog, *, rebuild: bool = False) -> None:
    """For `adrl index`."""
    from lifecycle.scope.code_index import CodeIndex

    for cache in (CodeIndex(catalog.workspace), Profiles(catalog.workspace)) if rebuild else ():
        cache.discard()
    with Profiles(catalog.workspace) as profiles:
        catch_up(catalog, profiles)


def _key(catalog: Catalog) -> str:
    git = catalog.workspace.git
    files = [git.git_dir / name for name in ("index", "HEAD", "logs/HEAD")] if git else []
    return " ".join([catalog.generation, *(stamp_of(str(file)) for file in files)])


def _mark(workspace: Workspace) -> Path:
    return workspace.index_dir / "profiling"


def _is_at_work(workspace: Workspace) -> bool:
    with suppress(OSError):
        return abs(time.time() - _mark(workspace).stat().st_mtime) < _WORKING_SECONDS
    return False


def _start(workspace: Workspace) -> None:
    if _is_at_work(workspace):
        return
    import subprocess
    import threading

    # Where the mark cannot be written, nor could the result be.
    with suppress(OSError):
        _mark(workspace).touch()
        # -P keeps the current directory, which may be any repository, off the import path.
        command = [sys.executable, "-P", "-m", __name__, str(workspace.start)]
        command += [str(workspace.folder)] * workspace.is_one_folder
        quiet = subprocess.DEVNULL
        child = subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
        threading.Thread(target=child.wait, daemon=True).start()


def _work(workspace: Workspace) -> None:
    if hasattr(os, "nice"):
        os.nice(5)
    try:
        with Catalog(workspace) as catalog, Profiles(workspace) as profiles:
            catch_up(catalog, profiles)
    finally:
        _mark(workspace).unlink(missing_ok=True)


if __name__ == "__main__":
    _work(Workspace.around(*sys.argv[1:]))

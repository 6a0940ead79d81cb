"""Keeping the profiles up to date: at once for a command, and in the background for a hook."""

import os
import time
from contextlib import suppress
from typing import Final

from lifecycle.codebase.files import has_more_than, is_prose, stamp_of
from lifecycle.project import detached
from lifecycle.project.time_limit import OutOfTime, time_limit
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.scope.profiles import Profiles

#: Edits that git has not been told of are looked for this often.
_RECHECK_SECONDS: Final = 600
#: A hook does the work itself for up to this many files and records, and for up to this long.
_HOOK_FILES: Final = 500
_HOOK_SECONDS: Final = 0.5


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
    workspace, limit = catalog.workspace, time_limit()
    if wait or not _is_too_much(catalog):
        deadline = None if wait else time.monotonic() + limit.wait(_HOOK_SECONDS, 0)
        from lifecycle.scope.profiling import update

        with suppress(OutOfTime):
            update(catalog, profiles, _key(catalog), deadline)
            return
    # A hook that has fallen short starts a process for all the indexes.
    if not limit.fell_short:
        detached.start(workspace, __name__)
    if not profiles.state():
        limit.fall_short()


def _is_too_much(catalog: Catalog) -> bool:
    return (
        time_limit().fell_short
        or detached.is_at_work(catalog.workspace)
        or catalog.count() > _HOOK_FILES
        or has_more_than(catalog.workspace, _HOOK_FILES)
    )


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


def _work(workspace: Workspace) -> None:
    with Catalog(workspace) as catalog, Profiles(workspace) as profiles:
        catch_up(catalog, profiles)


if __name__ == "__main__":
    detached.serve(_work)

"""How a service reaches the graph. A write or a search never fails because of it.

Importing Graphiti takes seconds and a server may hang, so a writer only starts a process that
syncs. It outlives a short script. At most one runs for a folder while one more waits.
"""

import os
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Final, Unpack

from lifecycle.core.errors import AdrlError
from lifecycle.graph.settings import graph_url, require_graphiti
from lifecycle.project import detached
from lifecycle.project.home_folder import relative_path
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog, valid_statuses
from lifecycle.search.query import Hit, SearchOptions, check_query, search

#: How long `search_adrs` waits for the graph before it answers from the files alone.
SEARCH_SECONDS: Final = 3.0
#: After this long, a process that was to sync is taken to have been killed.
_WAITING_SECONDS: Final = 60
#: Files in the project's cache: the mark of a sync that waits, and why the last one failed.
_WAITING: Final = "graph-waiting"
_FAILURE: Final = "graph-failure.log"


class GraphLink:
    """The graph that `ADRL_GRAPH_URL` names. Where it names none, writes and searches skip it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def on_write(self) -> None:
        try:
            if graph_url(self.workspace):
                require_graphiti()
                start_sync(self.workspace)
        except (AdrlError, OSError) as error:
            self.workspace.warn(f"The graph was not updated. {_with_hint(error)}")

    def sync_blocking(self, *, prune: bool, rebuild: bool) -> dict[str, Any] | None:
        workspace = self.workspace
        return sync_now(workspace, prune=prune, rebuild=rebuild) if graph_url(workspace) else None

    def _files(self, hits: list[dict[str, Any]]) -> list[str]:
        """The graph names files as seen from the project's root."""
        here = self.workspace
        there = here if here.is_one_folder or not hits else here.from_root()
        return [relative_path(there.file_path(hit["file"]), here.folder) for hit in hits]

    def _hits(self, query: str, statuses: Sequence[str], limit: int) -> list[dict[str, Any]]:
        if not graph_url(self.workspace):
            return []
        from lifecycle.graph.projection import Projection, run

        projection = Projection(self.workspace, patience=SEARCH_SECONDS)
        return run(projection.search(query, statuses=statuses, limit=limit))

    def search(
        self,
        catalog: Catalog,
        query: str,
        statuses: Iterable[str] = (),
        limit: int = 10,
        **options: Unpack[SearchOptions],
    ) -> list[Hit]:
        """`search.query.search`, with the graph's ranking merged in if there is a graph."""
        check_query(query, limit)
        wanted, ranked = valid_statuses(statuses), []
        if query.strip() and not options.get("lexical"):
            try:
                ranked = self._files(self._hits(query, wanted, limit))
            except AdrlError as error:
                self.workspace.warn(f"Searched without the graph. {_with_hint(error)}")
        return search(catalog, query, wanted, limit, suggested=ranked, **options)


def _with_hint(error: Exception) -> str:
    return f"{error} {getattr(error, 'hint', '')}".strip()


def start_sync(workspace: Workspace) -> None:
    waiting = workspace.cache_dir / _WAITING
    with suppress(FileNotFoundError):
        if abs(time.time() - waiting.stat().st_mtime) < _WAITING_SECONDS:
            return
    workspace.cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    waiting.touch()
    folder = [str(workspace.folder)] * workspace.is_one_folder
    detached.spawn(workspace, __name__, str(workspace.root), *folder)


def sync_now(workspace: Workspace, **options: bool) -> dict[str, Any]:
    """With the graph that `ADRL_GRAPH_URL` names, or else the embedded one."""
    from filelock import FileLock

    from lifecycle.graph.projection import Projection, run

    workspace.cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    # One at a time, so that an older reading of the files never overwrites a newer.
    with FileLock(workspace.cache_dir / "graph.lock"):
        # Removed before the files are read, so that any later write starts another sync.
        (workspace.cache_dir / _WAITING).unlink(missing_ok=True)
        report = run(Projection(workspace).sync(**options))
        (workspace.cache_dir / _FAILURE).unlink(missing_ok=True)
        return report


def sync_in_background(workspace: Workspace) -> None:
    try:
        sync_now(workspace)
    except AdrlError as error:
        (workspace.cache_dir / _FAILURE).write_text(error.message, "utf-8", "replace")


def last_failure(workspace: Workspace) -> str | None:
    """Why the last sync after a write failed, unless one has succeeded since."""
    try:
        return (workspace.cache_dir / _FAILURE).read_text("utf-8", "replace")
    except OSError:
        return None


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)
    sync_in_background(Workspace.open(*sys.argv[1:]))

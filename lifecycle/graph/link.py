"""How a service reaches the graph. A write or a search never fails because of it."""

from collections.abc import Iterable, Sequence
from typing import Any, Final, Unpack

from lifecycle.core.errors import AdrlError
from lifecycle.graph.settings import graph_url, require_graphiti
from lifecycle.project.home_folder import relative_path
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog, valid_statuses
from lifecycle.search.query import Hit, SearchOptions, check_query, search

#: How long `search_adrs` waits for the graph before it answers from the files alone.
SEARCH_SECONDS: Final = 3.0


class GraphLink:
    """The graph that `ADRL_GRAPH_URL` names. Where it names none, writes and searches skip it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def on_write(self) -> None:
        try:
            if graph_url(self.workspace):
                from lifecycle.graph.background import start_sync

                require_graphiti()
                start_sync(self.workspace)
        except (AdrlError, OSError) as error:
            self.workspace.warn(f"The graph was not updated. {_told(error)}")

    def sync_blocking(self, *, prune: bool, rebuild: bool) -> dict[str, Any] | None:
        from lifecycle.graph.background import sync_now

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
                self.workspace.warn(f"Searched without the graph. {_told(error)}")
        return search(catalog, query, wanted, limit, suggested=ranked, **options)


def _told(error: Exception) -> str:
    return f"{error} {getattr(error, 'hint', '')}".strip()

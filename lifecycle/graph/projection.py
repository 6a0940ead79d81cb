"""The graph as the rest of adrl sees it. Graphiti is imported only when a call needs it."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any, Final, TypeVar

from lifecycle.graph import settings
from lifecycle.project.workspace import Workspace
from lifecycle.search.query import check_query

if TYPE_CHECKING:
    from lifecycle.graph.store import Store

Result = TypeVar("Result")

#: Long enough for another project's first sync to finish with the embedded graph.
_PATIENCE_SECONDS: Final = 600


class Projection:
    """With a client, for that client's event loop. Without one, for `run`."""

    def __init__(
        self, workspace: Workspace, client: Any = None, *, patience: float = _PATIENCE_SECONDS
    ) -> None:
        # From the root, so that ids in the graph do not depend on where the caller stands.
        self.workspace = workspace if workspace.is_one_folder else workspace.from_root()
        self.url = settings.graph_url(workspace) or settings.EMBEDDED
        self._client = client
        self._patience = patience

    async def sync(self, *, prune: bool = False, rebuild: bool = False) -> dict[str, Any]:
        async with self._store() as store:
            from lifecycle.graph import sync

            return await sync.sync(store, prune=prune, rebuild=rebuild)

    async def status(self) -> dict[str, Any]:
        async with self._store() as store:
            from lifecycle.graph import sync

            return await sync.status(store)

    async def search(self, query: str, *, limit: int, **filters: Any) -> list[dict[str, Any]]:
        check_query(query, limit)
        async with self._store() as store:
            from lifecycle.graph.store import find

            return await find(store, query, limit=limit, **filters)

    @asynccontextmanager
    async def _store(self) -> AsyncIterator["Store"]:
        if self._client is None:
            settings.check_url(self.url)
            # First, since the modules below import Graphiti without its safeguards.
            settings.import_graphiti()
        from lifecycle.graph.connection import QUERY_SECONDS, connected, explained
        from lifecycle.graph.store import Store

        project = await asyncio.to_thread(settings.project_key, self.workspace)
        client = self._client
        with explained(self.url if client is None else "the given client"):
            async with AsyncExitStack() as stack:
                if client is None:
                    opening = connected(self.workspace, self.url, self._patience)
                    client = await stack.enter_async_context(opening)
                yield Store(client, self.workspace, project, min(self._patience, QUERY_SECONDS))


def run(call: Coroutine[Any, Any, Result]) -> Result:
    """Wait for a call on an event loop of its own, whether or not this thread runs one."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(call)
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, call).result()

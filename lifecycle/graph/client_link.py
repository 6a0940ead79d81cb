"""The graph behind a caller's own Graphiti client, which only works on that caller's event loop."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, Final
from weakref import WeakKeyDictionary

from lifecycle.core.errors import AdrlError
from lifecycle.graph import link
from lifecycle.graph.projection import Projection
from lifecycle.project.workspace import Workspace

#: In a thread that works for an async caller, that caller's loop.
CALLING_LOOP: Final = ContextVar[asyncio.AbstractEventLoop | None]("calling_loop", default=None)


class ClientLink(link.GraphLink):
    def __init__(self, workspace: Workspace, client: Any) -> None:
        super().__init__(workspace)
        self._projection = Projection(workspace, client)
        self._locks = WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock]()
        self._task: asyncio.Task[None] | None = None
        self._is_behind = False

    async def sync(self, *, prune: bool, rebuild: bool) -> dict[str, Any]:
        async with self._lock():
            self._is_behind = False
            return await self._projection.sync(prune=prune, rebuild=rebuild)

    def sync_blocking(self, *, prune: bool, rebuild: bool) -> dict[str, Any] | None:
        message = "A Graphiti client can only be used from its event loop."
        raise AdrlError("graph_unavailable", message, "Call `await service.sync()`.")

    def on_write(self) -> None:
        if loop := CALLING_LOOP.get():
            # The loop is closed if the caller gave up on the write and left.
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(self._start)

    def _start(self) -> None:
        self._is_behind = True
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._catch_up())

    async def _catch_up(self) -> None:
        async with self._lock():
            while self._is_behind:
                self._is_behind = False
                try:
                    await self._projection.sync()
                except AdrlError as error:
                    self.workspace.warn(f"The graph was not updated. {error}")

    def _lock(self) -> asyncio.Lock:
        return self._locks.setdefault(asyncio.get_running_loop(), asyncio.Lock())

    def _hits(self, query: str, statuses: Sequence[str], limit: int) -> list[dict[str, Any]]:
        loop = CALLING_LOOP.get()
        if loop is None:
            return []
        asking = self._projection.search(query, statuses=statuses, limit=limit)
        answer = asyncio.run_coroutine_threadsafe(asking, loop)
        try:
            return answer.result(link.SEARCH_SECONDS)
        except (TimeoutError, CancelledError):
            answer.cancel()
            raise AdrlError("graph_unavailable", "It did not answer in time.") from None

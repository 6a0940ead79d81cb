"""From a URL to a Graphiti client that needs no key."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import TYPE_CHECKING, Final
from urllib.parse import unquote, urlsplit

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.graph import embedded
from lifecycle.graph.imports import import_graphiti, require_graphiti
from lifecycle.graph.settings import EMBEDDED, embedded_file, group_of, without_secrets
from lifecycle.project.workspace import Workspace

if TYPE_CHECKING:
    from graphiti_core import Graphiti
    from graphiti_core.driver.driver import GraphDriver

#: How long one query may take.
QUERY_SECONDS: Final = 60

_CONNECT_SECONDS: Final = 3
#: Each scheme of FalkorDB's, and whether it means TLS.
_FALKOR: Final = {
    "falkor": False,
    "falkordb": False,
    "redis": False,
    "falkors": True,
    "rediss": True,
}
_NEO4J: Final = [f"{name}{tls}" for name in ("bolt", "neo4j") for tls in ("", "+s", "+ssc")]


def check_url(url: str) -> None:
    """Refuse, before anything slow is imported, what cannot work here."""
    if url == EMBEDDED:
        embedded.require_embedded()
    elif not _is_server(url):
        raise BadInput(
            "bad_graph_url",
            f"{without_secrets(url)[:100]!r} is not the address of a graph.",
            "Set ADRL_GRAPH_URL to `embedded`, falkor://HOST:PORT or bolt://USER:PASSWORD@HOST:PORT.",
        )
    require_graphiti()


def _is_server(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in (*_FALKOR, *_NEO4J) and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


@contextmanager
def explained(place: str) -> Iterator[None]:
    """Two databases and any embedder may be behind a call, so every error is caught."""
    try:
        yield
    except AdrlError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200].rstrip(".") or "no answer in time"
        raise AdrlError(
            "graph_unavailable",
            f"The graph ({without_secrets(place)}) failed: {type(error).__name__}: {cause}.",
            "The records are safe. `adrl graph sync` catches up once it answers.",
        ) from error


@asynccontextmanager
async def connected(workspace: Workspace, url: str, patience: float) -> AsyncIterator["Graphiti"]:
    """`patience` is how long to wait for the server. Starting one blocks, so own the event loop."""
    check_url(url)
    import_graphiti()
    from graphiti_core import Graphiti

    from lifecycle.graph.clients import NoLLM, NoReranker, embedder_for

    embedder, group = embedder_for(workspace), group_of(workspace)
    with ExitStack() as stack:
        socket = None
        if url == EMBEDDED:
            socket = stack.enter_context(
                embedded.running(embedded_file(), patience, workspace.warn)
            )
        # Made inside a running loop, a driver would start building indexes, even for a search.
        driver = await asyncio.to_thread(_driver, url, socket, group, min(patience, QUERY_SECONDS))
        try:
            yield Graphiti(
                graph_driver=driver,
                llm_client=NoLLM(),
                embedder=embedder,
                cross_encoder=NoReranker(),
            )
        finally:
            await driver.close()  # type: ignore[no-untyped-call]
            if endpoint := getattr(embedder, "client", None):
                await endpoint.close()


def _driver(url: str, socket: str | None, group: str, seconds: float) -> "GraphDriver":
    parts = urlsplit(url)
    user, password = (unquote(part) if part else None for part in (parts.username, parts.password))
    if parts.scheme in _NEO4J:
        from graphiti_core.driver.neo4j_driver import Neo4jDriver

        address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        return Neo4jDriver(address, user, password, parts.path.strip("/") or "neo4j")

    from falkordb.asyncio import FalkorDB
    from graphiti_core.driver.falkordb_driver import FalkorDriver

    database = FalkorDB(
        host=parts.hostname,
        port=parts.port or 6379,
        unix_socket_path=socket,
        username=user,
        password=password,
        ssl=_FALKOR.get(parts.scheme, False),
        ssl_check_hostname=True,
        socket_connect_timeout=min(_CONNECT_SECONDS, seconds),
        socket_timeout=seconds,
    )
    return FalkorDriver(falkor_db=database, database=group)

"""The models that a Graphiti is made with. Left out, it would make OpenAI ones and want a key."""

import asyncio
import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Final

from graphiti_core.cross_encoder.client import CrossEncoderClient
from graphiti_core.embedder.client import EMBEDDING_DIM, EmbedderClient
from graphiti_core.embedder.openai import OpenAIEmbedder, OpenAIEmbedderConfig
from graphiti_core.llm_client.client import LLMClient
from openai import AsyncOpenAI

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.graph.settings import user_setting
from lifecycle.project.workspace import Workspace
from lifecycle.search import embedding_model

#: The name of the embedder that stands in when the local model cannot be had.
NO_MODEL: Final = "none"

_ENDPOINT_SECONDS: Final = 30
_MOST_DIMENSIONS: Final = 16_384


class LocalEmbedder(EmbedderClient):
    """Pads with zeros, which changes no cosine.

    FalkorDB refuses to compare vectors of different sizes, so at the model's own size the searches
    of a Graphiti client with default settings would fail.
    """

    def __init__(self, workspace: Workspace, dimensions: int) -> None:
        self._workspace = workspace
        self._dimensions = dimensions

    @cached_property
    def _model(self) -> embedding_model.Model | None:
        name = embedding_model.chosen_model(self._workspace)
        try:
            return embedding_model.load(
                embedding_model.locate(name or embedding_model.DEFAULT_MODEL)
            )
        except AdrlError as error:
            if name:
                raise
            self._workspace.warn(f"The graph matches words only. {error.message} {error.hint}")
            return None

    @property
    def name(self) -> str:
        return f"local {self._model.fingerprint} {self._dimensions}" if self._model else NO_MODEL

    def reads(self, text: str) -> bool:
        return self._model is not None and self._model.reads(text)

    async def create(
        self, input_data: str | list[str] | Iterable[int] | Iterable[Iterable[int]]
    ) -> list[float]:
        text = input_data if isinstance(input_data, str) else " ".join(map(str, input_data))
        return (await self.create_batch([text]))[0]

    async def create_batch(self, input_data_list: list[str]) -> list[list[float]]:
        return await asyncio.to_thread(self._embed, input_data_list)

    def _embed(self, texts: list[str]) -> list[list[float]]:
        # Rounded, because vectors travel to FalkorDB as text.
        rows = (
            self._model.embed(texts).astype(float).round(5).tolist()
            if self._model
            else [[1.0]] * len(texts)
        )
        return [(row + [0.0] * self._dimensions)[: self._dimensions] for row in rows]


class NoLLM(LLMClient):
    def __init__(self) -> None:
        super().__init__(config=None)

    async def _generate_response(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        raise AdrlError("no_llm", "adrl's graph client has no LLM.")


class NoReranker(CrossEncoderClient):
    async def rank(self, query: str, passages: list[str]) -> list[tuple[str, float]]:
        raise AdrlError("no_llm", "adrl's graph client has no reranker.")


def embedder_for(workspace: Workspace) -> EmbedderClient:
    size = os.environ.get("ADRL_EMBEDDING_DIMENSIONS") or str(
        int(workspace.user_config.section("graph").number("embedding_dimensions", EMBEDDING_DIM))
    )
    if not (size.isdecimal() and 0 < int(size[:6]) <= _MOST_DIMENSIONS):
        message = f"The size of an embedding must be from 1 to {_MOST_DIMENSIONS}, not {size[:20]}."
        raise BadInput("bad_config", message, "Correct ADRL_EMBEDDING_DIMENSIONS.")
    name = user_setting(workspace, "embedding_model", "ADRL_EMBEDDING_MODEL")
    if not name:
        return LocalEmbedder(workspace, int(size))
    endpoint = user_setting(workspace, "embedding_url", "OPENAI_BASE_URL")
    key = os.environ.get("OPENAI_API_KEY")
    if not (endpoint or key):
        message = f"The embedding model {name} has no endpoint."
        raise BadInput("bad_config", message, "Set OPENAI_BASE_URL or OPENAI_API_KEY.")
    client = AsyncOpenAI(
        api_key=key or "none", base_url=endpoint or None, timeout=_ENDPOINT_SECONDS
    )
    return OpenAIEmbedder(
        OpenAIEmbedderConfig(embedding_model=name, embedding_dim=int(size)), client
    )


def reads(embedder: EmbedderClient, text: str) -> bool:
    """Someone else's embedder is taken to read every script."""
    return not isinstance(embedder, LocalEmbedder) or embedder.reads(text)


def name_of(embedder: EmbedderClient) -> str:
    """Changes when the embedder's vectors would. It may load the local model."""
    if isinstance(embedder, LocalEmbedder):
        return embedder.name
    config = getattr(embedder, "config", None)
    details = (getattr(config, name, "") for name in ("embedding_model", "embedding_dim"))
    return " ".join(map(str, [type(embedder).__name__, *details])).strip()

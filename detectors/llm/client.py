"""Structured calls to any OpenAI-compatible endpoint."""

import contextlib
import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from detectors.llm.budget import Budget, estimate_tokens
from detectors.llm.cache import ReplyCache
from detectors.llm.errors import LLMError
from detectors.llm.settings import LLMSettings
from detectors.prompt_texts import load_prompt
from detectors.redaction import redact

if TYPE_CHECKING:
    from pydantic import BaseModel

    from detectors.llm.transport import Transport

Reply = TypeVar("Reply", bound="BaseModel")

#: A reasoning model's thinking counts as output. It gets this much more once it has run out, and
#: not before, since a small server refuses a limit that is larger than its context.
_THINKING_TOKENS = (8_192, 32_768)


class LLMClient:
    """Asks for replies that fit a pydantic model, within a deadline and a budget."""

    def __init__(
        self, settings: LLMSettings, *, budget: Budget | None = None, cache_dir: Path | None = None
    ) -> None:
        self.settings = settings
        self.budget = budget or Budget()
        self._cache = ReplyCache(cache_dir)
        self._transport: Transport | None = None
        self._thinking_tokens = 0

    def ask(
        self,
        system: str,
        data: str | Mapping[str, Any],
        reply_model: type[Reply],
        *,
        temperature: float = 0.0,
        seed: int | None = None,
        cache: bool = True,
        max_tokens: int = 1024,
    ) -> Reply:
        """Send the instructions in `system` and the redacted `data`; return the validated reply.

        A mapping goes as JSON. Turn `cache` off for independent samples. `max_tokens` is for the
        reply, apart from any thinking. The call blocks, and every failure is an `LLMError`.
        """
        from detectors.llm.replies import read_completion, validate_reply

        schema = json.dumps(reply_model.model_json_schema(), separators=(",", ":"))
        # Spelled out as well, because some servers accept a response format and ignore it.
        system = f"{system}\n\n{load_prompt('reply_format.v1')}\n{schema}"
        user = _user_message(data)
        endpoint = self.settings.base_url, self.settings.model
        key = self._cache.key(endpoint, system, user, temperature, seed)
        if cache and (kept := self._cache.get(key)):
            with contextlib.suppress(LLMError):
                return validate_reply(kept, reply_model)

        transport = self._connect()
        prompt_tokens = estimate_tokens(system + user)
        allowance = self.budget.start_call(prompt_tokens, max_tokens + self._thinking_tokens)
        ends_at = time.monotonic() + self.settings.deadline
        while True:
            request = system, user, reply_model, temperature, seed, allowance
            completion = read_completion(body := transport.complete(*request, ends_at))
            self.budget.spend(completion.tokens or prompt_tokens + estimate_tokens(body))
            room = next((n for n in _THINKING_TOKENS if n > self._thinking_tokens), 0)
            larger = self.budget.affordable(prompt_tokens, max_tokens + room)
            if not completion.ran_out_thinking or larger <= allowance:
                break
            self._thinking_tokens, allowance = room, larger
        content = completion.content()
        reply = validate_reply(content, reply_model)
        if cache:
            self._cache.put(key, content)
        return reply

    def _connect(self) -> "Transport":
        if self._transport is None:
            try:
                from detectors.llm.transport import Transport
            except ImportError as error:
                raise LLMError(
                    "llm_not_installed",
                    f"{error.name} is not installed; install adr-lifecycle[llm]",
                ) from error
            self._transport = Transport(self.settings)
        return self._transport


def _user_message(data: str | Mapping[str, Any]) -> str:
    if isinstance(data, str):
        return redact(data)
    return json.dumps(_redacted(data), ensure_ascii=False)


def _redacted(value: object) -> object:
    """Redacts before encoding, as JSON's escapes would hide quotes and line ends."""
    if isinstance(value, Mapping):
        return {str(key): _redacted(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(item) for item in value]
    return value if value is None or isinstance(value, int | float) else redact(str(value))

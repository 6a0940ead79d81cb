"""Structured calls to any OpenAI-compatible endpoint."""

import contextlib
import json
import os
import re
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from detectors.llm.settings import Budget, LLMError, LLMSettings, estimate_tokens
from detectors.redaction import redact
from detectors.results import DetectorError

if TYPE_CHECKING:
    from pydantic import BaseModel

    from detectors.llm.transport import Transport


# The folder's name is the format version: a later format gets a new folder.
_FOLDER = "llm-replies-v1"

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the prompts inside this package; a checkout has them beside it.
_FOLDERS = (_PACKAGE / "prompts", _PACKAGE.parent / "prompts")
_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)*")

Reply = TypeVar("Reply", bound="BaseModel")

#: A reasoning model's thinking counts as output. It gets this much more once it has run out, and
#: not before, since a small server refuses a limit that is larger than its context.
_THINKING_TOKENS = (8_192, 32_768)


class ReplyCache:
    """One file for each reply under `cache_dir`, or memory alone without one.

    A cache that cannot be read or written is only a miss.
    """

    def __init__(self, cache_dir: Path | None) -> None:
        self._folder = None if cache_dir is None else Path(cache_dir) / _FOLDER
        self._memory: dict[str, str] = {}

    @staticmethod
    def key(*request: object) -> str:
        import hashlib

        return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()

    def get(self, key: str) -> str | None:
        if key not in self._memory and self._folder is not None:
            with contextlib.suppress(OSError, UnicodeError):
                return (self._folder / f"{key}.json").read_text(encoding="utf-8")
        return self._memory.get(key)

    def put(self, key: str, reply: str) -> None:
        self._memory[key] = reply
        if self._folder is None:
            return
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self._folder / f"{key}.{os.urandom(4).hex()}.tmp"
            draft.write_text(reply, encoding="utf-8")
            draft.replace(self._folder / f"{key}.json")


@cache
def load_prompt(name: str) -> str:
    """The text of `prompts/<name>.md`. The name may have a folder: `detection/classify.v1`."""
    if _NAME.fullmatch(name):
        for folder in _FOLDERS:
            if (path := folder / f"{name}.md").is_file():
                return path.read_text(encoding="utf-8").strip()
    raise DetectorError(f"There is no prompt called {name!r}.")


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
        transport = self._connect()
        from detectors.llm.transport import read_completion, validate_reply

        schema = json.dumps(reply_model.model_json_schema(), separators=(",", ":"))
        # Spelled out as well, because some servers accept a response format and ignore it.
        system = f"{system}\n\n{load_prompt('reply_format.v1')}\n{schema}"
        user = _user_message(data)
        endpoint = self.settings.base_url, self.settings.model
        key = self._cache.key(endpoint, system, user, temperature, seed)
        if cache and (kept := self._cache.get(key)):
            with contextlib.suppress(LLMError):
                return validate_reply(kept, reply_model)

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
    return json.dumps(redacted(data), ensure_ascii=False)


def redacted(value: Any) -> Any:
    """Redacts before encoding, as JSON's escapes would hide quotes and line ends."""
    if isinstance(value, Mapping):
        return {str(key): redacted(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(item) for item in value]
    return value if value is None or isinstance(value, int | float) else redact(str(value))

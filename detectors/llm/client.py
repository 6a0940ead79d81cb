"""Structured calls to a model: an OpenAI-compatible endpoint, or a program of the user's."""

import contextlib
import json
import os
import re
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from detectors.llm.settings import Budget, LLMError, LLMSettings, Question, estimate_tokens
from detectors.redaction import redact, redacted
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
        question = _question(system, data, reply_model, temperature, seed)
        key = self._cache.key(self.settings.identity, question.system, *question[2:])
        if cache and (kept := self._cache.get(key)):
            with contextlib.suppress(LLMError):
                return _validated(kept, question, reply_model)
        content = self._complete(question, max_tokens)
        reply = _validated(content, question, reply_model)
        if cache:
            self._cache.put(key, content)
        return reply

    def ask_json(
        self, system: str, data: Mapping[str, Any], reply_model: type["BaseModel"], max_tokens: int
    ) -> object:
        """As `ask`, for a caller that checks the reply itself. Nothing is cached."""
        return json_in(self._complete(_question(system, data, reply_model, 0.0, None), max_tokens))

    def _complete(self, question: Question, max_tokens: int) -> str:
        prompt_tokens = estimate_tokens(question.system + question.user)
        if self.settings.agent or self.settings.command:
            from detectors.llm.command import run_command

            self.budget.start_call(prompt_tokens, max_tokens)
            content = run_command(self.settings, question)
            self.budget.spend(prompt_tokens + estimate_tokens(content))
            return content
        transport = self._connect()
        allowance = self.budget.start_call(prompt_tokens, max_tokens + self._thinking_tokens)
        ends_at = time.monotonic() + self.settings.deadline
        while True:
            completion = transport.complete(question, allowance, ends_at)
            guess = prompt_tokens + estimate_tokens(completion.choices[0].message.text)
            self.budget.spend(completion.tokens or guess)
            room = next((n for n in _THINKING_TOKENS if n > self._thinking_tokens), 0)
            larger = self.budget.affordable(prompt_tokens, max_tokens + room)
            if not completion.ran_out_thinking or larger <= allowance:
                return completion.content()
            self._thinking_tokens, allowance = room, larger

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


def _question(
    system: str,
    data: str | Mapping[str, Any],
    reply_model: type["BaseModel"],
    temperature: float,
    seed: int | None,
) -> Question:
    schema = reply_model.model_json_schema()
    # Spelled out as well, because some servers accept a response format and ignore it.
    spelled = json.dumps(schema, separators=(",", ":"))
    system = f"{system}\n\n{load_prompt('reply_format.v1')}\n{spelled}"
    user = redact(data) if isinstance(data, str) else json.dumps(redacted(data), ensure_ascii=False)
    return Question(system, _strict(schema, schema.get("$defs", {})), user, temperature, seed)


def _strict(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """The subset that every server enforces: closed objects, no defaults and no references."""
    schema = definitions.get(schema.get("$ref", "").rpartition("/")[2], {}) | schema
    strict = {k: v for k, v in schema.items() if k not in ("$ref", "$defs", "default")}
    if "properties" in strict:
        properties = {
            name: _strict(each, definitions) for name, each in schema["properties"].items()
        }
        strict |= {"properties": properties, "required": list(properties)}
        strict["additionalProperties"] = False
    if "items" in strict:
        strict["items"] = _strict(strict["items"], definitions)
    if "anyOf" in strict:
        strict["anyOf"] = [_strict(each, definitions) for each in strict["anyOf"]]
    return strict


def json_in(content: str) -> object:
    """The JSON object in the content, which may have reasoning, prose or a code fence round it."""
    if not content.lstrip().startswith("{"):
        content = content.rpartition("</think>")[2]
    try:
        return json.loads(content[content.find("{") : content.rfind("}") + 1])
    except (ValueError, RecursionError) as error:
        raise LLMError("llm_invalid_reply", f"the reply is no JSON object ({error})") from None


def _validated(content: str, question: Question, reply_model: type[Reply]) -> Reply:
    from pydantic import ValidationError

    try:
        return reply_model.model_validate_json(json.dumps(_cut(json_in(content), question.schema)))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the reply"
        message = f"the reply does not fit the schema ({place}: {fault['msg']})"
        raise LLMError("llm_invalid_reply", message) from error


def _cut(value: Any, schema: dict[str, Any]) -> Any:
    """With long texts and lists cut, since many servers ignore `maxLength` and `maxItems`."""
    schema = schema.get("anyOf", [schema])[0]
    if isinstance(value, dict) and (known := schema.get("properties")):
        return {key: _cut(each, known.get(key, {})) for key, each in value.items()}
    if isinstance(value, list) and "items" in schema:
        return [_cut(each, schema["items"]) for each in value[: schema.get("maxItems")]]
    if isinstance(value, str) and len(value) > (most := schema.get("maxLength", len(value))):
        return f"{value[: most - 1].rstrip()}…"
    return value

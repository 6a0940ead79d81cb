"""One chat completion over HTTP: retries, the deadline, and what each server supports."""

import contextlib
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from email.utils import parsedate_to_datetime
from typing import Any

import openai
import tenacity
from pydantic import BaseModel, Field, ValidationError

from detectors.llm.settings import LLMError, LLMSettings, Question
from detectors.redaction import REDACTED, redact
from detectors.text import one_line

MAX_ATTEMPTS = 4

_BACKOFF = tenacity.wait_exponential(multiplier=0.25, max=8) + tenacity.wait_random(0, 0.1)
_FORMAT_COMPLAINT = re.compile(r"response.format|json.(?:schema|object|mode)|schema|grammar")

_TEXT_PARTS = ("text", "output_text")
_ERROR_WORDS = {"rate": 429, "overload": 503, "unavailable": 503, "server": 500, "timeout": 408}


class Transport:
    """Sends requests to one endpoint, and remembers which features it has turned down."""

    def __init__(self, settings: LLMSettings) -> None:
        self._settings = settings
        self._unsupported: set[str] = set()

    def complete(self, question: Question, max_tokens: int, ends_at: float) -> "Completion":
        """`ends_at` is the deadline, in monotonic time."""
        schema = {"name": "reply", "strict": True, "schema": question.schema}
        request = {
            "model": self._settings.model,
            "messages": [
                {"role": "system", "content": question.system},
                {"role": "user", "content": question.user},
            ],
            "response_format": {"type": "json_schema", "json_schema": schema},
            "temperature": question.temperature,
            "max_tokens": max_tokens,
            **({} if question.seed is None else {"seed": question.seed}),
        }
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_transient),
            wait=_pause,
            stop=tenacity.stop_after_attempt(MAX_ATTEMPTS)
            | tenacity.stop_before_delay(ends_at - time.monotonic()),
            reraise=True,
        )
        try:
            with self._open() as client:
                body = retrying(self._negotiate, client, request, ends_at)
        except Exception as error:
            # Not only openai's own: a malformed URL or key fails in the layers below it.
            raise self._explain(error) from error
        try:
            return Completion.model_validate_json(body)
        except ValidationError as error:
            message = "the server did not send a chat completion"
            raise LLMError("llm_invalid_reply", message) from error

    def _open(self) -> openai.OpenAI:
        return openai.OpenAI(
            base_url=self._settings.base_url,
            # Local servers need no key, but the library insists on one.
            api_key=self._settings.api_key or "none",
            # Otherwise its retries would multiply ours.
            max_retries=0,
        )

    def _negotiate(self, client: openai.OpenAI, request: dict[str, Any], ends_at: float) -> str:
        """Send the request, and a plainer one for as long as the server names what it lacks."""
        while True:
            adapted = self._adapted(request)
            try:
                return self._send(client, adapted, ends_at)
            except openai.APIStatusError as error:
                if not (feature := _refused_feature(error, adapted)):
                    raise
                self._unsupported.add(feature)

    def _send(self, client: openai.OpenAI, request: dict[str, Any], ends_at: float) -> str:
        seconds = min(self._settings.timeout, ends_at - time.monotonic())
        create = client.chat.completions.with_raw_response.create
        response = _within(seconds, lambda: create(**request, timeout=seconds).http_response)
        _raise_hidden_error(response)
        return str(response.text)

    def _adapted(self, request: dict[str, Any]) -> dict[str, Any]:
        adapted = {key: value for key, value in request.items() if key not in self._unsupported}
        if "max_tokens" in self._unsupported:
            adapted["max_completion_tokens"] = request["max_tokens"]
        if "json_object" in self._unsupported:
            del adapted["response_format"]
        elif "json_schema" in self._unsupported:
            adapted["response_format"] = {"type": "json_object"}
        return adapted

    def _explain(self, error: Exception) -> LLMError:
        if isinstance(error, TimeoutError | openai.APITimeoutError):
            return LLMError("llm_timeout", "the server did not answer in time")
        if isinstance(error, openai.APIStatusError):
            return LLMError(
                "llm_unavailable" if _is_transient(error) else "llm_rejected",
                f"the server answered {error.status_code}: {self._safe(_complaint(error))}",
            )
        cause = self._safe(str(error.__cause__ or error))
        return LLMError("llm_unavailable", f"the server could not be reached: {cause}")

    def _safe(self, text: str) -> str:
        # Servers quote the key that they did not like.
        if self._settings.api_key:
            text = text.replace(self._settings.api_key, REDACTED)
        return redact(one_line(text[:2000]))[:200]


def _raise_hidden_error(response: Any) -> None:
    """Gateways send a provider's failure with status 200, and its own status in the body."""
    try:
        body = response.json()
        error = body.get("error") or body["choices"][0]["error"]
    except (ValueError, LookupError, AttributeError, TypeError):
        return
    if error:
        error = error if isinstance(error, dict) else {"message": error}
        code = str(error.get("code") or error.get("status") or error.get("type"))
        named = next((status for word, status in _ERROR_WORDS.items() if word in code.lower()), 400)
        response.status_code = int(code) if re.fullmatch(r"[45]\d\d", code) else named
        raise openai.APIStatusError("", response=response, body=error)


def _within(seconds: float, call: Callable[[], Any]) -> Any:
    """Bound the whole call. HTTP time-outs bound each read, which a trickling server outlasts."""
    if seconds <= 0:
        raise TimeoutError
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def _complaint(error: openai.APIStatusError) -> str:
    if isinstance(error.body, dict) and error.body.get("message"):
        return str(error.body["message"])
    return error.response.text


def _refused_feature(error: openai.APIStatusError, request: dict[str, Any]) -> str | None:
    """The part of the request that the server says it does not support."""
    if error.status_code not in {400, 422, 500, 501}:
        return None
    complaint = error.response.text.lower()
    if "response_format" in request and _FORMAT_COMPLAINT.search(complaint):
        return str(request["response_format"]["type"])
    if "max_tokens" in request and "max_completion_tokens" in complaint:
        return "max_tokens"
    return next((k for k in ("temperature", "seed") if k in request and k in complaint), None)


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, openai.APIStatusError):
        # An empty account also gets a 429, and waiting does not fill it.
        if "insufficient_quota" in (error.code, error.type):
            return False
        return error.status_code in (408, 429) or error.status_code >= 500
    return isinstance(error, TimeoutError | openai.APIConnectionError)


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, openai.APIStatusError):
        asked = error.response.headers.get("retry-after", "")
        with contextlib.suppress(ValueError):
            return max(0.0, float(asked))
        with contextlib.suppress(ValueError):
            return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    return _BACKOFF(state)


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None


class _Message(BaseModel):
    content: str | list[_Part | str] | None = None
    refusal: str | None = None
    #: Servers name a model's thinking in one of these two ways, if they send it.
    reasoning: object = None
    reasoning_content: object = None

    @property
    def parts(self) -> list[_Part]:
        given = self.content if isinstance(self.content, list) else [self.content or ""]
        return [_Part(text=part) if isinstance(part, str) else part for part in given]

    @property
    def text(self) -> str:
        return "".join(part.text or "" for part in self.parts if part.type in _TEXT_PARTS)


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    total_tokens: int | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    completion_tokens_details: dict[str, object] | None = None

    @property
    def has_thinking(self) -> bool:
        """Some servers count it, and some only leave it out of the other two counts."""
        counted = self.prompt_tokens, self.completion_tokens
        is_hidden = None not in counted and (self.total_tokens or 0) > sum(filter(None, counted))
        return is_hidden or bool((self.completion_tokens_details or {}).get("reasoning_tokens"))


class Completion(BaseModel):
    """The parts of a chat completion that we use."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None

    @property
    def tokens(self) -> int:
        """What the server says the call cost, or 0 if it does not say."""
        return max(self.usage.total_tokens or 0, 0) if self.usage else 0

    @property
    def ran_out_thinking(self) -> bool:
        """Whether it was cut off with signs of thinking. A model that only rambles is not."""
        message = self.choices[0].message
        return self.choices[0].finish_reason == "length" and bool(
            message.reasoning
            or message.reasoning_content
            or any(part.type not in _TEXT_PARTS for part in message.parts)
            or not message.text.strip()
            or "think>" in message.text
            or (self.usage and self.usage.has_thinking)
        )

    def content(self) -> str:
        choice = self.choices[0]
        is_refusal = any(part.type == "refusal" for part in choice.message.parts)
        if is_refusal or choice.message.refusal or choice.finish_reason == "content_filter":
            raise LLMError("llm_refused", "the model refused to answer")
        if choice.finish_reason == "length":
            raise LLMError("llm_truncated", "the reply was cut off at the token limit")
        return choice.message.text

"""Reads what a server sent back, trusting none of it."""

import json
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from detectors.llm.errors import LLMError

Reply = TypeVar("Reply", bound=BaseModel)

_TEXT_PARTS = ("text", "output_text")
_NESTING = 4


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


def read_completion(body: str) -> Completion:
    try:
        return Completion.model_validate_json(body)
    except ValidationError as error:
        raise LLMError("llm_invalid_reply", "the server did not send a chat completion") from error


def validate_reply(content: str, reply_model: type[Reply]) -> Reply:
    """The JSON object in the content, which may have reasoning, prose or a code fence round it."""
    if not content.lstrip().startswith("{"):
        content = content.rpartition("</think>")[2]
    text = content[content.find("{") : content.rfind("}") + 1]
    try:
        return reply_model.model_validate_json(_within_limits(text, reply_model))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the reply"
        raise LLMError(
            "llm_invalid_reply", f"the reply does not fit the schema ({place}: {fault['msg']})"
        ) from error


def _within_limits(text: str, reply_model: type[BaseModel]) -> str:
    """With long texts and lists cut, since many servers ignore `maxLength` and `maxItems`."""
    # A list that is too long hides the faults of its items, so each level takes a round.
    for _ in range(_NESTING):
        try:
            reply_model.model_validate_json(text)
            break
        except ValidationError as error:
            long = [f for f in error.errors() if f["type"] in ("string_too_long", "too_long")]
        if not long:
            break
        reply = json.loads(text)
        for fault in long:
            with suppress(LookupError, TypeError):
                _cut(reply, fault["loc"], fault["ctx"]["max_length"])
        text = json.dumps(reply)
    return text


def _cut(holder: Any, place: tuple[int | str, ...], limit: int) -> None:
    for step in place[:-1]:
        holder = holder[step]
    value = holder[place[-1]]
    holder[place[-1]] = (
        f"{value[: limit - 1].rstrip()}…" if isinstance(value, str) else value[:limit]
    )

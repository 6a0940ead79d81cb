"""Reads what a server sent back, trusting none of it."""

from typing import TypeVar

from pydantic import BaseModel, Field, ValidationError

from detectors.llm.errors import LLMError

Reply = TypeVar("Reply", bound=BaseModel)


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    total_tokens: int | None = None


class Completion(BaseModel):
    """The parts of a chat completion that we use."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None

    @property
    def tokens(self) -> int:
        """What the server says the call cost, or 0 if it does not say."""
        return max(self.usage.total_tokens or 0, 0) if self.usage else 0

    def content(self) -> str:
        choice = self.choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise LLMError("llm_refused", "the model refused to answer")
        if choice.finish_reason == "length":
            raise LLMError("llm_truncated", "the reply was cut off at the token limit")
        return choice.message.content or ""


def read_completion(body: str) -> Completion:
    try:
        return Completion.model_validate_json(body)
    except ValidationError as error:
        raise LLMError("llm_invalid_reply", "the server did not send a chat completion") from error


def validate_reply(content: str, reply_model: type[Reply]) -> Reply:
    """The JSON object in the content, which may have reasoning, prose or a code fence round it."""
    if not content.lstrip().startswith("{"):
        content = content.rpartition("</think>")[2]
    try:
        return reply_model.model_validate_json(content[content.find("{") : content.rfind("}") + 1])
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the reply"
        raise LLMError(
            "llm_invalid_reply", f"the reply does not fit the schema ({place}: {fault['msg']})"
        ) from error

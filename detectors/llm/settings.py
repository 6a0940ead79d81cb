"""Which model to ask and where, what may be spent, and the error that a call raises.

The model and its address come from the user alone, never from a repository.
"""

import os
import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from detectors.results import DetectorError

_VARIABLES = {
    "model": "ADRL_LLM_MODEL",
    "agent": "ADRL_LLM_AGENT",
    "command": "ADRL_LLM_COMMAND",
    "base_url": "OPENAI_BASE_URL",
    "api_key": "OPENAI_API_KEY",
    "timeout": "ADRL_LLM_TIMEOUT",
    "deadline": "ADRL_LLM_DEADLINE",
}
AGENTS = ("claude", "codex")
#: Set for a program that serves as the model. Under it, adrl runs no hook and asks no model.
INSIDE_MODEL = "ADRL_INSIDE_MODEL"
#: A program has to start before its model does.
_PROGRAM_SECONDS = 120
_DURATIONS = ("timeout", "deadline")
_LONGEST_DURATION = 86_400

ErrorCode = Literal[
    "llm_not_installed",
    "llm_budget_spent",
    "llm_timeout",
    "llm_unavailable",
    "llm_rejected",
    "llm_refused",
    "llm_truncated",
    "llm_invalid_reply",
]


class LLMSettings(NamedTuple):
    """`timeout` bounds one request and `deadline` a whole call with its retries, in seconds."""

    model: str = ""
    base_url: str = "https://api.openai.com/v1"
    api_key: str = ""
    timeout: float = 30.0
    deadline: float = 60.0
    #: In place of an endpoint: one of `AGENTS`, or a program that reads the prompt as its input.
    agent: str = ""
    command: tuple[str, ...] = ()

    @property
    def identity(self) -> tuple[str, ...]:
        return self.command or (self.agent or self.base_url, self.model)

    def __repr__(self) -> str:
        # The key must not reach a log or a traceback.
        return f"LLMSettings(model={self.model!r})"

    @classmethod
    def from_environment(
        cls, user_config: Mapping[str, Any] | None = None, patience: float = 0
    ) -> "LLMSettings | None":
        """The settings, or None if no model is named.

        `user_config` is the user's own parsed config file. Its `[llm]` table has the same keys
        as this class, and the environment overrides it. `patience` is a longer default `timeout`.
        """
        table = (user_config or {}).get("llm", {})
        if not isinstance(table, Mapping):
            raise DetectorError("llm must be a table.")
        given = {key: (f"llm.{key}", value) for key, value in table.items()}
        for key, variable in _VARIABLES.items():
            if value := os.environ.get(variable, "").strip():
                given[key] = (variable, value)
        programs = given.keys() & {"agent", "command"}
        if not (programs or "model" in given) or os.environ.get(INSIDE_MODEL):
            return None
        if len(programs) > 1:
            raise DetectorError(f"Set {given['agent'][0]} or {given['command'][0]}, not both.")
        patience = max(patience, _PROGRAM_SECONDS if programs else 0)
        values: dict[str, Any] = {"timeout": patience, "deadline": 2 * patience} if patience else {}
        return cls(**values | {key: _checked(key, *origin) for key, origin in given.items()})


class Question(NamedTuple):
    """One call, as a transport gets it."""

    system: str
    schema: dict[str, Any]
    user: str
    temperature: float
    seed: int | None


def _checked(key: str, source: str, value: Any) -> Any:
    if key not in _VARIABLES:
        raise DetectorError(f"{source} is not a setting. Known: {', '.join(_VARIABLES)}.")
    if key in _DURATIONS:
        return _seconds(source, value)
    if key == "command":
        return _command(source, value)
    if key == "agent" and value not in AGENTS:
        raise DetectorError(f"{source} must be {' or '.join(AGENTS)}. For another, set a command.")
    if not isinstance(value, str) or not value.strip():
        raise DetectorError(f"{source} must be text, and not empty.")
    if key == "base_url" and not value.startswith(("http://", "https://")):
        raise DetectorError(f"{source} must start with http:// or https://.")
    return value.strip()


def _command(source: str, value: Any) -> tuple[str, ...]:
    with suppress(ValueError):
        parts = shlex.split(value) if isinstance(value, str) else value
        if parts and isinstance(parts, list) and all(isinstance(each, str) for each in parts):
            return tuple(parts)
    raise DetectorError(f"{source} must be a program and its arguments, as a list of text.")


def _seconds(source: str, value: Any) -> float:
    try:
        seconds = float(value)
    except (TypeError, ValueError):
        seconds = 0
    if not 0 < seconds <= _LONGEST_DURATION:
        raise DetectorError(f"{source} must be a positive number of seconds, not {value!r}.")
    return seconds


class LLMError(Exception):
    """The call gave no usable reply. `code` is stable, and the message is one line."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Budget:
    """Counts calls and tokens against limits. None is no limit; cached replies are free.

    Pass `calls` and `tokens` to carry on from an earlier run. Retries belong to their call.
    """

    def __init__(
        self,
        max_calls: int | None = None,
        max_tokens: int | None = None,
        *,
        calls: int = 0,
        tokens: int = 0,
    ) -> None:
        self.max_calls = max_calls
        self.max_tokens = max_tokens
        self.calls = calls
        self.tokens = tokens

    def start_call(self, prompt_tokens: int, reply_tokens: int) -> int:
        """Count one call, and return how many of `reply_tokens` it can afford."""
        if self.max_calls is not None and self.calls >= self.max_calls:
            raise LLMError("llm_budget_spent", f"the budget of {self.max_calls} calls is spent")
        if (affordable := self.affordable(prompt_tokens, reply_tokens)) <= 0:
            raise LLMError(
                "llm_budget_spent",
                f"the budget of {self.max_tokens} tokens cannot pay for another call "
                f"({self.tokens} spent)",
            )
        self.calls += 1
        return affordable

    def affordable(self, prompt_tokens: int, reply_tokens: int) -> int:
        if self.max_tokens is None:
            return reply_tokens
        return min(reply_tokens, self.max_tokens - self.tokens - prompt_tokens)

    def spend(self, tokens: int) -> None:
        self.tokens += tokens


def estimate_tokens(text: str) -> int:
    """A rough count, for before a call and for servers that report no usage."""
    return len(text.encode("utf-8", "replace")) // 4 + 1

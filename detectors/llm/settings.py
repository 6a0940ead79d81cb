"""Which model to ask and where, what may be spent, and the error that a call raises.

The model and its address come from the user alone, never from a repository.
"""

import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from detectors.results import DetectorError

_VARIABLES = {
    "model": "ADRL_LLM_MODEL",
    "base_url": "OPENAI_BASE_URL",
    "api_key": "OPENAI_API_KEY",
    "timeout": "ADRL_LLM_TIMEOUT",
    "deadline": "ADRL_LLM_DEADLINE",
}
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

    model: str
    base_url: str = "https://api.openai.com/v1"
    api_key: str = ""
    timeout: float = 30.0
    deadline: float = 60.0

    def __repr__(self) -> str:
        # The key must not reach a log or a traceback.
        return f"LLMSettings(model={self.model!r})"

    @classmethod
    def from_environment(cls, user_config: Mapping[str, Any] | None = None) -> "LLMSettings | None":
        """The settings, or None if no model is named.

        `user_config` is the user's own parsed config file. Its `[llm]` table has the same keys
        as this class, and the environment overrides it.
        """
        table = (user_config or {}).get("llm", {})
        if not isinstance(table, Mapping):
            raise DetectorError("llm must be a table.")
        given = {key: (f"llm.{key}", value) for key, value in table.items()}
        for key, variable in _VARIABLES.items():
            if value := os.environ.get(variable, "").strip():
                given[key] = (variable, value)
        if "model" not in given:
            return None
        return cls(**{key: _checked(key, *origin) for key, origin in given.items()})


def _checked(key: str, source: str, value: Any) -> Any:
    if key not in _VARIABLES:
        raise DetectorError(f"{source} is not a setting. Known: {', '.join(_VARIABLES)}.")
    if key in _DURATIONS:
        return _seconds(source, value)
    if not isinstance(value, str) or not value.strip():
        raise DetectorError(f"{source} must be text, and not empty.")
    if key == "base_url" and not value.startswith(("http://", "https://")):
        raise DetectorError(f"{source} must start with http:// or https://.")
    return value.strip()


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

"""Which model to ask and where. These come from the user alone, never from a repository."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from detectors.errors import DetectorError

_VARIABLES = {
    "model": "ADRL_LLM_MODEL",
    "base_url": "OPENAI_BASE_URL",
    "api_key": "OPENAI_API_KEY",
    "timeout": "ADRL_LLM_TIMEOUT",
    "deadline": "ADRL_LLM_DEADLINE",
}
_DURATIONS = ("timeout", "deadline")
_LONGEST_DURATION = 86_400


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

"""The `[detector]` table of .adrl.toml."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from detectors.errors import DetectorError

# A cloned repository must not be able to choose where text or keys are sent.
_USER_ONLY_KEYS = frozenset({"api_key", "base_url", "endpoint", "key", "model", "url"})


class DetectorSettings(NamedTuple):
    """Validated settings. `options` holds one table for each third-party stage."""

    stages: tuple[str, ...] = ("keyword", "learned", "llm")
    cues: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    unsure_margin: float = 0.25
    llm_extraction: bool = True
    token_budget: int = 100_000
    call_budget: int = 200
    options: Mapping[str, Mapping[str, Any]] = MappingProxyType({})

    @classmethod
    def from_table(cls, table: Mapping[str, Any] | None) -> "DetectorSettings":
        """Check a raw table. A fault raises `DetectorError`, naming the key."""
        if table is None:
            return cls()
        if not isinstance(table, Mapping):
            raise DetectorError(f"detector must be a table, not {table!r}.")
        return cls(**{key: _checked(key, value) for key, value in table.items()})


def fraction(key: str, value: object) -> float:
    """The value as a number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise DetectorError(f"{key} must be a number from 0 to 1, not {value!r}.")
    return float(value)


def _phrases(key: str, value: object) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(
        isinstance(phrase, str) and any(map(str.isalnum, phrase)) for phrase in value
    ):
        raise DetectorError(f"{key} must be a list of words or phrases, not {value!r}.")
    return tuple(phrase.strip() for phrase in value)


def _stage_names(key: str, value: object) -> tuple[str, ...]:
    names = _phrases(key, value)
    if not names or len(set(names)) < len(names):
        raise DetectorError(f"{key} must name at least one stage, and each only once.")
    return names


def _count(key: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        raise DetectorError(f"{key} must be a whole number, 0 or more, not {value!r}.")
    return value


def _switch(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise DetectorError(f"{key} must be true or false, not {value!r}.")
    return value


def _tables(key: str, value: object) -> Mapping[str, Mapping[str, Any]]:
    if not isinstance(value, Mapping) or not all(isinstance(v, Mapping) for v in value.values()):
        raise DetectorError(f"{key} must hold one table for each stage, as in [{key}.my_stage].")
    return value


_CHECKS: Mapping[str, Callable[[str, object], Any]] = {
    "stages": _stage_names,
    "cues": _phrases,
    "topics": _phrases,
    "unsure_margin": fraction,
    "llm_extraction": _switch,
    "token_budget": _count,
    "call_budget": _count,
    "options": _tables,
}


def _checked(key: str, value: object) -> Any:
    if key in _USER_ONLY_KEYS:
        raise DetectorError(
            f"detector.{key} cannot be set by a repository. "
            "Use ADRL_LLM_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY, or your own config."
        )
    if key not in _CHECKS:
        raise DetectorError(f"detector.{key} is not a setting. Known: {', '.join(_CHECKS)}.")
    return _CHECKS[key](f"detector.{key}", value)

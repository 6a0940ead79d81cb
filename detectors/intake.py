"""Turns a caller's values into the clean, redacted exchange that every stage sees."""

from collections.abc import Mapping, Sequence

from detectors.errors import DetectorError
from detectors.language.text import normalised
from detectors.redaction import redact
from detectors.results import Exchange

MAX_CHARACTERS = 200_000
MAX_OPTIONS = 100


def prepare(question: str, answer: str, context: object, options: Sequence[str]) -> Exchange:
    """Check, normalise and redact the input. `context` is text or a mapping of facts."""
    if isinstance(options, str) or not isinstance(options, Sequence):
        raise DetectorError(f"options must be a list of texts, not {type(options).__name__}.")
    if len(options) > MAX_OPTIONS:
        raise DetectorError(f"There are {len(options)} options; the limit is {MAX_OPTIONS}.")
    return Exchange(
        _clean("question", question or ""),
        _clean("answer", answer),
        _clean("context", _context_text(context)),
        tuple(_clean("option", option) for option in options),
    )


def _context_text(context: object) -> str:
    if isinstance(context, Mapping):
        return "\n".join(f"{key}: {value}" for key, value in context.items())
    return "" if context is None else str(context)


def _clean(field: str, text: object) -> str:
    if not isinstance(text, str):
        raise DetectorError(f"The {field} must be text, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise DetectorError(
            f"The {field} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}."
        )
    return redact(normalised(text))

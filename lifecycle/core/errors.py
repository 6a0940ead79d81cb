"""The errors that callers can act on, and the sizes past which input is refused."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Final

MAX_BYTES: Final = 5 * 1024 * 1024
MAX_TITLE_CHARS: Final = 1_000
MAX_YAML_NODES: Final = 100_000
MAX_YAML_DEPTH: Final = 50


class AdrlError(Exception):
    """Something could not be done, and nothing was changed."""

    exit_status = 1

    def __init__(
        self, code: str, message: str, hint: str = "", allowed: Iterable[str] = ()
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.hint = hint
        self.allowed = list(allowed)

    def __str__(self) -> str:
        return self.message

    def as_json(self) -> dict[str, object]:
        return {
            "code": self.code,
            "message": self.message,
            "hint": self.hint,
            "allowed": self.allowed,
        }


class BadInput(AdrlError, ValueError):
    """An argument, payload or setting is malformed, too large, or names nothing."""

    exit_status = 2


class Refusal(AdrlError):
    """A state machine said no: there is no such move, a guard failed, or the role is wrong."""

    exit_status = 3


def missing_extra(extra: str, feature: str) -> AdrlError:
    return AdrlError(
        "missing_extra",
        f"{feature} needs the `{extra}` extra.",
        f"Install it from a checkout of adr-lifecycle: pip install '.[{extra}]'",
    )


@contextmanager
def input_errors(code: str = "bad_input") -> Iterator[None]:
    """`detectors` stands alone, so it has an error type of its own."""
    from detectors.results import DetectorError

    try:
        yield
    except DetectorError as error:
        raise BadInput(code, str(error), "Correct it and retry.") from None

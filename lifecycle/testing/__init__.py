"""Hypothesis strategies and state machines that check the real store against independent models."""

try:
    import hypothesis  # noqa: F401
except ImportError:
    from lifecycle.core.errors import missing_extra

    error = missing_extra("testing", "lifecycle.testing")
    raise ImportError(f"{error} {error.hint}") from None

from lifecycle.testing import strategies
from lifecycle.testing.adr_rules import ADRStateMachine
from lifecycle.testing.epic_rules import EpicStateMachine
from lifecycle.testing.harness import check_epics, check_records, run

__all__ = [
    "ADRStateMachine",
    "EpicStateMachine",
    "check_epics",
    "check_records",
    "run",
    "strategies",
]

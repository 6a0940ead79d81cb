"""The CI gate: what in an ADR folder contradicts itself, and what is merely untidy."""

from lifecycle.service.check.finding import Finding
from lifecycle.service.check.run import check

__all__ = ["Finding", "check"]

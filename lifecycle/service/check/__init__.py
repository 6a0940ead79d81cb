"""The CI gate: what in an ADR folder contradicts itself, and what is merely untidy."""

from lifecycle.service.check.checking import check
from lifecycle.service.check.finding import Finding

__all__ = ["Finding", "check"]

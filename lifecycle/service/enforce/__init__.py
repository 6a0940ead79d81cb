"""Holding a change against the records: `adrl enforce`."""

from lifecycle.service.enforce.results import Enforcement, Violation
from lifecycle.service.enforce.run import enforce, enforce_edit

__all__ = ["Enforcement", "Violation", "enforce", "enforce_edit"]

"""The one error that an LLM call raises."""

from typing import Literal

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


class LLMError(Exception):
    """The call gave no usable reply. `code` is stable, and the message is one line."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message

"""The one LLM client. Importing this loads neither openai nor pydantic; the first call does."""

from detectors.llm.client import LLMClient
from detectors.llm.settings import Budget, LLMError, LLMSettings

__all__ = ["Budget", "LLMClient", "LLMError", "LLMSettings"]

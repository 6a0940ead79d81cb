"""The one LLM client. Importing this loads neither openai nor pydantic; the first call does."""

from detectors.llm.budget import Budget
from detectors.llm.client import LLMClient
from detectors.llm.errors import LLMError
from detectors.llm.settings import LLMSettings

__all__ = ["Budget", "LLMClient", "LLMError", "LLMSettings"]

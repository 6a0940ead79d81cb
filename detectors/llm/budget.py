"""A cap on the calls and tokens that a piece of work may spend."""

from detectors.llm.errors import LLMError


class Budget:
    """Counts calls and tokens against limits. None is no limit; cached replies are free.

    Pass `calls` and `tokens` to carry on from an earlier run. Retries belong to their call.
    """

    def __init__(
        self,
        max_calls: int | None = None,
        max_tokens: int | None = None,
        *,
        calls: int = 0,
        tokens: int = 0,
    ) -> None:
        self.max_calls = max_calls
        self.max_tokens = max_tokens
        self.calls = calls
        self.tokens = tokens

    def start_call(self, prompt_tokens: int, reply_tokens: int) -> int:
        """Count one call, and return how many of `reply_tokens` it can afford."""
        if self.max_calls is not None and self.calls >= self.max_calls:
            raise LLMError("llm_budget_spent", f"the budget of {self.max_calls} calls is spent")
        if (affordable := self.affordable(prompt_tokens, reply_tokens)) <= 0:
            raise LLMError(
                "llm_budget_spent",
                f"the budget of {self.max_tokens} tokens cannot pay for another call "
                f"({self.tokens} spent)",
            )
        self.calls += 1
        return affordable

    def affordable(self, prompt_tokens: int, reply_tokens: int) -> int:
        if self.max_tokens is None:
            return reply_tokens
        return min(reply_tokens, self.max_tokens - self.tokens - prompt_tokens)

    def spend(self, tokens: int) -> None:
        self.tokens += tokens


def estimate_tokens(text: str) -> int:
    """A rough count, for before a call and for servers that report no usage."""
    return len(text.encode("utf-8", "replace")) // 4 + 1

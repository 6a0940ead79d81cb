"""Asks the user's LLM when the cheap stages are unsure, or to extract a decision's parts."""

from detectors.llm import Budget, LLMClient, LLMError, LLMSettings
from detectors.prompt_texts import load_prompt
from detectors.results import Exchange, Finding
from detectors.stage import StageSetup

PROMPT = "detection/assess.v1"
# A decision is stated early or late in a long text, and the middle costs tokens.
MAX_CHARACTERS_SENT = 6000


class LLMStage:
    """Abstains unless the user has named a model. Any failure leaves the offline result."""

    def __init__(self, setup: StageSetup) -> None:
        self._settings = setup.settings
        self._threshold = setup.threshold
        llm = None if setup.offline else setup.llm or LLMSettings.from_environment()
        budget = Budget(setup.settings.call_budget, setup.settings.token_budget)
        self._client = LLMClient(llm, budget=budget, cache_dir=setup.cache_dir) if llm else None

    def assess(self, exchange: Exchange, score_so_far: float | None) -> Finding | None:
        if self._client is None:
            return None
        if score_so_far is None:
            return self._ask(self._client, exchange, classify=True)
        lead = score_so_far - self._threshold
        unsure = abs(lead) <= self._settings.unsure_margin
        if unsure or (lead > 0 and self._settings.llm_extraction):
            return self._ask(self._client, exchange, classify=unsure)
        return Finding(evidence=("not asked: the earlier stages were sure",))

    def _ask(self, client: LLMClient, exchange: Exchange, *, classify: bool) -> Finding:
        from detectors.stages.llm_assessment import Assessment

        data = {
            "question": _excerpt(exchange.question),
            "options": [_excerpt(option, 300) for option in exchange.options],
            "context": _excerpt(exchange.context),
            "answer": _excerpt(exchange.answer),
        }
        spent_before = client.budget.tokens
        try:
            assessment = client.ask(load_prompt(PROMPT), data, Assessment, seed=0)
        except LLMError as error:
            note = f"The LLM was not used, so this is the offline result: {error}."
            return Finding(evidence=(error.code,), note=note)
        spent = client.budget.tokens - spent_before
        components, dropped = assessment.grounded_in(exchange)
        verdict = "a decision" if assessment.significant else "not a decision"
        evidence = (
            f"{client.settings.model} says {verdict}" if classify else "asked only to extract",
            *(f"dropped, as the input does not support it: {part}" for part in dropped),
            f"{spent} tokens, prompt {PROMPT}" if spent else f"cached, prompt {PROMPT}",
        )
        return Finding(
            assessment.score if classify else None,
            evidence,
            components if self._settings.llm_extraction else None,
        )


def _excerpt(text: str, limit: int = MAX_CHARACTERS_SENT) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit * 2 // 3]} […] {text[-limit // 3 :]}"

"""Asks the user's LLM when the cheap stages are unsure, or to extract a decision's parts.

Small models tend to give one verdict to everything. Before a model may overturn the offline
verdict, it must give the opposite verdict where that is right.
"""

from typing import TYPE_CHECKING

from detectors.chain import StageSetup
from detectors.llm import Budget, LLMClient, LLMError, LLMSettings
from detectors.llm.client import load_prompt
from detectors.results import Exchange, Finding, log_odds_of, probability

if TYPE_CHECKING:
    from detectors.stages.assessment import Assessment

DECISIONS = (
    Exchange("Do we let clients write to the ledger directly?", "No. Only through the API."),
    Exchange("", "Timestamps are stored in UTC in every service, starting with this release."),
    Exchange("One repository or one for each team?", "One, so that changes land together."),
    Exchange(
        "Will the first version work offline?", "No, that is out of scope. It needs a server."
    ),
)
LIKENESSES = (
    Exchange("Why is the catalogue in MongoDB?", "It was chosen years ago, for its loose schema."),
    Exchange("", "I decided to call the helper load_schema rather than get_schema."),
    Exchange("Shall we move to Kubernetes?", "It would scale better, but I have not decided."),
    Exchange("", "I switched the Redis client to the latest patch release, as it fixes a leak."),
)

PROMPT = "detection/assess.v2"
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
        lead = 0.0 if score_so_far is None else score_so_far - self._threshold
        unsure = abs(lead) <= self._settings.unsure_margin
        if not (unsure or (lead > 0 and self._settings.llm_extraction)):
            return Finding(evidence=("not asked: the earlier stages were sure",))
        try:
            return self._consult(self._client, exchange, score_so_far, classify=unsure)
        except LLMError as error:
            note = f"The LLM was not used, so this is the offline result: {error}."
            return Finding(evidence=(error.code,), note=note)

    def _consult(
        self, client: LLMClient, exchange: Exchange, score_so_far: float | None, *, classify: bool
    ) -> Finding:
        spent_before = client.budget.tokens
        assessment = _ask(client, exchange)
        score, opinion = None, "asked only to extract"
        if classify:
            score, effect = self._weigh(client, assessment, score_so_far)
            verdict = "a decision" if assessment.significant else "not a decision"
            opinion = f"{client.settings.model} says {verdict}{effect}"
        spent = client.budget.tokens - spent_before
        components, dropped = assessment.grounded_in(exchange)
        evidence = (
            opinion,
            *(f"dropped, as the input does not support it: {part}" for part in dropped),
            f"{spent} tokens, prompt {PROMPT}" if spent else f"cached, prompt {PROMPT}",
        )
        return Finding(score, evidence, components if self._settings.llm_extraction else None)

    def _weigh(
        self, client: LLMClient, assessment: "Assessment", score_so_far: float | None
    ) -> tuple[float | None, str]:
        """The new score, if the verdict changes it, and words that say what came of it."""
        if score_so_far is None:
            return assessment.score, ""
        if assessment.significant == (score_so_far >= self._threshold):
            return None, ", as the earlier stages did"
        controls = LIKENESSES if assessment.significant else DECISIONS
        # The replies are cached, so a model is put to this test once.
        if any(_ask(client, case).significant == assessment.significant for case in controls):
            return None, ", which is ignored: it says so too of a control case, wrongly"
        return probability(log_odds_of(score_so_far) + assessment.odds), ""


def _ask(client: LLMClient, exchange: Exchange) -> "Assessment":
    from detectors.stages.assessment import Assessment

    data = {
        "question": _excerpt(exchange.question),
        "options": [_excerpt(option, 300) for option in exchange.options],
        "context": _excerpt(exchange.context),
        "answer": _excerpt(exchange.answer),
    }
    return client.ask(load_prompt(PROMPT), data, Assessment, seed=0)


def _excerpt(text: str, limit: int = MAX_CHARACTERS_SENT) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit * 2 // 3]} […] {text[-limit // 3 :]}"

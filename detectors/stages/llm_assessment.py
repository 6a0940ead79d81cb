"""The reply asked of the LLM, and the check that it says nothing the input does not."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, field_validator

from detectors.language.lexicon import load_lexicon
from detectors.language.replies import content_stems
from detectors.language.text import capitalised, trimmed, words
from detectors.results import Components, Exchange

_MAX_LENGTH = {"title": 80, "rationale": 300, "alternatives": 5}
_ALTERNATIVE_LENGTH = 80
# A model's own numbers are not calibrated, so it picks a band and the band has a fixed score.
_SCORE_IF_SIGNIFICANT = {"high": 0.9, "medium": 0.75, "low": 0.55}
_SCORE_IF_NOT = {"high": 0.05, "medium": 0.15, "low": 0.3}
_SHARE_OF_RATIONALE_QUOTED = 0.8
_SHARE_OF_TITLE_QUOTED = 0.6


class Assessment(BaseModel):
    """Whether the text makes an architecture decision, and its parts."""

    significant: bool
    certainty: Literal["low", "medium", "high"]
    title: str = Field(max_length=_MAX_LENGTH["title"])
    rationale: str = Field(max_length=_MAX_LENGTH["rationale"])
    alternatives: list[Annotated[str, Field(max_length=_ALTERNATIVE_LENGTH)]] = Field(
        max_length=_MAX_LENGTH["alternatives"]
    )

    @field_validator("title", "rationale", mode="before")
    @classmethod
    def _null_is_empty(cls, value: Any) -> Any:
        return "" if value is None else value

    @property
    def score(self) -> float:
        return (_SCORE_IF_SIGNIFICANT if self.significant else _SCORE_IF_NOT)[self.certainty]

    def grounded_in(self, exchange: Exchange) -> tuple[Components, list[str]]:
        """The parts that the exchange supports, and the names of those that it does not."""
        source = " ".join((exchange.question, *exchange.options, exchange.answer))
        title, rationale = _one_line(self.title), _one_line(self.rationale)
        dropped = []
        if title and not _is_supported(title, source, _SHARE_OF_TITLE_QUOTED):
            title, dropped = "", ["the title"]
        reasons = f"{exchange.answer} {exchange.context}"
        if rationale and not _is_supported(rationale, reasons, _SHARE_OF_RATIONALE_QUOTED):
            rationale, dropped = "", [*dropped, "the rationale"]
        offered = list(dict.fromkeys(filter(None, map(_one_line, self.alternatives))))
        alternatives = tuple(name for name in offered if _is_supported(name, source, 1.0))
        if len(alternatives) < len(offered):
            dropped.append(f"{len(offered) - len(alternatives)} of the alternatives")
        parts = Components(
            capitalised(title), rationale=capitalised(rationale), alternatives=alternatives
        )
        return parts, dropped


def _one_line(text: str) -> str:
    return trimmed(" ".join("".join(c if c.isprintable() else " " for c in text).split()))


def _is_supported(text: str, source: str, share: float) -> bool:
    """Whether enough of its words, and every technology and number, come from the source."""
    stems, known = content_stems(text), content_stems(source)
    facts = [m.phrase for m in load_lexicon().mentions(words(text)) if m.kind == "technology"]
    facts += filter(str.isdigit, stems)
    if not content_stems(" ".join(facts)) <= known:
        return False
    return bool(stems) and len(stems & known) >= share * len(stems)

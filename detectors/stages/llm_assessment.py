"""The reply asked of the LLM, and the check that it says nothing the input does not."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationInfo, field_validator

from detectors.extraction.components import extract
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

    @field_validator("title", "rationale", "alternatives", mode="before")
    @classmethod
    def _empty_if_unusable(cls, value: Any, info: ValidationInfo) -> Any:
        """Many servers do not enforce lengths, and one long part should not cost the verdict."""
        limit = _MAX_LENGTH[str(info.field_name)]
        if info.field_name == "alternatives":
            items = value if isinstance(value, list) else []
            return [i for i in items if isinstance(i, str) and len(i) <= _ALTERNATIVE_LENGTH][
                :limit
            ]
        return value if isinstance(value, str) and len(value) <= limit else ""

    @property
    def score(self) -> float:
        return (_SCORE_IF_SIGNIFICANT if self.significant else _SCORE_IF_NOT)[self.certainty]

    def grounded_in(self, exchange: Exchange) -> tuple[Components, list[str]]:
        """The parts that the exchange supports, and the names of those that it does not."""
        source = " ".join((exchange.question, *exchange.options, exchange.answer))
        title, rationale = _one_line(self.title), _one_line(self.rationale)
        offered = list(dict.fromkeys(filter(None, map(_one_line, self.alternatives))))
        offline = extract(exchange)
        dropped = []
        if title and not _names_the_choice(title, source, offline):
            title = ""
            dropped.append("the title")
        chosen = content_stems(title or offline.title)
        if rationale and not _gives_a_reason(rationale, exchange, chosen):
            rationale = ""
            dropped.append("the rationale")
        alternatives = tuple(
            name
            for name in offered
            if _is_supported(name, source, 1.0)
            and (name in offline.alternatives or not content_stems(name) <= chosen)
        )
        if len(alternatives) < len(offered):
            dropped.append(f"{len(offered) - len(alternatives)} of the alternatives")
        parts = Components(
            capitalised(title), rationale=capitalised(rationale), alternatives=alternatives
        )
        return parts, dropped


def _names_the_choice(title: str, source: str, offline: Components) -> bool:
    """A title taken from the input may still name only an option that was turned down."""
    turned_down = content_stems(" ".join(offline.alternatives))
    chosen = content_stems(offline.title) - turned_down
    stems = content_stems(title)
    if stems & turned_down and not stems & chosen:
        return False
    return _is_supported(title, source, _SHARE_OF_TITLE_QUOTED)


def _gives_a_reason(rationale: str, exchange: Exchange, chosen: set[str]) -> bool:
    said = f"{exchange.answer} {exchange.context}"
    restates_the_choice = content_stems(rationale) <= chosen
    return not restates_the_choice and _is_supported(rationale, said, _SHARE_OF_RATIONALE_QUOTED)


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

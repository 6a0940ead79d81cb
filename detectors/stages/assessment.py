"""The reply asked of the LLM, and the check that it says nothing the input does not."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationInfo, field_validator

from detectors.extraction import extract
from detectors.lexicon import load_lexicon
from detectors.results import Components, Exchange
from detectors.text import capitalised, content_stems, one_line, trimmed, words
from detectors.titles import stands_alone

_MAX_LENGTH = {"title": 80, "rationale": 300, "alternatives": 5}


_ALTERNATIVE_LENGTH = 80


# A model's own numbers are not calibrated, so it picks a band and the band has a fixed score.
_SCORE_IF_SIGNIFICANT = {"high": 0.9, "medium": 0.75, "low": 0.55}


_SCORE_IF_NOT = {"high": 0.05, "medium": 0.15, "low": 0.3}


# After other stages the verdict is one more piece of evidence, worth this much in log-odds.
_ODDS = {"high": 2.0, "medium": 1.2, "low": 0.4}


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

    @property
    def odds(self) -> float:
        return _ODDS[self.certainty] * (1 if self.significant else -1)

    def grounded_in(self, exchange: Exchange) -> tuple[Components, list[str]]:
        """The parts that the exchange supports, and the names of those that it does not."""
        source = " ".join((exchange.question, *exchange.options, exchange.answer))
        title, rationale = trimmed(one_line(self.title)), trimmed(one_line(self.rationale))
        offered = list(dict.fromkeys(filter(None, map(trimmed, map(one_line, self.alternatives)))))
        offline = extract(exchange)
        dropped = []
        if title and not _names_the_choice(title, source, offline):
            title = ""
            dropped.append("the title")
        chosen = content_stems(title or offline.title)
        if rationale and not _gives_a_reason(rationale, exchange, offline, chosen):
            rationale = ""
            dropped.append("the rationale")
        supported = [
            name
            for name in offered
            if _is_supported(name, source, 1.0)
            and (name in offline.alternatives or not content_stems(name) <= chosen)
        ]
        if len(supported) < len(offered):
            dropped.append(f"{len(offered) - len(supported)} of the alternatives")
        known = content_stems(" ".join(offline.alternatives)) | chosen
        added = [name for name in supported if known.isdisjoint(content_stems(name))]
        parts = Components(
            capitalised(title),
            rationale=capitalised(rationale),
            alternatives=(*offline.alternatives, *added),
        )
        return parts, dropped


def _names_the_choice(title: str, source: str, offline: Components) -> bool:
    """It may say more than a sound offline title, but not less, and never what was turned down."""
    stems, chosen = content_stems(title), content_stems(offline.title)
    if stands_alone(offline.title) and not chosen <= stems:
        return False
    turned_down = content_stems(" ".join(offline.alternatives))
    if stems & turned_down and not stems & (chosen - turned_down):
        return False
    return stands_alone(title) and _is_supported(title, source, _SHARE_OF_TITLE_QUOTED)


def _gives_a_reason(
    rationale: str, exchange: Exchange, offline: Components, chosen: set[str]
) -> bool:
    """It must hold the reason that was found offline, and must not only restate the choice."""
    said = f"{exchange.answer} {exchange.context}"
    stems, found = content_stems(rationale), content_stems(offline.rationale)
    return (
        found <= stems
        and 2 * len((stems - found) & chosen) < min(len(stems), len(chosen) or 1)
        and _is_supported(rationale, said, _SHARE_OF_RATIONALE_QUOTED)
    )


def _is_supported(text: str, source: str, share: float) -> bool:
    """Whether enough of its words, and every technology and number, come from the source."""
    stems, known = content_stems(text), content_stems(source)
    facts = [m.phrase for m in load_lexicon().mentions(words(text)) if m.kind == "technology"]
    facts += filter(str.isdigit, stems)
    if not content_stems(" ".join(facts)) <= known:
        return False
    return bool(stems) and len(stems & known) >= share * len(stems)

"""Scores an exchange by whole-word cues of deciding and weighty topics."""

import re

from detectors.results import Exchange, Finding
from detectors.stage import StageSetup

_CUES = r"we will use|we'll use|we should use|use|go with|prefer|instead of|rather than|adopt"
_TOPICS = r"security|authentication|authorization|database|api|architecture|sql|postgres\w*|redis"


class KeywordStage:
    def __init__(self, setup: StageSetup) -> None:
        self._cues = re.compile(rf"\b(?:{_CUES})\b", re.IGNORECASE)
        self._topics = re.compile(rf"\b(?:{_TOPICS})\b", re.IGNORECASE)

    def assess(self, exchange: Exchange, score_so_far: float | None) -> Finding:
        cues = self._cues.findall(exchange.answer)
        topics = self._topics.findall(f"{exchange.question} {exchange.answer}")
        return Finding(0.05 + 0.3 * bool(cues) + 0.3 * bool(topics), (*cues, *topics))

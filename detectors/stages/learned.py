"""Scores an exchange with the small linear model that ships in the package."""

import heapq

from detectors.language.lexicon import load_lexicon
from detectors.language.reading import read
from detectors.learning.features import features
from detectors.learning.model import load_model, weigh
from detectors.odds import probability
from detectors.results import Exchange, Finding
from detectors.stage import StageSetup
from detectors.stages.keyword import Signal, project_signals

_FEATURES_SHOWN = 5
# A confidence of 1 is for records that a person wrote.
_MOST_CONFIDENT = 0.99


class LearnedStage:
    """The keyword score is one of the model's inputs, so this score takes its place."""

    def __init__(self, setup: StageSetup) -> None:
        self._weights = load_model().significance
        self._lexicon = load_lexicon(setup.settings.cues, setup.settings.topics)

    def assess(self, exchange: Exchange, score_so_far: float | None) -> Finding:
        reading = read(exchange, self._lexicon)
        values = features(reading)
        # No training case has a project's own phrases, so they keep their keyword weight.
        own = project_signals(reading)
        odds = weigh(self._weights, values) + sum(signal.weight for signal in own)
        effects = {name: self._weights.get(name, 0.0) * value for name, value in values.items()}
        strongest = heapq.nlargest(_FEATURES_SHOWN, effects, key=lambda name: abs(effects[name]))
        evidence = [*own, *(Signal(name, effects[name]) for name in strongest)]
        return Finding(min(probability(odds), _MOST_CONFIDENT), tuple(map(str, evidence)))

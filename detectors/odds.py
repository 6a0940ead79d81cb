"""Evidence is added up as log-odds, and reported as a probability."""

import math


def probability(odds: float) -> float:
    return 1 / (1 + math.exp(-max(-30.0, min(30.0, odds))))


def log_odds_of(chance: float) -> float:
    bounded = max(0.001, min(0.999, chance))
    return math.log(bounded / (1 - bounded))

"""Logistic regression by seeded gradient descent, in plain Python so that anyone can rebuild it."""

import random
from collections import Counter
from collections.abc import Sequence

from detectors.learning.model import Features
from detectors.odds import probability

Example = tuple[Features, bool]

EPOCHS = 15
FIRST_STEP = 0.25
PENALTY = 0.0005
# A feature seen in one case could only memorise it.
MIN_CASES = 2
# Smaller weights would double the file, and slow every hook's start, for no gain.
SMALLEST_KEPT = 0.03


def fit(examples: Sequence[Example], seed: int) -> dict[str, float]:
    """The weight of each feature. The same examples and seed give the same weights."""
    seen = Counter(name for features, _ in examples for name in features)
    weights = {name: 0.0 for name, cases in seen.items() if cases >= MIN_CASES}
    rows = [
        ([(name, value) for name, value in features.items() if name in weights], label)
        for features, label in examples
    ]
    shuffler = random.Random(seed)
    for epoch in range(EPOCHS):
        step = FIRST_STEP * (1 - epoch / EPOCHS) ** 2
        shuffler.shuffle(rows)
        for row, label in rows:
            error = probability(sum(weights[name] * value for name, value in row)) - label
            for name, value in row:
                # The penalty is shared out over the cases in which the feature occurs.
                decay = PENALTY * len(rows) / seen[name] * weights[name]
                weights[name] -= step * (error * value + decay)
    return {name: round(w, 3) for name, w in sorted(weights.items()) if abs(w) >= SMALLEST_KEPT}

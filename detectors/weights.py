"""The learned weights, and their file: plain JSON with a format version."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from detectors.lexicon import DATA_FOLDER
from detectors.results import DetectorError

Features = dict[str, float]

FORMAT_VERSION = 1
SHIPPED_WEIGHTS = DATA_FOLDER / "weights.json"


class Model(NamedTuple):
    """Three linear models: is it a decision, which clause chooses, and which gives the reason."""

    significance: Mapping[str, float]
    choice: Mapping[str, float]
    reason: Mapping[str, float]


@cache
def load_model(path: Path = SHIPPED_WEIGHTS) -> Model:
    stored = json.loads(path.read_bytes())
    if stored["format"] > FORMAT_VERSION:
        raise DetectorError(f"{path} has format {stored['format']}, which needs a newer adrl.")
    return Model(*(stored[name] for name in Model._fields))


def save_model(path: Path, model: Model, *, cases: int, seed: int) -> None:
    stored = {"format": FORMAT_VERSION, "cases": cases, "seed": seed, **model._asdict()}
    text = json.dumps(stored, ensure_ascii=False, indent=0, separators=(",", ":"))
    path.write_text(text + "\n", encoding="utf-8")


def weigh(weights: Mapping[str, float], features: Features) -> float:
    """The log-odds that a model gives these features."""
    return sum(weights.get(name, 0.0) * value for name, value in features.items())

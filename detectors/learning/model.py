"""The weights file: plain JSON, with a format version."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from detectors.errors import DetectorError
from detectors.language.lexicon import DATA_FOLDER

FORMAT_VERSION = 1
SHIPPED_WEIGHTS = DATA_FOLDER / "weights.json"
# Smaller weights double the file, and so every hook's start-up, without changing a verdict.
_SMALLEST_KEPT = 0.02


@cache
def load_weights(path: Path = SHIPPED_WEIGHTS) -> Mapping[str, float]:
    model = json.loads(path.read_bytes())
    if model["format"] > FORMAT_VERSION:
        raise DetectorError(f"{path} has format {model['format']}, which needs a newer adrl.")
    weights: dict[str, float] = model["weights"]
    return weights


def save_weights(path: Path, weights: Mapping[str, float], *, cases: int, seed: int) -> int:
    """Write the weights that matter, and return how many those are."""
    kept = {name: round(w, 3) for name, w in sorted(weights.items()) if abs(w) >= _SMALLEST_KEPT}
    model = {"format": FORMAT_VERSION, "cases": cases, "seed": seed, "weights": kept}
    text = json.dumps(model, ensure_ascii=False, indent=0, separators=(",", ":"))
    path.write_text(text + "\n", encoding="utf-8")
    return len(kept)


def weigh(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    """The log-odds that the exchange is a decision."""
    return sum(weights.get(name, 0.0) * value for name, value in features.items())

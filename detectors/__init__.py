"""Tell decisions from noise and extract them, with or without an LLM."""

from importlib import import_module

# Not from `typing`, which every hook would then have to import.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from detectors.chain import DecisionDetector, Stage, StageSetup
    from detectors.results import Components, Detection, DetectorError, Exchange, Finding

__all__ = [
    "Components",
    "DecisionDetector",
    "Detection",
    "DetectorError",
    "Exchange",
    "Finding",
    "Stage",
    "StageSetup",
]

_HOMES = {
    "Components": "results",
    "DecisionDetector": "chain",
    "Detection": "results",
    "DetectorError": "results",
    "Exchange": "results",
    "Finding": "results",
    "Stage": "chain",
    "StageSetup": "chain",
}


def __getattr__(name: str) -> object:
    # Lazy, so that importing only `detectors.redaction` does not load the chain.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

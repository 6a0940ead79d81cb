"""The protocol that a stage follows, and how stages are found by name."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from detectors.errors import DetectorError
from detectors.results import Exchange, Finding
from detectors.settings import DetectorSettings

if TYPE_CHECKING:
    from detectors.llm.settings import LLMSettings

ENTRY_POINT_GROUP = "adrl.detector_stages"

# The same targets as in pyproject.toml. Scanning entry points would cost every hook tens of ms.
BUILT_IN_STAGES = {
    "keyword": "detectors.stages.keyword:KeywordStage",
    "learned": "detectors.stages.learned:LearnedStage",
    "llm": "detectors.stages.llm:LLMStage",
}


class StageSetup(NamedTuple):
    """What a stage is built from. With `offline` set, it must not use the network."""

    settings: DetectorSettings
    threshold: float
    offline: bool = False
    cache_dir: Path | None = None
    llm: "LLMSettings | None" = None


class Stage(Protocol):
    """One link of the chain. Its entry point is a callable that takes a `StageSetup`."""

    def assess(self, exchange: Exchange, score_so_far: float | None) -> Finding | None:
        """Judge the exchange, or return None to abstain."""


StageFactory = Callable[[StageSetup], Stage]


def load_stage(name: str, setup: StageSetup) -> Stage:
    """Build the stage that is registered under `name`."""
    if name in BUILT_IN_STAGES:
        module, _, attribute = BUILT_IN_STAGES[name].partition(":")
        return cast(StageFactory, getattr(import_module(module), attribute))(setup)
    return _load_plugin(name, setup)


def _load_plugin(name: str, setup: StageSetup) -> Stage:
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name not in installed.names:
        known = ", ".join(sorted(installed.names | BUILT_IN_STAGES.keys()))
        raise DetectorError(f"detector.stages: no stage is called {name!r}. Installed: {known}.")
    try:
        return cast(StageFactory, installed[name].load())(setup)
    except Exception as error:
        raise DetectorError(f"detector.stages: {name!r} failed to load: {error}") from error

"""The detector as this project configures it."""

from typing import TYPE_CHECKING

from lifecycle.core.errors import BadInput, input_errors
from lifecycle.project.config import user_cache_folder
from lifecycle.project.workspace import Workspace

if TYPE_CHECKING:
    from detectors import DecisionDetector

DEFAULT_THRESHOLD = 0.4


def threshold(workspace: Workspace, given: float | None = None) -> float:
    settings = workspace.config.section("capture")
    value = settings.number("threshold", DEFAULT_THRESHOLD) if given is None else given
    if not 0 <= value <= 1:
        message = f"The significance threshold must be within 0 to 1, not {value}."
        raise BadInput("bad_input", message, f"The default is {DEFAULT_THRESHOLD}.")
    return value


def detector_for(
    workspace: Workspace, significance_threshold: float | None = None, *, offline: bool = False
) -> "DecisionDetector":
    from detectors import DecisionDetector

    with input_errors("bad_config"):
        llm = None
        if not offline and workspace.user_config.section("llm").values:
            from detectors.llm.settings import LLMSettings

            llm = LLMSettings.from_environment(workspace.user_config.values)
        return DecisionDetector(
            threshold(workspace, significance_threshold),
            settings=workspace.config.section("detector").values,
            offline=offline,
            cache_dir=user_cache_folder() / "llm",
            llm=llm,
        )

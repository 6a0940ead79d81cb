"""The `[epics]` table of `.adrl.toml`."""

from typing import Annotated, Final

from pydantic import BaseModel, ConfigDict, Field

from lifecycle.core.epic.payloads import Texts
from lifecycle.core.epic.plan import DEFAULT_ACTORS, Rules
from lifecycle.core.epic.vocabulary import Role
from lifecycle.project.workspace import Workspace
from lifecycle.service.epic_files import DEFAULT_FOLDER, DEFAULT_HANDOFF

_DEFINITION_OF_DONE: Final = [
    "Every acceptance criterion has a test that passes.",
    "The work is committed and reviewed.",
]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class LLMBudget(Settings):
    """What `--llm` may spend on one epic."""

    calls: int = Field(default=60, ge=0)
    tokens: int = Field(default=200_000, ge=0)


class TreeShape(Settings):
    #: How many options are proposed before pruning.
    breadth: int = Field(default=5, ge=2, le=10)
    #: How many rounds of refinement the survivors get.
    depth: int = Field(default=1, ge=0, le=5)


class EpicSettings(Settings):
    folder: str = Field(default=DEFAULT_FOLDER, min_length=1)
    handoff: str = Field(default=DEFAULT_HANDOFF, pattern=r"\{epic\}")
    roles: dict[Role, Annotated[Texts, Field(min_length=1)]] = {}
    max_iterations: int = Field(default=5, ge=0)
    min_passes: int = Field(default=3, ge=1)
    max_spread: float = Field(default=0.2, ge=0, le=1)
    min_score: float = Field(default=0.3, ge=0, le=1)
    definition_of_done: Texts = _DEFINITION_OF_DONE
    quality: Texts = ["All tests pass, and new behaviour has tests."]
    commit_rules: Texts = ["Make each commit one change, with its test."]
    budget: LLMBudget = Field(default_factory=LLMBudget)
    tree: TreeShape = Field(default_factory=TreeShape)

    @property
    def rules(self) -> Rules:
        return Rules(
            actors={role: tuple(self.roles.get(role, DEFAULT_ACTORS[role])) for role in Role},
            max_iterations=self.max_iterations,
            min_passes=self.min_passes,
            max_spread=self.max_spread,
            min_score=self.min_score,
            definition_of_done=tuple(self.definition_of_done),
        )


def epic_settings(workspace: Workspace) -> EpicSettings:
    return workspace.config.section("epics").model(EpicSettings)

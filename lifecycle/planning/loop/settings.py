"""The `[loop]` table of `.adrl.toml`."""

from typing import Annotated

from pydantic import Field

from lifecycle.core.epic.vocabulary import Role
from lifecycle.planning.settings import Settings

Command = Annotated[list[str], Field(min_length=1)]
Seconds = Annotated[float, Field(gt=0)]


class Agent(Settings):
    """Placeholders such as `{epic}` are filled in, in `command`, `cwd` and `setup`."""

    command: Command
    cwd: str | None = None
    #: Run in the project's root while `cwd` does not exist; with no `cwd`, before every turn.
    setup: Command | None = None
    timeout: Seconds | None = None
    #: A file in the project, in place of the prompt that adrl ships.
    prompt: str | None = None


class LoopSettings(Settings):
    roles: dict[Role, Agent] = Field(default_factory=dict)
    timeout: Seconds = 1800
    retries: int = Field(default=2, ge=0)
    #: For one run, over all epics.
    max_steps: int = Field(default=200, ge=1)
    #: These three are for each epic, over all runs. A budget of 0 is unlimited.
    max_turns: int = Field(default=50, ge=1)
    max_tokens: int = Field(default=0, ge=0)
    max_cost: float = Field(default=0, ge=0)

    def setup_of(self, role: Role) -> list[str]:
        """Its own, or that of another role which works in the same folder."""
        agent = self.roles[role]
        sharers = (other for other in self.roles.values() if agent.cwd and other.cwd == agent.cwd)
        return next((each.setup for each in (agent, *sharers) if each.setup), [])

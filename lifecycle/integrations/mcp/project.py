"""What one server works on, and as whom. The actors are fixed when it starts."""

import os
from collections.abc import Callable, Sequence
from typing import Final

from lifecycle.core.errors import Refusal
from lifecycle.planning.service import EpicService
from lifecycle.project.workspace import PathLike, Workspace
from lifecycle.service.async_service import ADRService
from lifecycle.service.queries import Queries
from lifecycle.service.writing import WriteOptions

# Not the git user: an agent would then pass for the person that events are reserved for.
DEFAULT_ACTOR: Final = "agent"


class Project:
    def __init__(
        self,
        place: PathLike,
        folder: PathLike | None = None,
        *,
        actors: Sequence[str] = (),
        warn: Callable[[str], None] | None = None,
    ) -> None:
        named = [*actors] or [os.environ.get("ADRL_ACTOR", "")]
        self.actors = [name.strip() for name in named if name.strip()] or [DEFAULT_ACTOR]
        self._place, self._folder = place, folder or os.environ.get("ADRL_DIR")
        self._warn = warn
        # So that a broken config stops the server as it starts.
        self.records()

    def workspace(self) -> Workspace:
        """Opened for each call, since the config may have changed or the folder been made."""
        workspace = Workspace.around(self._place, self._folder)
        workspace.warn = self._warn or workspace.warn
        return workspace

    def queries(self) -> Queries:
        return Queries(self.workspace())

    def records(self) -> ADRService:
        return ADRService(workspace=self.workspace())

    def epics(self) -> EpicService:
        return EpicService(workspace=self.workspace())

    def writing_as(self, actor: str | None, key: str | None) -> WriteOptions:
        if actor and actor not in self.actors:
            raise Refusal(
                "actor_not_allowed",
                f"This server may not act as {actor[:80]!r}, only as {', '.join(self.actors)}.",
                "Ask the user to do it, or to restart the server with `adrl mcp --actor NAME`.",
            )
        return {"actor": actor or self.actors[0], "key": key}

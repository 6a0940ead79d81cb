"""What the tools share: the project, the actors that are fixed at the start, and result types."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any, Final, TypeVar, get_origin, get_type_hints, is_typeddict

from pydantic import ConfigDict, Field, create_model

from lifecycle.api import SyncADRService
from lifecycle.core.epic.plan import Rules
from lifecycle.core.errors import AdrlError, Refusal
from lifecycle.formats.epics import epic_ids, folder_of
from lifecycle.planning.service import SyncEpicService
from lifecycle.project.private_state import take_note
from lifecycle.project.workspace import PathLike, Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.session import WriteOptions

# Not the git user: an agent would then pass for the person that events are reserved for.
DEFAULT_ACTOR: Final = "agent"

#: Where the agent stands, during a call that it makes from another work tree.
_CALLER: Final = ContextVar("caller", default="")

RecordId = Annotated[str | int, Field(description="Such as ADR-0007, 7 or a file name.")]
Actor = Annotated[
    str | None,
    Field(description="One of the actors in the server's instructions. Default: the first."),
]
Key = Annotated[
    str | None, Field(description="Makes a retry safe: a key seen before changes nothing.")
]
#: The JSON that the matching command prints.
Result = Mapping[str, Any]
Tool = TypeVar("Tool", bound=Callable[..., Any])


def returns(*types: type, **keys: object) -> Callable[[Tool], Tool]:
    """Publish a tool's output schema: the top-level keys of these types, and any further ones."""
    hints = {key: hint for kind in types for key, hint in get_type_hints(kind).items()} | keys
    # Nested types stay open, which keeps the schemas short.
    fields: dict[str, Any] = {
        key: (list if get_origin(hint) is list else dict if is_typeddict(hint) else hint, ...)
        for key, hint in hints.items()
    }

    def declare(tool: Tool) -> Tool:
        model = create_model(tool.__name__, __config__=ConfigDict(extra="allow"), **fields)
        tool.__annotations__["return"] = model
        return tool

    return declare


class Project:
    def __init__(
        self,
        place: PathLike,
        folder: PathLike | None = None,
        *,
        actors: Sequence[str] = (),
        warn: Callable[[str], None] | None = None,
        propose_only: bool = True,
    ) -> None:
        named = [*actors] or [os.environ.get("ADRL_ACTOR", "")]
        self.actors = [name.strip() for name in named if name.strip()] or [DEFAULT_ACTOR]
        self._place, self._folder = place, folder or os.environ.get("ADRL_DIR")
        self._warn = warn
        self.propose_only = propose_only
        # So that a broken config stops the server as it starts.
        self.records()

    def workspace(self) -> Workspace:
        """Opened for each call, since the config may have changed or the folder been made."""
        workspace = Workspace.around(_CALLER.get() or self._place, self._folder)
        workspace.warn = self._warn or workspace.warn
        return workspace

    @contextmanager
    def following(self, call_id: object) -> Iterator[None]:
        """Work in the work tree that Claude Code's hook saw this call come from, if it saw one."""
        token = _CALLER.set(take_note(f"call {call_id}") if call_id else "")
        try:
            yield
        finally:
            _CALLER.reset(token)

    def plans_epics(self) -> bool:
        """Whether there is an epic, settings for them, or an actor who has a role in one."""
        try:
            workspace = self.workspace().main()
            has_epics = bool(epic_ids(folder_of(workspace)))
        except AdrlError:
            return True
        is_set_up = bool(workspace.config.values.keys() & {"epics", "loop"})
        return has_epics or is_set_up or any(map(Rules().roles_of, self.actors))

    def catalog(self) -> Catalog:
        return Catalog(self.workspace())

    def records(self) -> SyncADRService:
        return SyncADRService(workspace=self.workspace())

    def epics(self) -> SyncEpicService:
        return SyncEpicService(workspace=self.workspace())

    def writing_as(self, actor: str | None, key: str | None) -> WriteOptions:
        if actor and actor not in self.actors:
            raise Refusal(
                "actor_not_allowed",
                f"This server may not act as {actor[:80]!r}, only as {', '.join(self.actors)}.",
                "Ask the user to do it, or to restart the server with `adrl mcp --actor NAME`.",
            )
        return {"actor": actor or self.actors[0], "key": key}


class Tools:
    """Each public method is a tool, and its docstring the description that a model reads."""

    def __init__(self, project: Project) -> None:
        self._project = project

"""Opens sessions on the epics. They live in the main work tree, wherever the caller stands."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self, Unpack

from lifecycle.core.adr.guards import Call
from lifecycle.core.epic.plan import LoopCall
from lifecycle.core.errors import AdrlError, BadInput, Refusal
from lifecycle.graph.link import GraphLink
from lifecycle.planning.session import EpicSession
from lifecycle.planning.turns import sendable
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.session import Session, WriteOptions, default_actor, writing


class Store:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace.main()
        self._caller = workspace
        self.workspace.after_write = GraphLink(self.workspace).on_write
        self.loop_call = _loop_call(self.workspace)

    def for_call(self, loop_call: LoopCall | None) -> Self:
        other = copy.copy(self)
        other.loop_call = loop_call
        return other

    @contextmanager
    def writing(self, **options: Unpack[WriteOptions]) -> Iterator[tuple[EpicSession, Call]]:
        """Epics, debt, handoffs and ADRs commit together when the block ends without an error."""
        self.workspace.config.section("epics", strict=True)
        with writing(self.workspace, **options) as (records, call):
            session = EpicSession(records, self.loop_call, self._caller)
            yield session, call
            session.save()

    @contextmanager
    def reading(self) -> Iterator[EpicSession]:
        with Catalog(self.workspace) as catalog:
            # Catching up also settles a change that was interrupted half way.
            catalog.refresh()
            yield EpicSession(Session(catalog), self.loop_call, self._caller)

    @contextmanager
    def naming_allowed(self, epic_id: str, op: str, actor: str | None) -> Iterator[None]:
        """Fill in an error's `allowed` with what this actor can send instead."""
        try:
            yield
        except (Refusal, BadInput) as error:
            error.allowed = []
            # In a new session, since the failed one may have moved the epic in memory.
            with suppress(AdrlError), self.reading() as session:
                actor = (actor or "").strip() or default_actor(self.workspace)
                signals = sendable(session, session.epic(epic_id), actor)
                error.allowed = [signal for signal in signals if signal != op]
            raise


def _loop_call(workspace: Workspace) -> LoopCall | None:
    """An agent that runs adrl itself is held to the same rules as its reply."""
    key, root = os.environ.get("ADRL_CALL"), os.environ.get("ADRL_ROOT")
    if not key or root != str(workspace.root):
        return None
    return LoopCall(os.environ.get("ADRL_EPIC", ""), os.environ.get("ADRL_OPTION", ""), key)

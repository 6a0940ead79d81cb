"""What the loop must remember about an epic if it is killed. It is kept out of the work tree."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from filelock import FileLock, Timeout
from pydantic import BaseModel

from lifecycle.core.errors import AdrlError
from lifecycle.git.private_state import read_state, state_folder, write_state
from lifecycle.planning.loop.replies import Action
from lifecycle.planning.loop.settings import LoopSettings
from lifecycle.planning.results import Json
from lifecycle.project.workspace import Workspace
from lifecycle.text.digests import digest

CHECKPOINT_VERSION: Final = 1


class Pending(BaseModel):
    """A reply that was received, and may be partly applied."""

    #: Each action's idempotency key is this, with its position.
    key: str
    role: str
    actor: str
    #: The option that the call was to evaluate, if it was a pass.
    option: str = ""
    actions: list[Action]
    #: What the agent said before its actions.
    prose: str = ""
    #: The length of the epic's history when the turn began.
    began_at: int


class Checkpoint(BaseModel):
    version: int = CHECKPOINT_VERSION
    turns: int = 0
    tokens: int = 0
    cost: float = 0
    #: The attempts that have failed since the signal with this step number.
    since: int = 0
    failures: int = 0
    refusal: Json | None = None
    #: The valid actions of a reply that also had wrong ones, which are None.
    kept: list[Action | None] = []
    #: The planner has met an escalation by choosing to decide again.
    is_redeciding: bool = False
    pending: Pending | None = None

    def follow(self, signal_step: int) -> None:
        """Forget what belongs to the time before the epic's latest signal."""
        if self.since != signal_step:
            self.since, self.failures, self.refusal = signal_step, 0, None
            self.kept, self.is_redeciding = [], False

    def limit_reached(self, limit: LoopSettings, role: str) -> str:
        if self.failures > limit.retries and self.refusal:
            times = "once" if self.failures == 1 else f"{self.failures} times in a row"
            return f"The {role} failed {times}. {self.refusal['message']}"
        if self.turns >= limit.max_turns:
            return f"The loop's cap of {limit.max_turns} turns is reached."
        if 0 < limit.max_tokens <= self.tokens:
            return f"The loop's budget of {limit.max_tokens} tokens is spent ({self.tokens} used)."
        if 0 < limit.max_cost <= self.cost:
            return f"The loop's cost budget of {limit.max_cost:g} is spent ({self.cost:g} used)."
        return ""


class Logbook:
    """One epic's checkpoint, lock and agent logs."""

    def __init__(self, workspace: Workspace, epic_id: str) -> None:
        # One repository may hold several projects.
        project = digest(os.fsencode(workspace.root), 4)
        name = f"loop/{epic_id}-{project}"
        self.folder = state_folder(workspace, name)
        self._epic_id = epic_id
        self._file = f"{name}/checkpoint.json"
        self._workspace = workspace

    @contextmanager
    def held(self) -> Iterator[Checkpoint]:
        try:
            lock = FileLock(self.folder / "lock").acquire(timeout=0)
        except Timeout:
            raise AdrlError(
                "loop_running",
                f"Another `adrl loop run` is working on {self._epic_id}.",
                "Let it finish, or name an epic in another lane.",
            ) from None
        with lock:
            yield self._load()

    def save(self, checkpoint: Checkpoint) -> None:
        write_state(self._workspace, self._file, json.dumps(checkpoint.model_dump()).encode())

    def clear(self) -> None:
        write_state(self._workspace, self._file, None)

    def _load(self) -> Checkpoint:
        if (data := read_state(self._workspace, self._file)) is None:
            return Checkpoint()
        try:
            values = json.loads(data)
            if values["version"] > CHECKPOINT_VERSION:
                message = f"{self._file} was left by a newer adrl (version {values['version']})."
                raise AdrlError("newer_format", message, "Upgrade adr-lifecycle.")
            return Checkpoint.model_validate(values)
        except (ValueError, KeyError, TypeError):
            self._workspace.warn(f"{self._file} is damaged, so the loop's counts start again.")
            return Checkpoint()

"""What the loop must remember about an epic if it is killed. It is kept out of the work tree."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final

from filelock import FileLock, Timeout
from pydantic import BaseModel

from lifecycle.core.errors import AdrlError
from lifecycle.planning.loop.replies import Action
from lifecycle.project.files import write_atomically
from lifecycle.project.workspace import Workspace

CHECKPOINT_VERSION: Final = 1


class Pending(BaseModel):
    """A reply that was received, and may be partly applied."""

    #: Each action's idempotency key is this, with its position.
    key: str
    role: str
    actor: str
    actions: list[Action]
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
    refusal: dict[str, Any] | None = None
    pending: Pending | None = None


class Logbook:
    """One epic's checkpoint, lock and agent logs."""

    def __init__(self, workspace: Workspace, epic_id: str) -> None:
        # One repository may hold several projects.
        project = hashlib.blake2b(os.fsencode(workspace.root), digest_size=4).hexdigest()
        self.folder = workspace.state_dir / "loop" / f"{epic_id}-{project}"
        self._epic_id = epic_id
        self._file = self.folder / "checkpoint.json"
        self._warn = workspace.warn

    @contextmanager
    def held(self) -> Iterator[Checkpoint]:
        self.folder.mkdir(parents=True, exist_ok=True)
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
        write_atomically(self._file, json.dumps(checkpoint.model_dump()).encode())

    def clear(self) -> None:
        self._file.unlink(missing_ok=True)

    def _load(self) -> Checkpoint:
        try:
            values = json.loads(self._file.read_bytes())
            if values["version"] > CHECKPOINT_VERSION:
                message = f"{self._file} was left by a newer adrl (version {values['version']})."
                raise AdrlError("newer_format", message, "Upgrade adr-lifecycle.")
            return Checkpoint.model_validate(values)
        except FileNotFoundError:
            return Checkpoint()
        except (ValueError, KeyError, TypeError):
            self._warn(f"{self._file} is damaged, so the loop's counts start again.")
            return Checkpoint()

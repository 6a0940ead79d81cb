"""What every write shares: who is calling, the session, the key, and the result."""

import datetime as dt
import getpass
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Final, NamedTuple, TypedDict, Unpack

from lifecycle.core.adr.case import Call
from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.table import ADR_TABLE
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.git.run import run_git
from lifecycle.project.files import is_valid_text
from lifecycle.project.workspace import Workspace
from lifecycle.records.session import Session, open_session

_MAX_NAME_CHARS: Final = 500


class WriteOptions(TypedDict, total=False):
    actor: str | None
    #: A write with a key that was seen before does nothing, and returns the first one's record.
    key: str | None
    dry_run: bool


class Outcome(NamedTuple):
    record: ADREntity
    changed: bool
    #: The other records that changed with it, such as retired predecessors.
    others: tuple[ADREntity, ...] = ()
    warnings: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return document_of(self.record) | {
            "changed": self.changed,
            "also_changed": [other.id for other in self.others],
            "warnings": list(self.warnings),
        }


def document_of(record: ADREntity) -> dict[str, Any]:
    """The record as `show --json` prints it."""
    return record.model_dump(mode="json") | {
        "file": record.path,
        "supersedes": record.targets(LinkKind.SUPERSEDES),
        "superseded_by": record.targets(LinkKind.SUPERSEDED_BY),
    }


@contextmanager
def writing(
    workspace: Workspace, **options: Unpack[WriteOptions]
) -> Iterator[tuple[Session, Call]]:
    """Hold the lock; commit if the block ends without an error."""
    if unknown := options.keys() - WriteOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    actor = _short("actor", (options.get("actor") or "").strip() or default_actor(workspace))
    key = _short("key", options.get("key") or "")
    reserved = reserved_events(workspace)
    with open_session(workspace, dry_run=options.get("dry_run", False)) as session:
        # Read under the lock, so that histories are in the order of their times.
        now = dt.datetime.now().astimezone().replace(microsecond=0)
        yield session, Call(actor, now, key, reserved=reserved)


def default_actor(workspace: Workspace) -> str:
    if actor := os.environ.get("ADRL_ACTOR", "").strip():
        return actor
    with suppress(AdrlError):
        place = next(path for path in (workspace.root, *workspace.root.parents) if path.is_dir())
        if actor := run_git(place, "config", "user.name").decode(errors="replace").strip():
            return actor
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


def derived_key(kind: str, *parts: object) -> str:
    """A key for callers that retry without giving one."""
    return f"{kind}-{hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()}"


def _short(name: str, value: str) -> str:
    if len(value) > _MAX_NAME_CHARS or not is_valid_text(value):
        message = f"`{name}` must be valid text of at most {_MAX_NAME_CHARS} characters."
        raise BadInput("bad_input", message, "Use a short name.")
    return value


def reserved_events(workspace: Workspace) -> dict[str, list[str]]:
    permissions = workspace.config.section("permissions")
    events = [*ADR_TABLE.events, "verdict"]
    for event in permissions.values:
        if event not in events:
            raise permissions.invalid(event, f"the name of an event: {', '.join(events)}")
    return {event: permissions.texts(event) for event in permissions.values}

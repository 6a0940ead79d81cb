"""What every write shares: who is calling, the session, the key, and the result."""

import datetime as dt
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Final, TypedDict, Unpack

from lifecycle.core.adr.case import Call
from lifecycle.core.adr.checking import checked_draft
from lifecycle.core.adr.record import Record
from lifecycle.core.adr.table import ADR_TABLE
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.git.run import run_git
from lifecycle.project.files import is_valid_text
from lifecycle.project.workspace import Workspace
from lifecycle.records.session import Session, open_session
from lifecycle.text.digests import digest

if TYPE_CHECKING:
    from lifecycle.core.adr.model import ADREntity

_MAX_NAME_CHARS: Final = 500


class WriteOptions(TypedDict, total=False):
    actor: str | None
    #: A write with a key that was seen before does nothing, and returns the first one's record.
    key: str | None
    dry_run: bool


class Outcome:
    """What a write did. Our own code reads `stored` and `also_stored`, which need no pydantic."""

    __slots__ = ("also_stored", "changed", "stored", "warnings")

    def __init__(
        self,
        record: "Record | ADREntity",
        changed: bool,
        others: "Sequence[Record | ADREntity]" = (),
        warnings: tuple[str, ...] = (),
    ) -> None:
        self.stored = checked_draft(record)
        self.changed = changed
        self.also_stored = tuple(map(checked_draft, others))
        self.warnings = warnings

    @property
    def record(self) -> "ADREntity":
        return entities([self.stored])[0]

    @property
    def others(self) -> "tuple[ADREntity, ...]":
        """The other records that changed with it, such as retired predecessors."""
        return tuple(entities(self.also_stored))

    def as_json(self) -> dict[str, Any]:
        """The record as `show --json` prints it, and what happened to it."""
        return self.stored.as_json() | {
            "file": self.stored.path,
            "supersedes": self.stored.targets(LinkKind.SUPERSEDES),
            "superseded_by": self.stored.targets(LinkKind.SUPERSEDED_BY),
            "changed": self.changed,
            "also_changed": [other.id for other in self.also_stored],
            "warnings": list(self.warnings),
        }

    # Callers unpack, compare and copy it as they would a named tuple.
    def _replace(self, **changes: Any) -> "Outcome":
        return Outcome(**self._parts() | changes)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.record, self.changed, self.others, self.warnings))

    def __getitem__(self, index: int) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Outcome) and self._parts() == other._parts()

    def __repr__(self) -> str:
        return f"Outcome({', '.join(f'{k}={v!r}' for k, v in self._parts().items())})"

    def _parts(self) -> dict[str, Any]:
        records = {"record": self.stored, "others": self.also_stored}
        return records | {"changed": self.changed, "warnings": self.warnings}


def entities(records: Sequence[Record]) -> "list[ADREntity]":
    from lifecycle.core.adr.model import as_entity

    return list(map(as_entity, records))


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
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


def derived_key(kind: str, *parts: object) -> str:
    """A key for callers that retry without giving one."""
    return f"{kind}-{digest(json.dumps(parts), 8)}"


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

"""The inbox's file in the clone's private state: its format, and changing it under the lock."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final, Literal, NamedTuple

from lifecycle.core.errors import BadInput
from lifecycle.git.private_state import find_state, write_state
from lifecycle.project.files import write_failure
from lifecycle.project.lock import writer_lock
from lifecycle.project.workspace import Workspace
from lifecycle.service.inbox.items import Item
from lifecycle.text.digests import digest

VERSION: Final = 1

State = Literal["waiting", "kept", "dropped"]


class Entry(NamedTuple):
    item: Item
    state: State = "waiting"
    #: The ids of every event that gave this item, and the wording of every title that it had.
    aliases: tuple[str, ...] = ()
    #: The record that a kept item became, or was merged into.
    record: str = ""


Entries = dict[str, Entry]


def read(workspace: Workspace) -> Entries:
    """Every entry by its item's id, oldest first. A damaged file is named and passed over."""
    return _load(workspace)[0]


@contextmanager
def changing(workspace: Workspace) -> Iterator[Entries]:
    """The entries, under the writers' lock. They are saved if the block ends without an error."""
    with writer_lock(workspace):
        before, damaged = _load(workspace)
        entries = dict(before)
        yield entries
        if entries == before:
            return
        name = _file_name(workspace)
        body = {"version": VERSION, "items": [_row(entry) for entry in entries.values()]}
        try:
            if damaged:
                write_state(workspace, f"{name}.damaged-{os.urandom(3).hex()}", damaged)
            write_state(workspace, name, json.dumps(body).encode())
        except OSError as error:
            raise write_failure(error) from None


def _file_name(workspace: Workspace) -> str:
    # Scopes are relative to the root, so each project in a repository has an inbox of its own.
    inside = os.path.relpath(workspace.root, workspace.git.top) if workspace.git else "."
    hashed = digest(os.fsencode(inside), 6)
    return "inbox.json" if inside == "." else f"inbox-{hashed}.json"


def _load(workspace: Workspace) -> tuple[Entries, bytes]:
    """The entries, and the file's content if it is damaged."""
    if (file := find_state(workspace, _file_name(workspace))) is None:
        return {}, b""
    try:
        data = file.read_bytes()
    except OSError as error:
        message = f"Cannot read {file}: {error.strerror}."
        raise BadInput("unreadable_file", message, "Check its permissions.") from None
    try:
        stored = json.loads(data)
        if (version := stored["version"]) <= VERSION:
            return {entry.item.id: entry for entry in map(_entry, stored["items"])}, b""
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        workspace.warn(f"{file} is damaged, so the inbox starts empty. Its text will be kept.")
        return {}, data
    raise BadInput(
        "newer_format",
        f"{file} has version {version}; this adrl reads up to {VERSION}.",
        "Upgrade adr-lifecycle.",
    )


def _row(entry: Entry) -> dict[str, Any]:
    fields = entry.item._asdict().items()
    said = {name: value for name, value in fields if value != Item._field_defaults.get(name)}
    return entry._asdict() | {"item": said}


def _entry(row: dict[str, Any]) -> Entry:
    stored = row["item"].items()
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stored}
    for name, value in fields.items():
        default = Item._field_defaults.get(name, "")
        if not isinstance(value, int | float if isinstance(default, float) else type(default)):
            raise TypeError(name)
    aliases = tuple(row["aliases"])
    return Entry(Item(**fields), row["state"], aliases, row["record"])

"""The inbox's file: where it is, its format, and changing it under a lock.

It normally lives in the git folder. A sandbox may make that read-only, so there is a second place.
Readers merge both, and for each item the higher revision wins.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Final, Literal, NamedTuple

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.config import user_cache_folder
from lifecycle.project.files import write_atomically, write_failure
from lifecycle.project.workspace import Workspace
from lifecycle.service.inbox.items import Item

VERSION: Final = 1

State = Literal["waiting", "kept", "dropped"]


class Entry(NamedTuple):
    item: Item
    state: State = "waiting"
    #: The ids of every event that gave this item, and the wording of every title that it had.
    aliases: tuple[str, ...] = ()
    #: The record that a kept item became, or was merged into.
    record: str = ""
    revision: int = 0


Entries = dict[str, Entry]


def read(workspace: Workspace) -> Entries:
    """Every entry by its item's id, oldest first. A damaged file is named and passed over."""
    entries: Entries = {}
    for file in _files(workspace):
        found = _read_file(file)
        if found is None:
            workspace.warn(f"{file} is damaged, so its inbox items are left out.")
        for entry in found or ():
            known = entries.get(entry.item.id)
            if not known or _precedence(entry) > _precedence(known):
                entries[entry.item.id] = entry
    return entries


def _precedence(entry: Entry) -> tuple[int, bool]:
    return entry.revision, entry.state != "waiting"


@contextmanager
def changing(workspace: Workspace) -> Iterator[Entries]:
    """The entries, under a lock. Changes are saved if the block ends without an error."""
    with _locked(workspace) as file:
        before = read(workspace)
        entries = dict(before)
        yield entries
        if entries == before:
            return
        rows = [
            _row(entry._replace(revision=entry.revision + (entry != before.get(name))))
            for name, entry in entries.items()
        ]
        try:
            if _read_file(file) is None:
                os.replace(file, file.with_suffix(f".damaged-{os.urandom(3).hex()}"))
            write_atomically(file, json.dumps({"version": VERSION, "items": rows}).encode())
        except OSError as error:
            raise write_failure(error) from None


def _files(workspace: Workspace) -> list[Path]:
    git = workspace.git
    if git is None:
        return [workspace.state_dir / "inbox.json"]
    # Scopes are relative to the root, so each project in a repository has an inbox of its own.
    inside = os.path.relpath(workspace.root, git.top)
    name = "inbox.json" if inside == "." else f"inbox-{_digest(inside)}.json"
    spare = user_cache_folder() / "clones" / _digest(str(git.common_dir))
    return [workspace.state_dir / name, spare / name]


def _digest(path: str) -> str:
    return hashlib.blake2b(os.fsencode(path), digest_size=10).hexdigest()


@contextmanager
def _locked(workspace: Workspace) -> Iterator[Path]:
    """Locks every place that can be written, and gives the first."""
    from filelock import FileLock, Timeout

    seconds = workspace.config.number("lock_timeout", 60)
    writable, failures = [], []
    with ExitStack() as locks:
        for file in _files(workspace):
            try:
                file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = FileLock(file.with_suffix(".lock"))
                locks.enter_context(lock.acquire(timeout=seconds, poll_interval=0.02))
                writable.append(file)
            except Timeout:
                message = f"Another writer has held the inbox for more than {seconds:g} s."
                raise AdrlError("lock_timeout", message, "Retry.") from None
            except OSError as error:
                failures.append(error)
        if not writable:
            raise write_failure(failures[0])
        yield writable[0]


def _row(entry: Entry) -> dict[str, Any]:
    fields = entry.item._asdict().items()
    said = {name: value for name, value in fields if value != Item._field_defaults.get(name)}
    return entry._asdict() | {"item": said}


def _read_file(file: Path) -> list[Entry] | None:
    """None if it is damaged."""
    try:
        stored = json.loads(file.read_bytes())
        if (version := stored["version"]) <= VERSION:
            return [_entry(row) for row in stored["items"]]
    except OSError:
        return []
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None
    raise BadInput(
        "newer_format",
        f"{file} has version {version}; this adrl reads up to {VERSION}.",
        "Upgrade adr-lifecycle.",
    )


def _entry(row: dict[str, Any]) -> Entry:
    stored = row["item"].items()
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stored}
    for name, value in fields.items():
        default = Item._field_defaults.get(name, "")
        if not isinstance(value, int | float if isinstance(default, float) else type(default)):
            raise TypeError(name)
    aliases = tuple(row["aliases"])
    return Entry(Item(**fields), row["state"], aliases, row["record"], int(row["revision"]))

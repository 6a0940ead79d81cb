"""What people said and approved, held for a model to read. Light enough for every prompt.

Each event is a small file that is private to the clone, so that a hook never waits for a lock.
"""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, Literal, NamedTuple

from lifecycle.capture.inbox import own_name
from lifecycle.project.files import digest, writing_files
from lifecycle.project.private_state import find_states, read_answers, write_first
from lifecycle.project.workspace import Workspace

KEPT_SECONDS: Final = 7 * 24 * 3600
MOST_EVENTS: Final = 500
#: A newer format gets another suffix, and its files are left for the release that wrote them.
_SUFFIX: Final = ".v1.json"


class Turn(NamedTuple):
    """One thing that a person said or approved, or one file. It is redacted and short."""

    #: An `item` is what no person said: it is never noted, and is only quoted in the inbox.
    kind: Literal["prompt", "answer", "plan", "file", "item"]
    text: str
    #: The agent's words that it answers. For a file, its name and what is known of it.
    offer: str = ""
    #: Its conversation; for a file its task, and for an item its id.
    session: str = ""
    date: str = ""

    @property
    def key(self) -> str:
        return digest("\n".join(self[:4]).encode(errors="replace"), 8)

    def shown(self) -> str:
        """As the inbox quotes it."""
        if self.kind not in ("prompt", "answer"):
            return self.text
        return f"Agent: {self.offer}\n\nPerson: {self.text}" if self.offer else self.text


def ends_of(text: str, start: int, end: int) -> str:
    """The text without its middle, where it is too long. Redact it first."""
    if len(text) <= start + end:
        return text
    last = text[-end:].partition(" ")[2] if end else ""
    return f"{text[:start].rpartition(' ')[0] or text[:start]} … {last}".strip()


def note(workspace: Workspace, turns: Sequence[Turn]) -> None:
    """Keep the turns for a week, or until they are read. Raises `OSError`."""
    name = f"{own_name(workspace, 'digest')}/{time.time_ns()}-{turns[0].key}{_SUFFIX}"
    write_first(workspace, name, json.dumps([turn._asdict() for turn in turns]).encode())
    _files(workspace)


def hold(workspace: Workspace, turns: Sequence[Turn], *, dry_run: bool = False) -> int:
    """Note the turns that no model has read, and say how many they are."""
    read, held = _answered(workspace), {turn.key for turn in waiting(workspace)}
    unread = [turn for turn in turns if turn.key not in read]
    if (new := [turn for turn in unread if turn.key not in held]) and not dry_run:
        with writing_files():
            note(workspace, new)
    return len(unread)


def waiting(workspace: Workspace) -> list[Turn]:
    """Oldest first, and each once."""
    found = {turn.key: turn for _, turns in _read(workspace) for turn in turns}
    read = _answered(workspace) if found else ()
    return [turn for key, turn in found.items() if key not in read]


def forget(workspace: Workspace, keys: Iterable[str]) -> None:
    """Delete the events whose turns are all read, with these. A sandbox may be unable to."""
    read = _answered(workspace).union(keys)
    _remove(file for file, turns in _read(workspace) if all(turn.key in read for turn in turns))


def _answered(workspace: Workspace) -> set[str]:
    """The note on each answered `capture` request is the keys of its turns."""
    return {key for keys in read_answers(workspace).get("capture", {}).values() for key in keys}


def _read(workspace: Workspace) -> Iterator[tuple[Path, list[Turn]]]:
    for file in _files(workspace):
        with suppress(OSError, ValueError, TypeError):
            turns = [Turn(**row) for row in json.loads(file.read_bytes())]
            if all(isinstance(field, str) for turn in turns for field in turn):
                yield file, turns


def _files(workspace: Workspace) -> list[Path]:
    """Oldest first. Those that are too old, or too many, are deleted."""
    name = own_name(workspace, "digest")
    files = sorted(find_states(workspace, f"{name}/*{_SUFFIX}"), key=lambda file: file.name)
    oldest = str(time.time_ns() - KEPT_SECONDS * 10**9)
    kept = [file for file in files[-MOST_EVENTS:] if file.name > oldest]
    _remove(files[: len(files) - len(kept)])
    return kept


def _remove(files: Iterable[Path]) -> None:
    for file in files:
        with suppress(OSError):
            file.unlink()

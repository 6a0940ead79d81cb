"""Which records a conversation has been shown: one empty file each, in the cache."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Final

from lifecycle.integrations.claude.payload import Payload, text_at
from lifecycle.integrations.claude.quoting import quoted, size
from lifecycle.project.workspace import Workspace
from lifecycle.records.views import Summary
from lifecycle.text.digests import digest

_KEPT_SECONDS: Final = 30 * 24 * 3600


class Conversation:
    """Without a cache that can be written, records are repeated and never withheld."""

    def __init__(self, workspace: Workspace, payload: Payload) -> None:
        session = text_at(payload, "session_id")
        # A subagent shares the session's id but not its context.
        name = f"{session}/{text_at(payload, 'agent_id')}".encode(errors="replace")
        self._all = workspace.cache_dir / "conversations"
        self._folder = self._all / digest(name, 12)
        self._is_known = bool(session)

    def shown(self) -> list[str]:
        try:
            return [bytes.fromhex(name).decode() for name in os.listdir(self._folder)]
        except (OSError, ValueError):
            return []

    def claim(self, record_id: str) -> bool:
        """Whether this is the first showing. Parallel reads race here, and one wins."""
        if self._is_known:
            with suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                try:
                    (self._folder / record_id.encode().hex()).touch(exist_ok=False)
                except FileExistsError:
                    return False
        return True

    def forget(self) -> None:
        _remove(self._folder)

    def forget_old_ones(self) -> None:
        with suppress(OSError):
            for folder in self._all.iterdir():
                if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                    _remove(folder)


def _remove(folder: Path) -> None:
    from shutil import rmtree

    rmtree(folder, ignore_errors=True)


def first_showings(
    records: Iterable[Summary], conversation: Conversation, room: int
) -> tuple[list[str], int]:
    """The lines to show, and how many did not fit. Those come with the next event."""
    lines, left_out = [], 0
    for record in records:
        parts = ("why",) if record["status"] == "rejected" else ("decision", "caveats", "scope")
        forms = (quoted(record, *parts, "inferred"), quoted(record, "inferred"))
        fitting = (line for line in forms if size(line) <= room)
        if (line := next(fitting, None)) is None:
            left_out += 1
        elif conversation.claim(record["id"]):
            lines.append(line)
            room -= size(line)
    return lines, left_out

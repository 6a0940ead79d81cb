"""What one hook call leaves for the next in the same conversation: small files in the cache.

Without a cache that can be written, replies are read without the message that they answer.
"""

import os
import time
import zlib
from contextlib import suppress

from lifecycle.project.user_folders import cache_folder

#: Options and questions come at the end of a message.
_KEPT_CHARS = 8_000
_MOST_CHARS = 200_000
_KEPT_SECONDS = 7 * 24 * 3600
#: Edits that come later than this after a decision are about something else.
_SCOPE_SECONDS = 3600


class Turns:
    def __init__(self, payload: dict[str, object]) -> None:
        session = str(payload.get("session_id") or "")
        project = os.environ.get("CLAUDE_PROJECT_DIR") or str(payload.get("cwd"))
        name = "".join(filter(str.isalnum, session))[:40]
        check = zlib.crc32(f"{project}\n{session}".encode(errors="replace"))
        self._folder = os.path.join(cache_folder(), "turns")
        self._start = os.path.join(self._folder, f"{name}-{check:08x}") if session else ""

    def previous_message(self) -> str:
        return self._read("said")

    def note_message(self, message: str) -> None:
        """Keep the end of the agent's messages, redacted, until the person has replied."""
        from detectors.redaction import redact

        if not os.path.exists(f"{self._start}.said"):
            self._forget_old_ones()
        said = f"{self.previous_message()}\n\n{redact(message[-_MOST_CHARS:])}".strip()
        self._write("said", said[-_KEPT_CHARS:])

    def forget_message(self) -> None:
        if self.previous_message():
            self._write("said", "")

    def note_edit(self, path: str) -> None:
        self._write("edited", f"{path}\n", append=True)

    def has_edits(self) -> bool:
        return os.path.exists(f"{self._start}.edited")

    def take_edits(self) -> list[str]:
        return list(dict.fromkeys(self._take("edited").splitlines()))

    def await_scope(self, name: str) -> None:
        """Remember an inbox item or a record whose scope is the code that is edited next."""
        self._write("unscoped", "\n".join([*self.unscoped(), name]))

    def unscoped(self) -> list[str]:
        with suppress(OSError):
            if time.time() - os.path.getmtime(f"{self._start}.unscoped") < _SCOPE_SECONDS:
                return self._read("unscoped").splitlines()
        return []

    def take_unscoped(self) -> list[str]:
        ids = self.unscoped()
        self._take("unscoped")
        return ids

    def begin_work(self, state: str) -> None:
        """Remember how the project stood before the turn's first command or edit."""
        self._write("before", state)

    def is_at_work(self) -> bool:
        return not self._start or os.path.exists(f"{self._start}.before")

    def note_told(self, findings: list[str]) -> None:
        self._write("told", "".join(f"\n{each}" for each in findings), append=True)

    def end_work(self) -> list[str]:
        """The lines of `begin_work`, then those of `note_told`."""
        return (self._take("before") + self._take("told")).split("\n")

    def hold_for_agent(self, text: str) -> None:
        self._write("untold", text)

    def has_untold(self) -> bool:
        return os.path.exists(f"{self._start}.untold")

    def take_untold(self) -> str:
        return self._take("untold")

    def _read(self, kind: str) -> str:
        with suppress(OSError), open(f"{self._start}.{kind}", "rb") as file:
            return file.read().decode(errors="replace") if self._start else ""
        return ""

    def _take(self, kind: str) -> str:
        text = self._read(kind)
        if text:
            with suppress(OSError):
                os.remove(f"{self._start}.{kind}")
        return text

    def _write(self, kind: str, text: str, *, append: bool = False) -> None:
        if self._start:
            with suppress(OSError):
                os.makedirs(self._folder, mode=0o700, exist_ok=True)
                with open(f"{self._start}.{kind}", "ab" if append else "wb") as file:
                    file.write(text.encode(errors="replace"))

    def _forget_old_ones(self) -> None:
        with suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                    os.remove(entry)

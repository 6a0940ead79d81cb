"""A hook may not fail aloud, so its causes go to a log that `adrl doctor` shows."""

import datetime as dt
import sys
from contextlib import suppress
from typing import Final

from lifecycle.core.errors import AdrlError
from lifecycle.project.hook_log import hook_log
from lifecycle.project.workspace import PathLike

_MAX_LOG_BYTES: Final = 100_000
_LINE_CHARS: Final = 500


def log_failure(error: BaseException, event: str, place: PathLike) -> None:
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, AdrlError):
        cause = f"{error.message} {error.hint}"
    words = " ".join(f"{event[:40]}: {cause[:_LINE_CHARS]}".split())
    line = "".join(character if character.isprintable() else "?" for character in words)
    log = hook_log(place)
    with suppress(OSError):
        log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if log.exists() and log.stat().st_size > _MAX_LOG_BYTES:
            log.write_bytes(log.read_bytes()[-_MAX_LOG_BYTES // 2 :].partition(b"\n")[2])
        with log.open("a", encoding="utf-8") as file:
            file.write(f"{dt.datetime.now().astimezone().isoformat(timespec='seconds')} {line}\n")
    print(f"adrl hook: {line}", file=sys.stderr)

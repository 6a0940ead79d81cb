"""A hook's payload, the project that it is about, and the notes and log that it leaves."""

import datetime as dt
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.repository import find_repository
from lifecycle.project.workspace import PathLike, Workspace, hook_log

Payload = dict[str, Any]


_MAX_LOG_BYTES: Final = 100_000
_LINE_CHARS: Final = 500


def text_at(payload: Payload, key: str) -> str:
    return str(_at(payload, key, str) or "")


def object_at(payload: Payload, key: str) -> Payload:
    return dict(_at(payload, key, dict) or {})


def objects_at(payload: Payload, key: str) -> list[Payload]:
    return [item for item in _at(payload, key, list) or () if isinstance(item, dict)]


def _at(payload: Payload, key: str, kind: type) -> Any:
    value = payload.get(key)
    if value is not None and not isinstance(value, kind):
        message = f"The hook's `{key}` is a {type(value).__name__}, not a {kind.__name__}."
        raise BadInput("bad_hook_input", message)
    return value


def workspace_for(payload: Payload, folder: str | None = None, file: str = "") -> Workspace:
    """A file in another work tree is bound by the records there, wherever the agent stands."""
    place = place_for(payload)
    if file:
        holder = next((str(each) for each in Path(file).parents if os.path.isdir(each)), place)
        place = holder if _is_other_worktree(holder, place) else place
    return Workspace.around(place, folder or os.environ.get("ADRL_DIR"))


def place_for(payload: Payload) -> str:
    """The agent's `cwd` follows it into a worktree, but also out of the project."""
    # Another host may have been started by Claude Code, and so have inherited the variable.
    project = None if "host" in payload else os.environ.get("CLAUDE_PROJECT_DIR")
    cwd = payload.get("cwd")
    place = cwd if isinstance(cwd, str) and os.path.isdir(cwd) else project or os.getcwd()
    return project if project and not _is_other_worktree(place, project) else place


def _is_other_worktree(place: str, project: str) -> bool:
    here, home = (find_repository(Path(os.path.realpath(path))) for path in (place, project))
    return bool(here and home and here.common_dir == home.common_dir and here.top != home.top)


def log_failure(error: BaseException, event: str, place: PathLike) -> None:
    from detectors.redaction import redact

    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, AdrlError):
        cause = f"{error.message} {error.hint}"
    words = " ".join(f"{event[:40]}: {redact(cause)[:_LINE_CHARS]}".split())
    line = "".join(character if character.isprintable() else "?" for character in words)
    log = hook_log(place)
    with suppress(OSError):
        log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if log.exists() and log.stat().st_size > _MAX_LOG_BYTES:
            log.write_bytes(log.read_bytes()[-_MAX_LOG_BYTES // 2 :].partition(b"\n")[2])
        with log.open("a", encoding="utf-8") as file:
            file.write(f"{dt.datetime.now().astimezone().isoformat(timespec='seconds')} {line}\n")
    print(f"adrl hook: {line}", file=sys.stderr)

"""Where state files are, the stamp that each carries, and how old it is."""

import datetime as dt
import re
from pathlib import Path
from typing import Final, NamedTuple

from detectors.text import counted
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.files import read_text
from lifecycle.project.guard import require_own_kind
from lifecycle.project.history import History
from lifecycle.project.repository import require_checked_out
from lifecycle.project.workspace import Workspace

DEFAULT_PATH: Final = ".hestai/context/current_state.oct"
STATE_TYPE: Final = "ADRL_CURRENT_STATE"
STATE_VERSION: Final = 1
SUFFIXES: Final = {"octave": ".oct", "json": ".json", "markdown": ".md"}

_SUFFIX: Final = re.compile(r"(?:\.oct\.md|\.[^./]+)?$")
#: The stamp comes first in every format, before any text that someone else wrote.
_HEAD_CHARS: Final = 1000

_MAX_AGE_HOURS: Final = 24
#: How far another machine's clock may run ahead of this one.
_CLOCK_SKEW_HOURS: Final = 0.25


class StateFile(NamedTuple):
    path: Path
    #: Relative to the project's root.
    name: str
    format: str

    def require_replaceable(self, root: Path) -> None:
        require_checked_out(self.path)
        require_own_kind(self.path, root, "state file", is_of_kind=True)
        read_stamp(self.path)  # Refuses a newer format.
        is_named_so = re.fullmatch(r"current_state(\.oct|\.json|\.md)+", self.path.name)
        is_occupied = self.path.exists() and self.path.stat().st_size > 0
        if is_occupied and not (is_named_so or is_state(self.path)):
            raise BadInput(
                "not_a_state_file",
                f"{self.name} exists and was not written by `adrl clock-in`, so it was left alone.",
                "Choose another path, or delete the file first.",
            )


class Stamp(NamedTuple):
    generated_at: dt.datetime
    commit: str | None


def state_file(workspace: Workspace, path: str = "", format: str = "") -> StateFile:
    """The configured file, unless another is named. A format alone changes the suffix."""
    settings = workspace.config.section("state")
    if settings.text("format", "octave") not in SUFFIXES:
        raise settings.invalid("format", f"one of {', '.join(SUFFIXES)}")
    if not path:
        path = settings.text("path") or _as(settings.text("format", "octave"), DEFAULT_PATH)
        own_format = settings.text("format") or _format_of(path)
        path = path if format in ("", own_format) else _as(format, path)
        format = format or own_format
    try:
        file = workspace.path(path)
    except BadInput as error:
        code = "bad_state_path" if error.code == "protected_path" else error.code
        raise BadInput(code, error.message, error.hint) from None
    name = file.relative_to(workspace.root)
    if file.is_dir():
        message = f"The state cannot be kept at {path}: that is a folder."
        raise BadInput("bad_state_path", message, f"Name a file, such as {DEFAULT_PATH}.")
    return StateFile(file, name.as_posix(), format or _format_of(path))


def kept_files(workspace: Workspace) -> list[StateFile]:
    """The configured file and its forms in the other formats, of those that adrl wrote."""
    files = (state_file(workspace, format=format) for format in ("", *SUFFIXES))
    return [file for file in dict.fromkeys(files) if is_state(file.path)]


def is_state(path: Path) -> bool:
    return _field("type", _head(path)) == STATE_TYPE


def read_stamp(path: Path) -> Stamp | None:
    """None if the file has no time that can be read."""
    head = _head(path)
    version = _field("version", head)
    if _field("type", head) == STATE_TYPE and version.isdecimal() and int(version) > STATE_VERSION:
        raise BadInput(
            "newer_format",
            f"{path} has format version {version}; this adrl reads up to {STATE_VERSION}.",
            "Upgrade adr-lifecycle.",
        )
    try:
        generated_at = dt.datetime.fromisoformat(_field("generated_at", head)).astimezone(dt.UTC)
    except (ValueError, OverflowError):
        return None
    commit = _field("commit", head)
    return Stamp(generated_at, commit if re.fullmatch("[0-9a-f]{7,64}", commit) else None)


def _head(path: Path) -> str:
    try:
        return read_text(path)[:_HEAD_CHARS] if path.is_file() else ""
    except AdrlError:
        return ""


def _field(key: str, head: str) -> str:
    """From `KEY::"value"`, `"key": "value"` or `key: value`, however a formatter left them."""
    found = re.search(rf"""(?:^|[{{,])[ \t]*"?{key}"?::? *["']?([\w:+.-]+)""", head, re.I | re.M)
    return found[1] if found else ""


def _as(format: str, path: str) -> str:
    return _SUFFIX.sub(SUFFIXES[format], path, count=1)


def _format_of(path: str) -> str:
    name = path.lower()
    if name.endswith(".json"):
        return "json"
    is_markdown = name.endswith((".md", ".markdown")) and not name.endswith(".oct.md")
    return "markdown" if is_markdown else "octave"


class Freshness(NamedTuple):
    path: str
    #: One of fresh, old, missing, unreadable and future.
    condition: str
    max_age_hours: float
    generated_at: str | None = None
    age_hours: float | None = None
    commit: str | None = None
    commits_behind: int | None = None

    @property
    def is_stale(self) -> bool:
        return self.condition != "fresh"

    @property
    def message(self) -> str:
        age = _spoken(self.age_hours or 0)
        finding = {
            "fresh": f"is fresh: {age} old",
            "old": f"is stale: {age} old",
            "missing": "is missing",
            "unreadable": "holds no time that can be read",
            "future": f"is dated in the future ({self.generated_at})",
        }[self.condition]
        if self.commits_behind is not None:
            finding += f" and {counted(self.commits_behind, 'commit')} behind"
        elif self.commit:
            finding += f", and made at commit {self.commit[:7]}, which is not known here"
        return f"{self.path} {finding}." + (" Run `adrl clock-in`." if self.is_stale else "")

    def as_json(self) -> dict[str, object]:
        return {"stale": self.is_stale, **self._asdict(), "message": self.message}


def freshness(workspace: Workspace, *, max_age_hours: float | None = None) -> Freshness:
    """Of the newest state file that the project keeps."""
    limit = max_age_hours
    if limit is None:
        limit = workspace.config.section("state").number("max_age_hours", _MAX_AGE_HOURS)
    files = kept_files(workspace) or [state_file(workspace)]
    stamps = {file.name: stamp for file in files if (stamp := read_stamp(file.path))}
    if not stamps:
        condition = "unreadable" if files[0].path.exists() else "missing"
        return Freshness(files[0].name, condition, limit)
    name, stamp = max(stamps.items(), key=lambda item: item[1].generated_at)
    age = (dt.datetime.now(dt.UTC) - stamp.generated_at) / dt.timedelta(hours=1)
    return Freshness(
        name,
        "old" if age > limit else "future" if age < -_CLOCK_SKEW_HOURS else "fresh",
        limit,
        stamp.generated_at.isoformat(),
        round(age, 2),
        stamp.commit,
        _commits_since(workspace, stamp.commit) if stamp.commit else None,
    )


def _commits_since(workspace: Workspace, commit: str) -> int | None:
    try:
        return int(History(workspace).git("rev-list", "--count", f"{commit}..HEAD", "--"))
    except AdrlError:
        return None


def _spoken(hours: float) -> str:
    if hours < 1:
        return counted(max(round(hours * 60), 0), "minute")
    return counted(int(hours), "hour") if hours < 72 else counted(int(hours / 24), "day")

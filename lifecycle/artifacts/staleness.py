"""How old the current state is. A checkout resets file times, so the time inside it counts."""

import datetime as dt
from typing import Final, NamedTuple

from lifecycle.artifacts.snapshot.location import kept_files, read_stamp, state_file
from lifecycle.core.errors import AdrlError
from lifecycle.git.history import History
from lifecycle.project.workspace import Workspace
from lifecycle.text.lines import counted

_MAX_AGE_HOURS: Final = 24
#: How far another machine's clock may run ahead of this one.
_CLOCK_SKEW_HOURS: Final = 0.25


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

"""What the current state holds. A part that could not be found out says why, and holds nothing."""

import datetime as dt
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt

from lifecycle.artifacts.snapshot.location import STATE_TYPE, STATE_VERSION
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.text.lines import one_line

Line = Annotated[str, BeforeValidator(lambda v: one_line(v) if isinstance(v, str) else v)]
Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}$")]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Unavailable(Part):
    unavailable: Annotated[Line, Field(min_length=1)]


class Meta(Part):
    type: str = Field(default=STATE_TYPE, pattern=f"^{STATE_TYPE}$")
    version: int = Field(default=STATE_VERSION, ge=1, le=STATE_VERSION)
    generated_at: AwareDatetime
    commit: Sha | None


class RecentCommit(Part):
    sha: Sha
    date: dt.date
    author: Line
    subject: Line


class Git(Part):
    #: None when HEAD is detached.
    branch: Line | None
    #: None before the first commit.
    commit: Sha | None
    recent_commits: list[RecentCommit]


class RecentEntry(Part):
    pr: int | None
    sha: Line | None
    date: Line
    title: Line


class Changelog(Part):
    path: Line
    recent_entries: list[RecentEntry]


class Suite(Part):
    count: NonNegativeInt


class ContextFile(Part):
    path: Line
    modified_at: AwareDatetime


class Decision(Part):
    id: Line
    title: Line
    status: ADRStatus


class Hypothesis(Part):
    id: Line
    title: Line
    #: None for a proposal that no epic is testing.
    epic: Line | None


class Decisions(Part):
    in_force: list[Decision]
    open_hypotheses: list[Hypothesis]
    #: Files whose status cannot be told, so that the lists above may lack them.
    unreadable: list[Line]


class Epic(Part):
    id: Line
    title: Line
    state: Line
    blockers: list[Line]


class Drift(Part):
    """A line of a hand-kept file that the repository contradicts."""

    kind: Literal["merged_pr", "retired_record", "unreadable_file"]
    file: Line
    line: int | None
    message: Line


class State(Part):
    meta: Meta
    git: Git | Unavailable
    changelog: Changelog | Unavailable
    tests: Suite | Unavailable
    context_files: list[ContextFile] | Unavailable
    decisions: Decisions | Unavailable
    epics: list[Epic] | Unavailable
    drift: list[Drift] | Unavailable

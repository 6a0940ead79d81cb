"""The tools' results. Their keys are those of the commands' `--json`."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from lifecycle.core.adr.model import HistoryEntry, Link
from lifecycle.core.adr.vocabulary import ADRStatus


class Summary(BaseModel):
    id: str
    number: int | None
    title: str
    status: ADRStatus
    stated_status: str = ""
    date: str | None
    file: str | None
    location: str
    supersedes: list[str]
    superseded_by: list[str]


class Successor(BaseModel):
    id: str
    title: str


class Hit(Summary):
    score: float
    passage: str
    why: str = Field(description="Why it was rejected or retired, if it was.")
    now_in_force: list[Successor] = Field(description="What has replaced it.")


class Hits(BaseModel):
    results: list[Hit]


class Record(Summary):
    context: str
    decision: str
    rationale: str
    alternatives_considered: list[str]
    consequences: list[str]
    scope: list[str]
    caveats: list[str]
    learnings: list[str]
    summary: str
    checks: list[str]
    tags: list[str]
    links: list[Link]
    history: list[HistoryEntry]
    source_task_id: str | None
    source_feature_id: str | None
    source_epic_id: str | None


class Written(Record):
    changed: bool = Field(description="False if this had been done already.")
    also_changed: list[str] = []
    warnings: list[str] = []


class Binding(Summary):
    decision: str
    caveats: list[str]
    why: str = Field(description="Why it was rejected, if it was.")
    matched: str = Field(description="Why it applies.")
    basis: Literal["scope", "cited", "mentioned", "inferred"] = Field(
        description="Only `scope` was declared by a person."
    )
    confidence: float


class Bindings(BaseModel):
    records: list[Binding]
    omitted: int = Field(description="How many more apply, but did not fit the budget.")
    related: list[Summary] = Field(description="Weak links: these only may be related.")


class Detected(BaseModel):
    significant: bool
    confidence: float
    title: str
    decision: str
    rationale: str
    alternatives: list[str]


class EpicSummary(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str
    title: str
    state: str
    adr: str | None
    role: str | None = Field(description="Whose turn it is.")


class Epics(BaseModel):
    epics: list[EpicSummary]


class EpicWritten(EpicSummary):
    allowed: list[str] = Field(description="The signals that its state has a move for.")
    changed: bool
    warnings: list[str]


class Brief(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str | None
    state: str | None
    actor: str | None
    task: str
    allowed: list[dict[str, Any]] = Field(description="Signals to send now, with their schemas.")
    blocked: list[dict[str, Any]] = Field(description="Signals that would be refused, and why.")
    inputs: list[dict[str, Any]] = Field(description="Operations for `epic_input`, with schemas.")
    context: dict[str, Any]


class Handoff(BaseModel):
    id: str
    path: str
    text: str
    changed: bool

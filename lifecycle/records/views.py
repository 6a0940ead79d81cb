"""A record as plain, typed data: what reads return, and what `--json` prints."""

from collections.abc import Mapping
from typing import TypedDict

from lifecycle.core.adr.vocabulary import IN_FORCE


class Identity(TypedDict):
    id: str
    #: Relative to the home folder.
    file: str
    #: Relative to the project's root.
    location: str


class Summary(Identity):
    """A row of `list --json`."""

    number: int | None
    title: str
    status: str
    #: The record's own words for a status that is `unknown`. Empty if it states none.
    stated_status: str
    date: str | None
    supersedes: list[str]
    superseded_by: list[str]


class LinkView(TypedDict):
    kind: str
    target: str


HistoryView = TypedDict(
    "HistoryView",
    {
        "at": str,
        "actor": str,
        "event": str,
        "from": str | None,
        "to": str,
        "reason": str,
        "evidence": str,
        "constraint": str,
        "caveats": list[str],
        "targets": list[str],
        "epic": str,
        "key": str,
        "was": str,
    },
)


class Fields(TypedDict):
    """What the record's own file decides. Its id and links depend on the other records."""

    path: str
    number: int | None
    title: str
    status: str
    stated_status: str
    date: str | None
    trigger: str
    source_task_id: str | None
    source_feature_id: str | None
    source_command: str | None
    source_epic_id: str | None
    context: str
    decision: str
    rationale: str
    alternatives_considered: list[str]
    consequences: list[str]
    caveats: list[str]
    learnings: list[str]
    summary: str
    checks: list[str]
    distilled: str
    created_at: str | None
    decided_at: str | None
    deprecated_at: str | None
    scope: list[str]
    tags: list[str]
    deciders: list[str]
    confidence: float
    history: list[HistoryView]


class RecordView(Identity, Fields):
    """What `show --json` prints."""

    supersedes: list[str]
    superseded_by: list[str]
    related_adrs: list[str]
    links: list[LinkView]


def is_in_force(record: Mapping[str, object]) -> bool:
    """Whether it is accepted or states no status. One that is not understood binds nothing."""
    return record["status"] in IN_FORCE and not record["stated_status"]


def status_words(record: Summary | Fields) -> str:
    """The status as a reader is told it: one that is not understood, in the record's own words."""
    return record["stated_status"][:40] or record["status"]

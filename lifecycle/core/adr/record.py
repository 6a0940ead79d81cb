"""The decision record as the machine, the readers and the writers hold it.

Its twins in `model` are what the library hands out. They need pydantic, which takes longer to
import than a whole write takes to run.
"""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Final, NamedTuple, Self

from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger, LinkKind

#: The fields that only show a part of `links`.
LINK_VIEWS: Final = {
    "supersedes": LinkKind.SUPERSEDES,
    "superseded_by": LinkKind.SUPERSEDED_BY,
    "related_adrs": LinkKind.RELATES,
}
_LINK_ORDER: Final = {kind: position for position, kind in enumerate(LinkKind)}


class RecordLink(NamedTuple):
    kind: LinkKind
    target: str


class RecordEntry(NamedTuple):
    """One write. `from_` equals `to` for an edit or a link, and is None for the creation."""

    at: dt.datetime
    actor: str
    event: str
    from_: ADRStatus | None
    to: ADRStatus
    reason: str = ""
    evidence: str = ""
    constraint: str = ""
    caveats: tuple[str, ...] = ()
    #: Ids of the other records that the event named, such as successors.
    targets: tuple[str, ...] = ()
    #: The epic whose signal caused the event.
    epic: str = ""
    #: The caller's idempotency key.
    key: str = ""
    #: How the file worded a status that could not be read, so that `undo` can put it back.
    was: str = ""


@dataclass(kw_only=True)
class Record:
    """Changed only by making a copy. Values from outside come in through `checked_record`."""

    id: str = ""
    title: str
    status: ADRStatus = ADRStatus.ACCEPTED

    trigger: ADRTrigger = ADRTrigger.MANUAL
    source_task_id: str | None = None
    source_feature_id: str | None = None
    source_command: str | None = None
    source_epic_id: str | None = None

    context: str = ""
    decision: str = ""
    rationale: str = ""
    alternatives_considered: list[str] = field(default_factory=list)
    consequences: list[str] = field(default_factory=list)

    supersedes: str | None = field(init=False)
    superseded_by: str | None = field(init=False)
    related_adrs: list[str] = field(init=False)

    #: None for a hand-written file that does not say. On a draft, None means when it is stored.
    created_at: dt.datetime | None = None
    decided_at: dt.datetime | None = None
    deprecated_at: dt.datetime | None = None

    tags: list[str] = field(default_factory=list)
    confidence: float = 1.0

    links: list[RecordLink] = field(default_factory=list)
    scope: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    learnings: list[str] = field(default_factory=list)
    history: list[RecordEntry] = field(default_factory=list)
    #: Relative to the home folder, with forward slashes.
    path: str | None = None
    #: The same file, from the project's root.
    location: str | None = None

    number: int | None = None
    #: The date that the file states.
    date: dt.date | None = None
    deciders: list[str] = field(default_factory=list)
    #: The file's own words for a status that reads as unknown, such as "On hold".
    stated_status: str = ""

    def __post_init__(self) -> None:
        vars(self).update(link_fields(self.links))

    def targets(self, kind: LinkKind) -> list[str]:
        return [link.target for link in self.links if link.kind == kind]

    @property
    def author(self) -> str | None:
        """Who created the record, where its history says."""
        return next((entry.actor for entry in self.history if entry.event == "create"), None)

    @property
    def is_open_hypothesis(self) -> bool:
        return self.status is ADRStatus.PROPOSED and bool(self.source_epic_id)

    @property
    def awaits_sign_off(self) -> bool:
        """Its epic's review confirmed it, and [permissions] leaves the acceptance to another."""
        events = [entry.event for entry in self.history if entry.epic]
        return self.is_open_hypothesis and events[-1:] == ["review"]

    def with_links(self, links: list[RecordLink]) -> Self:
        return replace(self, links=links)

    def linked(self, kind: LinkKind, target: str) -> Self:
        return self.with_links([*self.links, RecordLink(kind, target)])

    def unlinked(self, kind: LinkKind, target: str) -> Self:
        return self.with_links([link for link in self.links if link != (kind, target)])

    def as_json(self) -> dict[str, Any]:
        return {name: _as_json(getattr(self, name)) for name in FIELDS}


FIELDS: Final = tuple(Record.__annotations__)


def link_fields(links: Iterable[Any]) -> dict[str, Any]:
    """`links` and the views of it."""
    # One order by kind, so that records are equal wherever a style puts each kind of link.
    unique = sorted(dict.fromkeys(links), key=lambda link: _LINK_ORDER[link.kind])
    fields: dict[str, Any] = {"links": unique}
    for name, kind in LINK_VIEWS.items():
        targets = [link.target for link in unique if link.kind == kind]
        fields[name] = targets if kind is LinkKind.RELATES else next(iter(targets), None)
    return fields


def links_in_views(values: dict[str, Any]) -> list[RecordLink]:
    """The links that are given as `supersedes`, `superseded_by` or `related_adrs`."""
    return [
        RecordLink(kind, target)
        for name, kind in LINK_VIEWS.items()
        if (given := values.get(name))
        for target in (given if kind is LinkKind.RELATES else [given])
    ]


def aware(moment: dt.datetime) -> dt.datetime:
    return moment if moment.tzinfo else moment.astimezone()


def _as_json(value: Any) -> Any:
    if value is None or type(value) is str:
        return value
    if isinstance(value, RecordLink | RecordEntry):
        return {name.rstrip("_"): _as_json(part) for name, part in value._asdict().items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, dt.date):
        return value.isoformat().replace("+00:00", "Z")
    return str(value) if isinstance(value, str) else value

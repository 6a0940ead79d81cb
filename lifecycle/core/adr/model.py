"""The decision record as the library hands it out: the pydantic twins of those in `record`."""

import datetime as dt
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from lifecycle.core.adr.record import (
    LINK_VIEWS,
    Record,
    RecordEntry,
    RecordLink,
    aware,
    link_fields,
    links_in_views,
)
from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger, LinkKind

Moment = Annotated[dt.datetime, AfterValidator(aware)]


class Link(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    kind: LinkKind
    target: str


class HistoryEntry(BaseModel):
    """One write. `from_` equals `to` for an edit or a link, and is None for the creation."""

    model_config = ConfigDict(
        frozen=True, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    at: Moment
    actor: str
    event: str
    from_: ADRStatus | None = Field(default=None, alias="from")
    to: ADRStatus
    reason: str = ""
    evidence: str = ""
    constraint: str = ""
    caveats: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    epic: str = ""
    key: str = ""
    was: str = ""


class ADREntity(BaseModel):
    """An architecture decision record.

    `links` holds every link; `supersedes`, `superseded_by` and `related_adrs` are views of it.
    Either may be given, and `with_links` changes them together.
    """

    model_config = ConfigDict(extra="forbid", defer_build=True)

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
    alternatives_considered: list[str] = Field(default_factory=list)
    consequences: list[str] = Field(default_factory=list)

    supersedes: str | None = None
    superseded_by: str | None = None
    related_adrs: list[str] = Field(default_factory=list)

    created_at: Moment | None = Field(default_factory=lambda: aware(dt.datetime.now()))
    decided_at: Moment | None = None
    deprecated_at: Moment | None = None

    tags: list[str] = Field(default_factory=list)
    confidence: float = Field(default=1.0, ge=0, le=1)

    links: list[Link] = Field(default_factory=list)
    scope: list[str] = Field(default_factory=list)
    caveats: list[str] = Field(default_factory=list)
    learnings: list[str] = Field(default_factory=list)
    history: list[HistoryEntry] = Field(default_factory=list)
    path: str | None = None
    location: str | None = None

    number: int | None = None
    date: dt.date | None = None
    deciders: list[str] = Field(default_factory=list)
    stated_status: str = ""

    @model_validator(mode="after")
    def _merge_link_views(self) -> Self:
        named = [Link(kind=kind, target=target) for kind, target in links_in_views(vars(self))]
        self.__dict__.update(link_fields([*self.links, *named]))
        return self

    def targets(self, kind: LinkKind) -> list[str]:
        return [link.target for link in self.links if link.kind == kind]

    def with_links(self, links: list[Link]) -> Self:
        return self.model_copy(update=link_fields(links))

    def linked(self, kind: LinkKind, target: str) -> Self:
        return self.with_links([*self.links, Link(kind=kind, target=target)])

    def unlinked(self, kind: LinkKind, target: str) -> Self:
        gone = Link(kind=kind, target=target)
        return self.with_links([link for link in self.links if link != gone])

    @property
    def author(self) -> str | None:
        """Who created the record, where its history says."""
        return as_record(self).author

    @property
    def is_open_hypothesis(self) -> bool:
        return as_record(self).is_open_hypothesis

    @property
    def awaits_sign_off(self) -> bool:
        return as_record(self).awaits_sign_off


def as_record(entity: ADREntity) -> Record:
    values = {name: value for name, value in entity if name not in LINK_VIEWS}
    values["links"] = [RecordLink(**vars(link)) for link in entity.links]
    values["history"] = [RecordEntry(**vars(entry)) for entry in entity.history]
    return Record(**values)


def as_entity(record: Record) -> ADREntity:
    return ADREntity.model_validate(for_pydantic(vars(record)))


def for_pydantic(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values, with each `RecordLink` and `RecordEntry` as a dictionary."""
    return dict(values) | {
        name: [
            part._asdict() if isinstance(part, RecordLink | RecordEntry) else part for part in parts
        ]
        for name in ("links", "history")
        if isinstance(parts := values.get(name), list)
    }

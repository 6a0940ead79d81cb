"""The decision record, its links and its history."""

import datetime as dt
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Final, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, ADRTrigger, LinkKind
from lifecycle.core.validation import validated

#: The fields that only show a part of `links`.
LINK_VIEWS: Final = {
    "supersedes": LinkKind.SUPERSEDES,
    "superseded_by": LinkKind.SUPERSEDED_BY,
    "related_adrs": LinkKind.RELATES,
}
_LINK_ORDER: Final = {kind: position for position, kind in enumerate(LinkKind)}


def _aware(moment: dt.datetime) -> dt.datetime:
    return moment if moment.tzinfo else moment.astimezone()


Moment = Annotated[dt.datetime, AfterValidator(_aware)]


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
    #: Ids of the other records that the event named, such as successors.
    targets: tuple[str, ...] = ()
    #: The epic whose signal caused the event.
    epic: str = ""
    #: The caller's idempotency key.
    key: str = ""
    #: How the file worded a status that could not be read, so that `undo` can put it back.
    was: str = ""


class ADREntity(BaseModel):
    """An architecture decision record.

    `links` holds every link; `supersedes`, `superseded_by` and `related_adrs` are views of it.
    Either may be given, and `replace` changes them together.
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
    alternatives_considered: list[str] = []
    consequences: list[str] = []
    supersedes: str | None = None
    superseded_by: str | None = None
    related_adrs: list[str] = []
    #: None for a hand-written file that does not say. On a draft, None means when it is stored.
    created_at: Moment | None = Field(default_factory=lambda: dt.datetime.now().astimezone())
    decided_at: Moment | None = None
    deprecated_at: Moment | None = None
    tags: list[str] = []
    confidence: float = Field(default=1.0, ge=0, le=1)
    links: list[Link] = []
    scope: list[str] = []
    caveats: list[str] = []
    learnings: list[str] = []
    #: What the record requires, in a line, and yes-or-no questions for whoever reviews a change.
    summary: str = ""
    checks: list[str] = []
    #: The checksum of the text that those two were made from.
    distilled: str = ""
    history: list[HistoryEntry] = []
    #: Relative to the home folder, with forward slashes.
    path: str | None = None
    #: The same file, from the project's root.
    location: str | None = None
    number: int | None = None
    #: The date that the file states.
    date: dt.date | None = None
    deciders: list[str] = []
    #: The file's own words for a status that reads as unknown, such as "On hold".
    stated_status: str = ""

    @model_validator(mode="after")
    def _merge_link_views(self) -> Self:
        named = [
            Link(kind=kind, target=target)
            for name, kind in LINK_VIEWS.items()
            if (given := getattr(self, name))
            for target in (given if kind is LinkKind.RELATES else [given])
        ]
        self.__dict__.update(_link_fields([*self.links, *named]))
        return self

    def replace(self, **changes: Any) -> Self:
        """A copy with other values, which are not validated."""
        return self.model_copy(update=changes | _link_fields(changes.get("links", self.links)))

    def targets(self, kind: LinkKind) -> list[str]:
        return [link.target for link in self.links if link.kind == kind]

    def linked(self, kind: LinkKind, target: str) -> Self:
        return self.replace(links=[*self.links, Link(kind=kind, target=target)])

    def unlinked(self, kind: LinkKind, target: str) -> Self:
        gone = Link(kind=kind, target=target)
        return self.replace(links=[link for link in self.links if link != gone])

    @property
    def author(self) -> str | None:
        """Who created the record, where its history says."""
        return next((entry.actor for entry in self.history if entry.event == "create"), None)

    @property
    def is_in_force(self) -> bool:
        return self.status in IN_FORCE and not self.stated_status

    @property
    def is_open_hypothesis(self) -> bool:
        return self.status is ADRStatus.PROPOSED and bool(self.source_epic_id)

    @property
    def awaits_sign_off(self) -> bool:
        """Its epic's review confirmed it, and [permissions] leaves the acceptance to another."""
        events = [entry.event for entry in self.history if entry.epic]
        return self.is_open_hypothesis and events[-1:] == ["review"]


def checked_record(values: Mapping[str, Any], source: str) -> ADREntity:
    """With no time of creation unless one is given. Raises `BadInput`, which names the field."""
    return validated(ADREntity, {"created_at": None, **values}, source)


def checked_draft(draft: ADREntity) -> ADREntity:
    """A caller's draft, whose fields may have been assigned since it was built."""
    return checked_record(vars(draft), "The record")


def _link_fields(links: Iterable[Link]) -> dict[str, Any]:
    """`links` and the views of it."""
    # One order by kind, so that records are equal wherever a style puts each kind of link.
    unique = sorted(dict.fromkeys(links), key=lambda link: _LINK_ORDER[link.kind])
    fields: dict[str, Any] = {"links": unique}
    for name, kind in LINK_VIEWS.items():
        targets = [link.target for link in unique if link.kind == kind]
        fields[name] = targets if kind is LinkKind.RELATES else next(iter(targets), None)
    return fields

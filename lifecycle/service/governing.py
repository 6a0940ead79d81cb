"""Which records govern some files, and how that is known."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final, Literal, NamedTuple

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.project.workspace import PathLike
from lifecycle.records.catalog import Catalog
from lifecycle.records.retirement import now_in_force
from lifecycle.scope import globs
from lifecycle.scope.path_index import PathIndex

Basis = Literal["scope", "cited", "mentioned", "inferred"]

_MENTION_CONFIDENCE: Final = 0.8


class Governing(NamedTuple):
    """A record that is in force for a file, or that was rejected for it."""

    #: The record's `file`, as `Queries.record_at` takes it.
    record: str
    status: str
    #: Only `scope` was declared by a person.
    basis: Basis
    #: From 0 to 1. A declared scope has 1.
    confidence: float
    #: Why it applies, as in "scope src/**" or "imports pika".
    evidence: str


def governing(
    catalog: Catalog, paths: Iterable[PathLike], *, infer: bool = True
) -> dict[str, list[Governing]]:
    """For each file or folder, by its path from the root: its records, declared ones first."""
    places = [place for path in paths if (place := catalog.workspace.relative(path)) is not None]
    with PathIndex(catalog) as index:
        return {place: _declared(catalog, index, place) for place in dict.fromkeys(places)}


def _declared(catalog: Catalog, index: PathIndex, place: str) -> list[Governing]:
    claims = index.claims_on(place, is_folder=_may_be_folder(catalog.workspace.root / place))
    claims.sort(key=lambda c: (c.is_scope, globs.precision(c.glob), c.date, c.path), reverse=True)
    found: dict[str, Governing] = {}
    for path, status, _, glob, is_scope in claims:
        mention = f"mentions {glob.removeprefix('**/')}"
        link = (
            Governing(path, status, "scope", 1.0, f"scope {glob}")
            if is_scope
            else Governing(path, status, "mentioned", _MENTION_CONFIDENCE, mention)
        )
        for current in standing_for(catalog, link):
            found.setdefault(current.record, current)
    return list(found.values())


def _may_be_folder(place: Path) -> bool:
    return os.path.isdir(place) or not (place.suffix or os.path.exists(place))


def standing_for(catalog: Catalog, link: Governing) -> Iterator[Governing]:
    """The link itself, or for a superseded record the same link to what replaced it."""
    if link.status in IN_FORCE or link.status == ADRStatus.REJECTED:
        yield link
    elif link.status == ADRStatus.SUPERSEDED:
        old = catalog.summary(link.record)
        for new in now_in_force(catalog, old):
            # A successor with a scope of its own has said where it applies.
            if link.evidence == "topic" or not catalog.stored_fields(new["file"])["scope"]:
                yield link._replace(
                    record=new["file"], status=new["status"], evidence=f"supersedes {old['id']}"
                )

"""What the author of a new record should know before relying on it."""

import re
from collections.abc import Iterator
from typing import Final

from lifecycle.core.adr.guards import linked_records
from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, LinkKind
from lifecycle.records.session import Session
from lifecycle.rules.index import RuleIndex
from lifecycle.search.resemblance import dead_ends
from lifecycle.service.objections import objections_to
from lifecycle.text.lines import shorten
from lifecycle.text.passages import plain

#: Reading a record's claims takes some 5 ms, and advice is not worth holding the lock for long.
_MOST_UNINDEXED: Final = 300


def advice_on(session: Session, record: Record) -> Iterator[str]:
    if record.status is ADRStatus.ACCEPTED and not record.decision.strip():
        yield f"{record.id} states no decision. Add one: adrl edit {record.id} --decision TEXT"
    if record.status is ADRStatus.PROPOSED:
        for old in linked_records(record, LinkKind.SUPERSEDES, session):
            if old.status in (ADRStatus.SUPERSEDED, ADRStatus.REJECTED):
                yield f"{old.id} is {old.status}, so {record.id} cannot be accepted in its place."
    resembling = dead_ends(session.catalog, record.title, record.decision)
    for dead_end in resembling:
        why = f": {dead_end['why']}" if dead_end["why"] else "."
        yield f'This resembles {dead_end["id"]} "{dead_end["title"]}", which was rejected{why}'
    told = {*(each["id"] for each in resembling), *record.targets(LinkKind.SUPERSEDES), record.id}
    if record.status in (ADRStatus.PROPOSED, ADRStatus.ACCEPTED):
        yield from _objections(session, record, told)


def _objections(session: Session, record: Record, told: set[str]) -> Iterator[str]:
    if _is_far_behind(session):
        yield "It was not compared with what other records rule out. `adrl index` prepares that."
        return
    opening = re.split(r"[.!?]\s|\n", record.decision[:600])[0]
    for old, clause, quote in objections_to(session.catalog, [record.title, opening]):
        if old["id"] not in told:
            remedy = f" If that no longer holds: adrl supersede {old['id']} --by {record.id}"
            yield (
                f'{old["id"]} "{old["title"]}" {clause}: “{shorten(plain(quote), 200)}”'
                f"{remedy if old['status'] in IN_FORCE else ''}"
            )


def _is_far_behind(session: Session) -> bool:
    if session.catalog.count() <= _MOST_UNINDEXED:
        return False
    with RuleIndex(session.catalog) as index:
        return index.backlog() > _MOST_UNINDEXED

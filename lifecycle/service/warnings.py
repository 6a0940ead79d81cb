"""What the author of a new record should know before relying on it."""

from collections.abc import Iterator

from lifecycle.core.adr.guards import linked_records
from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.records.session import Session
from lifecycle.search.resemblance import dead_ends


def advice_on(session: Session, record: ADREntity) -> Iterator[str]:
    if record.status is ADRStatus.ACCEPTED and not record.decision.strip():
        yield f"{record.id} states no decision. Add one: adrl edit {record.id} --decision TEXT"
    if record.status is ADRStatus.PROPOSED:
        for old in linked_records(record, LinkKind.SUPERSEDES, session):
            if old.status in (ADRStatus.SUPERSEDED, ADRStatus.REJECTED):
                yield f"{old.id} is {old.status}, so {record.id} cannot be accepted in its place."
    for dead_end in dead_ends(session.catalog, record.title, record.decision):
        why = f": {dead_end['why']}" if dead_end["why"] else "."
        yield f'This resembles {dead_end["id"]} "{dead_end["title"]}", which was rejected{why}'

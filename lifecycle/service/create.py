"""Adding a record within a session. Every way of making one ends here."""

from dataclasses import replace

from lifecycle.core.adr import editing as adr_editing
from lifecycle.core.adr.case import Call
from lifecycle.core.adr.guards import may_send
from lifecycle.core.adr.record import Record, RecordLink
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.core.errors import BadInput
from lifecycle.records.folder_writer import number_in
from lifecycle.records.session import Session


def create(session: Session, draft: Record, call: Call) -> Record:
    """Stage the draft under the next id. An id, path or history that it carries is replaced."""
    adr_editing.check_title(draft.title)
    links = [RecordLink(kind=link.kind, target=link_target(session, link)) for link in draft.links]
    created_at = draft.created_at or call.now
    draft = replace(draft.with_links(links), created_at=created_at)
    record = session.place(draft, (draft.decided_at or created_at).date())
    adr_editing.begin(session, record, call)
    return session.get(record.id)


def link_target(session: Session, link: RecordLink) -> str:
    try:
        return session.get(link.target).id
    except BadInput as error:
        # A related record may be on a branch that is not merged yet.
        is_ahead = error.code == "not_found" and number_in(link.target) is not None
        if link.kind is LinkKind.RELATES and is_ahead:
            return link.target
        raise


def first_status(session: Session, call: Call) -> ADRStatus:
    """What a decision that a person made starts as, when it is recorded for them."""
    settings = session.workspace.config.section("capture")
    status = settings.text("status", ADRStatus.ACCEPTED.value)
    if status not in (ADRStatus.ACCEPTED, ADRStatus.PROPOSED):
        raise settings.invalid("status", '"accepted" or "proposed"')
    return ADRStatus(status) if may_send(call, "accept") else ADRStatus.PROPOSED

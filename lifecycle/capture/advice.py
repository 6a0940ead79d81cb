"""What the author of a new record should know before relying on it."""

import re
from collections.abc import Callable, Iterator
from typing import Unpack

from detectors.text import shorten
from lifecycle.core.adr.guards import Call, linked_records
from lifecycle.core.adr.model import ADREntity, checked_draft
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.core.errors import AdrlError
from lifecycle.enforce.objections import objections_to, rejected_like
from lifecycle.formats.passages import plain
from lifecycle.project.workspace import Workspace
from lifecycle.records.operations import accept_adr, create, rewrite
from lifecycle.records.session import Outcome, Session, WriteOptions, write_one
from lifecycle.records.views import is_in_force


def advice_on(session: Session, record: ADREntity) -> Iterator[str]:
    if record.status is ADRStatus.ACCEPTED and not record.decision.strip():
        yield f"{record.id} states no decision. Add one: adrl edit {record.id} --decision TEXT"
    if record.status is ADRStatus.PROPOSED:
        for old in linked_records(record, LinkKind.SUPERSEDES, session):
            if old.status in (ADRStatus.SUPERSEDED, ADRStatus.REJECTED):
                yield f"{old.id} is {old.status}, so {record.id} cannot be accepted in its place."
    resembling = rejected_like(session.catalog, record.title, record.decision)
    for dead_end in resembling:
        why = f": {dead_end['why']}" if dead_end["why"] else "."
        yield f'This resembles {dead_end["id"]} "{dead_end["title"]}", which was rejected{why}'
    told = {*(each["id"] for each in resembling), *record.targets(LinkKind.SUPERSEDES), record.id}
    if record.status in (ADRStatus.PROPOSED, ADRStatus.ACCEPTED):
        yield from _objections(session, record, told)


def _objections(session: Session, record: ADREntity, told: set[str]) -> Iterator[str]:
    opening = re.split(r"[.!?]\s|\n", record.decision[:600])[0]
    for old, clause, quote, is_guess in objections_to(session.catalog, [record.title, opening]):
        if old["id"] not in told:
            remedy = f" If that no longer holds: adrl supersede {old['id']} --by {record.id}"
            clause += " (a guess from its words)" if is_guess else ""
            yield (
                f'{old["id"]} "{old["title"]}" {clause}: “{shorten(plain(quote), 200)}”'
                f"{remedy if is_in_force(old) else ''}"
            )


def new_adr(workspace: Workspace, adr: ADREntity, **options: Unpack[WriteOptions]) -> Outcome:
    """As `create_adr`, but gives the whole outcome, with its warnings."""
    advice: list[str] = []

    def add(session: Session, call: Call) -> str:
        record = create(session, checked_draft(adr), call)
        advice.extend(advice_on(session, record))
        return record.id

    outcome = write_one(workspace, add, options)
    return outcome._replace(warnings=(*outcome.warnings, *advice))


def compose(
    workspace: Workspace,
    draft: ADREntity,
    editor: Callable[[str], None],
    **options: Unpack[WriteOptions],
) -> Outcome:
    """Create a record and open it. It is a proposal until the editor closes."""
    made = new_adr(workspace, draft.replace(status=ADRStatus.PROPOSED), **options)
    if not made.changed:
        return made
    actor, path = options.get("actor"), str(made.record.path)
    try:
        last = rewrite(workspace, path, editor, actor=actor)
        if draft.status is ADRStatus.ACCEPTED:
            last = accept_adr(workspace, path, actor=actor)
    except AdrlError as error:
        error.hint = f"{error.hint} {made.record.id} was created, and is a proposal.".strip()
        raise
    return made._replace(record=last.record, others=(*made.others, *last.others))

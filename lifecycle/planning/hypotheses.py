"""What an epic's signals do to its ADRs. Every change goes through the ADR machine."""

from dataclasses import replace
from typing import Final

from lifecycle.core.adr import machine as adr_machine
from lifecycle.core.adr.case import Call, Event, noted
from lifecycle.core.adr.model import ADREntity, Link
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, ADRTrigger, LinkKind, Verdict
from lifecycle.core.epic.case import EpicCase
from lifecycle.core.epic.model import Decision, Epic, Option
from lifecycle.core.epic.payloads import Approval, Choice, Invalidation, Reason
from lifecycle.core.errors import Refusal
from lifecycle.planning.session import EpicSession
from lifecycle.records.session import Session
from lifecycle.service import create
from lifecycle.service.warnings import advice_on
from lifecycle.text.lines import one_line

_UNSETTLED: Final = (ADRStatus.PROPOSED, ADRStatus.UNKNOWN)


def follow(desk: EpicSession, case: EpicCase) -> list[str]:
    """Bring the ADRs into line with a signal that has been taken. Gives any warnings."""
    # The key is the epic's to remember: on a record it would answer an unrelated ADR command.
    call = replace(case.call, epic=case.epic.id, key="")
    session, record, payload = desk.session, case.hypothesis, case.payload
    if isinstance(payload, Choice):
        return _propose(desk, case.epic, call)
    if record and isinstance(payload, Approval):
        _confirm(session, record, payload, call)
    elif record and isinstance(payload, Invalidation):
        _invalidate(session, record, payload, call)
    elif record and case.signal == "cancel":
        reason = f"Epic {case.epic.id} was cancelled: {case.carrying(Reason).reason}"
        _withdraw(session, record, case.epic.option(_chosen(case.epic, record)), reason, call)
    return []


def _propose(desk: EpicSession, epic: Epic, call: Call) -> list[str]:
    session, decision = desk.session, epic.decisions[-1]
    earlier = desk.records_of(epic)
    named = [_retirable(session, name).id for name in decision.supersedes]
    standing = [record.id for record in earlier if record.status is ADRStatus.ACCEPTED]
    decision.supersedes = list(dict.fromkeys([*named, *standing]))
    related = [record.id for record in earlier if record.id not in decision.supersedes]
    links = [Link(kind=LinkKind.SUPERSEDES, target=target) for target in decision.supersedes]
    links += [Link(kind=LinkKind.RELATES, target=target) for target in related]
    created = create.create(session, _draft(epic, decision).with_links(links), call)
    decision.adr = created.id
    for record in earlier:
        reason = f"Epic {epic.id} was decided again, in {created.id}."
        _withdraw(session, record, epic.option(_chosen(epic, record)), reason, call)
    return list(advice_on(session, created))


def _retirable(session: Session, name: str) -> ADREntity:
    """Checked now, or the reviewer's verdict would be refused for the planner's mistake."""
    record = session.get(name)
    if record.status not in (*IN_FORCE, ADRStatus.DEPRECATED):
        raise Refusal(
            "cannot_supersede",
            f"`supersedes`: {record.id} is {record.status}, so an epic cannot supersede it.",
            "Name a record that is in force, or leave it out.",
        )
    return record


def _draft(epic: Epic, decision: Decision) -> ADREntity:
    chosen = decision.option
    others = [option for option in epic.options if option.id != chosen.id]
    return ADREntity(
        title=chosen.title,
        status=ADRStatus.PROPOSED,
        trigger=ADRTrigger.IMPLEMENTATION_CHOICE,
        source_epic_id=epic.id,
        source_command="epic",
        created_at=decision.at,
        context=f"Epic {epic.id}, {epic.title}: {epic.intent}",
        decision=chosen.approach,
        rationale=decision.rationale,
        alternatives_considered=[_alternative(option) for option in others],
        consequences=[f"Assumes: {one_line(text)}" for text in chosen.assumptions],
        scope=[one_line(glob) for glob in decision.scope],
    )


def _alternative(option: Option) -> str:
    failed = f" (Tried, and failed: {option.failure.constraint})" if option.failure else ""
    return one_line(f"{option.title}: {option.approach}{failed}")


def _chosen(epic: Epic, record: ADREntity) -> str:
    return next(decision.option.id for decision in epic.decisions if decision.adr == record.id)


def _withdraw(
    session: Session, record: ADREntity, option: Option | None, reason: str, call: Call
) -> None:
    if record.status in _UNSETTLED:
        failure = option.failure if option else None
        learned = failure.model_dump(include={"evidence", "constraint"}) if failure else {}
        adr_machine.fire(session, session.get(record.id), Event("reject", reason, **learned), call)


def _confirm(session: Session, record: ADREntity, approval: Approval, call: Call) -> None:
    caveats = tuple(dict.fromkeys(approval.caveats))
    if record.status in _UNSETTLED:
        event = Event(approval.verdict, evidence=approval.evidence, caveats=caveats)
        try:
            adr_machine.fire(session, record, event, call)
        except Refusal as refusal:
            if refusal.code in ("already_superseded", "predecessor_rejected", "open_hypothesis"):
                refusal.hint = "Have the planner send `block`, then `lisa_redecide` without it."
            raise
    elif fresh := tuple(caveat for caveat in caveats if caveat not in record.caveats):
        # A review after rework finds the record accepted, and may still have something to add.
        amended = record.model_copy(update={"caveats": [*record.caveats, *fresh]})
        details = {"reason": "caveats", "evidence": approval.evidence, "caveats": fresh}
        session.put(noted(amended, call, "edit", **details))


def _invalidate(session: Session, record: ADREntity, found: Invalidation, call: Call) -> None:
    learned = found.model_dump(include={"evidence", "constraint"})
    if record.status in _UNSETTLED:
        adr_machine.fire(session, record, Event(Verdict.INVALIDATED.value, **learned), call)
    elif record.status is ADRStatus.ACCEPTED:
        adr_machine.fire(session, record, Event("deprecate", found.evidence, **learned), call)

"""What an epic's signals do to its ADRs. Every change goes through the ADR machine."""

from dataclasses import replace
from typing import Final

from detectors.text import one_line
from lifecycle.capture.advice import advice_on
from lifecycle.core.adr import machine
from lifecycle.core.adr.guards import Call, Event, may_send, noted
from lifecycle.core.adr.model import ADREntity, Link
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, ADRTrigger, LinkKind, Verdict
from lifecycle.core.epic.guards import EpicCase
from lifecycle.core.epic.model import Decision, Epic, Option
from lifecycle.core.epic.payloads import Approval, Choice, Invalidation, Reason
from lifecycle.core.epic.plan import Plan, copied_passes
from lifecycle.core.errors import Refusal
from lifecycle.planning.session import EpicSession
from lifecycle.records.operations import create
from lifecycle.records.session import Session

_UNSETTLED: Final = (ADRStatus.PROPOSED, ADRStatus.UNKNOWN)
_CONFIRMING: Final = (Verdict.CONFIRMED.value, Verdict.PARTIALLY_CONFIRMED.value)


def follow(session: EpicSession, case: EpicCase) -> list[str]:
    """Bring the ADRs into line with a signal that has been taken. Gives any warnings."""
    if isinstance(case.payload, Choice):
        return _propose(session, case.epic, _by_the_epic(case))
    _settle(session.records, case)
    adr, signers = case.epic.adr, " or ".join(case.sign_off)
    return [f"{adr} stays proposed until {signers} runs `adrl accept {adr}`."] if signers else []


def rehearse(session: EpicSession, case: EpicCase) -> None:
    """Raise what the ADR machine would raise for this signal, and stage nothing."""
    scratch = Session(session.records.catalog)
    if isinstance(case.payload, Choice):
        for record in session.records_of(case.epic):
            _withdraw(scratch, record, case.epic, "rehearsal", _by_the_epic(case))
    else:
        _settle(scratch, case)


def signers(record: ADREntity, call: Call) -> tuple[str, ...]:
    """Who [permissions] lets accept the record, if it does not let this reviewer."""
    # Whoever reserves verdicts has said who may accept by one.
    if record.status not in _UNSETTLED or call.reserved.keys() & {"verdict", *_CONFIRMING}:
        return ()
    needed = ["accept", *(["supersede"] if record.targets(LinkKind.SUPERSEDES) else [])]
    return next((tuple(call.reserved[name]) for name in needed if not may_send(call, name)), ())


def _by_the_epic(case: EpicCase) -> Call:
    # The key is the epic's to remember: on a record it would answer an unrelated ADR command.
    return replace(case.call, epic=case.epic.id, key="")


def _settle(records: Session, case: EpicCase) -> None:
    record, payload, call = case.hypothesis, case.payload, _by_the_epic(case)
    if record is None:
        return
    if isinstance(payload, Approval) and case.sign_off:
        # The verdict's own guards hold all the same.
        _confirm(Session(records.catalog), record, payload, replace(call, reserved={}))
        _note_review(records, record, payload, call, "review", payload.verdict)
    elif isinstance(payload, Approval):
        _confirm(records, record, payload, call)
    elif isinstance(payload, Invalidation):
        _invalidate(records, record, payload, call)
    elif case.signal == "rework" and record.awaits_sign_off:
        records.put(noted(record, call, "reopen", reason=case.carrying(Reason).reason))
    elif case.signal == "cancel":
        reason = f"Epic {case.epic.id} was cancelled: {case.carrying(Reason).reason}"
        _withdraw(records, record, case.epic, reason, call)


def _propose(session: EpicSession, epic: Epic, call: Call) -> list[str]:
    records, decision = session.records, epic.decisions[-1]
    earlier = session.records_of(epic)
    named = [_retirable(records, name).id for name in decision.supersedes]
    standing = [record.id for record in earlier if record.status is ADRStatus.ACCEPTED]
    decision.supersedes = list(dict.fromkeys([*named, *standing]))
    related = [record.id for record in earlier if record.id not in decision.supersedes]
    links = [Link(kind=LinkKind.SUPERSEDES, target=target) for target in decision.supersedes]
    links += [Link(kind=LinkKind.RELATES, target=target) for target in related]
    created = create(records, _draft(session.plan, epic, decision).replace(links=links), call)
    decision.adr = created.id
    for record in earlier:
        reason = f"Epic {epic.id} was decided again, in {created.id}."
        _withdraw(records, record, epic, reason, call)
    before = epic.decisions[-2].supersedes if epic.decisions[1:] else []
    dropped = [
        f"The last decision was to supersede {name}, and {created.id} does not."
        for name in before
        if name not in decision.supersedes and (old := records.find(name)) and old.is_in_force
    ]
    return [*advice_on(records, created), *dropped]


def _retirable(records: Session, name: str) -> ADREntity:
    """Checked now, or the reviewer's verdict would be refused for the planner's mistake."""
    record = records.get(name)
    if record.status not in (*IN_FORCE, ADRStatus.DEPRECATED):
        raise Refusal(
            "cannot_supersede",
            f"`supersedes`: {record.id} is {record.status}, so an epic cannot supersede it.",
            "Name a record that is in force, or leave it out.",
        )
    return record


def _draft(plan: Plan, epic: Epic, decision: Decision) -> ADREntity:
    chosen = decision.option
    others = [option for option in epic.options if option.id != chosen.id]
    assumed = [f"Assumes: {one_line(text)}" for text in chosen.assumptions]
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
        alternatives_considered=[_alternative(option, decision) for option in others],
        consequences=[*assumed, *copied_passes(plan, epic, chosen.id)],
        scope=[one_line(glob) for glob in decision.scope],
    )


def _alternative(option: Option, decision: Decision) -> str:
    if option.failure:
        why = f" (Tried, and failed: {option.failure.constraint})"
    else:
        why = f" (Not chosen: {decision.rivals[option.id]})" if option.id in decision.rivals else ""
    return one_line(f"{option.title}: {option.approach}{why}")


def _withdraw(records: Session, record: ADREntity, epic: Epic, reason: str, call: Call) -> None:
    if record.status in _UNSETTLED:
        option = epic.option(next(d.option.id for d in epic.decisions if d.adr == record.id))
        failure = option.failure if option else None
        learned = failure.model_dump(include={"evidence", "constraint"}) if failure else {}
        machine.fire(records, records.get(record.id), Event("reject", reason, **learned), call)


def _confirm(records: Session, record: ADREntity, approval: Approval, call: Call) -> None:
    caveats = tuple(dict.fromkeys(approval.caveats))
    if record.status in _UNSETTLED:
        event = Event(approval.verdict, evidence=approval.evidence, caveats=caveats)
        try:
            machine.fire(records, record, event, call)
        except Refusal as refusal:
            if refusal.code in ("already_superseded", "predecessor_rejected", "open_hypothesis"):
                refusal.hint = "Have the planner send `block`, then `lisa_redecide` without it."
            raise
    elif set(caveats) - set(record.caveats):
        # A review after rework finds the record accepted, and may still have something to add.
        _note_review(records, record, approval, call, "edit", "caveats")


def _note_review(
    records: Session, record: ADREntity, approval: Approval, call: Call, event: str, reason: str
) -> None:
    fresh = tuple(text for text in dict.fromkeys(approval.caveats) if text not in record.caveats)
    amended = record.replace(caveats=[*record.caveats, *fresh])
    records.put(
        noted(amended, call, event, reason=reason, evidence=approval.evidence, caveats=fresh)
    )


def _invalidate(records: Session, record: ADREntity, found: Invalidation, call: Call) -> None:
    learned = found.model_dump(include={"evidence", "constraint"})
    if record.status in _UNSETTLED:
        machine.fire(records, record, Event(Verdict.INVALIDATED.value, **learned), call)
    elif record.status is ADRStatus.ACCEPTED:
        machine.fire(records, record, Event("deprecate", found.evidence, **learned), call)

"""One signal or input, carried through the epic, its ADRs and its handoff."""

from functools import partial
from typing import NamedTuple

from lifecycle.core.adr.guards import Call
from lifecycle.core.epic import inputs, machine
from lifecycle.core.epic.guards import EpicCase
from lifecycle.core.epic.model import Epic, Note
from lifecycle.core.epic.payloads import Choice, DeadEnd, Obstacle
from lifecycle.core.epic.plan import doubts_about
from lifecycle.core.epic.vocabulary import checked_id
from lifecycle.planning import handoff as handoff_text
from lifecycle.planning import hypotheses, work
from lifecycle.planning.handoff import Handoff
from lifecycle.planning.session import EpicSession


class Effect(NamedTuple):
    changed: bool
    warnings: tuple[str, ...] = ()


def case_for(session: EpicSession, epic: Epic, signal: str, call: Call) -> EpicCase:
    is_intact = signal != "ralph_done" or Handoff(session, epic).is_intact
    record = session.hypothesis(epic)
    sign_off = hypotheses.signers(record, call) if record and signal == "bart_ok" else ()
    broken = partial(work.broken_rules, session, epic)
    return EpicCase(session.plan, epic, signal, call, record, is_intact, broken, sign_off)


def perform(session: EpicSession, epic_id: str, op: str, values: object, call: Call) -> Effect:
    """Any signal or input, once for each key."""
    epic_id = checked_id(epic_id)
    if repeat := repeat_of(session, epic_id, call.key):
        return repeat
    if op == "add":
        return Effect(inputs.add(session.plan, epic_id, values, call))
    act = _give if op in inputs.TAKEN_IN else _send
    return act(session, session.epic(epic_id), op, values, call)


def repeat_of(session: EpicSession, epic_id: str, key: str) -> Effect | None:
    epic = session.plan.epics.get(epic_id)
    if epic and (first := epic.step_with_key(key)):
        return Effect(False, (f"The key was first used for `{first.event}`, at {first.at}.",))
    return None


def _send(session: EpicSession, epic: Epic, signal: str, values: object, call: Call) -> Effect:
    handoff, notes, raised = Handoff(session, epic), len(epic.notes), epic.escalation
    case = machine.fire(case_for(session, epic, signal, call), values)
    if case is None:
        return Effect(changed=False)
    warnings = hypotheses.follow(session, case)
    added = epic.notes[notes:]
    if isinstance(case.payload, Choice):
        work.note_start(session, epic)
        warnings += doubts_about(session.plan, epic, case.payload)
        epic.layers = handoff_text.fix_layers(session, epic)
        handoff.write()
    elif isinstance(case.payload, DeadEnd) and epic.layers:
        epic.layers.approach = handoff_text.approach(epic)
        handoff.write()
    elif isinstance(case.payload, Obstacle):
        text = f"Escalated: {case.payload.evidence} Constraint: {case.payload.constraint}"
        added.append(Note(actor=call.actor, text=text))
    elif raised and raised.answer:
        added.append(Note(actor=call.actor, text=f"Answer to {raised.actor}: {raised.answer}"))
    elif raised and raised.constraint and signal == "resume":
        warnings.append(f"{raised.actor}'s escalation got no `answer`, so it may well come back.")
    elif signal == "ralph_done":
        work.note_branch(session, epic)
    elif signal == "cancel":
        owed = (item.id for item in session.plan.open_debt() if item.epic == epic.id)
        warnings += [f"Debt {debt} was waiting for {epic.id}, and stays open." for debt in owed]
    for note in added if epic.layers else ():
        handoff.append(note)
    return Effect(True, tuple(warnings))


def _give(session: EpicSession, epic: Epic, op: str, values: object, call: Call) -> Effect:
    changed = inputs.take(session.plan, epic, op, values, call)
    if changed and op == "note" and epic.layers:
        Handoff(session, epic).append(epic.notes[-1])
    return Effect(changed)

"""One signal or input, carried through the epic, its ADRs and its handoff."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lifecycle.core.adr.case import Call
from lifecycle.core.epic import inputs as epic_inputs
from lifecycle.core.epic import machine as epic_machine
from lifecycle.core.epic.case import EpicCase
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.payloads import Choice, DeadEnd
from lifecycle.core.epic.vocabulary import checked_id
from lifecycle.core.errors import BadInput, Refusal
from lifecycle.planning import handoff_text, hypotheses
from lifecycle.planning.handoff import Handoff
from lifecycle.planning.session import EpicSession


class Effect(NamedTuple):
    changed: bool
    warnings: tuple[str, ...] = ()


def case_for(desk: EpicSession, epic: Epic, signal: str, call: Call) -> EpicCase:
    is_intact = signal != "ralph_done" or Handoff(desk, epic).is_intact
    return EpicCase(desk.plan, epic, signal, call, desk.hypothesis(epic), is_intact)


def perform(desk: EpicSession, epic_id: str, op: str, values: object, call: Call) -> Effect:
    """Any signal or input, once for each key."""
    epic_id = checked_id(epic_id)
    if repeat := repeat_of(desk, epic_id, call.key):
        return repeat
    if op == "add":
        return Effect(epic_inputs.add(desk.plan, epic_id, values, call))
    act = _give if op in epic_inputs.TAKEN_IN else _send
    return act(desk, desk.epic(epic_id), op, values, call)


def repeat_of(desk: EpicSession, epic_id: str, key: str) -> Effect | None:
    epic = desk.plan.epics.get(epic_id)
    if epic and (first := epic.step_with_key(key)):
        return Effect(False, (f"The key was first used for `{first.event}`, at {first.at}.",))
    return None


def _send(desk: EpicSession, epic: Epic, signal: str, values: object, call: Call) -> Effect:
    handoff = Handoff(desk, epic)
    with _naming_allowed(epic):
        case = epic_machine.fire(case_for(desk, epic, signal, call), values)
        if case is None:
            return Effect(changed=False)
        warnings = hypotheses.follow(desk, case)
    if isinstance(case.payload, Choice):
        epic.layers = handoff_text.fix_layers(desk, epic)
        handoff.write()
    elif isinstance(case.payload, DeadEnd) and epic.layers:
        epic.layers.approach = handoff_text.approach(epic)
        handoff.write()
    elif signal == "cancel":
        owed = (item.id for item in desk.plan.open_debt() if item.epic == epic.id)
        warnings += [f"Debt {debt} was waiting for {epic.id}, and stays open." for debt in owed]
    return Effect(True, tuple(warnings))


def _give(desk: EpicSession, epic: Epic, op: str, values: object, call: Call) -> Effect:
    with _naming_allowed(epic):
        changed = epic_inputs.take(desk.plan, epic, op, values, call)
    if changed and op == "note" and epic.layers:
        Handoff(desk, epic).append(epic.notes[-1])
    return Effect(changed)


@contextmanager
def _naming_allowed(epic: Epic) -> Iterator[None]:
    # Taken first: the ADR machine may refuse when the epic has already moved in memory.
    allowed = epic_machine.allowed_signals(epic)
    try:
        yield
    except (Refusal, BadInput) as error:
        error.allowed = allowed
        raise

"""One signal or input, carried through the epic, its ADRs, its handoff and its code."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from lifecycle.core.adr.guards import Call
from lifecycle.core.epic import inputs, machine
from lifecycle.core.epic.guards import EpicCase
from lifecycle.core.epic.model import Epic, Note
from lifecycle.core.epic.payloads import Choice, DeadEnd, Obstacle
from lifecycle.core.epic.plan import copied_passes, doubts_about
from lifecycle.core.epic.vocabulary import checked_id
from lifecycle.core.errors import AdrlError
from lifecycle.enforce.results import Violation, skipped_lines
from lifecycle.enforce.rules import list_rules
from lifecycle.enforce.run import enforce
from lifecycle.planning import hypotheses
from lifecycle.planning.handoff import Handoff, approach, fix_layers
from lifecycle.planning.session import EpicSession
from lifecycle.project.history import History
from lifecycle.project.repository import find_repository
from lifecycle.project.workspace import Workspace


def findings_in(session: EpicSession, epic: Epic) -> list[Violation]:
    """Against the main work tree's records, so that a branch escapes no rule by lacking it."""
    main = session.workspace
    if main.git is None:
        return []
    tree, history = _worktree_of(session, epic), History(main)
    # In the main work tree, `base` is unknown for an epic from before it was kept.
    base = history.resolve("HEAD") if tree else history.resolve(epic.base) if epic.base else None
    result = enforce(session.records.catalog, base=base, decisions=False, tree=tree)
    for line in skipped_lines(result):
        main.warn(line)
    return result.findings


def broken_rules(session: EpicSession, epic: Epic) -> list[str]:
    try:
        errors = (each for each in findings_in(session, epic) if each["severity"] == "error")
    except AdrlError as error:
        # Rules that could not be checked are not known to hold.
        return [f"it could not be checked: {error}"] if list_rules(session.records.catalog) else []
    return [f"{each['file']}:{each['line']}: {each['message']}" for each in errors]


def _worktree_of(session: EpicSession, epic: Epic) -> Workspace | None:
    """The linked worktree that holds the work, if one does."""
    main, git = session.workspace, session.workspace.git
    assert git
    roles = main.config.section("loop").section("roles")
    folders = (roles.section(role).text("cwd") for role in ("implementer", "reviewer"))
    places = [main.root / folder.replace("{epic}", epic.id) for folder in folders if folder]
    places += [top for top in git.worktrees() if epic.branch and _branch_of(top) == epic.branch]
    for place in (*places, session.caller.root):
        found = find_repository(place.resolve()) if place.is_dir() else None
        if found and found.common_dir == git.common_dir and found.top != git.top:
            return Workspace(
                found.top / main.root.relative_to(git.top), main.folder, main.config, found
            )
    return None


def _branch_of(top: Path) -> str:
    found = find_repository(top)
    return found.head().removeprefix("ref: ") if found else ""


class Effect(NamedTuple):
    changed: bool
    warnings: tuple[str, ...] = ()


def case_for(session: EpicSession, epic: Epic, signal: str, call: Call) -> EpicCase:
    is_intact = signal != "ralph_done" or Handoff(session, epic).is_intact
    record = session.hypothesis(epic)
    sign_off = hypotheses.signers(record, call) if record and signal == "bart_ok" else ()
    broken = partial(broken_rules, session, epic)
    return EpicCase(session.plan, epic, signal, call, record, is_intact, broken, sign_off)


def perform(session: EpicSession, epic_id: str, op: str, values: object, call: Call) -> Effect:
    """Any signal or input, once for each key."""
    epic_id = checked_id(epic_id)
    if repeat := repeat_of(session, epic_id, call.key):
        return repeat
    if op == "add":
        return Effect(inputs.add(session.plan, epic_id, values, call))
    act = _take_input if op in inputs.TAKEN_IN else _send_signal
    return act(session, session.epic(epic_id), op, values, call)


def repeat_of(session: EpicSession, epic_id: str, key: str) -> Effect | None:
    epic = session.plan.epics.get(epic_id)
    if epic and (first := epic.step_with_key(key)):
        return Effect(False, (f"The key was first used for `{first.event}`, at {first.at}.",))
    return None


def _send_signal(
    session: EpicSession, epic: Epic, signal: str, values: object, call: Call
) -> Effect:
    handoff, notes, raised = Handoff(session, epic), len(epic.notes), epic.escalation
    case = machine.fire(case_for(session, epic, signal, call), values)
    if case is None:
        return Effect(changed=False)
    warnings = hypotheses.follow(session, case)
    added = epic.notes[notes:]
    if isinstance(case.payload, Choice):
        if session.workspace.git and not epic.base:
            # What is committed from the first decision on may be the epic's work.
            epic.base = History(session.workspace).resolve("HEAD") or ""
        warnings += doubts_about(session.plan, epic, case.payload)
        epic.layers = fix_layers(session, epic)
        handoff.write()
    elif isinstance(case.payload, DeadEnd) and epic.layers:
        epic.layers.approach = approach(epic)
        handoff.write()
    elif isinstance(case.payload, Obstacle):
        text = f"Escalated: {case.payload.evidence} Constraint: {case.payload.constraint}"
        added.append(Note(actor=call.actor, text=text))
    elif raised and raised.answer:
        added.append(Note(actor=call.actor, text=f"Answer to {raised.actor}: {raised.answer}"))
    elif raised and raised.constraint and signal == "resume":
        warnings.append(f"{raised.actor}'s escalation got no `answer`, so it may well come back.")
    elif signal == "ralph_done" and (git := session.caller.git) and git.top != git.main_top:
        # The reviewer may stand in another work tree.
        epic.branch = _branch_of(git.top)
    elif signal == "cancel":
        owed = (item.id for item in session.plan.open_debt() if item.epic == epic.id)
        warnings += [f"Debt {debt} was waiting for {epic.id}, and stays open." for debt in owed]
    for note in added if epic.layers else ():
        handoff.append(note)
    return Effect(True, tuple(warnings))


def _take_input(session: EpicSession, epic: Epic, op: str, values: object, call: Call) -> Effect:
    changed = inputs.take(session.plan, epic, op, values, call)
    if changed and op == "note" and epic.layers:
        Handoff(session, epic).append(epic.notes[-1])
    if op == "evaluate":
        option = max(epic.live_options, key=lambda each: each.passes[-1].step if each.passes else 0)
        return Effect(changed, tuple(copied_passes(session.plan, epic, option.id)))
    return Effect(changed)

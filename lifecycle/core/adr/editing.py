"""The writes that are not events: creating, editing and linking. None is a way past a guard."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Final

from lifecycle.core.adr import guards, machine
from lifecycle.core.adr.guards import Call, Case, Event, Ledger, noted
from lifecycle.core.adr.machine import allowed_events, retire_predecessors
from lifecycle.core.adr.model import ADREntity, Link, checked_record
from lifecycle.core.adr.vocabulary import INVERSE, ADRStatus, LinkKind
from lifecycle.core.errors import MAX_TITLE_CHARS, BadInput, Refusal

EDITABLE: Final = (
    "title",
    "context",
    "decision",
    "rationale",
    "alternatives_considered",
    "consequences",
    "tags",
    "scope",
    "deciders",
    "source_task_id",
    "source_feature_id",
)

#: The fields that bear neither on what a record decides nor on what it governs.
_DESCRIPTIVE: Final = {"context", "tags", "deciders", "source_task_id", "source_feature_id"}

_EVENT_THAT_LEADS_TO: Final = {
    ADRStatus.ACCEPTED: "accept",
    ADRStatus.REJECTED: "reject",
    ADRStatus.DEPRECATED: "deprecate",
    ADRStatus.SUPERSEDED: "supersede",
}


def check_title(title: str) -> None:
    if not title.strip():
        raise BadInput("bad_input", "`title` is empty.", "Give the decision a short title.")
    if len(title) > MAX_TITLE_CHARS:
        raise BadInput(
            "too_large",
            f"`title` has {len(title):,} characters; the limit is {MAX_TITLE_CHARS:,}.",
            "Move the detail to the context or the decision.",
        )


def begin(ledger: Ledger, record: ADREntity, call: Call) -> None:
    """Start the history of a record that has just been given its id."""
    status = record.status
    successors = tuple(record.targets(LinkKind.SUPERSEDED_BY))
    case = Case(
        record, Event(_EVENT_THAT_LEADS_TO.get(status, "new"), targets=successors), call, ledger
    )
    _check_new_links(case)
    guards.actor_is_allowed(case)
    decided = call.now if status in _EVENT_THAT_LEADS_TO else None
    record = record.replace(
        history=[call.entry("create", None, status)],
        decided_at=record.decided_at or decided,
    )
    ledger.put(record)
    for stated in record.links:
        other = ledger.find(stated.target)
        # A mention of a related record is no reason to touch its file.
        if other and stated.kind not in (LinkKind.RELATES, LinkKind.SUPERSEDES):
            _set_link(ledger, other, INVERSE[stated.kind], record.id, replace(call, key=""), True)
    if status is ADRStatus.ACCEPTED:
        guards.predecessors_can_retire(case)
        retire_predecessors(ledger, record, call)


def _check_new_links(case: Case) -> None:
    record = case.record
    if record.superseded_by and record.status is not ADRStatus.SUPERSEDED:
        raise BadInput(
            "bad_input",
            f"`superseded_by` is set on a record that is {record.status}.",
            "Create it without that field, then supersede it.",
        )
    if record.supersedes and record.status not in (ADRStatus.PROPOSED, ADRStatus.ACCEPTED):
        raise BadInput(
            "bad_input",
            f"A record that starts as {record.status} cannot supersede {record.supersedes}.",
            "Create the successor as proposed or accepted.",
        )
    if record.superseded_by:
        for guard in machine.SUPERSEDING:
            guard(case)


def edit(ledger: Ledger, record: ADREntity, changes: Mapping[str, Any], call: Call) -> bool:
    if unknown := [name for name in changes if name not in EDITABLE]:
        raise BadInput(
            "bad_input",
            f"`{unknown[0]}` cannot be edited.",
            f"Editable fields: {', '.join(EDITABLE)}. The status changes only by an event.",
        )
    checked = checked_record({"title": record.title, **changes}, "The edit")
    update = {name: getattr(checked, name) for name in changes}
    update = {name: value for name, value in update.items() if value != getattr(record, name)}
    if not update:
        return False
    edited = record.replace(**update)
    check_title(edited.title)
    check_decision(record, edited)
    if update.keys() - _DESCRIPTIVE:
        check_right_to_edit(ledger, record, call)
    names = ", ".join(name.replace("_", " ") for name in update)
    ledger.put(noted(edited, call, "edit", reason=f"changed the {names}"))
    return True


def check_right_to_edit(ledger: Ledger, record: ADREntity, call: Call) -> None:
    """Changing what was accepted or rejected takes the same right as doing so did."""
    if record.status is ADRStatus.REJECTED:
        guards.actor_is_allowed(Case(record, Event("reject"), call, ledger))
    elif record.status is not ADRStatus.PROPOSED:
        guards.actor_is_allowed(Case(record, Event("accept"), call, ledger))


def check_decision(record: ADREntity, edited: ADREntity) -> None:
    if edited.decision == record.decision:
        return
    if record.is_open_hypothesis:
        epic = record.source_epic_id
        raise Refusal(
            "open_hypothesis",
            f"Epic {epic} is testing the decision in {record.id}, so it cannot be edited.",
            f"To decide otherwise, send {epic} `block`, then `lisa_redecide`.",
        )
    if record.status is ADRStatus.ACCEPTED and not edited.decision.strip():
        raise Refusal(
            "no_decision",
            f"{record.id} is accepted, so its decision cannot be emptied.",
            "Deprecate or supersede it instead.",
            allowed_events(record),
        )


def link(ledger: Ledger, record: ADREntity, wanted: Link, call: Call, *, present: bool) -> bool:
    """Add or remove a link, on both sides where the kind has two."""
    kind, target = wanted.kind, wanted.target
    if target == record.id and present:
        raise BadInput("bad_input", f"{record.id} cannot link to itself.", "Name another record.")
    other = ledger.find(target)
    if kind is LinkKind.SUPERSEDED_BY and other:
        reverse = Link(kind=LinkKind.SUPERSEDES, target=record.id)
        return link(ledger, other, reverse, call, present=present)
    if kind is LinkKind.SUPERSEDES and other:
        if (target in record.targets(kind)) == present:
            return False
        _check_intent_to_supersede(ledger, record, other, call, present)
        return _set_link(ledger, record, kind, target, call, present)
    changed = _set_link(ledger, record, kind, target, call, present)
    if other and other.id != record.id:
        mirrored = replace(call, key="") if changed else call
        changed |= _set_link(ledger, other, INVERSE[kind], record.id, mirrored, present)
    return changed


def _check_intent_to_supersede(
    ledger: Ledger, record: ADREntity, old: ADREntity, call: Call, present: bool
) -> None:
    case = Case(record, Event("supersede"), call, ledger)
    guards.not_an_open_hypothesis(case)
    if present and record.status is ADRStatus.PROPOSED:
        guards.makes_no_cycle(Case(old, Event("supersede", targets=(record.id,)), call, ledger))
    elif present or record.id in old.targets(LinkKind.SUPERSEDED_BY):
        command = f"supersede {old.id} --by {record.id}" if present else f"undo {old.id}"
        raise Refusal(
            "link_changes_status",
            f"That link decides the status of {old.id}, which only an event may change.",
            f"Use `adrl {command}`.",
            allowed_events(old),
        )


def _set_link(
    ledger: Ledger, record: ADREntity, kind: LinkKind, target: str, call: Call, present: bool
) -> bool:
    if (target in record.targets(kind)) == present:
        return False
    changed = record.linked(kind, target) if present else record.unlinked(kind, target)
    event = "link" if present else "unlink"
    ledger.put(noted(changed, call, event, reason=kind.value, targets=(target,)))
    return True

"""Turning inbox items into records, and taking back a record that was made by mistake."""

from __future__ import annotations

import datetime as dt
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Final, NamedTuple, Unpack

from detectors.results import Draft
from detectors.text import counted, one_line
from lifecycle.capture.advice import advice_on
from lifecycle.capture.inbox import Entries, Inbox, find_entry, waiting_entry
from lifecycle.core.adr import editing, machine
from lifecycle.core.adr.guards import Call, Case, Event, actor_is_allowed, noted
from lifecycle.core.adr.model import ADREntity, checked_record
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, ADRTrigger, LinkKind
from lifecycle.core.errors import AdrlError, BadInput, Refusal
from lifecycle.enforce.rules import RecordText, rule_of
from lifecycle.project.files import writing_files
from lifecycle.project.history import History
from lifecycle.project.private_state import find_state, write_state
from lifecycle.project.repository import files_naming
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import RecordId
from lifecycle.records.operations import create, fire
from lifecycle.records.placement import read_placed
from lifecycle.records.session import Outcome, Session, WriteOptions, write_each, writing

_OF_ONE_ITEM: Final = {"title", "decision"}

MISTAKE: Final = "Recorded by mistake"


class Kept(NamedTuple):
    #: The inbox item's id.
    item: str
    outcome: Outcome
    #: Commands that would guard the decision. None has been run.
    suggested_rules: tuple[str, ...] = ()
    is_distilled: bool = False

    def as_json(self) -> dict[str, Any]:
        extra = {"item": self.item, "suggested_rules": list(self.suggested_rules)}
        return self.outcome.as_json() | extra


def inbox_keep(
    workspace: Workspace,
    item_ids: Sequence[str],
    changes: Mapping[str, Any] | None = None,
    *,
    accept: bool = False,
    without: Sequence[str] = (),
    **options: Unpack[WriteOptions],
) -> list[Kept]:
    """Make a proposed record of each item. `changes` replaces fields, as in `edit_adr`.

    A distilled item is written into its record instead, `without` the parts of those names.
    """
    store, changes = Inbox(workspace), dict(changes or {})

    def keep(item: Draft, call: Call) -> str:
        if item.proposal:
            return _keep_distilled(session, call, item, changes, without)
        if without:
            message = f"{item.id} is not a distilled record, so it has no parts to leave out."
            raise BadInput("bad_input", message, "Change it with `adrl inbox edit`.")
        # The item's id is the key, so that a crash between the two stores makes no second record.
        call = replace(call, key=call.key or item.id)
        record = _record_of(session, entries, item)
        if record is None:
            waiting_entry(entries, item.id)
            record = create(session, _draft(item, changes, accept), call)
        elif accept and record.status is ADRStatus.PROPOSED:
            machine.fire(session, record, Event("accept"), replace(call, key=""))
        return record.id

    with writing(workspace, **options) as (session, call):
        entries = store.entries()
        names = [item_ids] if isinstance(item_ids, str) else item_ids
        items = list({e.item.id: e.item for e in (find_entry(entries, n) for n in names)}.values())
        if len(items) > 1 and (single := _OF_ONE_ITEM & changes.keys()):
            message = f"Several items cannot share one `{min(single)}`."
            raise BadInput("bad_input", message, "Keep them one at a time.")
        outcomes = write_each(session, call, items, keep)
        kept = [_kept(session, *pair) for pair in zip(items, outcomes, strict=True)]
    if not options.get("dry_run"):
        store.mark_kept({each.item: each.outcome.record.id for each in kept})
    return kept


def inbox_merge(
    workspace: Workspace, item_id: str, adr_id: RecordId, **options: Unpack[WriteOptions]
) -> Kept:
    """Give a record the reason, alternatives and scope that an item adds to it."""
    store = Inbox(workspace)

    def merge(item: Draft, call: Call) -> str:
        record = session.get(adr_id)
        if item.proposal:
            raise BadInput("bad_input", f"{item.id} has its record.", "Use `adrl inbox keep`.")
        if entry.record != record.id:
            waiting_entry({item.id: entry}, item.id)
            editing.edit(session, record, _additions(record, item), call)
        return record.id

    with writing(workspace, **options) as (session, call):
        entry = find_entry(store.entries(), item_id)
        (outcome,) = write_each(session, call, [entry.item], merge)
    record = outcome.record
    if record.status not in (*IN_FORCE, ADRStatus.PROPOSED):
        outcome = outcome._replace(warnings=(f"{record.id} is {record.status}: it binds nobody.",))
    if not options.get("dry_run"):
        store.mark_kept({entry.item.id: record.id})
    return Kept(entry.item.id, outcome, _rules(entry.item, record))


def parts_of(item: Draft) -> dict[str, Any]:
    """What a distilled item proposes, by the names that `without` takes."""
    parts = {"summary": item.decision, "scope": list(item.scope)}
    for noun in ("check", "rule"):
        parts |= {f"{noun}{at}": each for at, each in enumerate(item.proposal[f"{noun}s"], 1)}
    return {name: part for name, part in parts.items() if part}


def _keep_distilled(
    session: Session, call: Call, item: Draft, changes: dict[str, Any], without: Sequence[str]
) -> str:
    proposal, parts = item.proposal, parts_of(item)
    if unknown := {*without} - {"summary", "scope", "checks", "rules", *parts}:
        message = f"{item.id} has no part `{min(unknown)}`."
        raise BadInput("bad_input", message, f"Its parts are: {', '.join(parts)}.")
    if unknown := changes.keys() - {"scope"}:
        message = f"A distilled item cannot change its record's `{min(unknown)}`."
        raise BadInput("bad_input", message, "To reword its summary: adrl inbox edit --decision")
    parts = {
        name: part
        for name, part in parts.items()
        if name not in without and f"{name.rstrip('0123456789')}s" not in without
    }
    record, path = session.get(proposal["file"]), proposal["file"]
    file = session.catalog.file(path)

    def checksum() -> str:
        session.flush()
        parsed = read_placed(session.workspace, session.files.read(file) or b"", path)
        return "" if isinstance(parsed, str) else parsed.checksum

    if not record.is_in_force or checksum() != proposal["checksum"]:
        message = f"{record.id} has changed since {item.id} was distilled from it."
        hint = f"Drop the item, and distil it again: adrl assist next --record {record.id}"
        raise Refusal("stale_item", message, hint)
    actor_is_allowed(Case(record, Event("accept"), call, session))
    record = record.replace(
        summary=one_line(parts.get("summary", record.summary)),
        scope=list(changes.get("scope") or parts.get("scope", record.scope)),
        checks=[part for name, part in parts.items() if name.startswith("check")],
    )
    rules = [rule_of(part) for name, part in parts.items() if name.startswith("rule")]
    outcome = counted(len(rules), "rule") if rules else "no rule"
    record = noted(record, call, "edit", reason=f"distilled, with {outcome}")
    session.put(record)
    if proposal["is_complete"]:
        # Taken now, since the scope may have been written into the page.
        session.put(record.replace(distilled=checksum()))
    session.flush()
    text = RecordText(session.files.read(file) or b"", path)
    if due := [rule for rule in rules if not text.has(rule, exactly=True)]:
        session.files.write(file, text.with_rules(due))
    return record.id


def _record_of(session: Session, entries: Entries, item: Draft) -> ADREntity | None:
    known = entries[item.id].record
    return session.with_key(item.id) or (session.find(known) if known else None)


def _kept(session: Session, item: Draft, outcome: Outcome) -> Kept:
    advice = (
        tuple(advice_on(session, outcome.record)) if outcome.changed and not item.proposal else ()
    )
    outcome = outcome._replace(warnings=(*outcome.warnings, *advice))
    return Kept(item.id, outcome, _rules(item, outcome.record), bool(item.proposal))


def _rules(item: Draft, record: ADREntity) -> tuple[str, ...]:
    names = (part for name in item.forbids for part in ("--forbid-dependency", name))
    return (shlex.join(["adrl", "rule", "add", record.id, *names]),) if item.forbids else ()


def _draft(item: Draft, changes: dict[str, Any], accept: bool) -> ADREntity:
    changes = dict(changes)
    replaced = changes.pop("supersedes", ()) or [item.supersedes] * bool(item.supersedes)
    if unknown := changes.keys() - editing.EDITABLE:
        message = f"`{min(unknown)}` is not a field that can be set."
        raise BadInput("bad_input", message, f"Use: {', '.join(editing.EDITABLE)}.")
    evidence = f"Evidence: {', '.join(item.evidence)}." if item.evidence else ""
    is_past = accept and item.date < dt.date.today().isoformat()
    fields = {
        "title": item.title,
        "status": ADRStatus.ACCEPTED if accept else ADRStatus.PROPOSED,
        "context": "\n\n".join(filter(None, (item.context, evidence))),
        "decision": item.decision or f"{changes.get('title', item.title).rstrip('.')}.",
        "rationale": item.rationale,
        "alternatives_considered": item.alternatives,
        "consequences": item.consequences,
        "scope": item.scope,
        "tags": item.tags,
        "trigger": item.trigger,
        "source_command": item.source or None,
        "confidence": item.confidence,
        "date": item.date or None,
        "decided_at": f"{item.date}T12:00:00" if is_past else None,
        "links": [
            {"kind": LinkKind.SUPERSEDES, "target": str(old)}
            for old in ([replaced] if isinstance(replaced, str | int) else replaced)
        ],
    }
    return checked_record(fields | changes, "The record")


def _additions(record: ADREntity, item: Draft) -> dict[str, object]:
    def united(old: Sequence[str], new: Sequence[str]) -> list[str]:
        known = {text.casefold() for text in old}
        return [*old, *(text for text in new if text.casefold() not in known)]

    rationale = record.rationale
    if item.rationale.casefold() not in f"{rationale}\n{record.decision}".casefold():
        rationale = f"{rationale}\n\n{item.rationale}".strip()
    return {
        "context": record.context or item.context,
        "rationale": rationale,
        "alternatives_considered": united(record.alternatives_considered, item.alternatives),
        "consequences": united(record.consequences, item.consequences),
        "scope": united(record.scope, item.scope),
    }


class Discarded(NamedTuple):
    outcome: Outcome
    #: Whether the file was deleted. If not, the record is deprecated.
    removed: bool = False
    #: Where a deleted file's text was saved.
    copy: str | None = None

    def as_json(self) -> dict[str, Any]:
        return self.outcome.as_json() | {"removed": self.removed, "copy": self.copy}


def discard_adr(
    workspace: Workspace, adr_id: RecordId, reason: str = "", **options: Unpack[WriteOptions]
) -> Discarded:
    """Take back a record that was made by mistake, so that it neither binds nor warns.

    A captured record is removed if git does not know it and nothing refers to it. Any other
    becomes deprecated, and what it superseded is back in force.
    """
    with writing(workspace, **options) as (session, call):
        discard = partial(fire, session, Event("discard", reason or MISTAKE))
        (outcome,) = write_each(session, call, [adr_id], discard)
        record, done = outcome.record, Discarded(outcome)
        if outcome.changed and _can_vanish(session, record):
            file = session.catalog.file(str(record.path))
            copy = None if options.get("dry_run") else _save_copy(session, file)
            del session.staged[record.id]
            session.files.write(file, None)
            done = Discarded(outcome, removed=True, copy=copy)
    if outcome.changed and not options.get("dry_run"):
        with suppress(AdrlError):
            Inbox(workspace).remember_dropped(Draft(record.title, source="discard"))
    return done


def _save_copy(session: Session, file: Path) -> str:
    """Someone may have written in the file since it was captured."""
    name = f"discarded/{file.name}"
    with writing_files():
        write_state(session.workspace, name, session.files.read(file))
    return str(find_state(session.workspace, name))


def _can_vanish(session: Session, record: ADREntity) -> bool:
    is_captured = record.author is not None and record.trigger is not ADRTrigger.MANUAL
    if not is_captured or record.links or record.source_epic_id or not session.workspace.git:
        return False
    history, file = History(session.workspace), session.catalog.file(str(record.path))
    if not file.is_relative_to(history.repository.top) or history.knows(file):
        return False
    return set(files_naming(history.repository.top, file.name, record.id)) <= {file}

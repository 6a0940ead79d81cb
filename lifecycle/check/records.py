"""The checks of one record at a time: its number, status, history, rules and scope."""

import datetime as dt
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Final

from lifecycle.check.snapshot import Entry, Finding, Snapshot, error, warning
from lifecycle.codebase.files import list_files
from lifecycle.codebase.globs import PathSet, Scope, segments
from lifecycle.core.adr.guards import standing_moves
from lifecycle.core.adr.machine import ADR_TABLE
from lifecycle.core.adr.model import HistoryEntry
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.core.errors import AdrlError
from lifecycle.enforce.written import may_hold_rules, rule_lines
from lifecycle.project.files import read_text
from lifecycle.records.catalog import Catalog

_LINE: Final = re.compile(r", line (\d+): ")
_MOST_NAMED: Final = 5

_LIVE: Final = IN_FORCE | {ADRStatus.PROPOSED}


def unreadable_files(folder: Snapshot) -> Iterator[Finding]:
    for path, problem in folder.problems.items():
        place = _LINE.match(problem.message.removeprefix(path))
        line = int(place[1]) if place else 1
        yield error(path, line, problem.code, problem.message, problem.hint)


def duplicate_numbers(folder: Snapshot) -> Iterator[Finding]:
    for group in folder.clashes(folder.entries):
        for path in group:
            others = tuple(other for other in group[: _MOST_NAMED + 1] if other != path)
            number = folder.entries[path].record.number
            message = f"The number {number} is also that of {', '.join(others)}."
            remedy = f"If this is the later record, run `adrl renumber {shlex.quote(path)}`."
            yield error(path, 1, "duplicate_number", message, remedy, *others)


def mismatched_numbers(folder: Snapshot) -> Iterator[Finding]:
    for entry in folder.entries.values():
        if entry.parsed.other_number:
            number, line = entry.parsed.other_number
            message = f"The file name says {entry.record.number}, but the record says {number}."
            remedy = (
                f"adrl goes by the file name. Correct this line, or rename the file to {number}."
            )
            yield warning(entry.path, line, "number_mismatch", message, remedy)


def conflicting_statuses(folder: Snapshot) -> Iterator[Finding]:
    for entry in folder.entries.values():
        if entry.has_conflicting_statuses:
            (first, above), (second, line), *_ = sorted(entry.stated.items(), key=lambda at: at[1])
            message = f"The status is {second} here, but {first} on line {above}."
            remedy = "Correct the one that is wrong."
            yield error(entry.path, line, "conflicting_status", message, remedy)


def stale_proposals(folder: Snapshot, today: dt.date, days: float) -> Iterator[Finding]:
    for entry in folder.entries.values():
        record, name = entry.record, entry.argument
        since = record.date or (record.created_at.date() if record.created_at else today)
        if entry.status is ADRStatus.PROPOSED and (age := (today - since).days) > days:
            message = f"{entry.id} has been a proposal for {age:,} days, since {since}."
            remedy = f"Run `adrl accept {name}` or `adrl reject {name} --reason TEXT`."
            if record.source_epic_id:
                remedy = (
                    f"See what is due with `adrl epic next {shlex.quote(record.source_epic_id)}`."
                )
            yield warning(entry.path, entry.status_line, "stale_proposal", message, remedy)


def edited_statuses(folder: Snapshot) -> Iterator[Finding]:
    for entry in folder.entries.values():
        if not entry.record.history or entry.has_conflicting_statuses:
            continue
        if entry.status not in _reachable(last := entry.record.history[-1].to):
            message = f"{entry.id} is {entry.status}, but its history ends at {last}."
            remedy = _way_back(entry, last)
            yield warning(
                entry.path, entry.status_line, "status_differs_from_history", message, remedy
            )


def _steps(entry: Entry) -> list[tuple[dt.datetime, str, ADRStatus | None, ADRStatus]]:
    """The history, without what renumbering may change."""
    return [(each.at, each.event, each.from_, each.to) for each in entry.record.history]


def illegal_changes(was: Entry, now: Entry, base: str) -> Iterator[Finding]:
    name = now.id
    if lost := Counter(_steps(was)) - Counter(_steps(now)):
        at, event, _, _ = next(iter(lost))
        message = f"The history of {name} has lost the `{event}` of {at.date()} since {base}."
        remedy = "Put the entry back. A mistake is corrected with `adrl undo`, which keeps both."
        yield error(now.path, 1, "history_rewritten", message, remedy)
    jump = None if now.has_conflicting_statuses else _first_jump(was.status, was, now)
    # Where the base holds an illegal hand edit, going back to what its history says is legal.
    recorded = was.record.history[-1].to if was.record.history else was.status
    if jump and (was.status in _reachable(recorded) or _first_jump(recorded, was, now)):
        message = (
            f"{name} has gone from {jump[0]} to {jump[1]} since {base}, and no event leads there."
        )
        remedy = _way_back(now, jump[0])
        yield error(now.path, now.status_line, "illegal_transition", message, remedy)


def _way_back(entry: Entry, status: ADRStatus) -> str:
    undo = f", or correct a mistake with `adrl undo {entry.argument} --reason TEXT`"
    can_undo = any(step.to is status for step in standing_moves(entry.record.history)[-1:])
    return f"Set it back to {status}. Then write a new record{undo if can_undo else ''}."


def _first_jump(status: ADRStatus, was: Entry, now: Entry) -> tuple[ADRStatus, ADRStatus] | None:
    """Replay from `status` the entries added since `was`. Any gap was an edit by hand."""
    known, history = Counter(_steps(was)), now.record.history
    for position, step in enumerate(_steps(now)):
        _, _, before, after = step
        known[step] -= 1
        # Two branches may each have recorded the same move, and a merge kept both.
        if known[step] >= 0 or before is None or after in (before, status):
            continue
        if before not in _reachable(status):
            return status, before
        if not _is_move(history[position], history[:position]):
            return before, after
        status = after
    return None if now.status in _reachable(status) else (status, now.status)


def _is_move(step: HistoryEntry, earlier: Sequence[HistoryEntry]) -> bool:
    if step.event == "undo":
        last = standing_moves(earlier)[-1:]
        return any((each.to, each.from_) == (step.from_, step.to) for each in last)
    return any(
        move.event == step.event and step.from_ in move.sources and move.target is step.to
        for move in ADR_TABLE.moves
    )


@cache
def _reachable(start: ADRStatus) -> frozenset[ADRStatus]:
    """By any number of events but `undo`. A record with no status may be given any."""
    if start is ADRStatus.UNKNOWN:
        return frozenset(ADRStatus)
    targets = (
        move.target for move in ADR_TABLE.moves if move.event != "undo" and start in move.sources
    )
    return frozenset([start]).union(*map(_reachable, targets))


def bad_rules(catalog: Catalog, folder: Snapshot) -> Iterator[Finding]:
    for path in (each.path for each in folder.entries.values() if may_hold_rules(each.parsed.text)):
        for line in rule_lines(read_text(catalog.file(path)).split("\n"), path):
            if line.problem:
                remedy = "Correct it, or delete it and use `adrl rule add`."
                yield error(path, line.lines.start + 1, "bad_rule", line.problem, remedy)


def empty_scopes(catalog: Catalog, folder: Snapshot) -> Iterator[Finding]:
    scoped = [
        each for each in folder.entries.values() if each.record.scope and each.status in _LIVE
    ]
    if not scoped:
        return
    files = PathSet(list_files(catalog.workspace, submodules=True))

    @cache
    def is_matched(glob: str) -> bool:
        parts = segments(glob)
        # Ignored files are not listed, but they are there.
        is_there = ".." not in parts and os.path.exists(catalog.workspace.root.joinpath(*parts))
        return is_there or any(files.matching(glob))

    for entry in scoped:
        for glob in Scope.of(entry.record.scope).globs:
            if not is_matched(glob):
                message = f"The scope {glob} matches no file in the project."
                remedy = f"If the code moved, run `adrl edit {entry.argument} --scope GLOB`."
                written = re.escape(glob)
                line = line_of(catalog.file(entry.path), f"(?i:scope).*{written}", written)
                yield warning(entry.path, line, "empty_scope", message, remedy, glob)


def line_of(file: Path, *patterns: str) -> int:
    """The first line that has the first of the patterns which any has; else 1."""
    with suppress(AdrlError):
        lines = list(enumerate(read_text(file).split("\n"), 1))
        return next((at for each in patterns for at, line in lines if re.search(each, line)), 1)
    return 1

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

from lifecycle.check.snapshot import Entry, Finding, Snapshot, Step, error, warning
from lifecycle.codebase.files import list_files
from lifecycle.codebase.globs import PathSet, Scope, segments
from lifecycle.core.adr.machine import ADR_TABLE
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
            message = (
                f"The number {folder.entries[path].number} is also that of {', '.join(others)}."
            )
            remedy = f"If this is the later record, run `adrl renumber {shlex.quote(path)}`."
            yield error(path, 1, "duplicate_number", message, remedy, *others)


def mismatched_numbers(folder: Snapshot) -> Iterator[Finding]:
    for entry in folder.entries.values():
        if entry.other_number:
            number, line = entry.other_number
            message = f"The file name says {entry.number}, but the record says {number}."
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
        if entry.status is not ADRStatus.PROPOSED or not entry.date:
            continue
        if (age := (today - dt.date.fromisoformat(entry.date)).days) > days:
            name = folder.argument(entry)
            message = (
                f"{folder.id_of(entry)} has been a proposal for {age:,} days, since {entry.date}."
            )
            remedy = (
                f"See what is due with `adrl epic next {shlex.quote(entry.epic)}`."
                if entry.epic
                else f"Run `adrl accept {name}` or `adrl reject {name} --reason TEXT`."
            )
            yield warning(entry.path, entry.status_line, "stale_proposal", message, remedy)


def standing_moves(history: Sequence[Step]) -> list[Step]:
    """The changes of status that have not been undone."""
    standing: list[Step] = []
    for step in history:
        if step.event == "undo":
            del standing[-1:]
        elif step.before not in (None, step.after):
            standing.append(step)
    return standing


def edited_statuses(folder: Snapshot) -> Iterator[Finding]:
    for entry in folder.entries.values():
        if not entry.history or entry.has_conflicting_statuses:
            continue
        if entry.status not in _reachable(last := entry.history[-1].after):
            message = f"{folder.id_of(entry)} is {entry.status}, but its history ends at {last}."
            remedy = _way_back(folder, entry, last)
            yield warning(
                entry.path, entry.status_line, "status_differs_from_history", message, remedy
            )


def illegal_changes(folder: Snapshot, was: Entry, now: Entry, base: str) -> Iterator[Finding]:
    name = folder.id_of(now)
    if lost := Counter(was.history) - Counter(now.history):
        step = next(iter(lost))
        message = (
            f"The history of {name} has lost the `{step.event}` of {step.at[:10]} since {base}."
        )
        remedy = "Put the entry back. A mistake is corrected with `adrl undo`, which keeps both."
        yield error(now.path, 1, "history_rewritten", message, remedy)
    jump = None if now.has_conflicting_statuses else _first_jump(was.status, was, now)
    # Where the base holds an illegal hand edit, going back to what its history says is legal.
    recorded = was.history[-1].after if was.history else was.status
    if jump and (was.status in _reachable(recorded) or _first_jump(recorded, was, now)):
        message = (
            f"{name} has gone from {jump[0]} to {jump[1]} since {base}, and no event leads there."
        )
        remedy = _way_back(folder, now, jump[0])
        yield error(now.path, now.status_line, "illegal_transition", message, remedy)


def _way_back(folder: Snapshot, entry: Entry, status: ADRStatus) -> str:
    undo = f", or correct a mistake with `adrl undo {folder.argument(entry)} --reason TEXT`"
    can_undo = any(step.after is status for step in standing_moves(entry.history)[-1:])
    return f"Set it back to {status}. Then write a new record{undo if can_undo else ''}."


def _first_jump(status: ADRStatus, was: Entry, now: Entry) -> tuple[ADRStatus, ADRStatus] | None:
    """Replay from `status` the entries added since `was`. Any gap was an edit by hand."""
    known = Counter(was.history)
    for position, step in enumerate(now.history):
        known[step] -= 1
        # Two branches may each have recorded the same move, and a merge kept both.
        if known[step] >= 0 or step.before in (None, step.after) or step.after is status:
            continue
        assert step.before is not None
        if step.before not in _reachable(status):
            return status, step.before
        if not _is_move(step, now.history[:position]):
            return step.before, step.after
        status = step.after
    return None if now.status in _reachable(status) else (status, now.status)


def _is_move(step: Step, earlier: Sequence[Step]) -> bool:
    if step.event == "undo":
        last = standing_moves(earlier)[-1:]
        return any((each.after, each.before) == (step.before, step.after) for each in last)
    return any(
        move.event == step.event and step.before in move.sources and move.target is step.after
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


def bad_rules(catalog: Catalog) -> Iterator[Finding]:
    paths = catalog.map_contents(lambda fields, text: may_hold_rules(text) and fields["path"])
    for path in filter(None, paths):
        for line in rule_lines(read_text(catalog.file(str(path))).split("\n"), str(path)):
            if line.problem:
                remedy = "Correct it, or delete it and use `adrl rule add`."
                yield error(str(path), line.lines.start + 1, "bad_rule", line.problem, remedy)


def empty_scopes(catalog: Catalog, folder: Snapshot) -> Iterator[Finding]:
    scoped = [entry for entry in folder.entries.values() if entry.scope and entry.status in _LIVE]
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
        for glob in Scope.of(entry.scope).globs:
            if not is_matched(glob):
                message = f"The scope {glob} matches no file in the project."
                remedy = (
                    f"If the code moved, run `adrl edit {folder.argument(entry)} --scope GLOB`."
                )
                written = re.escape(glob)
                line = line_of(catalog.file(entry.path), f"(?i:scope).*{written}", written)
                yield warning(entry.path, line, "empty_scope", message, remedy, glob)


def line_of(file: Path, *patterns: str) -> int:
    """The first line that has the first of the patterns which any has; else 1."""
    with suppress(AdrlError):
        lines = list(enumerate(read_text(file).split("\n"), 1))
        return next((at for each in patterns for at, line in lines if re.search(each, line)), 1)
    return 1

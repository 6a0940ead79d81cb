"""The rules about one record at a time: readable, numbered once, with one status, not forgotten."""

import datetime as dt
import re
import shlex
from collections.abc import Iterator
from typing import Final

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.service.check.finding import Finding
from lifecycle.service.check.snapshot import Snapshot

_LINE: Final = re.compile(r", line (\d+): ")
_MOST_NAMED: Final = 5


def unreadable_files(folder: Snapshot) -> Iterator[Finding]:
    for path, problem in folder.problems.items():
        place = _LINE.match(problem.message.removeprefix(path))
        line = int(place[1]) if place else 1
        yield Finding(path, line, problem.code, "error", problem.message, problem.hint)


def duplicate_numbers(folder: Snapshot) -> Iterator[Finding]:
    for group in folder.clashes(folder.entries):
        for path in group:
            others = tuple(other for other in group[: _MOST_NAMED + 1] if other != path)
            yield Finding(
                path,
                1,
                "duplicate_number",
                "error",
                f"The number {folder.entries[path].number} is also that of {', '.join(others)}.",
                f"If this is the later record, run `adrl renumber {shlex.quote(path)}`.",
                others,
            )


def mismatched_numbers(folder: Snapshot) -> Iterator[Finding]:
    for entry in folder.entries.values():
        if entry.other_number:
            number, line = entry.other_number
            yield Finding(
                entry.path,
                line,
                "number_mismatch",
                "warning",
                f"The file name says {entry.number}, but the record says {number}.",
                f"adrl goes by the file name. Correct this line, or rename the file to {number}.",
            )


def conflicting_statuses(folder: Snapshot) -> Iterator[Finding]:
    for entry in folder.entries.values():
        if entry.has_conflicting_statuses:
            known = [each for each in entry.stated if each.status is not ADRStatus.UNKNOWN]
            first = known[0]
            second = next(each for each in known if each.status is not first.status)
            yield Finding(
                entry.path,
                second.line,
                "conflicting_status",
                "error",
                f"The status is {second.status} here, but {first.status} on line {first.line}.",
                "Correct the one that is wrong.",
            )


def stale_proposals(folder: Snapshot, today: dt.date, days: float) -> Iterator[Finding]:
    for entry in folder.entries.values():
        if entry.status is not ADRStatus.PROPOSED or not entry.date:
            continue
        if (age := (today - dt.date.fromisoformat(entry.date)).days) > days:
            name = folder.argument(entry)
            yield Finding(
                entry.path,
                entry.status_line,
                "stale_proposal",
                "warning",
                f"{folder.id_of(entry)} has been a proposal for {age:,} days, since {entry.date}.",
                f"See what is due with `adrl epic next {shlex.quote(entry.epic)}`."
                if entry.epic
                else f"Run `adrl accept {name}` or `adrl reject {name} --reason TEXT`.",
            )

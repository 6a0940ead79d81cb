"""When a record was in force, from its history, or else from the dates that it states."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable
from typing import Final, NamedTuple

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import Fields

#: A time that the file does not give.
UNSTATED: Final = ""
_RETIRED: Final = (ADRStatus.SUPERSEDED, ADRStatus.DEPRECATED)


class Period(NamedTuple):
    """ISO dates or times. An `end` of None means that it lasts."""

    start: str
    end: str | None


def periods(fields: Fields) -> list[Period]:
    """What the record's own file says. `ended_by` fills in an end from its successors."""
    status = fields["status"]
    changes = [entry for entry in fields["history"] if entry["from"] != entry["to"]]
    stated = fields["date"] or fields["decided_at"] or fields["created_at"] or UNSTATED
    # A record may be older than its history: written by hand, or created with an earlier date.
    first = (changes[0]["from"] or changes[0]["to"]) if changes else status
    if changes and not changes[0]["from"]:
        created = changes[0]["at"]
        stated = stated if stated and stated[:10] < created[:10] else created
    found = [Period(stated, None)] if first in IN_FORCE else []
    if first in _RETIRED:
        found = [Period(stated, fields["deprecated_at"] or UNSTATED)]
    steps = [(entry["to"], entry["at"]) for entry in changes]
    # The status may have been edited by hand since the last entry.
    steps.append((status, stated if status in IN_FORCE else fields["deprecated_at"] or UNSTATED))
    for reached, at in steps:
        is_open = bool(found) and found[-1].end is None
        if is_open and reached not in IN_FORCE:
            found[-1] = found[-1]._replace(end=at)
        elif not is_open and reached in IN_FORCE:
            found.append(Period(at, None))
    return found


def ended_by(period: Period, successor_starts: Iterable[str]) -> Period:
    """A superseded record that does not say when it ended did so when a successor began."""
    if period.end != UNSTATED:
        return period
    return period._replace(end=min(filter(None, successor_starts), default=UNSTATED))


def holds_on(period: Period, day: str) -> bool | None:
    """At the end of the day. None where the dates that are known do not settle it."""
    if period.start[:10] > day or (period.end and period.end[:10] <= day):
        return False
    return None if UNSTATED in period else True


def in_force_on(catalog: Catalog, day: str) -> tuple[set[str], set[str]]:
    """The paths of the records that were, and of those whose files give too few dates to tell."""
    by_path = dict(catalog.map_contents(lambda fields, _: (fields["path"], periods(fields))))
    is_past = day < dt.date.today().isoformat()
    answers: dict[bool | None, set[str]] = defaultdict(set)
    for record in catalog.summaries():
        successors = (by_path.get(catalog.path_of(each) or "") for each in record["superseded_by"])
        starts = [each[0].start for each in successors if each]
        for period in (ended_by(each, starts) for each in by_path[record["file"]]):
            holds = holds_on(period, day)
            # Whatever a file tells of without a date has happened by today.
            answers[period.end is None if holds is None and not is_past else holds].add(
                record["file"]
            )
    return answers[True], answers[None] - answers[True]

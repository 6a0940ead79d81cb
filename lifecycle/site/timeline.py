"""What happened to the records, by month, newest first."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Final, NamedTuple

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.site.decisions import Decisions, Record, label_of

_VERBS: Final = {
    "confirmed": "Confirmed",
    "partially_confirmed": "Confirmed with caveats",
    "invalidated": "Invalidated",
    "edit": "Edited",
    "link": "Linked",
    "unlink": "Unlinked",
    "renumber": "Renumbered",
}


class Moment(NamedTuple):
    #: An ISO date, with the time where that is known. Empty for a record with no date.
    at: str
    verb: str
    #: The status that the record moved to.
    status: str
    why: str
    record: Record


def verb_of(entry: Record) -> str:
    """A history entry's event, as a person would say it."""
    event, status = entry["event"], entry["to"]
    if event == "undo":
        return f"Undone, back to {status}"
    if event == "create":
        return "Proposed" if status == "proposed" else f"Recorded as {status}"
    plain = status if entry["from"] != status else event.replace("_", " ")
    return _VERBS.get(event, str(plain).capitalize())


def by_month(decisions: Decisions) -> dict[str, list[Moment]]:
    """Keyed by `YYYY-MM`. Records with no date come last, under the empty key."""
    moments = [
        moment for record in decisions.by_id.values() for moment in _moments(record, decisions)
    ]
    months = defaultdict(list)
    moments.sort(key=lambda each: each.at)
    for moment in reversed(moments):
        months[moment.at[:7]].append(moment)
    return months


def _moments(record: Record, decisions: Decisions) -> Iterator[Moment]:
    moves = [entry for entry in record["history"] if entry["from"] != entry["to"]]
    was_written_by_hand = not any(entry["from"] is None for entry in moves)
    if was_written_by_hand and (record["date"] or not moves):
        status = moves[0]["from"] if moves else record["status"]
        yield Moment(record["date"] or "", "Recorded", status, "", record)
    for entry in moves:
        why = entry["reason"] or entry["evidence"]
        yield Moment(entry["at"], verb_of(entry), entry["to"], why, record)
    # A hand-written record does not date its own end, but its successor's date does.
    if not moves and record["status"] == ADRStatus.SUPERSEDED:
        successors = (decisions.by_id.get(other) for other in record["superseded_by"])
        dated = [each for each in successors if each and each["date"]]
        if first := min(dated, key=lambda each: each["date"], default=None):
            why = f"By {label_of(first)} {first['title']}"
            when = max(first["date"], record["date"] or "")
            yield Moment(when, "Superseded", record["status"], why, record)

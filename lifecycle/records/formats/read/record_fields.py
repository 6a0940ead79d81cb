"""The record's fields as the page and the trailing section give them together."""

import datetime as dt
from collections.abc import Sequence
from typing import Any, Final

from lifecycle.core.adr.record import Record, RecordEntry
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.records.formats.read.corrections import correct, corrected
from lifecycle.records.formats.read.page import NAME_LISTS, Page
from lifecycle.records.formats.read.trailer import FACT_LABELS, Trailer, TrailerWriter, read_value

_LISTS: Final = (*NAME_LISTS, "caveats", "learnings")
_MOMENTS: Final = ("created_at", "decided_at", "deprecated_at")
_NEVER: Final = "never"


def combine(page: Page, trailer: Trailer) -> dict[str, Any]:
    """Where both give a field, the page wins: it is what people edit."""
    values: dict[str, Any] = _moments(trailer.history)
    for name, written, _ in trailer.facts:
        text = read_value(written, page.document.markup)
        if name in _LISTS:
            values.setdefault(name, []).append(text)
        elif name in FACT_LABELS:
            values[name] = None if name in _MOMENTS and text == _NEVER else text
    values |= {name: value for name, value in page.values.items() if value or name not in values}
    for correction in trailer.corrections:
        if correction.name in page.values and correction.name != "status":
            shown = page.values[correction.name]
            if (exact := corrected(shown, correction)) is not shown:
                values[correction.name] = exact
    return values


def keep_the_rest(record: Record, page: Page, trailer: Trailer, writer: TrailerWriter) -> None:
    """Put into `trailer` every field of `record` that the page does not give exactly."""
    blank = Record(title="")
    implied = {name: getattr(blank, name) for name in FACT_LABELS}
    implied |= _moments(record.history) | page.values
    trailer.history = list(record.history)
    trailer.corrections = []
    for name, shown in implied.items():
        wanted = getattr(record, name)
        if wanted == shown or name == "status":
            continue
        if name not in FACT_LABELS or page.values.get(name):
            trailer.corrections.append(correct(name, shown, wanted))
            continue
        for value in wanted if name in _LISTS else [wanted]:
            trailer.facts.append((name, writer.value(_as_text(value), name == "scope"), 0))


def _as_text(value: object) -> str:
    if isinstance(value, dt.datetime):
        return value.isoformat(" ")
    return _NEVER if value is None else str(value)


def _moments(history: Sequence[RecordEntry]) -> dict[str, dt.datetime | None]:
    """The times that the history already tells, so that they need not be written twice."""
    moves: list[RecordEntry] = []
    for entry in history:
        if entry.from_ == entry.to:
            continue
        if entry.event == "undo":
            del moves[-1:]
        else:
            moves.append(entry)
    last = {entry.to: entry.at for entry in moves}
    return {
        "created_at": next((entry.at for entry in history if entry.event == "create"), None),
        "decided_at": last.get(ADRStatus.ACCEPTED) or last.get(ADRStatus.REJECTED),
        "deprecated_at": last.get(ADRStatus.DEPRECATED),
    }

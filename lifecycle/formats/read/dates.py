"""Dates as people spell them. One that could be two days is no date."""

import datetime as dt
import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from lifecycle.formats.read.vocabulary import fold, listed

_MONTHS: Final = {name: number for number in range(1, 13) for name in listed(f"month {number}")}
_YEAR: Final = r"(?:19|20)\d\d"
_DAY: Final = r"\d\d?(?:st|nd|rd|th|er|º)?"
_NAME: Final = r"(?<![^\W\d_])[^\W\d_]{3,12}"
_GAP: Final = r"[-‐‑–\s./,]{1,3}"
_DATE: Final = re.compile(
    rf"(?<!\d)(?:(?P<iso>{_YEAR}(?:[-‐‑–/._ ]|\s?[年년]\s?|\. )\d\d?"
    r"(?:[-‐‑–/._ ]|\s?[月월]\s?|\. )\d\d?[日일]?)"
    rf"|(?P<packed>{_YEAR}[01]\d[0-3]\d)"
    rf"|(?P<numeric>\d\d?(?P<mark>[-/.]) ?\d\d?(?P=mark) ?(?:{_YEAR}|\d\d))"
    rf"|(?P<named>{_DAY}(?:{_GAP})?(?:of |de )?{_NAME}{_GAP}(?:de )?{_YEAR}"
    rf"|{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}|{_YEAR}{_GAP}{_NAME}{_GAP}{_DAY}"
    r"|\d\d?-[A-Za-z]{3}-\d\d))(?!\d)",
    re.IGNORECASE,
)


class FoundDate(NamedTuple):
    #: None where it is ambiguous or impossible.
    date: dt.date | None
    start: int
    end: int


def find_dates(text: str) -> Iterator[FoundDate]:
    position = 0
    while found := _DATE.search(text, position):
        month = next(filter(None, map(_MONTHS.get, fold(found[0]).split())), None)
        if found["named"] and not month:
            position = found.start() + 1
            continue
        position = found.end()
        yield FoundDate(_interpret(found, month), *found.span())


def _interpret(found: re.Match[str], month: int | None) -> dt.date | None:
    numbers = [int(digits) for digits in re.findall(r"\d+", found[0])]
    if packed := found["packed"]:
        return _date(int(packed[:4]), int(packed[4:6]), int(packed[6:]))
    if month:
        day, year = sorted(numbers) if max(numbers) > 99 else (numbers[0], 2000 + numbers[1])
        return _date(year, month, day)
    if found["iso"]:
        return _date(*numbers)
    first, second, last = numbers
    year = last if last > 99 else 2000 + last
    readings = {_date(year, second, first)}
    # Nobody puts the month first between dots.
    if found["mark"] != ".":
        readings.add(_date(year, first, second))
    if last <= 99 and first > 9 and found["mark"] != ".":
        readings.add(_date(2000 + first, second, last))
    readings.discard(None)
    return readings.pop() if len(readings) == 1 else None


def _date(year: int, month: int, day: int) -> dt.date | None:
    try:
        return dt.date(year, month, day)
    except ValueError:
        return None

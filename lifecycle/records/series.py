"""Telling a number that is used twice from a folder that keeps several series of numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Final, NamedTuple

from lifecycle.project.record_names import DATE_IN_NAME, number_of, number_span, record_name

_NOT_A_SERIES: Final = re.compile(r"(?<![a-z])(?:m?adrs?|decision|record)(?![a-z])|[\W_]")
_ADDENDUM: Final = re.compile(
    r"[a-z](?![a-z])|\.\d+|[-_ .]+(?:[a-z]+[-_ ])*?"
    r"(?:addend(?:um|a)|annex|appendix|amendment|supplement|errat(?:um|a))(?![a-z]).*"
)
_LANGUAGE: Final = re.compile(r"\.[a-z]{2}(?:[-_][a-z]{2,4})?$")


class Series(NamedTuple):
    #: Empty for the series that runs through the whole folder.
    folder: str
    #: What names have before the number, such as `api` in `ADR-API-0001`.
    prefix: str


class NumberedName(NamedTuple):
    """A path, cut around its number."""

    folder: str
    prefix: str
    digits: str
    slug: str
    #: `.md`, or `/index.md` where the record has a folder of its own.
    ending: str

    @property
    def name(self) -> str:
        return self.prefix + self.digits + self.slug


def split_name(path: str) -> NumberedName | None:
    name = record_name(path)
    span = number_span(name)
    if span is None or number_of(path) is None:
        return None
    at = path.rfind(name, 0, path.rfind("."))
    start, end = span
    return NumberedName(
        path[:at], name[:start], name[start:end], name[end:], path[at + len(name) :]
    )


def is_annex(path: str) -> bool:
    """An addendum or a translation, which has the number of the record that it belongs to."""
    name = split_name(path)
    slug = name.slug.casefold() if name else ""
    return bool(_ADDENDUM.match(slug) or _LANGUAGE.search(slug))


def series_of(paths: Iterable[str]) -> dict[str, Series]:
    """For each path that has a number."""
    places: dict[str, Series] = {}
    numbers: dict[Series, set[int]] = defaultdict(set)
    for path in paths:
        if name := split_name(path):
            prefix = _NOT_A_SERIES.sub("", DATE_IN_NAME.sub("", name.prefix).casefold())
            # A counter after a date may start again each day.
            day = name.prefix if DATE_IN_NAME.fullmatch(name.prefix.rstrip("-_. ")) else ""
            places[path] = place = Series(name.folder + day, prefix)
            numbers[place].add(int(name.digits))
    uses = Counter((place.prefix, number) for place, own in numbers.items() for number in own)
    starts = Counter(place.prefix for place, own in numbers.items() if min(own) <= 1)

    def counts_for_itself(place: Series) -> bool:
        own = numbers[place]
        shared = sum(uses[place.prefix, number] > 1 for number in own)
        starts_again = min(own) <= 1 and starts[place.prefix] > 1
        return starts_again or (shared > 2 and 2 * shared > len(own))

    series = {
        place: place if counts_for_itself(place) else Series("", place.prefix) for place in numbers
    }
    return {path: series[place] for path, place in places.items()}


def clashes(paths: Iterable[str]) -> list[list[str]]:
    """The groups of records that share a number. Translations and addenda share it rightly."""
    groups: dict[tuple[Series, int, str], dict[str, str]] = defaultdict(dict)
    for path, series in series_of(sorted(paths)).items():
        if name := split_name(path):
            slug = name.slug.casefold()
            addendum = _ADDENDUM.match(slug)
            group = groups[series, int(name.digits), addendum[0] if addendum else ""]
            original = name._replace(slug=_LANGUAGE.sub("", name.slug), ending="")
            group.setdefault("".join(original), path)
    return [list(group.values()) for group in groups.values() if len(group) > 1]

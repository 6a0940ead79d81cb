"""The records that a comment or a commit message cites: by number, by id or by file name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from lifecycle.project.record_names import record_name
from lifecycle.records.views import Summary

_NUMBERED: Final = (
    r"(?<![a-z0-9])(?:([a-z][\w.-]{0,40}):)?adrs?[-_ :#(/]{0,3}(\d{1,9})(?![a-z0-9]|\.\d)"
    r"((?:(?:, ?| and | & |/)\d{3,9}\b)*)"
)
# Starts at a digit, which few places in code do, and so is quick.
_NAMED: Final = r"\d[\d.]*[-_][a-z][\w-]*"
_SERIES: Final = r"[a-z]{2,8}[-_]\d{2,9}(?!\d)"
_SIGNS: Final = ("ADR", "adr", "Adr", "decision", "Decision", ".md", ".rst", ".adoc")
_MOST: Final = 500


class Citation(NamedTuple):
    #: Counted from 1.
    line: int
    #: As the text has it, in lower case.
    written: str
    #: The cited record's `file`. None if the project has no such record.
    record: str | None


def may_cite(text: str) -> bool:
    """A quick look, for a caller with many texts. It passes over a record's name with no path."""
    return any(sign in text for sign in _SIGNS) or bool(
        re.search(r"-\d\d\d(?<=[A-Z]{2}-...)", text)
    )


class Citations:
    """Finds citations of these records. Make one, and give it many texts."""

    def __init__(self, records: Iterable[Summary]) -> None:
        self._by_number: dict[int, list[Summary]] = defaultdict(list)
        self._by_name: dict[str, list[Summary]] = defaultdict(list)
        self._by_series: dict[str, list[Summary]] = defaultdict(list)
        for record in records:
            name = record_name(record["file"]).lower()
            if record["number"] is not None:
                self._by_number[record["number"]].append(record)
            if named := re.search(_NAMED, name):
                self._by_name[named[0]].append(record)
            elif name.count("-") + name.count("_") > 1:
                self._by_series[record["file"].rpartition("/")[2].lower()].append(record)
            if (series := re.match(_SERIES, name)) and not name.startswith("adr"):
                self._by_series[series[0]].append(record)

    def find(self, text: str, path: str = "") -> list[Citation]:
        """In order. `path`, from the project's root, settles which folder's record is meant."""
        lowered = text.lower()
        places = {at: (end, records) for at, end, records in self._numbered(lowered)}
        for at, end, records in self._named(lowered):
            # `adr-007-use-queues` is one citation, and its name is surer than its number.
            for start in range(max(at - 6, 0), at + 1):
                places.pop(start, None)
            places[at] = end, records
        citations, line, last = [], 1, 0
        for at, (end, records) in sorted(places.items())[:_MOST]:
            line, last = line + lowered.count("\n", last, at), at
            nearest = _nearest(records, path, lowered[max(at - 200, 0) : at])
            citations.append(Citation(line, lowered[at:end], nearest))
        return citations

    def _numbered(self, text: str) -> Iterator[tuple[int, int, list[Summary]]]:
        for found in re.finditer(_NUMBERED, text) if "adr" in text else ():
            if _is_foreign(text, found.start()):
                continue
            records = self._by_number.get(int(found[2]), [])
            qualified = [r for r in records if r["id"].lower().startswith(f"{found[1]}:")]
            # Eight digits are the date in a file's name.
            if records or len(found[2]) < 8:
                start = found.start() if qualified or not found[1] else found.end(1) + 1
                yield start, found.end(2), qualified or records
            for more in re.compile(r"\d+").finditer(text, *found.span(3)):
                if records := self._by_number.get(int(more[0]), []):
                    yield *more.span(), records

    def _named(self, text: str) -> Iterator[tuple[int, int, list[Summary]]]:
        for found in re.finditer(_NAMED, text) if self._by_name else ():
            if records := self._by_name.get(found[0].rstrip("-_")):
                yield *found.span(), records
        for name, records in self._by_series.items():
            if name in text:
                for found in re.finditer(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text):
                    yield *found.span(), records


def _is_foreign(text: str, at: int) -> bool:
    """A number in a URL may be another project's. A link to one of ours also has its name."""
    word = re.split(r"\s", text[max(at - 200, 0) : at])[-1]
    return "://" in word


def _nearest(records: list[Summary], path: str, before: str) -> str | None:
    def closeness(record: Summary) -> tuple[bool, int, bool]:
        folder = record["location"].rpartition("/")[0]
        # The record's component is its folder less one or two names, such as `docs/adr`.
        above = (folder.rsplit("/", names)[0] for names in (1, 2))
        depth = max(len(each) * path.startswith(f"{each}/") for each in above)
        return before.endswith(f"{folder.lower()}/"), depth, ":" not in record["id"]

    return max(records, key=closeness)["file"] if records else None

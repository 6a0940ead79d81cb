"""Each record's id, which depends on the other records of its folder."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple

from lifecycle.core.adr.vocabulary import numbered_id
from lifecycle.project.record_names import number_of
from lifecycle.records.series import is_annex

_ID: Final = re.compile(r"(\D*?)[-_ #]*(\d{1,12})")


class Named(NamedTuple):
    """What a record can be called by."""

    path: str
    #: The qualifier of its ADR folder.
    folder: str
    #: Its id where no number is its alone: the qualifier and its path in the folder.
    plain_id: str
    number: int | None
    #: With the team's own prefix, as in `ARCH-001`; else empty.
    own_id: str
    title: str


def ids_of(records: Iterable[Named]) -> dict[str, str]:
    """By path. Of several with one prefix and number, only the main record goes by them."""
    ids = {}
    sharing = defaultdict(list)
    for record in records:
        ids[record.path] = record.plain_id
        if record.number is not None:
            sharing[record.folder, prefix_of(record.own_id), record.number].append(record)
    for (folder, _, number), group in sharing.items():
        main, *others = main_records(group)
        if not others:
            ids[main.path] = folder + (main.own_id or numbered_id(number))
    return ids


def main_records(group: Sequence[Named]) -> Sequence[Named]:
    """Without annexes, translations, and pages that have the number only in a heading."""
    if len(group) < 2:
        return group
    main = [each for each in group if number_of(each.path) is not None and not is_annex(each.path)]
    return main or group


def prefix_of(record_id: str) -> str:
    """`arch` for `ARCH-001`, however it is spelt. Empty for `ADR-0001` and for a bare number."""
    found = _ID.match(record_id) if record_id else None
    prefix = re.sub(r"[\W_]", "", found[1]).casefold() if found else ""
    return "" if prefix == "adr" else prefix

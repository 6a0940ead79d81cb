"""Corrections: the difference between what a page shows and what was given.

A heading cannot hold a line break, and a section cannot end in a space or contain `## Status`.
The page shows the nearest harmless text, and a correction restores the rest. It names the text
that it corrects by a checksum, so it lapses as soon as someone edits that text by hand.
"""

import json
import zlib
from collections.abc import Sequence
from typing import NamedTuple


class Correction(NamedTuple):
    name: str
    checksum: str
    #: How many characters of the shown value's JSON to keep from each end, and what goes between.
    head: int
    tail: int
    text: str


def correct(name: str, shown: object, wanted: object) -> Correction:
    old, new = _as_json(shown), _as_json(wanted)
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    return Correction(name, _checksum(old), head, tail, new[head : len(new) - tail])


def corrected(shown: object, correction: Correction) -> object:
    """Raises ValueError for a correction that has been tampered with."""
    old = _as_json(shown)
    if _checksum(old) != correction.checksum:
        return shown
    return json.loads(old[: correction.head] + correction.text + old[len(old) - correction.tail :])


def shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode('utf-8', 'surrogatepass')):08x}"

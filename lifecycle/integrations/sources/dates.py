"""The dates that a file gives for what it says."""

import datetime as dt
import re
from collections.abc import Sequence
from typing import Final

from lifecycle.integrations.sources.outline import Block, Passage

_ISO: Final = re.compile(
    r"((?:19[7-9]|20\d)\d-\d\d-\d\d)([T ]\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)?"
)
_DATE_LABEL: Final = re.compile(
    r"(?:^|\| )[*_]?(?:(?:review|report|decision|completion|revision) )?"
    r"(?:date|completed|generated|reviewed|revised|decided|created)(?: at| on)?: ?(.{10,40})",
    re.IGNORECASE,
)


def moment_in(*values: object) -> dt.datetime | None:
    """The first ISO date among the values. A bare day is taken at noon, local time."""
    for found in filter(None, (_ISO.search(str(value)) for value in values)):
        try:
            return dt.datetime.fromisoformat(found[1] + (found[2] or "T12:00")).astimezone(
                dt.UTC if found[2] else None
            )
        except ValueError:
            continue
    return None


def stated_date(blocks: Sequence[Block]) -> dt.datetime | None:
    """From the first line such as `Review Date: 2026-03-09`."""
    labels = (_DATE_LABEL.search(block.text) for block in blocks if isinstance(block, Passage))
    return moment_in(*(label[1] for label in labels if label))

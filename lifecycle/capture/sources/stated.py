"""A decision that its source already calls one, as a candidate that is kept without judging."""

import datetime as dt
import re
from collections.abc import Sequence
from typing import Any, Final

from lifecycle.capture.candidates import Candidate
from lifecycle.capture.sources.outline import Block, Passage
from lifecycle.core.adr.model import checked_record
from lifecycle.core.adr.vocabulary import LinkKind

#: The words of a choice between ways of building, as opposed to a step or a chore.
CHOICE_WORDS: Final = re.compile(
    r"\b(?:instead of|rather than|decid|cho(?:se|ose)|adopt\b|standardi[sz]e on|we(?: will|['’]ll))"
    r"|^(?:use|store|switch|replace|migrate)\b",
    re.IGNORECASE,
)

_ISO: Final = re.compile(
    r"((?:19[7-9]|20\d)\d-\d\d-\d\d)([T ]\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)?"
)
_DATE_LABEL: Final = re.compile(
    r"(?:^|\| )[*_]?(?:(?:review|report|decision|completion|revision) )?"
    r"(?:date|completed|generated|reviewed|revised|decided|created)(?: at| on)?: ?(.{10,40})",
    re.IGNORECASE,
)


def stated(
    decision: str,
    *,
    title: str = "",
    topic: str = "",
    subject: str = "",
    context: str = "",
    rationale: str = "",
    alternatives: Sequence[str] = (),
    consequences: Sequence[str] = (),
    supersedes: Sequence[str] = (),
) -> Candidate:
    """Without a title, one is made from the decision, its topic and its document's subject."""
    fields: dict[str, Any] = {
        "title": " ".join(title.split()) or _title(decision, topic, subject),
        "context": context or topic,
        "decision": decision,
        "rationale": rationale,
        "alternatives_considered": list(alternatives),
        "consequences": list(consequences),
        "links": [{"kind": LinkKind.SUPERSEDES, "target": old} for old in supersedes],
    }
    return Candidate(decision, stated=checked_record(fields, "The decision"))


def _title(decision: str, topic: str, subject: str) -> str:
    # Imported late, as the MCP server loads this module and always gives a title.
    from lifecycle.capture.sources.titles import title_for

    return title_for(decision, topic, subject)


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

"""The emoji beside a status, and the one that the folder would put beside another."""

import re
from collections.abc import Iterable
from typing import Final

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.records.formats.read.document import Span
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.read.statuses import Statement

_EMOJI: Final = r"([\u231a-\u2bff\U0001f300-\U0001faff]\ufe0f?|:[a-z_]+:)"
_DOTS: Final = "🟡🟢🔴🟠⚪"
_MARKS: Final = ("🤔", "✅", "❌", "⚠️", "⌛️")
_SHORTCODES: Final = (":thinking:", ":white_check_mark:", ":x:", ":warning:", ":hourglass:")


def find_mark(page: Page, statement: Statement) -> Span | None:
    """Before the status word, or else straight after it."""
    if (span := statement.span) is None:
        return None
    line = page.document.lines[span.line]
    value = next((each for each in statement.field.spans if each.line == span.line), span)
    start = min(value.start, span.start)
    if line.isascii() and line.count(":", start) < 2:
        return None
    found = re.compile(rf"{_EMOJI}[\s*_]*$").search(line, start, span.start)
    found = found or re.compile(rf"[\s*_]*{_EMOJI}").match(line, span.end)
    return Span(span.line, *found.span(1)) if found and found[1] not in "☐☑☒➡️➔⟶" else None


def mark_for(status: ADRStatus, old: str, neighbours: Iterable[Page]) -> str:
    """The one that the folder uses for this status, else one of the same family as `old`."""
    for page in neighbours:
        for statement in page.statements:
            if statement.status is status and (mark := find_mark(page, statement)):
                return page.document.text(mark)
    family = _DOTS if old in _DOTS else _SHORTCODES if old[0] == ":" else _MARKS
    return family[list(ADRStatus).index(status)]

"""Writing the status, in the file's own language and case, wherever the file states it."""

from collections.abc import Iterator
from typing import Final

from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.records.formats.read.document import Document, Span
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.read.statuses import Statement
from lifecycle.records.formats.read.vocabulary import DATE_ROLES, STATUSES, spell
from lifecycle.records.formats.write.draft import Draft, Lines
from lifecycle.records.formats.write.splicing import (
    add_beside,
    insert_block,
    remove_field,
    remove_lines,
    replace,
    set_front,
)
from lifecycle.records.formats.write.status_wording import MOST_ENTRIES, as_whole_value, rewordings

_CHANGING: Final = ("status", "stated_status", "links", "date")
_MOST_STATEMENTS: Final = 50


def write_status(draft: Draft, record: Record) -> None:
    if record.status is ADRStatus.UNKNOWN:
        _write_unknown(draft, record.stated_status)
        return
    was_known = _count_known(draft.page) > 0
    for position in reversed(range(len(draft.page.statements[:_MOST_STATEMENTS]))):
        _change(draft, position, record, was_known)
    is_labelled = any(each.field.role == "status" for each in draft.page.statements)
    if draft.page.status is not record.status and not is_labelled:
        _add(draft, spell(record.status, draft.page.language), record.status)


def _change(draft: Draft, position: int, record: Record, was_known: bool) -> None:
    """Beside a readable status, an unreadable one is about something else and stays."""
    if position >= len(draft.page.statements):
        return
    old = draft.page.statements[position]
    is_beside = was_known and old.status is ADRStatus.UNKNOWN
    if old.status is record.status or is_beside or old.field.role == LinkKind.SUPERSEDED_BY:
        return

    def reads_right(page: Page) -> bool:
        same = [each for each in page.statements if each.field.label.line == old.field.label.line]
        return record.status in {each.status for each in same}

    draft.attempt(rewordings(draft, position, record), _CHANGING, reads_right)


def _add(draft: Draft, text: str, status: ADRStatus) -> bool:
    def reads_right(page: Page) -> bool:
        return page.status is status and bool(page.statements)

    return draft.attempt(_additions(draft.page, text, status), _CHANGING, reads_right)


def _additions(page: Page, text: str, status: ADRStatus) -> Iterator[Lines]:
    document, label = page.document, spell("status", page.language)
    if document.front:
        yield set_front(document, "status", text if status is ADRStatus.UNKNOWN else text.lower())
    header = [field for field in page.fields if field.label.line < document.header_end]
    for field in header:
        is_model = field.role in (*DATE_ROLES, "deciders") or field.form == "cell"
        if is_model and (lines := add_beside(page, field, label, text)):
            yield lines
            break
    if document.sections:
        level = document.sections[0].heading.level
        if level == document.section_level:
            section = [*document.heading(label, level), "", text]
            yield insert_block(document.lines, document.header_end, section)
    start = min(document.title.end, document.header_end) if document.title else document.body_start
    # AsciiDoc's header runs on to the first blank line.
    while start < document.header_end and document.lines[start].startswith(":"):
        start += 1
    yield insert_block(document.lines, start, [f"{label}: {text}"])


def _write_unknown(draft: Draft, wording: str) -> None:
    def is_restored(page: Page) -> bool:
        return page.status is ADRStatus.UNKNOWN and page.values["stated_status"] == wording

    if draft.attempt(_disagreements(draft.page, wording), _CHANGING, is_restored):
        return
    for _ in range(len(draft.page.statements[:_MOST_STATEMENTS]) + MOST_ENTRIES):
        if is_restored(draft.page) or draft.attempt(
            _withdrawals(draft.page), _CHANGING, is_restored
        ):
            return
        known = [each for each in draft.page.statements if each.status is not ADRStatus.UNKNOWN]
        statement = next(iter(known or draft.page.statements), None)
        if not _restate(draft, statement, draft.one_line(wording)) or not known:
            return


def _disagreements(page: Page, wording: str) -> Iterator[Lines]:
    """Statements that contradicted each other each get their own word back."""
    words = wording.split(" / ")
    known = [each for each in page.statements if each.status is not ADRStatus.UNKNOWN]
    if 1 < len(words) == len(known) and all(map(STATUSES.meaning, words)):
        document = page.document
        for statement, word in reversed(list(zip(known, words, strict=True))):
            if statement.span:
                lines = replace(document, statement.field, statement.span, word)
                document = Document(lines, document.path)
        yield document.lines


def _restate(draft: Draft, statement: Statement | None, wording: str) -> bool:
    page = draft.page
    texts = [wording, "Unknown"] if wording else [""]
    if statement is None:
        return any(_add(draft, text, ADRStatus.UNKNOWN) for text in texts if text)
    known = _count_known(page)
    candidates = []
    for text in texts:
        whole = [
            each
            for each in statement.field.spans
            if statement.span and each.line == statement.span.line
        ]
        candidates += [replace(page.document, statement.field, span, text) for span in whole]
        candidates += [as_whole_value(page, statement, text)] if statement.field.spans else []
    candidates.append(remove_field(page, statement.field))
    return draft.attempt(candidates, _CHANGING, lambda new: _count_known(new) < max(known, 1))


def _count_known(page: Page) -> int:
    return sum(each.status is not ADRStatus.UNKNOWN for each in page.statements)


def _withdrawals(page: Page) -> Iterator[Lines]:
    """Take out what an earlier write may have put in."""
    for statement in page.statements[:1]:
        span: Span | None = statement.span
        if statement.field.form != "section" or len(statement.field.spans) == 1:
            yield remove_field(page, statement.field)
        if span and span.line != statement.field.label.line:
            yield remove_lines(page.document.lines, range(span.line, span.line + 1))

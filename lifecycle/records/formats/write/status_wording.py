"""The ways to make one statement of the status say another, the gentlest first."""

import datetime as dt
import re
from collections.abc import Iterator
from typing import Final

from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.records.formats.read.dates import find_dates
from lifecycle.records.formats.read.document import Span
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.read.statuses import Statement
from lifecycle.records.formats.read.vocabulary import LINKS, STATUSES, spell
from lifecycle.records.formats.write.draft import Draft, Lines
from lifecycle.records.formats.write.splicing import (
    in_case_of,
    insert_block,
    remove_lines,
    replace,
    set_front,
)
from lifecycle.records.formats.write.status_choices import move_bold, move_tick
from lifecycle.records.formats.write.status_emoji import find_mark, mark_for

_COLOURS: Final = ("yellow", "green", "red", "orange", "lightgrey")
MOST_ENTRIES: Final = 8


def rewordings(draft: Draft, position: int, record: Record) -> Iterator[Lines]:
    page = draft.page
    statement, status = page.statements[position], record.status
    yield from move_tick(page, statement, status)
    yield from move_bold(page, statement, status, _word(page, statement, status))
    last = record.history[-1] if record.history else None
    mark = ""
    if old_mark := find_mark(page, statement):
        # An undo must write what its trial wrote, whatever has become of the folder since.
        neighbours = () if last and last.event == "undo" else draft.neighbours()
        mark = mark_for(status, page.document.text(old_mark), neighbours)
    if statement.entries and last and last.event != "undo":
        yield from _extend_history(page, statement, status, last.at.date())
    if statement.status is ADRStatus.UNKNOWN:
        yield from _over_unknown(page, statement, _word(page, statement, status))
        return
    if last and last.event == "undo":
        yield from _unwrap_remark(page, statement, status, mark)
    else:
        yield from _wrap_remark(page, statement, status, mark)
    # Going back, an earlier line of a list of statuses may be the one that then stands.
    for _ in range(MOST_ENTRIES):
        lines = _swap_word(page, statement, status, mark)
        yield lines
        page = Page(lines, page.document.path)
        if position >= len(page.statements) or page.statements[position].span is None:
            return
        statement = page.statements[position]
    yield as_whole_value(page, statement, _word(page, statement, status))


def _word(page: Page, statement: Statement, status: ADRStatus) -> str:
    word = spell(status, page.language_of(statement))
    if statement.span:
        return in_case_of(page.document.text(statement.span), word)
    return word.lower() if statement.field.form == "front" else word


def _swap_word(
    page: Page, statement: Statement, status: ADRStatus, mark: str, was: str = ""
) -> Lines:
    assert statement.span is not None
    document, span = page.document, statement.span
    line, word = document.lines[span.line], was or _word(page, statement, status)
    index = list(ADRStatus).index(status)
    if "/badge/" in line:
        said = re.compile(rf"({re.escape(document.text(span))})([-/]\w+)?", re.IGNORECASE)

        def recoloured(found: re.Match[str]) -> str:
            colour = found[2][0] + _COLOURS[index] if found[2] else ""
            return in_case_of(found[1], word.capitalize()) + colour

        lines = document.lines
        return [*lines[: span.line], said.sub(recoloured, line), *lines[span.line + 1 :]]
    keyword = LINKS.at(line, span.start)
    if keyword and keyword.meaning == LinkKind.SUPERSEDED_BY and keyword.end > span.end and not was:
        # What followed "by" stays, as a successor or as a remark.
        has_remark = bool(line[keyword.end :].strip(" *_\"'|."))
        if status is ADRStatus.SUPERSEDED:
            word = in_case_of(word, spell(LinkKind.SUPERSEDED_BY, page.language_of(statement)))
        elif has_remark:
            word += ","
        span = span._replace(end=keyword.end)
    old = find_mark(page, statement) if mark else None
    if old and old.end <= span.start:
        word, span = mark + line[old.end : span.start] + word, span._replace(start=old.start)
    elif old and old.start >= span.end:
        word, span = word + line[span.end : old.start] + mark, span._replace(end=old.end)
    return replace(document, statement.field, span, word)


def _remark(page: Page, statement: Statement) -> Span:
    """What follows the status word on its line."""
    assert statement.span is not None
    line, _, end = statement.span
    value = next((each for each in statement.field.spans if each.line == line), statement.span)
    rest = page.document.lines[line][end : value.end]
    stop = max(end, value.end)
    remark = rest.lstrip("*_`")
    bare = remark.rstrip("*_")
    closes_value = remark == rest and not re.search(r"[*_]", bare)
    return Span(line, stop - len(remark), stop - (len(remark) - len(bare)) * closes_value)


def _wrap_remark(page: Page, statement: Statement, status: ADRStatus, mark: str) -> Iterator[Lines]:
    """In "Accepted by the board on 1 May" the who and the when belong to the old status."""
    assert statement.span is not None
    document, remark = page.document, _remark(page, statement)
    text = document.text(remark).strip().lstrip("-–—,: ")
    if re.fullmatch(r"\([^()]*\)", text):
        text = text[1:-1]
    dated = next(find_dates(text), None)
    is_attributed = (
        re.match(r"(?:by|on|at|since) ", text) and statement.status is not ADRStatus.SUPERSEDED
    )
    # After a successor's name, "Not implemented" would seem to be said of the successor.
    runs_on = re.fullmatch(r" [^\W\d_](?:[^.|]|\.\d){0,60}", document.text(remark))
    is_progress = re.match(
        r"(?i)(?:not|partial|partially|partly|fully|implemented|in progress)\b", text
    )
    if statement.status is not ADRStatus.SUPERSEDED and status is ADRStatus.SUPERSEDED:
        is_attributed = bool(is_attributed or runs_on or is_progress)
    is_linked = any(each.span.line == remark.line for each in page.mentions)
    if (is_attributed and not is_linked) or (dated and not text[: dated.start].strip("*_")):
        wrapped = f" ({document.text(statement.span)} {text})"
        lines = replace(document, statement.field, remark, wrapped)
        if statement.field.form != "front":
            yield _swap_word(Page(lines, document.path), statement, status, mark)


def _unwrap_remark(
    page: Page, statement: Statement, status: ADRStatus, mark: str
) -> Iterator[Lines]:
    assert statement.span is not None
    document, remark = page.document, _remark(page, statement)
    text = document.text(remark)
    old = STATUSES.at(text, 2) if text.startswith(" (") and text.endswith(")") else None
    if old and old.meaning == status:
        lines = replace(document, statement.field, remark, text[old.end : -1])
        yield _swap_word(Page(lines, document.path), statement, status, mark, text[2 : old.end])


def _over_unknown(page: Page, statement: Statement, word: str) -> Iterator[Lines]:
    """Words that fit on a line give way to the status, and the history keeps them. Prose stays."""
    document, field = page.document, statement.field
    if field.form == "section":
        heading = next(
            each.heading for each in document.sections if each.heading.line == field.label.line
        )
        is_prose = len(field.spans) > 1 and field.spans[1].line == field.spans[0].line + 1
        is_linked = any(each.field == field for each in page.mentions)
        if (
            not statement.span
            or is_prose
            or is_linked
            or statement.span.end - statement.span.start > 60
        ):
            yield insert_block(document.lines, heading.end, [word])
    if field.spans:
        yield replace(document, field, statement.span or field.spans[0], word)
        if field.form in ("section", "below"):
            yield insert_block(document.lines, field.spans[0].line, [word])
        yield as_whole_value(page, statement, word)


def as_whole_value(page: Page, statement: Statement, text: str) -> Lines:
    """The lines with `text` as the field's whole value."""
    field = statement.field
    if field.form == "front":
        return set_front(page.document, page.document.text(field.label), text)
    lines = replace(page.document, field, field.spans[0], text)
    for span in reversed(field.spans[1:]):
        lines = remove_lines(lines, range(span.line, span.line + 1))
    return lines


def _extend_history(
    page: Page, statement: Statement, status: ADRStatus, today: dt.date
) -> Iterator[Lines]:
    """In a dated list of statuses the old entry is history, so a new one joins it."""
    assert statement.span is not None
    lines, span = page.document.lines, statement.span
    line = lines[span.line]
    if (dated := next(find_dates(line), None)) is None or span.line == statement.field.label.line:
        return
    word = _word(page, statement, status)
    parts = sorted([(span.start, span.end, word), (dated.start, dated.end, today.isoformat())])
    (start, first_end, first), (second_start, end, second) = parts
    if statement.field.form == "column":
        head, between, tail = (
            re.sub(r"[^|\s]", "", text)
            for text in (line[:start], line[first_end:second_start], line[end:])
        )
    else:
        closers = re.match(r"[*_)\]]*", line[end:])
        head, between, tail = (
            line[:start],
            line[first_end:second_start],
            closers[0] if closers else "",
        )
        between = between if len(between) <= 8 else " "
    entry = head + first + between + second + tail
    is_newest_first = span.line == statement.field.spans[0].line
    at = span.line if is_newest_first else statement.field.spans[-1].line + 1
    if re.match(r"\s*(?:[-*+]\s|\|)", line):
        yield [*lines[:at], entry, *lines[at:]]
    else:
        yield insert_block(lines, at, [entry])

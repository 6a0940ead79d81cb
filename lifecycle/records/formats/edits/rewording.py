"""The ways to make one statement of the status say another, the gentlest first."""

import datetime as dt
import re
from collections.abc import Iterator
from typing import Final

from lifecycle.core.record import ADREntity
from lifecycle.core.vocabulary import ADRStatus, LinkKind
from lifecycle.records.formats.dates import find_dates
from lifecycle.records.formats.document import Span
from lifecycle.records.formats.edits.draft import Lines
from lifecycle.records.formats.edits.splicing import (
    in_case_of,
    insert_block,
    remove_lines,
    replace,
    set_front,
)
from lifecycle.records.formats.page import Page
from lifecycle.records.formats.statuses import Statement
from lifecycle.records.formats.words import LINKS, STATUSES, spell

_EMOJI: Final = re.compile(r"([\u231a-\u2bff\U0001f300-\U0001faff]\ufe0f?|:[a-z_]+:)[\s*_]*$")
_DOTS: Final = "🟡🟢🔴🟠⚪"
_MARKS: Final = ("🤔", "✅", "❌", "⚠️", "⌛️")
_SHORTCODES: Final = (":thinking:", ":white_check_mark:", ":x:", ":warning:", ":hourglass:")
_COLOURS: Final = ("yellow", "green", "red", "orange", "lightgrey")
_BOX: Final = re.compile(r"(\[[ xX]\]|[☐☑☒])[\s*]*")
_TICKED: Final = {"[ ]": "[x]", "☐": "☑"}
MOST_ENTRIES: Final = 8


def rewordings(page: Page, position: int, record: ADREntity) -> Iterator[Lines]:
    statement, status = page.statements[position], record.status
    yield from _move_tick(page, statement, status)
    last = record.history[-1] if record.history else None
    if statement.entries and last and last.event != "undo":
        yield from _extend_history(page, statement, status, last.at.date())
    if statement.status is ADRStatus.UNKNOWN:
        yield from _over_unknown(page, statement, _word(page, statement, status))
        return
    if last and last.event == "undo":
        yield from _unwrap_remark(page, statement, status)
    else:
        yield from _wrap_remark(page, statement, status)
    # Going back, an earlier line of a list of statuses may be the one that then stands.
    for _ in range(MOST_ENTRIES):
        lines = _swap_word(page, statement, status)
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


def _swap_word(page: Page, statement: Statement, status: ADRStatus, was: str = "") -> Lines:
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
    value = next((each for each in statement.field.spans if each.line == span.line), span)
    if emoji := _EMOJI.search(line, min(value.start, span.start), span.start):
        family = _DOTS if emoji[1] in _DOTS else _SHORTCODES if emoji[1][0] == ":" else _MARKS
        word = family[index] + line[emoji.end(1) : span.start] + word
        span = span._replace(start=emoji.start())
    return replace(document, statement.field, span, word)


def _remark(page: Page, statement: Statement) -> Span:
    """What follows the status word on its line."""
    assert statement.span is not None
    line, _, end = statement.span
    value = next((each for each in statement.field.spans if each.line == line), statement.span)
    rest = page.document.lines[line][end : value.end]
    return Span(line, max(end, value.end) - len(rest.lstrip("*_`")), max(end, value.end))


def _wrap_remark(page: Page, statement: Statement, status: ADRStatus) -> Iterator[Lines]:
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
    is_linked = any(each.span.line == remark.line for each in page.mentions)
    if (is_attributed and not is_linked) or (dated and not text[: dated.start].strip("*_")):
        wrapped = f" ({document.text(statement.span)} {text})"
        lines = replace(document, statement.field, remark, wrapped)
        if statement.field.form != "front":
            yield _swap_word(Page(lines, document.path), statement, status)


def _unwrap_remark(page: Page, statement: Statement, status: ADRStatus) -> Iterator[Lines]:
    assert statement.span is not None
    document, remark = page.document, _remark(page, statement)
    text = document.text(remark)
    old = STATUSES.at(text, 2) if text.startswith(" (") and text.endswith(")") else None
    if old and old.meaning == status:
        lines = replace(document, statement.field, remark, text[old.end : -1])
        yield _swap_word(Page(lines, document.path), statement, status, text[2 : old.end])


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


def _move_tick(page: Page, statement: Statement, status: ADRStatus) -> Iterator[Lines]:
    lines, is_ticked = list(page.document.lines), False

    def set_box(box: re.Match[str]) -> str:
        nonlocal is_ticked
        phrase = STATUSES.at(box.string, box.end())
        if not phrase:
            return box[0]
        mark = "[ ]" if box[1][0] == "[" else "☐"
        if phrase.meaning == status and not is_ticked:
            mark, is_ticked = _TICKED[mark], True
        return mark + box[0][len(box[1]) :]

    for span in statement.field.spans:
        lines[span.line] = _BOX.sub(set_box, lines[span.line])
    if is_ticked:
        yield lines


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

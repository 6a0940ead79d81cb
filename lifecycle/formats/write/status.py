"""Writing the status, in the file's own language and case, wherever the file states it."""

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.formats.read.dates import find_dates
from lifecycle.formats.read.document import Span
from lifecycle.formats.read.page import Page
from lifecycle.formats.read.statuses import Statement
from lifecycle.formats.read.vocabulary import DATE_ROLES, LINKS, STATUSES, spell
from lifecycle.formats.write.draft import (
    Lines,
    PageEdit,
    add_beside,
    in_case_of,
    insert_block,
    remove_field,
    remove_lines,
    replace,
    set_front,
    with_value,
)

BOX: Final = re.compile(r"(?:\[[ xX]\]|[☐☑☒])(?=[\s*]*(\w))")
EMOJI: Final = r"(?![☐☑☒➡➔⟶])[\u231a-\u2bff\U0001f300-\U0001faff]\ufe0f?|:[a-z_]+:"
_CHANGING: Final = ("status", "stated_status", "links", "date")
_MOST_STATEMENTS: Final = 50
_MOST_ENTRIES: Final = 8


def write_status(draft: PageEdit, record: ADREntity) -> None:
    if record.status is ADRStatus.UNKNOWN:
        _write_unknown(draft, record.stated_status)
        return
    was_known = bool(_known(draft.page))
    for old in reversed(draft.page.statements[:_MOST_STATEMENTS]):
        # Beside a readable status, an unreadable one is about something else and stays.
        is_beside = was_known and old.status is ADRStatus.UNKNOWN
        if old.status is record.status or is_beside or old.field.role == LinkKind.SUPERSEDED_BY:
            continue

        def reads_right(page: Page, old: Statement = old) -> bool:
            return any(each.status is record.status for each in _at(page, old))

        for statement in _at(draft.page, old):
            draft.attempt(_rewordings(draft, statement, record), _CHANGING, reads_right)
    is_labelled = any(each.field.role == "status" for each in draft.page.statements)
    if draft.page.status is not record.status and not is_labelled:
        _add(draft, spell(record.status, draft.page.language), record.status)


def ticked(line: str, status: ADRStatus) -> str:
    """A line of check boxes, with only that of `status` ticked."""

    def box(found: re.Match[str]) -> str:
        phrase = STATUSES.at(line, found.start(1))
        marks = ("[ ]", "[x]") if found[0][0] == "[" else "☐☑"
        return marks[phrase.meaning == status] if phrase else found[0]

    return BOX.sub(box, line)


def emoji_for(status: ADRStatus, pages: Sequence[Page]) -> str:
    """The one that these records put before this status, with its space. Empty if none does."""
    statements = ((page, each) for page in pages for each in page.statements)
    leads = (before_word(page, each) for page, each in statements if each.status is status)
    return next((f"{found[0]} " for lead in leads if (found := re.search(EMOJI, lead))), "")


def _known(page: Page) -> list[Statement]:
    return [each for each in page.statements if each.status is not ADRStatus.UNKNOWN]


def _at(page: Page, old: Statement) -> list[Statement]:
    """The statement that stands in the place of `old` after an edit, if one does."""
    return [each for each in page.statements if each.field.label.line == old.field.label.line][:1]


def _value_line(statement: Statement) -> Span:
    """The part of the value that is on the line of the status word."""
    word = statement.span
    assert word is not None
    value = next((each for each in statement.field.spans if each.line == word.line), word)
    return Span(word.line, min(value.start, word.start), max(value.end, word.end))


def before_word(page: Page, statement: Statement) -> str:
    """What a value has before its status word, such as an emoji or the marks of emphasis."""
    word = statement.span
    return page.document.text(_value_line(statement)._replace(end=word.start)) if word else ""


def _rewordings(draft: PageEdit, statement: Statement, record: ADREntity) -> Iterator[Lines]:
    """Ways to make one statement say the record's status, the least intrusive first."""
    page, field, status = draft.page, statement.field, record.status
    document = page.document
    old = document.text(statement.span) if statement.span else "a" * (field.form == "front")
    word = in_case_of(old, spell(status, page.language_of(statement)))
    own = {span.line for span in field.spans}
    yield [ticked(line, status) if at in own else line for at, line in enumerate(document.lines)]
    if statement.status is ADRStatus.UNKNOWN:
        yield from _over_unknown(page, statement, word)
        return
    moves = [entry for entry in record.history[-1:] if entry.event != "undo"]
    if statement.entries and moves:
        yield from _with_new_entry(page, statement, word, moves[0].at.date())
    # Going back, an earlier line of a list of statuses may be the one that then stands.
    for _ in range(_MOST_ENTRIES):
        yield (lines := _swapped(draft, page, statement, status, word))
        page = Page(lines, document.path)
        statement = next(iter(_at(page, statement)), statement._replace(span=None))
        if statement.status is ADRStatus.UNKNOWN or statement.span is None:
            break
    yield with_value(document, field, word)


def _swapped(
    draft: PageEdit, page: Page, statement: Statement, status: ADRStatus, word: str
) -> Lines:
    document, field, span = page.document, statement.field, statement.span
    assert span is not None
    line, old, value = document.lines[span.line], document.text(span), _value_line(statement)
    if "/badge/" in line:
        # Its text and its address both have the word.
        changed = re.sub(
            re.escape(old), lambda at: in_case_of(at[0], word.title()), line, flags=re.I
        )
        return [changed if at == span.line else each for at, each in enumerate(document.lines)]
    lead, rest = line[value.start : span.start], line[span.end : value.end]
    if not old:
        return replace(document, field, span, f"{word}; ")
    if rest.startswith(("**", "__")) and re.search(r"[|/]", re.sub(r"\(.*", "", lead + rest)):
        # A list of choices, with the one that held in bold.
        return replace(document, field, value, word)
    if emoji := re.search(rf"(?:{EMOJI}) ?", lead):
        lead = lead.replace(emoji[0], emoji_for(status, draft.neighbours()), 1)
    rest = re.sub(rf"^([*_]*) ?(?:{EMOJI})", r"\1", rest)
    keyword = LINKS.at(line, span.start)
    remark = rest.lstrip("*_`")
    closing = rest[: len(rest) - len(remark)]
    earlier = re.fullmatch(r" \((\w+)( .+)\)", remark)
    if keyword and keyword.meaning == LinkKind.SUPERSEDED_BY and keyword.end > span.end:
        # What followed "by" stays, as a successor or as a remark.
        rest = line[keyword.end : value.end]
        if status is ADRStatus.SUPERSEDED:
            word = in_case_of(word, spell(LinkKind.SUPERSEDED_BY, page.language_of(statement)))
        elif rest.strip(" *_\"'|."):
            word += ","
    elif earlier and STATUSES.meaning(earlier[1]) == status:
        word, rest = earlier[1], closing + earlier[2]
    elif _belongs_to_word(remark) and all(each.span.line != span.line for each in page.mentions):
        text = re.sub(r"^\(([^()]*)\)$", r"\1", remark.strip("*_ ").lstrip("-–—,: "))
        rest = f"{closing} ({old} {text}){remark[len(remark.rstrip('*_')) :]}"
    return replace(document, field, value, lead + word + rest)


def _belongs_to_word(remark: str) -> bool:
    """In "Accepted by the board on 1 May" the who and the when are those of the old status."""
    dated = next(find_dates(remark), None)
    is_dated = dated and not remark[: dated.start].strip("*_ ,:(–—-")
    return bool(is_dated or re.fullmatch(r"(?: [-–—])? [^\W\d_](?:[^.|]|\.\d){0,60}\.?", remark))


def _over_unknown(page: Page, statement: Statement, word: str) -> Iterator[Lines]:
    """Words that fit on a line give way to the status, and the history keeps them. Prose stays."""
    document, field, span = page.document, statement.field, statement.span
    if field.form == "section":
        is_prose = len(field.spans) > 1 and field.spans[1].line == field.spans[0].line + 1
        is_linked = any(each.field == field for each in page.mentions)
        if not span or is_prose or is_linked or span.end - span.start > 60:
            ends = {each.heading.line: each.heading.end for each in document.sections}
            yield insert_block(document.lines, ends[field.label.line], [word])
    if field.spans:
        yield replace(document, field, span or field.spans[0], word)
        if field.form in ("section", "below"):
            yield insert_block(document.lines, field.spans[0].line, [word])
            yield insert_block(document.lines, field.spans[-1].line + 1, [word])
        yield with_value(document, field, word)


def _with_new_entry(page: Page, statement: Statement, word: str, day: dt.date) -> Iterator[Lines]:
    """In a dated list of statuses the old entry is history, so a new one joins it."""
    lines, field, span = page.document.lines, statement.field, statement.span
    assert span is not None
    line = lines[span.line]
    if (dated := next(find_dates(line), None)) is None or span.line == field.label.line:
        return
    parts = sorted([(span.start, span.end, word), (dated.start, dated.end, day.isoformat())])
    (start, first_end, first), (second_start, end, second) = parts
    head, between, tail = line[:start], line[first_end:second_start], line[end:]
    if field.form == "column":
        head, between, tail = (re.sub(r"[^|\s]", "", text) for text in (head, between, tail))
    else:
        between = between if len(between) <= 8 else " "
        tail = tail[: len(tail) - len(tail.lstrip("*_)]"))]
    entry = head + first + between + second + tail
    at = span.line if span.line == field.spans[0].line else field.spans[-1].line + 1
    is_listed = re.match(r"\s*(?:[-*+]\s|\|)", line)
    yield [*lines[:at], entry, *lines[at:]] if is_listed else insert_block(lines, at, [entry])


def _add(draft: PageEdit, text: str, status: ADRStatus) -> bool:
    def reads_right(page: Page) -> bool:
        return page.status is status and bool(page.statements)

    return draft.attempt(_additions(draft.page, text, status), _CHANGING, reads_right)


def _additions(page: Page, text: str, status: ADRStatus) -> Iterator[Lines]:
    document, label = page.document, spell("status", page.language)
    if document.front:
        yield set_front(document, "status", text if status is ADRStatus.UNKNOWN else text.lower())
    for field in page.fields:
        is_model = field.role in (*DATE_ROLES, "deciders") or field.form == "cell"
        is_in_header = field.label.line < document.header_end
        if is_model and is_in_header and (lines := add_beside(page, field, label, text)):
            yield lines
            break
    level = document.section_level
    if document.sections and document.sections[0].heading.level == level:
        section = [*document.heading(label, level), "", text]
        yield insert_block(document.lines, document.header_end, section)
    start = min(document.title.end, document.header_end) if document.title else document.body_start
    # AsciiDoc's header runs on to the first blank line.
    while start < document.header_end and document.lines[start].startswith(":"):
        start += 1
    yield insert_block(document.lines, start, [f"{label}: {text}"])


def _write_unknown(draft: PageEdit, wording: str) -> None:
    """Take out what an earlier write put in, or else write the earlier words over it."""

    def is_restored(page: Page) -> bool:
        return page.status is ADRStatus.UNKNOWN and page.values["stated_status"] == wording

    words, stated = wording.split(" / "), _known(draft.page)
    if 1 < len(words) == len(stated) and all(map(STATUSES.meaning, words)):
        # Statements that contradicted each other each get their own word back.
        for each, word in reversed(list(zip(stated, words, strict=True))):
            draft.attempt([replace(draft.document, each.field, _value_line(each), word)], _CHANGING)
    texts = [draft.one_line(wording), "Unknown"] if wording else [""]
    for _ in range(_MOST_STATEMENTS):
        page, known = draft.page, _known(draft.page)
        if is_restored(page) or not (statements := known or page.statements):
            break
        document, (_, field, span, _) = page.document, statements[0]
        removals = [remove_field(page, field)] * (len(field.spans) < 2)
        if span and span.line != field.label.line:
            removals.append(remove_lines(document.lines, range(span.line, span.line + 1)))
        if draft.attempt(removals, _CHANGING, is_restored):
            return
        ways = [replace(document, field, _value_line(statements[0]), t) for t in texts if span]
        ways += [with_value(document, field, text) for text in texts if field.spans]
        ways.append(remove_field(page, field))
        most = max(len(known) - 1, 0)
        if not draft.attempt(ways, _CHANGING, partial(_has_at_most, most)) or not known:
            return
    if wording and not draft.page.statements:
        _add(draft, texts[0], ADRStatus.UNKNOWN)


def _has_at_most(count: int, page: Page) -> bool:
    return len(_known(page)) <= count


def retagged(tags: Sequence[str], old: ADRStatus, new: ADRStatus) -> list[str]:
    """The tags, with one such as `status/accepted` that says `old` saying `new`."""
    says_old = re.compile(rf"(?i)(^#?|(?:adr|status|state)[-_/: ]+)({old})$")
    word = new.capitalize() if new is not ADRStatus.UNKNOWN else old.capitalize()
    return [says_old.sub(lambda tag: tag[1] + in_case_of(tag[2], word), each) for each in tags]

"""Writing the status, in the file's own language and case, wherever the file states it."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.formats.read.dates import find_dates
from lifecycle.formats.read.document import Document, Field, Span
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
)

_BOX: Final = re.compile(r"(\[[ xX]\]|[☐☑☒])[\s*]*")
_TICKED: Final = {"[ ]": "[x]", "☐": "☑"}

_EMOJI: Final = r"([\u231a-\u2bff\U0001f300-\U0001faff]\ufe0f?|:[a-z_]+:)"
_DOTS: Final = "🟡🟢🔴🟠⚪"
_MARKS: Final = ("🤔", "✅", "❌", "⚠️", "⌛️")
_SHORTCODES: Final = (":thinking:", ":white_check_mark:", ":x:", ":warning:", ":hourglass:")

_COLOURS: Final = ("yellow", "green", "red", "orange", "lightgrey")
MOST_ENTRIES: Final = 8

_CHANGING: Final = ("status", "stated_status", "links", "date")
_MOST_STATEMENTS: Final = 50


def move_tick(page: Page, statement: Statement, status: ADRStatus) -> Iterator[Lines]:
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


def move_bold(page: Page, statement: Statement, status: ADRStatus, word: str) -> Iterator[Lines]:
    """`word` joins the list if the list lacks that status."""
    span, field = statement.span, statement.field
    value = next((each for each in field.spans if span and each.line == span.line), None)
    if span is None or value is None:
        return
    line = page.document.lines[span.line]
    bold = line[max(0, span.start - 2) : span.start]
    if bold not in ("**", "__") or not line.startswith(bold, span.end):
        return
    start = min(value.start, span.start - 2)
    plain = (
        line[start : span.start - 2] + line[span.start : span.end] + line[span.end + 2 : value.end]
    )
    parts = re.split(r"(\s*\\?\|\s*|\s*/\s*|, )", plain)
    listed = {at: phrase for at, part in enumerate(parts) if (phrase := STATUSES.at(part, 0))}
    if len({phrase.meaning for phrase in listed.values()}) < 2 or re.search(r"[(\[]", parts[0]):
        return
    at = next((at for at, phrase in listed.items() if phrase.meaning == status), None)
    if at is None:
        parts[max(listed)] += f"{parts[1]}{bold}{word}{bold}"
    else:
        parts[at] = bold + parts[at][: listed[at].end] + bold + parts[at][listed[at].end :]
    text = "".join(parts).replace("\\|", "|")
    yield replace(page.document, field, Span(span.line, start, max(value.end, span.end + 2)), text)


def fresh_choices(page: Page, field: Field) -> dict[int, str]:
    """The lines of a field's list for a new record: only the choices, and the first one picked."""
    fresh = {}
    for index, start, end in field.spans if field.form != "front" else ():
        line = page.document.prose[index]
        boxes = [
            f"{'[ ]' if box[1][0] == '[' else '☐'} {line[phrase.start : phrase.end]}"
            for box in _BOX.finditer(line)
            if (phrase := STATUSES.at(line, box.end()))
        ]
        if boxes and (first := _BOX.search(line)):
            fresh[index] = line[: first.start()] + " ".join(boxes) + line[end:].rstrip()
        elif not fresh and (listed := _bold_list(line[start:end])):
            return {index: line[:start] + listed + line[end:].rstrip()}
    for index, line in list(fresh.items())[:1]:
        fresh[index] = re.sub(r"\[ \]|☐", lambda box: _TICKED[box[0]], line, count=1)
    return fresh if len(_BOX.findall(" ".join(fresh.values()))) > 1 else {}


def _bold_list(text: str) -> str:
    first, *rest = re.split(r"(\s*\\?\|\s*|\s*/\s*)", text.replace("**", ""))
    is_list = text.count("**") == 2 and rest and all(map(STATUSES.meaning, [first, *rest[1::2]]))
    return "".join([f"**{first}**", *rest]) if is_list else ""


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


def rewordings(draft: PageEdit, position: int, record: ADREntity) -> Iterator[Lines]:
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


def write_status(draft: PageEdit, record: ADREntity) -> None:
    if record.status is ADRStatus.UNKNOWN:
        _write_unknown(draft, record.stated_status)
        return
    was_known = _count_known(draft.page) > 0
    for position in reversed(range(len(draft.page.statements[:_MOST_STATEMENTS]))):
        _change(draft, position, record, was_known)
    is_labelled = any(each.field.role == "status" for each in draft.page.statements)
    if draft.page.status is not record.status and not is_labelled:
        _add(draft, spell(record.status, draft.page.language), record.status)


def _change(draft: PageEdit, position: int, record: ADREntity, was_known: bool) -> None:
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


def _add(draft: PageEdit, text: str, status: ADRStatus) -> bool:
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


def _write_unknown(draft: PageEdit, wording: str) -> None:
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


def _restate(draft: PageEdit, statement: Statement | None, wording: str) -> bool:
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


def retagged(tags: Sequence[str], old: ADRStatus, new: ADRStatus) -> list[str]:
    """The tags, with any that says `old` saying `new`."""
    if new is ADRStatus.UNKNOWN:
        return list(tags)
    return [_as_status(tag, old, new) or tag for tag in tags]


def usual_tags(samples: Sequence[Page], status: ADRStatus) -> list[str]:
    """The tag for a new record, where most records repeat their status as one."""
    tags = (_as_status(t, page.status, status) for page in samples for t in page.values["tags"])
    found = [tag for tag in tags if tag]
    return found[:1] if 2 * len(found) > len(samples) else []


def _as_status(tag: str, old: ADRStatus, new: ADRStatus) -> str:
    found = re.fullmatch(r"(#?(?:(?:adr|status|state)[-_/: ]+)*)(.+)", tag, re.IGNORECASE)
    # "review" and "active" are statuses too, but as tags they are more often subjects.
    is_status = found and (found[1].strip("#") or found[2].lower() in (old, "draft", "approved"))
    if not found or not is_status or STATUSES.meaning(found[2]) != old:
        return ""
    return found[1] + in_case_of(found[2], new.capitalize())

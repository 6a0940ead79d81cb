"""Writing the title, the date and the short lists: deciders, tags and scope."""

import datetime as dt
import unicodedata
from collections.abc import Iterator
from typing import Final

from lifecycle.formats.markups import width_of
from lifecycle.formats.read.document import Document, Span
from lifecycle.formats.read.page import Page
from lifecycle.formats.read.titles import Title
from lifecycle.formats.write.draft import (
    Lines,
    PageEdit,
    insert_block,
    remove_field,
    replace,
    set_front,
)

_FRONT_KEYS: Final = {"deciders": "decision-makers"}


def write_title(draft: PageEdit, title: str) -> None:
    text = draft.one_line(unicodedata.normalize("NFC", title)).replace("<!--", "&lt;!--")
    if not text:
        return
    old = draft.page.titles[0].text
    places = [at for at, each in enumerate(draft.page.titles) if each.text == old]
    for position in reversed(places):
        for form in (text, draft.literal(text)):
            page = draft.page

            def is_titled(new: Page, position: int = position, form: str = form) -> bool:
                shown = new.titles[position : position + 1]
                return any(each.span and form.endswith(each.text) for each in shown)

            if draft.attempt([_retitled(page, page.titles[position], form)], ["title"], is_titled):
                break


def with_heading_text(document: Document, span: Span, text: str) -> Lines:
    """The lines with `text` in place of part of a heading, whose underline follows its length."""
    lines = list(document.lines)
    line = lines[span.line]
    lines[span.line] = line[: span.start] + text + line[span.end :]
    heading = next((each for each in document.outline.headings if each.line == span.line), None)
    if heading is None:
        return lines
    width = width_of(lines[span.line])
    for index in range(heading.start, heading.end):
        if index != span.line and width != width_of(line):
            lines[index] = lines[index].strip()[0] * width
    return lines


def write_date(draft: PageEdit, date: dt.date | None) -> None:
    draft.attempt(_dated(draft.page, date), ["date"], lambda page: page.values["date"] == date)


def write_names(draft: PageEdit, role: str, names: list[str]) -> None:
    """Where the page cannot give them exactly it gives none, and the trailing section does."""
    is_showable = all(name == draft.one_line(name) for name in names)
    for wanted in [names, []] if is_showable else [[]]:

        def is_listed(page: Page, wanted: list[str] = wanted) -> bool:
            return bool(page.values[role] == wanted)

        if is_listed(draft.page) or draft.attempt(
            _named(draft.page, role, wanted), [role], is_listed
        ):
            return


def _retitled(page: Page, title: Title, text: str) -> Lines:
    document = page.document
    if title.field and title.field.form == "front":
        return set_front(document, document.text(title.field.label), title.prefix + text)
    if title.field and title.span:
        return replace(document, title.field, title.span, text)
    if title.span:
        return with_heading_text(document, title.span, text)
    if heading := document.title:
        end = heading.column + len(heading.text)
        return with_heading_text(document, Span(heading.line, end, end), f": {text}")
    return insert_block(document.lines, document.body_start, document.markup.heading(text, 1))


def _dated(page: Page, date: dt.date | None) -> Iterator[Lines]:
    document, span = page.document, page.dated[1]
    holders = [
        each for each in page.fields if span and any(at.line == span.line for at in each.spans)
    ]
    field = page.field("date") or next(iter(holders), None)
    if field and date and (span or field.spans):
        yield replace(
            document, field, span if span and field in holders else field.spans[0], date.isoformat()
        )
    elif field and field.role == "date":
        yield remove_field(page, field)
    if date and document.front:
        yield set_front(document, "date", date.isoformat())


def _named(page: Page, role: str, names: list[str]) -> Iterator[Lines]:
    document, field = page.document, page.field(role)
    if field is None:
        if document.front and any(each.field.form == "front" for each in page.statements):
            yield set_front(document, _FRONT_KEYS.get(role, role), names)
        return
    if not names and field.form != "cell":
        yield remove_field(page, field)
    if field.form == "front":
        yield set_front(document, document.text(field.label), names)
    elif field.spans and (
        role != "scope" or page.values[role] or not document.text(field.spans[0])
    ):
        shown = map(document.markup.code, names) if role == "scope" else names
        lines = replace(document, field, field.spans[0], ", ".join(shown))
        gone = {span.line for span in field.spans[1:]}
        yield [line for index, line in enumerate(lines) if index not in gone]

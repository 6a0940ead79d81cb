"""All that a file shows its readers, which is everything outside adrl's trailing section."""

import datetime as dt
import re
from functools import cached_property
from typing import Any, Final

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.formats.read import statuses
from lifecycle.formats.read.content import Content
from lifecycle.formats.read.dates import find_dates
from lifecycle.formats.read.document import Document, Field, Span
from lifecycle.formats.read.labels import find_fields, is_placeholder
from lifecycle.formats.read.links import LINK, Mention, blank, find_mentions
from lifecycle.formats.read.titles import StatedNumber, find_numbers, find_titles
from lifecycle.formats.read.vocabulary import (
    DATE_ROLES,
    LIST_ROLES,
    STATUSES,
    TEXT_ROLES,
    language_of,
)
from lifecycle.project.record_names import DATE_IN_NAME, number_of, own_id, record_name

NAME_LISTS: Final = ("deciders", "tags", "scope")
_LIST_ITEM: Final = re.compile(
    r"(?:\{[^{}]{0,200}\}|\[[^\[\]]{0,200}\]|\([^()]{0,200}\)|`[^`]{0,200}`|[^,;、])++"
)
_DEADLINE: Final = re.compile(r"next|review|revisit|expir|due|deadline|until|target", re.I)
_GLOB: Final = re.compile(r"`([^`\s]*[/*.][^`\s]*)`|([^`\s]*(?:/\*|\*\.|\*/)[^`\s]*|[^`\s]+/)")


def _status_of_folder(path: str) -> ADRStatus | None:
    """Some teams state no status, and move the file to `accepted/` or `rejected/` instead."""
    folder, slash, _ = path.partition("/")
    meaning = STATUSES.meaning(folder) if slash and folder.isalpha() else None
    return ADRStatus(meaning) if meaning else None


class Page:
    def __init__(self, lines: list[str], path: str) -> None:
        self.document = Document(lines, path)
        self.fields = find_fields(self.document)
        has_status = any(field.role == "status" for field in self.fields)
        strays = [] if has_status else statuses.stray_fields(self.document)
        self.fields += strays
        self.statements = statuses.find_statements(self.document, self.fields)
        self.status: ADRStatus = statuses.overall(self.statements)
        if not any(each.span for each in self.statements):
            self.status = _status_of_folder(path) or self.status
        self.titles = find_titles(self.document, self.fields)
        self.content = Content(self.document, self.fields, strays)

    @cached_property
    def mentions(self) -> list[Mention]:
        return find_mentions(self.document, self.fields, self.own_id)

    @cached_property
    def stated_numbers(self) -> list[StatedNumber]:
        return find_numbers(self.document, self.fields, self.titles)

    @cached_property
    def number(self) -> int | None:
        """The one in the file's name, else the one that the page states."""
        named = number_of(self.document.path)
        stated = {each.number for each in self.stated_numbers} if named is None else {named}
        return stated.pop() if len(stated) == 1 else None

    @cached_property
    def own_id(self) -> str:
        """The id with the team's own prefix, if they have one."""
        stated = (each.own_id for each in self.stated_numbers if each.number == self.number)
        return own_id(record_name(self.document.path)) or next(filter(None, stated), "")

    @cached_property
    def values(self) -> dict[str, Any]:
        """The record's fields that the page can hold, apart from its links."""
        return {
            "title": self.titles[0].text,
            "status": self.status,
            "stated_status": statuses.wording(self.document, self.statements),
            "date": self.dated[0],
            **{role: self.content.text(role) for role in TEXT_ROLES},
            **{role: [item.text for item in self.content.items(role)] for role in LIST_ROLES},
            **{role: self._names(role) for role in NAME_LISTS},
        }

    @cached_property
    def language(self) -> str:
        document = self.document
        labels = [section.heading.text for section in document.sections[:50]]
        return language_of(labels + [document.text(field.label) for field in self.fields[:50]])

    def language_of(self, statement: statuses.Statement) -> str:
        """Many teams write English statuses in records that are not in English."""
        spoken = STATUSES.languages(self.document.text(statement.span)) if statement.span else []
        return spoken[0] if spoken and self.language not in spoken else self.language

    def field(self, role: str) -> Field | None:
        fields = [field for field in self.fields if field.role == role]
        if role == "scope":
            # Front matter may have a `scope: backend` beside the `files` that hold the paths.
            fields.sort(key=lambda field: not re.search(r"[/*.]", "".join(field.values or ())))
        return fields[0] if fields else None

    @cached_property
    def dated(self) -> tuple[dt.date | None, Span | None]:
        """The Date field, else the day of acceptance, else of creation, else the only date."""
        by_role = {role: self._dates(role) for role in (*DATE_ROLES, "status", "")}
        # In "Proposed 2020-01-01, accepted 2020-02-01" it is the date after the standing word.
        words = [each.span for each in self.statements if each.span and each.status == "accepted"]
        accepted = [
            (date, span)
            for date, span in by_role["status"]
            if any(span.line == word.line and 0 <= span.start - word.end < 8 for word in words)
        ]
        if stated := by_role["date"] or by_role["decided"] or accepted:
            return stated[0]
        for found in (by_role["created"], by_role["updated"], by_role["status"], by_role[""]):
            if found:
                return found[0] if len({date for date, _ in found}) == 1 else (None, None)
        named = DATE_IN_NAME.search(self.document.path)
        dates = find_dates("-".join(named.group(1, 3, 4))) if named else ()
        return next((found.date for found in dates), None), None

    def _dates(self, role: str) -> list[tuple[dt.date | None, Span]]:
        found = []
        for field in self.fields:
            if field.role != role or (not role and not self._may_date_it(field)):
                continue
            for line, offset, stop in field.spans:
                text = self.document.text(Span(line, offset, stop))[:300]
                for date, start, end in find_dates(blank(LINK, text) if "](" in text else text):
                    is_banner = any(each.field is field for each in self.statements[:1])
                    if role or is_banner or len(text) - (end - start) < 8:
                        found.append((date, Span(line, offset + start, offset + end)))
        return found

    def _may_date_it(self, field: Field) -> bool:
        is_in_header = field.form != "front" and field.label.line < self.document.header_end
        return is_in_header and not _DEADLINE.search(self.document.text(field.label))

    def _names(self, role: str) -> list[str]:
        if not (field := self.field(role)):
            return []
        texts = field.values
        if texts is None or (len(texts) == 1 and not self._is_list(field)):
            lines = texts or [self.document.text(span) for span in field.spans]
            texts = [item.strip() for line in lines for item in _LIST_ITEM.findall(line)]
        if field.role == "scope" and field.form != "front":
            # In a header, "Scope" is more often prose than paths.
            globs = [_GLOB.fullmatch(text[:300]) for text in texts]
            return [glob[1] or glob[2] for glob in globs if glob] if all(globs) else []
        return [text for text in texts if not is_placeholder(text)]

    def _is_list(self, field: Field) -> bool:
        first = field.spans[0]
        return first.line > field.label.line or self.document.text(first).startswith("[")

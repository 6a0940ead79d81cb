"""From the bytes of one file to the record that it holds."""

import re
from typing import Final

from pydantic import ValidationError

from lifecycle.core.errors import AdrlError
from lifecycle.core.record import ADREntity
from lifecycle.core.vocabulary import ADRStatus, LinkKind
from lifecycle.records.formats.contract import ParsedRecord, Reference, StatedStatus
from lifecycle.records.formats.document import Document
from lifecycle.records.formats.encoding import decode
from lifecycle.records.formats.facts import combine
from lifecycle.records.formats.mentions import pointers
from lifecycle.records.formats.names import DATE_IN_NAME, is_folder_page, number_of, record_name
from lifecycle.records.formats.page import Page
from lifecycle.records.formats.titles import is_placeholder_title
from lifecycle.records.formats.trailer import Trailer, damaged, read_trailer, read_value
from lifecycle.records.formats.words import CONTENT_ROLES, LINK_ROLES

#: A page with more statuses than this is a list of records.
_MOST_STATEMENTS: Final = 3
_GUIDE: Final = re.compile(r"^\d+[-_ ](?:adr[-_ ])?(?:index|readme|toc|overview|log)$", re.I)
_Y_STATEMENT: Final = re.compile(r"in the context of\b.{0,2000}?\bwe decided", re.I | re.DOTALL)


def read_record(data: bytes, path: str) -> ParsedRecord | None:
    """The record in a file, or None for a guide, an index or a template.

    `path` is relative to the ADR folder. Lines are counted from 1.
    """
    page = Page(decode(data, path).text.split("\n"), path)
    document = page.document
    _refuse_conflict(document)
    trailer = read_trailer(document)
    if not document.trailers and not is_record(page):
        return None
    references = [Reference(*mention[:3], mention.span.line + 1) for mention in page.mentions]
    stated = [
        StatedStatus(each.status, (each.span or each.field.label).line + 1)
        for each in page.statements
    ]
    hidden = {index for lines in document.trailers for index in lines}
    shown = [line for index, line in enumerate(document.lines) if index not in hidden]
    return ParsedRecord(
        _entity(page, trailer),
        references + _trailer_references(document, trailer),
        stated,
        "\n".join(shown + trailer.notes),
    )


def is_record(page: Page) -> bool:
    document, title = page.document, page.titles[0]
    has_status = page.status is not ADRStatus.UNKNOWN
    is_in_series = number_of(document.path) and (has_status or "templ" not in document.path.lower())
    if is_placeholder_title(title.text) and not is_in_series:
        return False
    parts = {
        role for role in CONTENT_ROLES if page.content.sections(role) or page.content.field(role)
    }
    name = record_name(document.path)
    is_named_so = number_of(document.path) is not None or bool(DATE_IN_NAME.search(name))
    if (is_folder_page(document.path) or _GUIDE.search(name)) and not (has_status or parts):
        return is_named_so and bool(page.statements or title.prefix)
    if not is_named_so and len(page.statements) > _MOST_STATEMENTS:
        return False
    if is_named_so or has_status or ("decision" in parts and len(parts) > 1) or len(parts) > 2:
        return True
    is_titled_so = bool(re.search(r"\d|(?i:adr|decision)\W*:", title.prefix))
    signs = is_titled_so + bool(page.statements) + bool(parts) + bool(page.dated[1])
    opening = "\n".join(document.prose[:40])[:5000]
    return signs > 1 or "decision" in parts or bool(_Y_STATEMENT.search(opening))


def _entity(page: Page, trailer: Trailer) -> ADREntity:
    document = page.document
    try:
        values = {"created_at": None, **combine(page, trailer)}
        number = number_of(document.path)
        return ADREntity(**values, history=trailer.history, path=document.path, number=number)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        line = next((at for fact, _, at in trailer.facts if fact == name), document.body_end)
        raise damaged(document.path, line, f"the value of `{name}` is not valid") from None
    except (ValueError, RecursionError):
        cause = "an `adrl: exact` comment below this line cannot be read"
        raise damaged(document.path, document.body_end, cause) from None


def _trailer_references(document: Document, trailer: Trailer) -> list[Reference]:
    references = []
    for name, written, line in trailer.facts:
        if name in LINK_ROLES:
            kind, value = LinkKind(name), read_value(written, document.markup)
            found = pointers(value, document.path, {}) if value == written else []
            named = [each for each in found if each.path or each.number is not None]
            references += [Reference(kind, each.path, each.number, line + 1) for each in named]
            if not named:
                references.append(Reference(kind, value, None, line + 1))
    return references


def _refuse_conflict(document: Document) -> None:
    if (line := document.find_conflict()) is not None:
        raise AdrlError(
            "merge_conflict",
            f"{document.path}, line {line + 1}: the file has an unresolved merge conflict.",
            "Resolve the conflict, keeping the history entries of both sides.",
        )

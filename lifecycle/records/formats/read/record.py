"""From the bytes of one file to the record that it holds."""

import re
from typing import Final

from pydantic import ValidationError

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.core.errors import AdrlError
from lifecycle.project.record_names import DATE_IN_NAME, is_folder_page, number_of, record_name
from lifecycle.records.formats.parsed import ParsedRecord, Reference, StatedStatus
from lifecycle.records.formats.read.document import Document
from lifecycle.records.formats.read.links import pointers
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.read.record_fields import combine
from lifecycle.records.formats.read.titles import is_placeholder_title
from lifecycle.records.formats.read.trailer import Trailer, damaged, read_trailer, read_value
from lifecycle.records.formats.read.vocabulary import CONTENT_ROLES, LINK_ROLES
from lifecycle.text.encoding import decode

#: A page with more statuses than this is a list of records.
_MOST_STATEMENTS: Final = 3
_GUIDE: Final = re.compile(
    r"(?:^|[-_ ])(?:guide|guidelines|how-?to|faq|glossary|index|readme)(?:$|[-_ .])"
    r"|^(?:adrs?[-_ ])?(?:process|about|overview|example|sample)$",
    re.IGNORECASE,
)
_PROPOSAL: Final = re.compile(r"propos|recommend|solution", re.IGNORECASE)
_NUMBERED_INDEX: Final = re.compile(
    r"^\d+[-_ ](?:adr[-_ ])?(?:index|readme|toc|overview|log)$", re.I
)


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
    if not any(map(str.strip, document.lines)):
        raise AdrlError("empty_file", f"{path} is empty.", "Write the record, or delete the file.")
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
    """A number or a date in the name makes a record. Any other page must look like one."""
    path, title = page.document.path, page.titles[0]
    name, number = record_name(path), number_of(path)
    has_status = page.status is not ADRStatus.UNKNOWN
    is_in_series = number and (has_status or "templ" not in name.lower())
    if is_placeholder_title(title.text) and not is_in_series:
        return False
    parts = {
        role for role in CONTENT_ROLES if page.content.sections(role) or page.content.field(role)
    }
    if number is not None or DATE_IN_NAME.search(name):
        may_be_index = is_folder_page(path) or _NUMBERED_INDEX.search(name)
        return bool(not may_be_index or parts or page.statements or title.prefix)
    if len(page.statements) > _MOST_STATEMENTS:
        return False
    is_guide = _GUIDE.search(name) or (is_folder_page(path) and not parts)
    return has_status or (not is_guide and _looks_like_record(page, parts))


def _looks_like_record(page: Page, parts: set[str]) -> bool:
    document = page.document
    signs = [
        *parts,
        re.search(r"\d|(?i:adr|decision)\W*:", page.titles[0].prefix),
        page.statements,
        page.dated[1],
        any(_PROPOSAL.match(section.heading.text) for section in document.sections),
    ]
    return sum(map(bool, signs)) > 1 or "decision" in parts or bool(page.content.y_statement)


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

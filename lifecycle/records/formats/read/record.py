"""From the bytes of one file to the record that it holds."""

from typing import Final

from lifecycle.core.adr.checking import record_from, refused_field
from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.errors import AdrlError
from lifecycle.records.formats.parsed import ParsedRecord, Reference, StatedStatus
from lifecycle.records.formats.read.document import Document
from lifecycle.records.formats.read.links import LINK, Mention, blank, pointers
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.read.record_fields import combine
from lifecycle.records.formats.read.shape import shape_of, why_no_record
from lifecycle.records.formats.read.trailer import Trailer, damaged, read_trailer, read_value
from lifecycle.records.formats.read.vocabulary import LINK_ROLES, PARTLY, fold
from lifecycle.records.selection import Shape
from lifecycle.text.encoding import decode

_HEDGES: Final = frozenset({"only", "except", "part", "parts", "section", "sections"})


def read_record(data: bytes, path: str) -> ParsedRecord | None:
    """The record in a file, or None for a guide, an index or a template.

    `path` is relative to the ADR folder. Lines are counted from 1.
    """
    found = read_page(data, path)
    return None if isinstance(found, str) else found


def read_page(data: bytes, path: str, *, is_record: bool = False) -> ParsedRecord | str:
    """As `read_record`, but with the reason why a page is none. `is_record` settles that it is."""
    page = Page(decode(data, path).text.split("\n"), path)
    document = page.document
    _refuse_conflict(document)
    trailer = read_trailer(document)
    if not (is_record or document.trailers) and (reason := why_no_record(page)):
        return reason
    if not any(map(str.strip, document.lines)):
        raise AdrlError("empty_file", f"{path} is empty.", "Write the record, or delete the file.")
    references = [reference_of(document, mention) for mention in page.mentions]
    stated = [
        StatedStatus(each.status, (each.span or each.field.label).line + 1)
        for each in page.statements
    ]
    hidden = {index for lines in document.trailers for index in lines}
    shown = [line for index, line in enumerate(document.lines) if index not in hidden]
    others = [(e.number, e.line + 1) for e in page.stated_numbers if e.number != page.number]
    return ParsedRecord(
        _record(page, trailer),
        references + _trailer_references(page, trailer),
        stated,
        "\n".join(shown + trailer.notes),
        Shape.CERTAIN if is_record else shape_of(page),
        page.own_id,
        others[0] if others and page.number is not None else None,
    )


def reference_of(document: Document, mention: Mention) -> Reference:
    line = mention.span.line
    is_claim = mention.kind is LinkKind.SUPERSEDES
    words = fold(blank(LINK, document.lines[line][:5000])).split() if is_claim else ()
    return Reference(
        *mention[:3],
        line + 1,
        text=mention.text,
        in_front_matter=mention.field.form == "front",
        is_hedged=any(word in _HEDGES or PARTLY.meaning(word) for word in words),
    )


def _record(page: Page, trailer: Trailer) -> Record:
    document = page.document
    try:
        place = {"history": trailer.history, "path": document.path, "number": page.number}
        return record_from(combine(page, trailer) | place)
    except (ValueError, RecursionError) as error:
        if name := refused_field(error):
            line = next((at for fact, _, at in trailer.facts if fact == name), document.body_end)
            raise damaged(document.path, line, f"the value of `{name}` is not valid") from None
        cause = "an `adrl: exact` comment below this line cannot be read"
        raise damaged(document.path, document.body_end, cause) from None


def _trailer_references(page: Page, trailer: Trailer) -> list[Reference]:
    document, references = page.document, []
    for name, written, line in trailer.facts:
        if name in LINK_ROLES:
            kind, value = LinkKind(name), read_value(written, document.markup)
            found = pointers(value, document.path, {}, page.own_id) if value == written else []
            named = [each for each in found if each.path or each.number is not None]
            references += [
                Reference(kind, e.path, e.number, line + 1, text=e.text or value) for e in named
            ]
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

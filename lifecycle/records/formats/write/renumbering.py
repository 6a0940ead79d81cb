"""Giving a record another number: in its own heading and metadata, and in links to it."""

import re
from collections.abc import Collection
from typing import Final
from urllib.parse import quote, unquote

from lifecycle.project.record_names import number_of, number_span, own_id, record_name
from lifecycle.records.formats.parsed import Target
from lifecycle.records.formats.read.document import Document, Span
from lifecycle.records.formats.read.links import LINK, Pointer, link_parts, pointers
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.read.trailer import TrailerWriter, read_trailer
from lifecycle.records.formats.read.vocabulary import LINK_ROLES, fold
from lifecycle.records.formats.write.header import with_heading_text
from lifecycle.records.ids import prefix_of
from lifecycle.text.encoding import decode

NUMBER_LABELS: Final = frozenset(
    {"id", "adr", "number", "no", "nr", "adr id", "adr number", "identifier", "slug", "permalink"}
    | {"nav order", "sidebar position", "sidebar label", "weight", "order", "title"}
)
ANCHOR: Final = re.compile(r"\.\. _[^:]+:$|\[\[[\w-]+\]\]$|\[#[\w-]+\]$")
_LABEL_NUMBER: Final = re.compile(
    r"[\s*`]*(?:[A-Za-z-]*(?i:adr|dr|decision)[-_ #:A-Za-z]{0,14}?|#)?\d+(?!\w)"
)


def with_number(text: str, old: int | None, new: int | None) -> str:
    """`text` with its first `old` changed to `new`, keeping any zeros that pad it."""
    if old is None or new is None:
        return text

    def padded(found: re.Match[str]) -> str:
        return str(new).zfill(len(found[0]) if found[0][0] == "0" else 0)

    return re.sub(rf"(?<!\d)0*{old}(?!\d)", padded, text, count=1)


def renumber_record(data: bytes, old_path: str, new_path: str, number: int) -> bytes:
    """The file with its own number changed wherever it states it."""
    decoded, old = decode(data, old_path), number_of(old_path)
    page = Page(decoded.text.split("\n"), old_path)
    document, lines = page.document, list(page.document.lines)
    if heading := document.title:
        title = page.titles[0]
        is_own = title.span is not None and title.span.line == heading.line
        prefix = title.prefix if is_own else heading.text
        span = Span(heading.line, heading.column, heading.column + len(prefix))
        lines = with_heading_text(document, span, with_number(prefix, old, number))
        for index in range(document.body_start, heading.start):
            if ANCHOR.match(lines[index]):
                lines[index] = with_number(lines[index], old, number)
    for field in page.fields:
        if field.spans and fold(document.text(field.label)) in NUMBER_LABELS:
            index, start, end = field.spans[0]
            if field.role == "title":
                end = start + sum(len(each.prefix) for each in page.titles if each.field is field)
            line = lines[index]
            lines[index] = line[:start] + with_number(line[start:end], old, number) + line[end:]
    return decoded.encode("\n".join(lines))


def retarget_links(
    data: bytes,
    path: str,
    old: Target,
    new: Target,
    aliases: Collection[str] = (),
    other_series: Collection[str] = (),
) -> bytes:
    """Any text file of the folder, with what pointed at `old` pointing at `new`.

    A bare number is changed only where no other record shares it. A link to a file of another
    name is left, unless that name is among `aliases`: stale paths that are known to mean `old`.
    `other_series` are the prefixes under which other records have the same number.
    """
    decoded = decode(data, path)
    page = Page(decoded.text.split("\n"), path)
    document, lines = page.document, list(page.document.lines)
    trailer = read_trailer(document)
    stated = {mention.span[:2] for mention in page.mentions}
    links_in_trailer = {line for name, _, line in trailer.facts if name in LINK_ROLES}
    has_own_number = old.number is not None and old.id == old.label
    series = own_id(old.label) or page.own_id
    for index, line in enumerate(document.lines):
        is_raw = index < document.body_start or index in links_in_trailer
        if document.title and index == document.title.line:
            continue
        for pointer in reversed(
            pointers(line if is_raw else document.prose[index], path, {}, series)
        ):
            is_named = not pointer.is_bare_number or (index, pointer.start) in stated
            written = line[pointer.start : pointer.end]
            its_id = page.own_id if pointer.is_bare_number else own_id(pointer.text or written)
            by_number = (
                has_own_number
                and pointer.number == old.number
                and prefix_of(its_id) not in other_series
                and is_named
                and not _names_another_file(line, pointer, old, aliases)
            )
            if (pointer.path and pointer.path == old.path) or by_number:
                text = _retargeted(written, pointer, old, new)
                lines[index] = line[: pointer.start] + text + lines[index][pointer.end :]
    _retarget_history(document, lines, TrailerWriter(document, decoded.can_hold), old, new)
    return decoded.encode("\n".join(lines))


def _names_another_file(line: str, pointer: Pointer, old: Target, aliases: Collection[str]) -> bool:
    text = line[pointer.start : pointer.end]
    if "://" in text:
        return True
    if pointer.path:
        return pointer.path not in aliases
    if link := LINK.fullmatch(text):
        address = link_parts(link)[1].partition("#")[0]
        return "." in address and not unquote(address).endswith(f"/{old.path}")
    return bool(re.match(r"[\w-]*\.[a-z]{2,5}\b", line[pointer.end : pointer.end + 100]))


def _retargeted(text: str, pointer: Pointer, old: Target, new: Target) -> str:
    link = LINK.fullmatch(text)
    if not link or not pointer.path:
        return with_number(text, old.number, new.number)
    address = link_parts(link)[1]
    old_name, new_name = record_name(old.path or ""), record_name(new.path or "")
    moved = with_number(address, old.number, new.number)
    for spelt, renamed in ((old_name, new_name), (quote(old_name), quote(new_name))):
        if spelt and spelt in address:
            moved = renamed.join(address.rsplit(spelt, 1))
    edits = {
        link.span(name): moved
        for name, value in link.groupdict().items()
        if name[0] == "a" and value
    }
    if end := _id_end(pointer.text):
        label = with_number(pointer.text[:end], old.number, new.number) + pointer.text[end:]
        edits |= {
            link.span(name): label
            for name, value in link.groupdict().items()
            if name[0] == "x" and value
        }
    for (start, end), value in sorted(edits.items(), reverse=True):
        text = text[:start] + value + text[end:]
    return text


def _id_end(label: str) -> int:
    """Where the id that opens a link's label ends, or 0."""
    if own_id(label) and (span := number_span(label)):
        return span[1]
    lead = _LABEL_NUMBER.match(label)
    return lead.end() if lead else 0


def _retarget_history(
    document: Document, lines: list[str], writer: TrailerWriter, old: Target, new: Target
) -> None:
    named = re.compile(rf"(?<=; record: ){re.escape(writer.value(old.id))}(?=; |$)")
    for trailer in document.trailers:
        for index in trailer:
            lines[index] = named.sub(lambda _: writer.value(new.id), lines[index])

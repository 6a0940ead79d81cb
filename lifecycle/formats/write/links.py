"""Adding and removing links, and mending them when a record gets another number."""

import posixpath
import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Final, NamedTuple
from urllib.parse import quote, unquote

from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind, numbered_id
from lifecycle.formats.markups import Rst
from lifecycle.formats.read.document import Field, Span
from lifecycle.formats.read.labels import is_placeholder
from lifecycle.formats.read.links import LINK, Mention, Pointer, link_parts, pointers
from lifecycle.formats.read.page import Page
from lifecycle.formats.read.statuses import Statement
from lifecycle.formats.read.trailer import TrailerWriter, read_trailer
from lifecycle.formats.read.vocabulary import (
    FILLERS,
    LINK_ROLES,
    LINKS,
    PARTLY,
    WORD,
    fold,
    listed,
    spell,
    spellings,
)
from lifecycle.formats.write.draft import (
    Lines,
    PageEdit,
    add_beside,
    in_case_of,
    in_grid,
    insert_block,
    remove_field,
    remove_lines,
    replace,
    set_front,
    with_heading_text,
)
from lifecycle.project.files import decode
from lifecycle.project.record_names import number_of, number_span, own_id, prefix_of, record_name

_JOINER: Final = r"\s*(?:,\s*(?:and\s+)?|;\s*|\s(?:and|&)\s+)"
_CLOSING: Final = re.compile(r"[*_`#]*")
_BULLET: Final = re.compile(r"\s*[-*+]\s+")
# Markup is not rendered in an HTML table or the title of an admonition.
_RAW: Final = re.compile(r"\s*(?:<t[rdh]|<d[td]|!!!|\?\?\?)")
_SPHINX: Final = re.compile(r":(?:doc|ref):`|^\.\. _[\w-]+:$")

ANCHOR: Final = re.compile(r"\.\. _[^:]+:$|\[\[[\w-]+\]\]$|\[#[\w-]+\]$")
_LABEL_NUMBER: Final = re.compile(
    r"[\s*`]*(?:[A-Za-z-]*(?i:adr|dr|decision)[-_ #:A-Za-z]{0,14}?|#)?\d+(?!\w)"
)


class Target(NamedTuple):
    """What a link to a record needs in order to be written."""

    id: str
    number: int | None
    title: str
    #: None where no such record exists.
    path: str | None

    @property
    def label(self) -> str:
        """What a link calls a numbered record: its id, unless others share that."""
        name = self.id if self.id != self.path else record_name(self.id)
        return own_id(name) or numbered_id(self.number or 0)


def link_text(draft: PageEdit, target: Target) -> str:
    """How this page would point at `target`."""
    if target.path is None:
        return target.id
    document = draft.document
    title = draft.one_line(re.sub(r"[\[\]<>|`*~\\\"{}]", "", target.title))[:150].strip()
    label = title or "record"
    if target.number is not None:
        as_adr_tools = re.fullmatch(r"\d+\. ", draft.page.titles[0].prefix)
        label = f"{target.number}. {label}" if as_adr_tools else target.label
    address = _address(draft, target.path)
    is_sphinx = isinstance(document.markup, Rst) and any(
        any(map(_SPHINX.search, page.document.lines)) for page in (draft.page, *draft.neighbours())
    )
    if is_sphinx and re.fullmatch(r"[\w/-][\w./-]*\.rst", address, re.ASCII):
        return f":doc:`{label} <{address.removesuffix('.rst')}>`"
    return document.markup.link(label, address)


def _address(draft: PageEdit, path: str) -> str:
    """Escaped where it must be; letters of other scripts stay legible."""
    return "".join(
        char if char.isalnum() and draft.can_hold(char) else quote(char, errors="surrogateescape")
        for char in _relative_path(path, draft.document.path)
    )


def _relative_path(target: str, source: str) -> str:
    """`target` may lead out of the folder."""
    base = "/_" * (target.count("../") + 1)
    return posixpath.relpath(f"{base}/{target}", posixpath.dirname(f"{base}/{source}"))


def additions(draft: PageEdit, kind: LinkKind, target: Target) -> Iterator[Lines]:
    """Ways to state a link, the most natural first."""
    page, link = draft.page, link_text(draft, target)
    for field in page.fields:
        if field.role == kind and not in_grid(page.document.lines, field.label.line):
            yield from _into_field(page, field, link, target)
    for statement in reversed(page.statements):
        field = statement.field
        if statement.span is None or in_grid(page.document.lines, statement.span.line):
            continue
        if kind is LinkKind.SUPERSEDED_BY and statement.status is ADRStatus.SUPERSEDED:
            yield from _after_status(draft, statement, link, target)
        label = spell(kind, page.language_of(statement))
        if field.form == "section":
            yield _below(page, field.spans[-1], f"{label} {link}")
        elif not _is_attribute(page, field) and (lines := add_beside(page, field, label, link)):
            yield lines


def removals(page: Page, mention: Mention) -> Iterator[Lines]:
    """Ways to take a link out, the tidiest first."""
    document, field, span = page.document, mention.field, mention.span
    line = document.lines[span.line]
    on_line = [each for each in page.mentions if each.span.line == span.line]
    if sum(each.kind is mention.kind for each in on_line) > 1:
        before = re.search(rf"{_JOINER}$", line[max(0, span.start - 20) : span.start])
        after = re.match(_JOINER, line[span.end :])
        if before or after:
            start = span.start - len(before[0]) if before else span.start
            end = span.end + after.end() if after and not before else span.end
            yield replace(document, field, Span(span.line, start, end), "")
    elif field.role == mention.kind and len(field.spans) == 1:
        if field.form in ("cell", "column"):
            yield replace(document, field, field.spans[0], "N/A")
        elif field.form == "front":
            is_list = span.line > field.label.line or "[" in line[: span.start]
            if is_list:
                yield set_front(document, document.text(field.label), [])
            else:
                yield replace(document, field, field.spans[0], "")
        yield remove_field(page, field)
    elif status := next(
        (each.span for each in page.statements if each.span and each.span.line == span.line), None
    ):
        yield from _from_status_line(page, mention, status)
    elif (len(on_line) == 1 and span.line != field.label.line) or field.form == "prose":
        yield remove_lines(document.lines, range(span.line, span.line + 1))
    yield replace(document, field, span, "")


def _is_attribute(page: Page, field: Field) -> bool:
    """An AsciiDoc attribute is not shown, so a link there would help no reader."""
    document = page.document
    return document.markup.suffix == ".adoc" and document.lines[field.label.line].startswith(":")


def _into_field(page: Page, field: Field, link: str, target: Target) -> Iterator[Lines]:
    document = page.document
    filled = [span for span in field.spans if not is_placeholder(document.text(span))]
    if field.form == "front":
        is_numbered = target.number is not None and target.id == target.label
        name = target.id if is_numbered else _relative_path(target.path or target.id, document.path)
        names = [value for value in field.values or () if not is_placeholder(value)]
        is_list = bool(names) or document.text(field.spans[0]).startswith("[")
        if name.isascii():
            yield set_front(
                document, document.text(field.label), [*names, name] if is_list else name
            )
    elif not filled and field.spans:
        yield replace(document, field, field.spans[0], link)
    elif filled and filled[-1].line != field.label.line and field.form != "column":
        yield _below(page, filled[-1], link)
    elif filled:
        yield replace(document, field, filled[-1]._replace(start=filled[-1].end), f", {link}")


def _after_status(
    draft: PageEdit, statement: Statement, link: str, target: Target
) -> Iterator[Lines]:
    assert statement.span is not None
    page, field, span = draft.page, statement.field, statement.span
    document = page.document
    if field.form == "badge" or _is_attribute(page, field) or _RAW.match(document.lines[span.line]):
        return
    if field.form == "front" and target.path and target.number is not None:
        link = document.markup.link(target.label, _address(draft, target.path))
    named = [
        each.span
        for each in page.mentions
        if each.kind is LinkKind.SUPERSEDED_BY and each.span.line == span.line
    ]
    if named:
        yield replace(document, field, named[-1]._replace(start=named[-1].end), f", {link}")
    word, line = document.text(span), document.lines[span.line]
    keyword = LINKS.at(line, span.start)
    if keyword and keyword.end > span.end:
        # "Superseded by the new design" names a successor in words; the link goes elsewhere.
        return
    phrases = spellings(LinkKind.SUPERSEDED_BY, page.language_of(statement))
    by = next((each[len(word) :] for each in phrases if fold(each[: len(word)]) == fold(word)), ":")
    around = [each.end() for each in LINK.finditer(line) if each.start() < span.start < each.end()]
    if around and field.form == "front":
        return
    closing = _CLOSING.match(line, max([span.end, *around]))
    end = closing.end() if closing else span.end
    yield replace(document, field, Span(span.line, end, end), f"{in_case_of(word, by)} {link}")


def _below(page: Page, span: Span, text: str) -> Lines:
    lines, at = page.document.lines, span.line + 1
    if bullet := _BULLET.match(lines[span.line]):
        return [*lines[:at], bullet[0] + text, *lines[at:]]
    return insert_block(lines, at, [text])


def _from_status_line(page: Page, mention: Mention, status: Span) -> Iterator[Lines]:
    """Take the link's keyword with it, but leave the status word and any other remark."""
    document, span = page.document, mention.span
    line = document.lines[span.line]
    closing = _CLOSING.match(line, status.end)
    floor = closing.end() if closing else status.end
    if floor > span.start:
        return
    starts = (word.start() for word in WORD.finditer(line, floor, span.start))
    start = max((at for at in starts if LINKS.at(line, at)), default=floor)
    kept = line[floor:start]
    while (last := kept.split()[-1:]) and (PARTLY.meaning(last[0]) or FILLERS.meaning(last[0])):
        kept = kept.rstrip().removesuffix(last[0])
    kept = kept.rstrip(" ,;")
    end = span.end
    if kept.endswith("(") and line[end:].startswith(")"):
        kept, end = kept[:-1].rstrip(), end + 1
    if kept.endswith(".") and line[end:].startswith("."):
        end += 1
    emphasis = "".join(re.findall(r"\*", line[floor + len(kept) : span.start]))
    yield replace(document, mention.field, Span(span.line, floor + len(kept), end), emphasis)


def with_number(text: str, old: int | None, new: int | None) -> str:
    """`text` with its first `old` changed to `new`, keeping any zeros that pad it."""
    if old is None or new is None:
        return text

    def padded(found: re.Match[str]) -> str:
        return str(new).zfill(len(found[0]) if found[0][0] == "0" else 0)

    return re.sub(rf"(?<!\d)0*{old}(?!\d)", padded, text, count=1)


def renumber_record(data: bytes, path: str, number: int) -> bytes:
    """The file with its own number changed wherever it states it."""
    decoded, old = decode(data, path), number_of(path)
    page = Page(decoded.text.split("\n"), path)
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
        if field.spans and fold(document.text(field.label)) in listed("id", "numbered"):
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
        if document.title and index == document.title.line:
            continue
        is_raw = index < document.body_start or index in links_in_trailer
        visible = line if is_raw else document.prose[index]
        for pointer in reversed(pointers(visible, path, {}, series)):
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
    writer = TrailerWriter(document, decoded.can_hold)
    in_history = re.compile(rf"(?<=; record: ){re.escape(writer.value(old.id))}(?=; |$)")
    for index in chain(*document.trailers):
        lines[index] = in_history.sub(lambda _: writer.value(new.id), lines[index])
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
    end = _id_end(pointer.text)
    label = with_number(pointer.text[:end], old.number, new.number) + pointer.text[end:]
    parts = [name for name, value in link.groupdict().items() if value and name[0] in "ax"]
    for name in sorted(parts, key=link.start, reverse=True):
        value = moved if name[0] == "a" else label
        text = text[: link.start(name)] + value + text[link.end(name) :]
    return text


def _id_end(label: str) -> int:
    """Where the id that opens a link's label ends, or 0."""
    if own_id(label) and (span := number_span(label)):
        return span[1]
    lead = _LABEL_NUMBER.match(label)
    return lead.end() if lead else 0

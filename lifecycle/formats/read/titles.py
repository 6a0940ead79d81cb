"""The title, and the number and id that a page gives itself in its heading or metadata."""

import re
import unicodedata
from typing import Final, NamedTuple

from lifecycle.formats.read.document import Document, Field, Span, span_of
from lifecycle.formats.read.vocabulary import fold, listed
from lifecycle.project.record_names import (
    number_of,
    own_id,
    record_name,
    slug_of,
)

_SEPARATOR: Final = r"(?:\]\([^()]{0,300}\))?(?:\s*+[-–—:：|·.)\]\\]++\s*+|\s++|$)"
_ADR: Final = r"(?:(?:architectur(?:e|al) |design |any )?decision record(?: \(ADR\))?|[ml]?adr)"
_KEY: Final = r"(?:[-_ ](?-i:[A-Z]{2,12})(?=-\d)|[-_][a-z]{2,16}(?=-\d))?"
_NUMBER: Final = r"(?:\d{4}-\d\d-\d\d|\d{1,14}(?:[-.]\d{1,4})?[a-z]?|x{3,4}|n{3,4})(?![^\W_])"
_PREFIX: Final = re.compile(
    rf"[\[(]?(?:(?:(?-i:[A-Z]{{2,8}})[-_])?{_ADR}{_KEY}[-‑–_ #:]{{0,3}}(?:no\. ?|№ ?)?\[?{_NUMBER}"
    rf"|{_ADR}(?![^\W_]|-\w)|(?:decision|rfc|rfd|ad|dr)[-_ #]{{0,2}}{_NUMBER}(?=\s*[-–—:.\]])"
    rf"|decision(?=:)|title(?=:)|\d{{4}}-\d\d-\d\d){_SEPARATOR}",
    re.IGNORECASE,
)
_OWN_NUMBER: Final = re.compile(
    rf"[\[(#]?(?:[^\W\d_]{{1,16}}[-_ ]?#?)??(\d{{1,9}})(?![\w]|\.\d)({_SEPARATOR})"
)
# "Project - ADR-4 - Title": a name that every record in the folder carries.
_PROJECT: Final = re.compile(r"[^-–—:|]{1,40}\s[-–—|]\s")
_ANCHOR: Final = re.compile(r"\s(?:\{#[\w-]+\}|\[\[[\w-]+\]\]|<a [^<>]*>\s*</a>)$")
_EMOJI: Final = re.compile(r"[^\w\x00-\u2100]+\s*")
_TEMPLATE_TITLE: Final = re.compile(
    r"[\[{<(].*(?:title|titel|titre|título|name|description).*[\]}>)]|\{\{.*\}\}"
    r"|(?:number\W+)?(?:your |short |decision )?(?:title|titel|titre)(?: (?:goes )?here| of .*)?"
    r"|(?:adr |decision record )?template",
    re.IGNORECASE,
)
_VARIABLE: Final = r"\{+ ?\$?\w+\.title ?\}+$"

_ONE_NUMBER: Final = re.compile(r"\D*(?!(?:19|20)\d\d(?!\d))(\d{1,6})\D*")
#: As in "ADR - PROJ-979: Title", where the number is another system's.
_TICKET: Final = re.compile(r"ADR[\s:–—-]*\s[A-Z]{3,}-\d")
_ID: Final = re.compile(r"(?:[A-Za-z]+[-_ ]){0,3}[A-Za-z]*#?\d+")


class Title(NamedTuple):
    text: str
    #: Where it stands, after any prefix. None for a title made from the file name.
    span: Span | None
    prefix: str = ""
    field: Field | None = None


def find_titles(document: Document, fields: list[Field]) -> list[Title]:
    """Each place that gives the title, best first. There is always one."""
    titles = []
    if heading := document.title:
        titles.append(_title(document, heading.text, span_of(heading)))
    for field in fields:
        if field.role == "title" and field.spans:
            text = field.values[0] if field.values else document.text(field.spans[0])
            titles.append(_title(document, text, field.spans[0], field))
    if not titles and (opening := document.filled(document.body_start, document.header_end)):
        line = document.prose[opening.start].rstrip()
        plain = _title(document, line, Span(opening.start, 0, len(line)))
        is_bold = re.fullmatch(r"\*\*[^*:]+\*\*", line)
        titles = [plain] if is_bold or re.search(r"(?i)adr\W{0,3}\d", plain.prefix) else []
    if heading and heading.text.lower() == "title" and number_of(document.path):
        titles[:0] = _below(document, heading.end)
    named = [title for title in titles if title.text]
    # A heading such as `{{ page.title }}` only shows the title that the front matter gives.
    named = [title for title in named if not re.match(_VARIABLE, title.text)] or named
    if not named and heading and document.sections:
        first = document.sections[0]
        if not first.role and not document.filled(heading.end, first.heading.start):
            below = _title(document, first.heading.text, span_of(first.heading))
            named = [below] if below.text else []
    if named:
        return named
    if heading and heading.text and not re.search(r"\d", heading.text):
        return [titles[0]._replace(text=heading.text)]
    return [Title(name_title(document.path), None)]


def _below(document: Document, start: int) -> list[Title]:
    """The one line of text under a heading that says only "Title"."""
    lines = document.filled(start, max(start, document.header_end))
    line = document.prose[lines.start].rstrip() if len(lines) == 1 else ""
    is_title = line[:1].isalnum() and not re.match(r"(?i)status|date", line)
    return [_title(document, line, Span(lines.start, 0, len(line)))] if is_title else []


def is_placeholder_title(text: str) -> bool:
    return bool(_TEMPLATE_TITLE.fullmatch(text[:200]))


def _title(document: Document, whole: str, span: Span, field: Field | None = None) -> Title:
    start, end = _without_emphasis(whole, 0, len(whole.rstrip()))
    if anchor := _ANCHOR.search(whole, max(start, end - 200), end):
        end = anchor.start()
    start = _after_prefix(whole[:end], start, number_of(document.path))
    if whole[:start].count("**") % 2 and whole.startswith("**", start):
        start += 2
    start, end = _without_emphasis(whole, start, end)
    inner = Span(span.line, span.start + start, span.start + end)
    is_verbatim = document.text(span) == whole
    text = unicodedata.normalize("NFC", whole[start:end]).replace("\xa0", " ")
    return Title(text, inner if is_verbatim else span, whole[:start], field)


def _without_emphasis(text: str, start: int, end: int) -> tuple[int, int]:
    inner = text[start:end]
    start, end = start + len(inner) - len(inner.lstrip()), start + len(inner.rstrip())
    for mark in ("**", "__"):
        inner = text[start:end]
        if inner.startswith(mark) and inner.endswith(mark) and inner.count(mark) == 2:
            start, end = start + 2, end - 2
    return start, max(start, end)


def _after_prefix(text: str, start: int, number: int | None) -> int:
    lead = _EMOJI.match(text, start)
    position = lead.end() if lead else start + 2 * text.startswith("**", start)
    project = _PROJECT.match(text, position)
    found = _PREFIX.match(text, position) or (project and _PREFIX.match(text, project.end()))
    if found and not _is_subject(found):
        again = _PREFIX.match(text, found.end())
        return again.end() if again and re.search(r"\d", again[0]) else found.end()
    if own := _OWN_NUMBER.match(text, position):
        is_own = int(own[1]) == number and (
            own[2].strip() or not own[0][0].isalpha() or own[1][0] == "0"
        )
        is_listed = own.start(1) == position and own[2].strip(" \\") in (".", ":", ")")
        is_padded = own[1][0] == "0" and len(own[1]) > 2
        # A heading copied from the record before often keeps that record's number.
        is_near = int(own[1]) > 9 and 0 < abs(int(own[1]) - (number or -9)) < 4
        is_stale = is_near and own.start(1) == position and text[own.end() :][:1].isupper()
        is_compound = own[2] == "-" and own[1][0] != "0"
        if (is_own or is_listed or is_padded or is_stale) and not is_compound:
            return own.end()
    return start


def _is_subject(prefix: re.Match[str]) -> bool:
    """In "ADR process" and "Architecture Decision Records Naming" the words belong to the title."""
    rest = prefix.string[prefix.end() :]
    if not rest or re.search(r"[\d:：|–—\]-]|xxx|nnn", prefix[0], re.IGNORECASE):
        return False
    return prefix[0].strip() != "ADR" or len(rest.split()) < 3 or rest[0].islower()


def name_title(path: str) -> str:
    """The title of a page that states none."""
    name = record_name(path)
    words = re.sub(r"[-_\s]+", " ", slug_of(name)).strip(" .") or name
    return words[:1].upper() + words[1:]


class StatedNumber(NamedTuple):
    number: int
    #: With the team's own prefix, as in `ARCH-001`; else empty.
    own_id: str
    line: int


def find_numbers(
    document: Document, fields: list[Field], titles: list[Title]
) -> list[StatedNumber]:
    """Those of the metadata come first."""
    texts = [
        (text, field.label.line)
        for field in fields
        if not field.role and field.spans and field.label.line < document.header_end
        if _ID.fullmatch(text := document.text(field.spans[0])[:60])
        and _is_number_label(document.text(field.label), titles[0])
    ]
    texts += [(title.prefix, title.span.line) for title in titles if title.span]
    return [
        StatedNumber(int(found[1]), own_id(text) if text.isupper() else "", line)
        for text, line in texts
        if (found := _ONE_NUMBER.fullmatch(text)) and not _TICKET.search(text)
    ]


def _is_number_label(label: str, title: Title) -> bool:
    """A series may use its own name as the label: `PEP: 8` below the heading "PEP 8"."""
    words = fold(label)
    return bool(words) and words in (*listed("id"), "adr no", "slug", fold(title.prefix))

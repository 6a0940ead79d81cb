"""From the bytes of one file to the record that it holds."""

import datetime as dt
import re
from collections.abc import Sequence
from itertools import filterfalse
from typing import Any, Final, NamedTuple

from pydantic import ValidationError

from lifecycle.core.adr.guards import standing_moves
from lifecycle.core.adr.model import ADREntity, HistoryEntry
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.core.errors import AdrlError
from lifecycle.formats.passages import Passage, plain
from lifecycle.formats.read.document import Document
from lifecycle.formats.read.links import Mention, Reference, pointers
from lifecycle.formats.read.page import NAME_LISTS, Page
from lifecycle.formats.read.titles import is_placeholder_title
from lifecycle.formats.read.trailer import (
    FACT_LABELS,
    Trailer,
    TrailerWriter,
    correct,
    corrected,
    damaged,
    read_trailer,
    read_value,
)
from lifecycle.formats.read.vocabulary import CONTENT_ROLES, LINK_ROLES
from lifecycle.project.files import decode, digest
from lifecycle.project.record_names import (
    DATE_IN_NAME,
    Shape,
    is_folder_page,
    number_of,
    record_name,
)

_LISTS: Final = (*NAME_LISTS, "caveats", "learnings", "checks")
_MOMENTS: Final = ("created_at", "decided_at", "deprecated_at")
_NEVER: Final = "never"

#: A page with more statuses than this is a list of records.
_MOST_STATEMENTS: Final = 3
_GUIDE: Final = re.compile(
    r"(?:^|[-_ ])(?:guide|guidelines|how[- ]?to|faq|glossary|index|readme)(?:$|[-_ .])"
    r"|^(?:adrs?[-_ ])?(?:process|about|overview|example|sample)$",
    re.IGNORECASE,
)
#: The whole of a name or title that is about the folder, and decides nothing.
_ABOUT_THE_FOLDER: Final = re.compile(
    r"[\d\W_]*(?:(?:adrs?|decisions?|architecture)[-_ ])*(?:index|readme|toc|overview|log|glossary"
    r"|faq|review[-_ ](?:schedule|calendar)|table[-_ ]of[-_ ]contents)",
    re.IGNORECASE,
)
_MEETING: Final = re.compile(
    r"[\W\d]*(?:agenda|attendees|attendance|participants|present|action items)\W*$", re.IGNORECASE
)
_MINUTES: Final = (
    r"(?i)(?<![a-z])(?:meetings?|minutes|stand-?up|retro(?:spective)?|sync|call)(?![a-z])"
)
_PROPOSAL: Final = re.compile(r"propos|recommend|solution", re.IGNORECASE)
_INCLUDE: Final = re.compile(
    r"\s*(?:\{%-?\s*include|\{\{[<%#]\s*(?:include|readfile)|\.\. (?:md)?include::|-+8<-+|include::"
    r"|(?:`{3,}|:{3,})\{include\}|\{!|!INCLUDE|!\[\[)"
)
_LISTED_PAGE: Final = r"\s*(?:[-*+|]|\d+\.).{0,40}\]\((?!http)"
_MOST_STUB_LINES: Final = 6

#: A line that only rules off, such as the one under a table's head.
_RULE: Final = re.compile(r"[-=~^*_+#`|:\s]*")


class ParsedRecord(NamedTuple):
    #: With `path` and `number`, but with no `id` and no links.
    record: ADREntity
    #: The decoded file without adrl's bookkeeping, for search.
    text: str
    #: The prose under each heading, without code and markup.
    sections: list[Passage]
    references: list[Reference]
    #: Each statement of the status, with its line.
    statuses: list[tuple[ADRStatus, int]]
    shape: Shape
    #: With the team's own prefix, as in `ARCH-001`; else empty.
    own_id: str
    #: A number that the page gives itself and its file's name does not, with the line.
    other_number: tuple[int, int] | None
    #: Of the page's words, so that a formatter does not change it. Not of the trailing section.
    checksum: str


def _combine(page: Page, trailer: Trailer) -> dict[str, Any]:
    """Where both give a field, the page wins: it is what people edit."""
    values: dict[str, Any] = _moments(trailer.history)
    for name, written, _ in trailer.facts:
        text = read_value(written, page.document.markup)
        if name in _LISTS:
            values.setdefault(name, []).append(text)
        elif name in FACT_LABELS:
            values[name] = None if name in _MOMENTS and text == _NEVER else text
    values |= {name: value for name, value in page.values.items() if value or name not in values}
    for correction in trailer.corrections:
        if correction.name in page.values and correction.name != "status":
            shown = page.values[correction.name]
            if (exact := corrected(shown, correction)) is not shown:
                values[correction.name] = exact
    return values


def keep_the_rest(record: ADREntity, page: Page, trailer: Trailer, writer: TrailerWriter) -> None:
    """Put into `trailer` every field of `record` that the page does not give exactly."""
    blank = ADREntity(title="")
    implied = {name: getattr(blank, name) for name in FACT_LABELS}
    implied |= _moments(record.history) | page.values
    trailer.history = list(record.history)
    trailer.corrections = []
    for name, shown in implied.items():
        wanted = getattr(record, name)
        if wanted == shown or name == "status":
            continue
        if name not in FACT_LABELS or page.values.get(name):
            trailer.corrections.append(correct(name, shown, wanted))
            continue
        for value in wanted if name in _LISTS else [wanted]:
            trailer.facts.append((name, writer.value(_as_text(value), name == "scope"), 0))


def _as_text(value: object) -> str:
    if isinstance(value, dt.datetime):
        return value.isoformat(" ")
    return _NEVER if value is None else str(value)


def _moments(history: Sequence[HistoryEntry]) -> dict[str, dt.datetime | None]:
    """The times that the history already tells, so that they need not be written twice."""
    moves = [*(entry for entry in history if entry.from_ is None), *standing_moves(history)]
    last = {entry.to: entry.at for entry in moves}
    return {
        "created_at": next((entry.at for entry in history if entry.event == "create"), None),
        "decided_at": last.get(ADRStatus.ACCEPTED) or last.get(ADRStatus.REJECTED),
        "deprecated_at": last.get(ADRStatus.DEPRECATED),
    }


def why_no_record(page: Page) -> str:
    """Empty for a page that may be one. A number or a date in the name counts for much."""
    document, title = page.document, page.titles[0]
    name, number = record_name(document.path), number_of(document.path)
    has_status = page.status is not ADRStatus.UNKNOWN
    is_in_series = number and (has_status or "templ" not in name.lower())
    if is_placeholder_title(title.text) and not is_in_series:
        return "its title is a template's"
    parts = _parts(page)
    if not parts and _only_includes(page):
        return "it only includes another file"
    if not page.statements and not title.prefix.strip("0123456789-–—:. ") and _is_minutes(page):
        return "it reads as the notes of a meeting"
    is_named = number is not None or DATE_IN_NAME.search(name)
    is_bare = not (parts or page.statements or title.prefix)
    if (is_bare if is_named else not parts) and _is_about_the_folder(page):
        return "it is an index or a guide"
    if is_named:
        return ""
    if len(page.statements) > _MOST_STATEMENTS:
        return "it lists several statuses, as an index does"
    if has_status:
        return ""
    if _GUIDE.search(name) or (is_folder_page(document.path) and not parts):
        return "it is an index or a guide"
    is_like_one = _signs(page, parts) > 1 or "decision" in parts or page.content.y_statement
    return "" if is_like_one else "it has no number, status or decision"


def shape_of(page: Page) -> Shape:
    if page.document.trailers:
        return Shape.CERTAIN
    parts, title = _parts(page), page.titles[0]
    # Reports and plans have a status and a background too.
    is_decided = "decision" in parts or len(parts) > 1 or page.number is not None
    is_full = (parts and page.statements and is_decided) or ("decision" in parts and len(parts) > 1)
    is_guide = _GUIDE.search(record_name(page.document.path)) or _GUIDE.search(title.text)
    if (is_full and not is_guide) or re.search(r"(?i)adr\W*\d", title.prefix):
        return Shape.FULL
    if page.content.y_statement:
        return Shape.FULL
    return Shape.PARTIAL if parts or page.statements or title.prefix[:1].isalpha() else Shape.BARE


def _parts(page: Page) -> set[str]:
    return {role for role in CONTENT_ROLES if page.content.has_list(role)}


def _signs(page: Page, parts: set[str]) -> int:
    signs = [
        *parts,
        re.search(r"\d|(?i:adr|decision)\W*:", page.titles[0].prefix),
        page.statements,
        page.dated[1],
        any(_PROPOSAL.match(section.heading.text) for section in page.document.sections),
    ]
    return sum(map(bool, signs))


def _is_about_the_folder(page: Page) -> bool:
    names = (record_name(page.document.path), page.titles[0].text[:80])
    if any(map(_ABOUT_THE_FOLDER.fullmatch, names)):
        return True
    document = page.document
    text = (line for line in document.prose if line.strip() and line[0] not in "#=")
    is_link = [bool(re.match(_LISTED_PAGE, line)) for line in text]
    return is_folder_page(document.path) and 2 * sum(is_link) > len(is_link)


def _is_minutes(page: Page) -> bool:
    document = page.document
    labels = [section.heading.text[:40] for section in document.sections[:20]]
    labels += [document.text(field.label) for field in page.fields[:20]]
    if not any(map(_MEETING.match, labels)):
        return False
    is_called_so = re.search(_MINUTES, f"{document.path} {page.titles[0].text[:200]}")
    return bool(is_called_so) and "context" not in _parts(page)


def _only_includes(page: Page) -> bool:
    document = page.document
    lines = [line for line in document.lines[document.body_start :] if line.strip()]
    return len(lines) <= _MOST_STUB_LINES and any(map(_INCLUDE.match, lines))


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
    if (conflict := document.find_conflict()) is not None:
        raise AdrlError(
            "merge_conflict",
            f"{path}, line {conflict + 1}: the file has an unresolved merge conflict.",
            "Resolve the conflict, keeping the history entries of both sides.",
        )
    trailer = read_trailer(document)
    if not (is_record or document.trailers) and (reason := why_no_record(page)):
        return reason
    if not any(map(str.strip, document.lines)):
        raise AdrlError("empty_file", f"{path} is empty.", "Write the record, or delete the file.")
    references = list(map(reference_of, page.mentions))
    stated = [(each.status, (each.span or each.field.label).line + 1) for each in page.statements]
    hidden = {index for lines in document.trailers for index in lines}
    shown = [line for index, line in enumerate(document.lines) if index not in hidden]
    others = [(e.number, e.line + 1) for e in page.stated_numbers if e.number != page.number]
    return ParsedRecord(
        _record(page, trailer),
        "\n".join(shown + trailer.notes),
        _sections(document),
        references + _trailer_references(page, trailer),
        stated,
        Shape.CERTAIN if is_record else shape_of(page),
        page.own_id,
        others[0] if others and page.number is not None else None,
        digest(" ".join(re.findall(r"[^\W_]+", "\n".join(shown))), 4),
    )


def reference_of(mention: Mention) -> Reference:
    is_in_front = mention.field.form == "front"
    return Reference(*mention[:3], mention.span.line + 1, "", mention.text, is_in_front)


def _record(page: Page, trailer: Trailer) -> ADREntity:
    document = page.document
    try:
        place = {"history": trailer.history, "path": document.path, "number": page.number}
        return ADREntity.model_validate(_combine(page, trailer) | place)
    except ValidationError as error:
        name = error.errors()[0]["loc"][0]
        line = next((at for fact, _, at in trailer.facts if fact == name), document.body_end)
        raise damaged(document.path, line, f"the value of `{name}` is not valid") from None
    except (ValueError, RecursionError):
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


def _sections(document: Document) -> list[Passage]:
    headings = [each for each in document.outline.headings if document.prose[each.line]]
    starts = [("", document.body_start), *((each.text, each.end) for each in headings)]
    ends = [*(each.start for each in headings), len(document.prose)]
    sections = []
    for (heading, start), end in zip(starts, ends, strict=True):
        lines = filterfalse(_RULE.fullmatch, document.prose[start:end])
        if text := plain("\n".join(lines)):
            sections.append(Passage(plain(heading), text))
    return sections

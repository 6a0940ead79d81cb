"""Whether a page looks like a record, judged alone. Its folder may still pass it over."""

import re
from typing import Final

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.project.record_names import DATE_IN_NAME, is_folder_page, number_of, record_name
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.read.titles import is_placeholder_title
from lifecycle.records.formats.read.vocabulary import CONTENT_ROLES
from lifecycle.records.selection import Shape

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
    is_full = (parts and page.statements) or ("decision" in parts and len(parts) > 1)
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
    links = (
        [bool(re.match(_LISTED_PAGE, line)) for line in text]
        if is_folder_page(document.path)
        else []
    )
    return 2 * sum(links) > len(links)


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

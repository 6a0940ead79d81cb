"""A one-file log such as DECISIONS.md, cut into the Markdown that each entry would be alone."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from detectors.text import shorten
from lifecycle.core.adr.vocabulary import numbered_id
from lifecycle.formats.markups import Heading
from lifecycle.formats.passages import plain
from lifecycle.formats.read.dates import find_dates
from lifecycle.formats.read.document import Document
from lifecycle.formats.read.page import Page
from lifecycle.formats.read.titles import is_placeholder_title
from lifecycle.formats.read.vocabulary import CONTENT_ROLES, fold, label_role
from lifecycle.project.record_names import anchor_of, own_id

_REFERENCE: Final = re.compile(
    r"\[(?P<label>[^\[\]]{1,300})\]\((?P<address>[^()\s]{1,300})\)"
    r"|(?i:(?<=by )|(?<=supersedes )|(?<=replaces )|(?<=amends ))"
    r"[\"“](?P<title>[^\"”\n]{1,200})[\"”]"
    r"|(?<![\w:/#-])(?P<id>[A-Z]{1,8}[-_ ]?\d{1,5})(?![\w-]|\.\d)"
)
#: Elsewhere in an entry, `D3` may as well be a library.
_ABOUT_LINKS: Final = re.compile(r"(?i)super[sc]ed|replac|amend|relat|\bsee\b|\]\(#")

_LABEL: Final = re.compile(r"[\s>*_+-]*([^\W\d_][\w ]{1,30}?)[*_]*:")
_ID: Final = re.compile(r"[\[*]*(?:[A-Za-z]{1,8}[-_ ]?#?)?0*(\d{1,5})[\]*]*(?:[.:)]|\s[-–—|])\s+")
_ABOUT_THE_LOG: Final = re.compile(
    r"(?:how to|about|why this|what is this|format|conventions|purpose|index|usage"
    r"|open questions)\b(?: (?:this|the|use|add|write|read)\b.*)?|.*\btemplate"
)
_LINK_TO_A_PAGE: Final = re.compile(r"\]\([^():]*\d[^():]*\.(?:md|rst|adoc)\)")
_BOLD_ITEM: Final = re.compile(r"(?:[-*]|\d{1,3}[.)]) +\*\*([^*]{3,200})\*\*[\s:.–—-]*")
_STRUCK_TITLE: Final = re.compile(r"~~(?:\s*\([^()]*\))?\s*$")
_MARKS: Final = (*CONTENT_ROLES, "status")
_TITLE_CHARS: Final = 100


class LogEntry(NamedTuple):
    title: str
    text: str
    #: Its id as the log spells it, such as `D7`. Empty if it has none.
    key: str


class _Siblings:
    """How the entries of a log name each other."""

    def __init__(self, entries: Sequence[LogEntry], *, numbered: bool) -> None:
        uses = Counter(anchor_of(title) for title, _, _ in entries)
        links = {
            title: f"[{title}](#{anchor_of(title)})"
            for title, _, _ in entries
            if uses[anchor_of(title)] == 1 and "]" not in title
        }
        self._by_anchor: dict[str, str] = {}
        self._by_id: dict[str, str] = {}
        for title, _, key in entries:
            number = int(re.sub(r"\D", "", key) or 0)
            is_id = numbered and key
            if name := (own_id(key) or numbered_id(number)) if is_id else links.get(title):
                self._by_anchor |= {_squashed(title): name} if title in links else {}
                self._by_id |= {_squashed(key): name} if key else {}

    def linked(self, body: str) -> str:
        """With each reference to another entry as the record reader will understand it."""
        return "\n".join(
            _REFERENCE.sub(self._name, line) if _ABOUT_LINKS.search(line) else line
            for line in body.split("\n")
        )

    def _name(self, found: re.Match[str]) -> str:
        if found["id"]:
            name = self._by_id.get(_squashed(found["id"]), found[0])
            return found[0] if _squashed(name) == _squashed(found[0]) else name
        if found["title"]:
            return self._by_anchor.get(_squashed(found["title"]), found[0])
        if not found["address"].startswith("#"):
            return found[0]
        # A heading's anchor has its id or date too.
        anchor = _squashed(found["address"])
        titles = [title for title in self._by_anchor if anchor.endswith(title)]
        by_id = self._by_id.get(anchor) or self._by_id.get(_squashed(found["label"]))
        return by_id or (self._by_anchor[max(titles, key=len)] if titles else found["label"])


def _squashed(text: str) -> str:
    """Without case, punctuation or leading zeros."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"[\W_]", "", text.casefold()))


def split_log(text: str, *, numbered: bool = True) -> list[LogEntry]:
    """Its entries are headings, else the rows of a table, else list items.

    Without `numbered` they lose their numbers, which would be taken for the home folder's.
    """
    document = Document(text.split("\n"), "log.md")
    top = [each for each in document.sections if not each.within]
    if {"context", "decision"} <= {label_role(each.heading.text) for each in top}:
        return []  # One record.
    found = _by_headings(document, marked=True) or list(_rows(document)) or list(_items(document))
    found = found or _by_headings(document, marked=False) or list(_bold_items(document))
    siblings = _Siblings(found, numbered=numbered)
    entries = []
    for entry in found:
        heading, _, body = entry.text.partition("\n")
        heading = heading if numbered else f"# {entry.title}"
        entries.append(entry._replace(text=f"{heading}\n{siblings.linked(body)}"))
    return entries


def _by_headings(document: Document, *, marked: bool) -> list[LogEntry]:
    """At the level where most have a decision or a status below them, if `marked`."""
    headings = document.outline.headings
    names = [at for at, heading in enumerate(headings) if not label_role(heading.text)]
    stops = [*(headings[at].start for at in names[1:]), len(document.lines)]
    levels: Counter[int] = Counter()
    for at, stop in zip(names, stops, strict=False):
        own = range(headings[at].end, stop)
        has_text = any(document.prose[line].strip() for line in own) and headings[at].level > 1
        is_entry = _is_marked(document, own) if marked else has_text
        levels[headings[at].level] += is_entry and not _is_aside(headings[at].text)
    if not +levels:
        return []
    level = levels.most_common(1)[0][0] if marked else min(+levels)
    entries, day = [], ""
    outer = [heading for heading in headings if heading.level <= level]
    parts = [each for each in outer if each.level < level or label_role(each.text) not in _MARKS]
    ends = [*(each.start for each in parts[1:]), len(document.lines)]
    for heading, end in zip(parts, ends, strict=False):
        lines = document.filled(heading.end, end)
        if heading.level < level:
            day = _dated(heading.text)[0]
        elif lines and not (label_role(heading.text) or _is_aside(heading.text)):
            body = "\n".join(_promoted(document, lines, heading)).removesuffix("---").rstrip()
            # A line or two with a link to the record is an index's entry.
            if not _LINK_TO_A_PAGE.search(heading.text + body * (body.count("\n") < 3)):
                entries.append(_entry(heading.text, day, body))
    return entries


def _is_marked(document: Document, lines: range) -> bool:
    for line in (document.prose[at] for at in lines):
        label = _LABEL.match(line)
        if label_role(label[1] if label else line.lstrip("# ")) in _MARKS:
            return True
    return False


def _is_aside(heading: str) -> bool:
    bare = _ID.sub("", heading[:200], count=1)
    is_sample = re.search(r"YYYY|\b(?:NNN+|XXX+)\b", heading) or is_placeholder_title(bare)
    return bool(is_sample or _ABOUT_THE_LOG.fullmatch(fold(bare)))


def _promoted(document: Document, lines: range, title: Heading) -> Iterator[str]:
    """The lines, with their headings one level below a title."""
    inner = {each.line: each for each in document.outline.headings if each.line in lines}
    for at in lines:
        if (heading := inner.get(at)) and heading.end == at + 1:
            yield f"{'#' * max(2, heading.level - title.level + 1)} {heading.text}"
        else:
            yield document.lines[at]


def _rows(document: Document) -> Iterator[LogEntry]:
    labels: list[str] = []
    for line in document.prose:
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip().strip("|"))]
        if not line.lstrip().startswith("|"):
            labels = []
        elif not labels:
            labels = [cell.strip("*_") for cell in cells]
        elif any(map(str.isalnum, line)) and not _LINK_TO_A_PAGE.search(line):
            row = [(label, cell) for label, cell in zip(labels, cells, strict=False) if cell]
            roles = {label_role(label): cell for label, cell in row}
            if "decision" in roles:
                key = f"{cells[0]}: " if _ID.fullmatch(f"{cells[0]}: ") else ""
                body = "\n".join(f"- **{label}:** {cell}" for label, cell in row[bool(key) :])
                yield _entry(key + _as_title(roles.get("title") or roles["decision"]), "", body)


def _items(document: Document) -> Iterator[LogEntry]:
    """List items that open with a date, or stand under a heading that is one."""
    headings = {heading.line: heading.text for heading in document.outline.headings}
    starts = [at for at, line in enumerate(document.prose) if line[:2] in ("- ", "* ")]
    edges = sorted({*starts, *headings})
    under = ""
    for at, stop in zip(edges, [*edges[1:], len(document.lines)], strict=False):
        if at in headings:
            day, rest = _dated(headings[at])
            under = "" if rest else day
            continue
        day, first = _dated(document.lines[at][2:])
        if (day or under) and first:
            more = [line.removeprefix("  ") for line in document.lines[at + 1 : stop]]
            yield _entry(_as_title(first), day or under, "\n".join([first, *more]).strip())


def _bold_items(document: Document) -> Iterator[LogEntry]:
    """List items that open with their title in bold."""
    starts = [at for at, line in enumerate(document.prose) if line[:1].strip()]
    for at, stop in zip(starts, [*starts[1:], len(document.lines)], strict=False):
        if (item := _BOLD_ITEM.match(document.prose[at])) and not label_role(item[1]):
            below = map(str.strip, document.lines[at + 1 : stop])
            rest = [document.lines[at][item.end() :], *below]
            yield _entry(item[1].rstrip(".:"), "", "\n".join(rest).strip() or item[1])


def _entry(heading: str, day: str, body: str) -> LogEntry:
    is_struck = heading.count("~~") == 2 and bool(_STRUCK_TITLE.search(heading))
    own_day, title = _dated(heading.replace("~~", "") if is_struck else heading)
    key, name = _ID.match(title), _ID.sub("", title, count=1)
    written = key[0].strip("[]*.:)–—|- ") if key else ""
    if key and own_id(written):
        title = f"{written}: {name}"
    elif key and _is_id(key[0]):
        title = f"ADR-{int(key[1]):04d}: {name}"
    else:
        written, name = "", title
    lines = body.split("\n")
    page = Page(["# Untitled", *lines], "entry.md")
    if not (page.values["decision"] or page.content.has_list("decision")):
        # What follows the labelled lines is the decision.
        labelled = [field for field in page.fields if field.role and field.form == "line"]
        at = max((field.spans[-1].line for field in labelled), default=0)
        if "".join(lines[at:]).strip()[:1] not in "#":
            head, rest = "\n".join(lines[:at]), "\n".join(lines[at:]).strip("\n")
            body = f"{head}\n\n## Decision\n\n{rest}".lstrip("\n")
    title = title or _as_title(page.values["decision"] or body.rpartition("## Decision")[2])
    if is_struck and not page.statements:
        body = f"Status: deprecated\n\n{body}"
    dated = f"Date: {own_day or day}\n\n" if (own_day or day) and not page.values["date"] else ""
    return LogEntry(name or title, f"# {title}\n\n{dated}{body}\n", written)


def _is_id(prefix: str) -> bool:
    """`D7:` and `Decision 7.` number an entry. In `Python 3:` the number is part of the title."""
    word = re.sub(r"[\W\d_]", "", prefix)
    return not word or word.lower() in ("adr", "decision", "d", "dr", "dec", "ad")


def _dated(text: str) -> tuple[str, str]:
    """The date that a text opens or ends with, and the rest of it."""
    for date, start, end in find_dates(text[:300]):
        before, after = text[:start].strip("*_[( "), text[end:].lstrip("*_]) ")
        if date and not (before and after):
            return date.isoformat(), (before.rstrip(" :–—|,-") or after.lstrip(" :–—|,-"))
    return "", text


def _as_title(text: str) -> str:
    return shorten(re.split(r"\.(?:\s|$)", plain(text[:1000]))[0], _TITLE_CHARS) or "Untitled"

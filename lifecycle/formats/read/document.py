"""One file, cut into front matter, title, header, sections and adrl's trailing section."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Final, Literal, NamedTuple

from lifecycle.core.errors import BadInput
from lifecycle.formats.markups import AsciiDoc, Heading, Markdown, Markup, Mdx, Rst
from lifecycle.formats.read.vocabulary import (
    CONTENT_ROLES,
    DATE_ROLES,
    fold,
    heading_role,
    label_role,
)
from lifecycle.formats.yaml import load_yaml
from lifecycle.project.record_names import ASCIIDOC_SUFFIXES, RST_SUFFIXES

_KEY: Final = re.compile(r"""([ \t]*+)["']?([^\W\d][\w -]{0,60}?)["']?[ \t]*+[:=][ \t]*""")
_GROUPS: Final = frozenset({"adr", "meta", "metadata", "extra", "params"})
_VALUES: Final = (*DATE_ROLES, "status", "deciders", "tags", "title")
_CLOSERS: Final = {"---": ("---", "..."), "+++": ("+++",)}

TRAILER_MARK: Final = re.compile(r"(?:<!--|\{/\*|\.\.|//) adrl: format (\S+)")
CONFLICT_MARK: Final = re.compile(r"(?:<{7}|>{7})(?: |$)")
#: The level of a line in bold that stands in for a heading.
BOLD_LEVEL: Final = 9
_BOLD_LINE: Final = re.compile(r"(\*\*?|__)?([^\W\d_][^*_:]{1,40})(?(1):?\1:?|:)\s*$")
_NOTICE: Final = (
    r"(?i)\W*(?:(?:\w+ )?notice(?: of \w+)?|note|warning|important|attention|deprecated|withdrawn"
    r"|obsolete|archived|super[sc]eded(?: by .*)?|this \w+ (?:is|was|has been) .*)\W*$"
)

Form = Literal["front", "line", "below", "cell", "column", "heading", "section", "badge", "prose"]


def find_definitions(lines: Sequence[str], prose: Sequence[str], markup: Markup) -> list[range]:
    """The lines of each one."""
    opener = markup.definition_opener
    found: list[range] = []
    for start, line in enumerate(prose):
        is_new = line.startswith(opener) and not (found and start in found[-1])
        if is_new and re.match(markup.definition, line[:3000]):
            found.append(range(start, _definition_end(lines, start, line.startswith("[^"))))
    return found


def _definition_end(lines: Sequence[str], start: int, is_footnote: bool) -> int:
    end = start + 1
    for index in range(end, len(lines)):
        line = lines[index]
        if not line.strip():
            continue
        runs_on = is_footnote and index == end and line[0].isalnum()
        if not (line[0].isspace() or runs_on):
            break
        end = index + 1
    return end


class Entry(NamedTuple):
    key: str
    #: None where the block is malformed, so that only its lines can be read.
    values: list[str] | None
    line: int
    column: int
    end: int


class FrontMatter(NamedTuple):
    is_toml: bool
    start: int
    #: The line after the closing rule.
    end: int
    entries: list[Entry]


def find_front_matter(lines: Sequence[str], source: str) -> FrontMatter | None:
    start = next((index for index, line in enumerate(lines) if line.strip()), None)
    if start is None or (closers := _CLOSERS.get(lines[start].rstrip())) is None:
        return None
    close = next((at for at in range(start + 1, len(lines)) if lines[at].rstrip() in closers), None)
    if close is None:
        return None
    block = lines[start + 1 : close]
    is_toml = closers[0] == "+++"
    first = next((line for line in block if line.strip() and line.lstrip()[0] != "#"), None)
    if first is not None and not (_KEY.match(first) or is_toml):
        return None
    data = _load("\n".join(block), is_toml, source)
    return FrontMatter(is_toml, start, close + 1, _entries(lines, start + 1, close, data))


def _load(text: str, is_toml: bool, source: str) -> dict[str, Any]:
    try:
        data = tomllib.loads(text) if is_toml else load_yaml(text, source, last_key_wins=True)
    except BadInput as error:
        if error.code == "too_large":
            raise
        return {}
    except (ValueError, RecursionError):
        return {}
    if not isinstance(data, dict):
        return {}
    groups = [data[key] for key in data if key in _GROUPS and isinstance(data[key], dict)]
    return {key: value for group in (*groups, data) for key, value in group.items()}


def _entries(lines: Sequence[str], start: int, end: int, data: dict[str, Any]) -> list[Entry]:
    keys: list[tuple[int, re.Match[str]]] = []
    margin: str | None = None
    in_group = in_other_table = False
    for index in range(start, end):
        if lines[index].startswith("["):
            in_other_table = lines[index].strip("[] ") not in _GROUPS
        if in_other_table or not (found := _KEY.match(lines[index])):
            continue
        margin = found[1] if margin is None else margin
        if found[1] == margin:
            in_group = found[2] in _GROUPS
        if found[1] == margin or in_group:
            keys.append((index, found))
    entries = []
    for (index, found), stop in zip(keys, [*(at for at, _ in keys[1:]), end], strict=False):
        stop = next((at for at in range(index + 1, stop) if lines[at].startswith("[")), stop)
        while stop - 1 > index and lines[stop - 1].strip()[:1] in ("", "#"):
            stop -= 1
        values = _texts(data[found[2]]) if found[2] in data else None
        entries.append(Entry(found[2], values, index, found.end(), stop))
    return entries


def _texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [str(item) for item in items if item is not None and not isinstance(item, dict | list)]


class Span(NamedTuple):
    line: int
    start: int
    end: int


def span_of(heading: Heading) -> Span:
    return Span(heading.line, heading.column, heading.column + len(heading.text))


class Field(NamedTuple):
    """A labelled value."""

    role: str
    form: Form
    label: Span
    #: The value, line by line. An empty value has one empty span, where it would go.
    spans: list[Span]
    #: What front matter's own parser made of it.
    values: list[str] | None = None


class Section(NamedTuple):
    role: str
    heading: Heading
    #: Where its own text ends, and where its sub-sections do.
    own_end: int
    end: int
    #: The roles of the sections around it, outermost first.
    within: tuple[str, ...]


def markup_of(path: str) -> Markup:
    lowered = path.lower()
    if lowered.endswith(RST_SUFFIXES):
        return Rst()
    if lowered.endswith(ASCIIDOC_SUFFIXES):
        return AsciiDoc()
    return Mdx() if lowered.endswith(Mdx.suffix) else Markdown()


class Document:
    """Never changed: an edit gives new lines, and those a new document."""

    def __init__(self, lines: list[str], path: str) -> None:
        self.lines = lines
        self.path = path
        self.markup = markup_of(path)
        self.front = find_front_matter(lines, path)
        self.front_entries = self.front.entries if self.front else []
        self.body_start = self.front.end if self.front else 0
        self.outline = self.markup.scan(lines, self.body_start)
        self.prose = self.outline.prose
        #: More than one only where a merge kept both sides.
        self.trailers = self._find_trailers()
        self.body_end = self.trailers[0].start if self.trailers else len(lines)
        hidden = {index for trailer in self.trailers for index in trailer}
        for index in hidden:
            self.prose[index] = ""
        headings = [heading for heading in self.outline.headings if heading.line not in hidden]
        self.title = self._find_title(headings)
        self.sections = self._cut([each for each in headings if each is not self.title])
        self.header_end = min([self.body_end, *(each.heading.start for each in self.sections[:1])])

    def text(self, span: Span) -> str:
        """Comments within the span are blank."""
        source = self.lines if span.line < self.body_start else self.prose
        return source[span.line][span.start : span.end]

    def filled(self, start: int, end: int) -> range:
        """The lines from `start` to `end` without the blank ones at either side."""
        while end > start and not self.lines[end - 1].strip():
            end -= 1
        while start < end and not self.lines[start].strip():
            start += 1
        return range(start, end)

    def paragraph(self, index: int) -> range:
        """The lines around this one, up to a blank line or a heading."""
        edges = {at for each in self.outline.headings for at in (each.start, each.end - 1)}
        start, end = index, index + 1
        while start and self.prose[start - 1].strip() and start - 1 not in edges:
            start -= 1
        while end < len(self.prose) and self.prose[end].strip() and end not in edges:
            end += 1
        return range(start, end)

    @cached_property
    def definitions(self) -> dict[int, range]:
        """The link target or footnote that each such line belongs to."""
        found = find_definitions(self.lines, self.prose, self.markup)
        return {index: lines for lines in found for index in lines}

    @property
    def section_level(self) -> int:
        """The heading level of the record's main parts."""
        real = [each for each in self.sections if each.heading.level != BOLD_LEVEL]
        known = [each for each in real if each.role in CONTENT_ROLES]
        default = self.title.level + 1 if self.title else 2
        return min((each.heading.level for each in known or real), default=default)

    def heading(self, text: str, level: int) -> list[str]:
        """A new heading, in the manner of those that are there."""
        if level >= BOLD_LEVEL:
            return [f"**{text}**"]
        first = {heading.level: heading for heading in reversed(self.outline.headings)}
        peers = [self.lines[each.start : each.end] for _, each in sorted(first.items())]
        return self.markup.heading(text, level, peers)

    def find_conflict(self) -> int | None:
        """The first line of a merge conflict. Markers that are all inside code are an example."""
        marks = [index for index, line in enumerate(self.lines) if CONFLICT_MARK.match(line)]
        has_both_sides = len({self.lines[index][0] for index in marks}) == 2
        return marks[0] if has_both_sides and not self.outline.code.issuperset(marks) else None

    def _find_trailers(self) -> list[range]:
        outline = self.outline
        marks = [
            index
            for index, line in enumerate(self.lines)
            if "adrl: format" in line
            and TRAILER_MARK.match(line)
            and index >= self.body_start
            # A block that someone left open must not swallow the history.
            and (index not in outline.code or (outline.closer and index > outline.open_from))
        ]
        starts = iter([*(heading.start for heading in outline.headings), len(self.lines)])
        trailers, start = [], -1
        for mark, limit in zip(marks, [*marks[1:], len(self.lines)], strict=False):
            own_heading = self.filled(mark + 1, limit).start
            while start <= own_heading and start < len(self.lines):
                start = next(starts)
            trailers.append(range(mark, min(start, limit)))
        return trailers

    def _find_title(self, headings: list[Heading]) -> Heading | None:
        if not headings:
            return None
        first = headings[0]
        is_above_all = all(other.level > first.level for other in headings[1:])
        if first.level == 1 and is_above_all:
            return first
        if below := self._title_below_notice(headings):
            return below
        if label_role(first.text) or heading_role(first.text) == "status":
            return None
        if first.level > 1 and not is_above_all:
            if any(heading.level == 1 for heading in headings[1:2]):
                return headings[1]
            if any(entry.key.lower() == "title" for entry in self.front_entries):
                return None
        return first

    def _title_below_notice(self, headings: list[Heading]) -> Heading | None:
        """A later top heading that front matter gives as the title, or that follows a notice."""
        first = headings[0]
        later = [each for each in headings[1:4] if each.level == 1 and not heading_role(each.text)]
        if not later:
            return None
        stated = [fold("".join(e.values or ())) for e in self.front_entries if e.key == "title"]
        for heading in (first, *later) if any(stated) else ():
            if fold(heading.text).endswith(stated[0]):
                return None if heading is first else heading
        return later[0] if re.match(_NOTICE, first.text) else None

    def _cut(self, headings: list[Heading]) -> list[Section]:
        roles = {heading: heading_role(heading.text) for heading in headings}
        if not any(role in ("context", "decision") for role in roles.values()):
            roles |= {heading: label_role(heading.text) for heading in self._bold_headings()}
        ordered = sorted(roles, key=lambda heading: heading.start)
        ends: dict[Heading, int] = {}
        within: list[tuple[str, ...]] = []
        around: list[Heading] = []
        for heading in ordered:
            # A stray `# Date` holds one value, and not the sections below it.
            is_part = roles[heading] in (*CONTENT_ROLES, "status")
            while around and (
                around[-1].level >= heading.level or (is_part and roles[around[-1]] in _VALUES)
            ):
                ends[around.pop()] = heading.start
            within.append(tuple(roles[outer] for outer in around))
            around.append(heading)
        own_ends = [*(heading.start for heading in ordered[1:]), len(self.lines)]
        sections = []
        for heading, own_end, outer in zip(ordered, own_ends, within, strict=False):
            limit = self.body_end if heading.start < self.body_end else len(self.lines)
            end = min(ends.get(heading, limit), limit)
            sections.append(Section(roles[heading], heading, min(own_end, end), end, outer))
        return sections

    def _bold_headings(self) -> Iterable[Heading]:
        taken = {heading.line for heading in self.outline.headings}
        for index, line in enumerate(self.prose):
            found = _BOLD_LINE.match(line) if index not in taken else None
            if found and label_role(found[2]) in CONTENT_ROLES:
                yield Heading(BOLD_LEVEL, found[2], index, found.start(2), index, index + 1)

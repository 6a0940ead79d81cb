"""Labelled values, in each of the ways that the markups can write one."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Final

from lifecycle.formats.markups import indent_of
from lifecycle.formats.read.document import Document, Entry, Field, Section, Span, span_of
from lifecycle.formats.read.vocabulary import (
    DATE_ROLES,
    LINK_ROLES,
    STATUSES,
    fold,
    is_first_choice,
    label_role,
    listed,
)
from lifecycle.project.record_names import number_of

_CELL: Final = re.compile(r"(?:\\.|[^|\\])*+")
_CELL_STYLE: Final = re.compile(r"[\s>]*+(?:[\d.+<>^]*[a-z]?)")
_RULE: Final = re.compile(r"[\s|:+=*_-]*$")
_MOST_CELLS: Final = 24
_MOST_HTML_LINES: Final = 100
_OTHER_SUBJECTS: Final = (
    r"\b(?:reviewer|approver|stakeholder|person|member|role|sign|vote|task|action|step|phase"
    r"|milestone|item|option|alternative|related|dependenc|prerequisite|question|risk)|^name$"
)

_TAG: Final = r"</?(?!a\b|s>|del>|strike>)[a-zA-Z][^<>]{0,300}>"
_ADMONITION: Final = (
    r"(?:!!!|\?\?\?\+?|:::+) ?\{?[\w-]+\}?[ \t]*+[\"\[]?|\[![\w-]+\][-+]?|\.\. [\w-]+::"
    r"|(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION):\s|\{\{[<%][^{}]{0,200}\}\}"
)
_MARGIN: Final = re.compile(
    rf"(?:[\s>]|[hsa]?\||[-*+•:]\s|\*\*+\s|\d\d?[.)]\s|{_TAG}|{_ADMONITION})*+"
)
_LABEL: Final = re.compile(
    r"(?:[^\w\x00-\x7f]++\s*+)?(?P<open>[*_`]{1,3}|[:.\[](?=\w))?(?:[^\w\x00-\x7f]++\s*+)?"
    r"(?P<label>[^\W\d_][\w\u0300-\u036f /'()&-]{0,48}?)"
    r"(?:(?P<close>[*_`]{1,3}|</\w+>|\]\([^()]{0,200}\))?"
    r"[ \xa0]?(?P<colon>::?(?!//)|：)(?P<after>[*_]{1,3}(?!\w))?"
    r"|(?P<bold>\.?[*_]{1,3}(?!\w)|</\w+>)(?:\s[-–—=]\s)?|\s[-–—=]\s|\t|\s\s|[\"\]]?$)"
    rf"(?:[\s\xa0]|{_TAG})*+"
)
_NEXT_LABEL: Final = re.compile(
    r"(?:\s[|·•]\s|<br ?/?>|[,;]?\s(?=(?:\*\*|__)\w[\w -]{1,30}(?::[*_]|[*_]{2}:))"
    r"|[,;]\s(?=\w+:\s)|(?:\s[-–—]|(?<=\d)\s?)\s(?=Status:|Date:))\s{0,9}"
)
_VALUE_END: Final = re.compile(r"(?:</(?!a>|s>|del>|strike>)\w+>|<br ?/?>|\\|\s\+|\s\|)$")
_BULLET: Final = re.compile(r"[\s>]*+(?:[-*+•]|\d\d?[.)])\s")
_BADGE: Final = re.compile(r"/badge/(?:adr[-_]|adr%20)?status[-/]([^-/?)\s]+)", re.IGNORECASE)
_YAML_VALUE: Final = re.compile(r"""\s*+(?:- +)?(?:"((?:\\.|[^"\\])*+)"|'((?:''|[^'])*+)'|(.*))""")
# Far above any real header. Past them a file is read as text only, which keeps reading quick.
_MOST_LINES: Final = 500
_MOST_SECTIONS: Final = 40
_SECTION_VALUES: Final = ("status", "deciders", "tags", "title", *DATE_ROLES, *LINK_ROLES, "links")

_LONGEST: Final = 400
_SLOT: Final = r"""\{\{?[^{}"]*\}\}?|\[[^\[\]]*\]|<[^<>=:]*>|(?:TODO|TBD|FIXME)[*_]*\s*[:(–—-].*"""


def _cells(line: str, index: int) -> list[Span]:
    if "|" not in line:
        return []
    cells: list[Span] = []
    position = 0
    while position < len(line.rstrip()) and len(cells) < _MOST_CELLS:
        found = _CELL.match(line, position)
        text = found[0] if found else ""
        start = position + (len(text) - len(text.lstrip()) if text.strip() else min(len(text), 1))
        if position or not _CELL_STYLE.fullmatch(text):
            cells.append(Span(index, start, start + len(text.strip())))
        position += len(text) + 1
    return cells


def table_fields(document: Document, index: int, end: int) -> list[Field]:
    """The fields of the row at line `index`, if it is one."""
    if "<th" in document.prose[index] and (columns := _html_columns(document, index, end)):
        return columns
    cells = _cells(document.prose[index], index)
    if len(cells) < 2:
        return _loose_columns(document, index, end) if cells else []
    texts = [document.text(cell) for cell in cells]
    roles = [label_role(text) for text in texts]
    is_row = document.prose[index].lstrip("> hsa").startswith("|")
    # In "Supersedes: - | ADR-2" the bar is part of a value.
    if not (is_row or (roles[0] and not re.search(r":[*_]*\s+\S", texts[0]))):
        return []
    labels_in_a_row = any(
        role and not STATUSES.meaning(text) and position % 2
        for position, (role, text) in enumerate(zip(roles, texts, strict=True))
    )
    # Further down a table, as in `| Type | Decision |`, a value may happen to be a label.
    labels_in_a_row = labels_in_a_row and (all(roles[:2]) or not _has_row_above(document, index))
    is_ruled = (
        index + 1 < end and "-" in (below := document.prose[index + 1]) and _RULE.match(below)
    )
    is_wide_header = is_ruled and len(cells) > 2 and "status" in roles and all(texts)
    is_wide_header = is_wide_header and not any(map(STATUSES.meaning, texts))
    is_led_by_status = roles[0] == "status" and re.search(_OTHER_SUBJECTS, fold(texts[1]))
    if labels_in_a_row or is_wide_header or (is_ruled and is_led_by_status):
        rows = _rows_below(document, index, len(cells), end)
        # Under `| Name | Description |` the labels may still run down the side.
        down = (label_role(document.text(row[0])) for row in rows)
        if "status" in roles or not any(role in ("status", "date") for role in down):
            return _column_fields(document, cells, rows)
    if STATUSES.at(texts[0], 0) and not roles[0]:
        return []
    return [
        Field(roles[at], "cell", _label_in(document, cells[at]), [cells[at + 1]])
        for at in range(0, len(cells) - 1, 2)
        if at == 0 or roles[at]
    ]


def _has_row_above(document: Document, index: int) -> bool:
    for line in reversed(document.prose[max(0, index - 2) : index]):
        if not line.strip() or line.startswith("|==="):
            return False
        if not _RULE.match(line):
            return "|" in line
    return False


def _label_in(document: Document, cell: Span) -> Span:
    found = re.search(r"[^\W_](?:.{0,80}[^\W_])?", document.text(cell))
    return Span(cell.line, cell.start + found.start(), cell.start + found.end()) if found else cell


def _loose_columns(document: Document, index: int, end: int) -> list[Field]:
    """An AsciiDoc table whose headings each have a line, with a blank one after the last."""
    if not document.prose[index - 1].startswith("|==="):
        return []
    lines = takewhile(lambda at: document.prose[at].strip(), range(index, end)[:_MOST_CELLS])
    header = [cell for at in lines for cell in _cells(document.prose[at], at)]
    texts = [document.text(cell) for cell in header]
    roles = [label_role(text) for text in texts]
    is_named = all(roles[:2]) or re.search(_OTHER_SUBJECTS, fold(texts[0]))
    if len(header) < 2 or "status" not in roles or any(map(STATUSES.meaning, texts)):
        return []
    rows = _rows_below(document, header[-1].line, len(header), end)
    return _column_fields(document, header, rows) if is_named else []


def _rows_below(document: Document, header: int, width: int, end: int) -> list[list[Span]]:
    rows: list[list[Span]] = []
    is_asciidoc = document.markup.suffix == ".adoc"
    for index in range(header + 1, end):
        line = document.prose[index]
        if is_asciidoc and line.startswith("|==="):
            break
        if _RULE.match(line) and (line.strip() or not rows or is_asciidoc):
            continue
        cells = _cells(line, index)
        # AsciiDoc may give each cell a line of its own.
        is_loose = len(cells) == 1 and is_asciidoc
        if len(cells) < 2 and not is_loose:
            break
        if is_loose and rows and len(rows[-1]) < width:
            rows[-1] += cells
        else:
            rows.append(cells)
    return rows


def _html_columns(document: Document, index: int, end: int) -> list[Field]:
    """The fields of an HTML table whose row of headings starts on line `index`."""
    rows: list[list[Span]] = [[]]
    for at in range(index, min(end, index + _MOST_HTML_LINES)):
        line = document.prose[at][:2000]
        for found in re.finditer(r"<t([hd])\b[^<>]*>(?:\s|<[a-z][^<>]*>)*+([^<]*)|</tr>", line):
            if not found[1]:
                rows.append([])
            elif len(rows) == 1 and (found[1] == "d" or len(rows[0]) > _MOST_CELLS):
                return []
            else:
                rows[-1].append(Span(at, found.start(2), found.start(2) + len(found[2].rstrip())))
        if "</table>" in line or (len(rows) > 1 and len(rows[0]) < 2):
            break
    header, *body = rows
    is_header = len(header) > 1 and not any(STATUSES.meaning(document.text(at)) for at in header)
    return _column_fields(document, header, [row for row in body if row]) if is_header else []


def _column_fields(document: Document, header: list[Span], rows: list[list[Span]]) -> list[Field]:
    roles = [label_role(document.text(cell)) for cell in header]
    # Several rows are a history only where they are dated; otherwise they list other things.
    is_history = "title" not in roles and any(role in DATE_ROLES for role in roles)
    if len(rows) > 1 and not is_history:
        roles = [""] * len(roles)
    elif rows and "status" in roles and not _is_about_record(document, header, roles, rows[0]):
        roles = [role if role in LINK_ROLES and not at else "" for at, role in enumerate(roles)]
    return [
        Field(role, "column", label, spans)
        for column, (label, role) in enumerate(zip(header, roles, strict=True))
        if (spans := [row[column] for row in rows if column < len(row)])
    ]


def _is_about_record(
    document: Document, header: list[Span], roles: list[str], row: list[Span]
) -> bool:
    """A row is about whatever its first cells name: a person, a task, or perhaps this record."""
    labels = [fold(document.text(cell)) for cell in header[: roles.index("status")]]
    if any(re.search(_OTHER_SUBJECTS, label) for label in labels):
        return False
    for label, role, cell in zip(labels, roles, row, strict=False):
        if label not in ("", "decision id", *listed("id")):
            is_fact = label in listed("fact", "signer")
            return is_fact or role in (*DATE_ROLES, "title", "deciders", "tags")
        text, own = document.text(cell), number_of(document.path)
        numbers = [int(digits) for digits in re.findall(r"\d{1,9}", text)]
        is_another = (own is not None and numbers and own not in numbers) or "](" in text
        if is_another or not (label or numbers):
            return False
    return True


def may_be_a_sign_off(document: Document, field: Field) -> bool:
    """Whether a column stands in a table that could as well give one person's verdict."""
    if field.form != "column":
        return False
    line = field.label.line
    labels = [fold(document.text(cell)) for cell in _cells(document.prose[line], line)]
    is_doubtful = not labels or labels[0] in listed("signer") or label_role(labels[0]) == "deciders"
    return is_doubtful or any(re.search(_OTHER_SUBJECTS, label) for label in labels)


def find_fields(document: Document) -> list[Field]:
    """The labelled values that speak for the whole record, and the header's other lines."""
    fields = [_front_field(document, entry) for entry in document.front_entries]
    title = range(document.title.start, document.title.end) if document.title else range(0)
    fields += fields_between(document, document.body_start, min(title.start, document.header_end))
    fields += fields_between(document, max(title.stop, document.body_start), document.header_end)
    speaking = (each for each in document.sections if _speaks_for_record(document, each))
    for section in islice(speaking, _MOST_SECTIONS):
        fields += _section_fields(document, section)
    return fields


def is_placeholder(text: str) -> bool:
    return fold(text) in ("", *listed("nothing")) and not any(map(str.isdigit, text))


def is_about_a_part(section: Section) -> bool:
    """As with "Option A" or "Phase 2", whose status is their own."""
    return fold(section.heading.text[:40]).partition(" ")[0] in listed("part")


def fields_between(document: Document, start: int, end: int) -> list[Field]:
    fields: list[Field] = []
    index, end = start, min(end, start + _MOST_LINES)
    while index < end:
        found = _fields_at(document, index, end)
        fields += found
        index = max([index, *(span.line for field in found for span in field.spans)]) + 1
    return fields


def value_span(document: Document, index: int) -> Span:
    """A line without its bullets, quote marks and tags."""
    margin = _MARGIN.match(document.prose[index])
    return _trimmed(document.prose[index], index, margin.end() if margin else 0)


def _front_field(document: Document, entry: Entry) -> Field:
    spans = []
    for index in range(entry.line, entry.end)[:_MOST_LINES]:
        line = document.lines[index]
        if found := _YAML_VALUE.match(line, entry.column if index == entry.line else 0):
            start, end = found.span(found.lastindex or 0)
            if found.lastindex == 3:
                end = start + len(f" {found[3]}".partition(" #")[0].strip())
            spans.append(Span(index, start, end))
    filled = [span for span in spans if document.text(span).strip("|>-+")]
    start = document.lines[entry.line].find(entry.key)
    label = Span(entry.line, start, start + len(entry.key))
    return Field(label_role(entry.key), "front", label, filled or spans[:1], entry.values)


def _speaks_for_record(document: Document, section: Section) -> bool:
    """The status of one option, or of one phase of the work, is not that of the record."""
    if section.role not in (*_SECTION_VALUES, "meta") and section is not document.sections[0]:
        return False
    if not section.within:
        return True
    if section.within[-1] in ("meta", "links", "status"):
        return True
    is_under_subtitle = section.within == ("",) and section.heading.start < document.sections[0].end
    is_under_part = section.within in (("gist",), ("decision",)) or (
        section.within in (("context",), ("consequences",), ("other",))
        and is_first_choice("status", section.heading.text)
    )
    main = (each for each in document.sections[:_MOST_SECTIONS] if not each.within)
    return (is_under_subtitle or is_under_part) and all(each.role != section.role for each in main)


def _section_fields(document: Document, section: Section) -> Iterator[Field]:
    heading, role = section.heading, section.role
    if role == "gist" and section is document.sections[0] and ": " in heading.text:
        role = ""  # A subtitle, as in "Proposal: use a queue", with the header below it.
    if role not in (*_SECTION_VALUES, "meta", "other", ""):
        return
    if not role and is_about_a_part(section):
        return
    in_heading = _heading_fields(document, section)
    yield from in_heading
    inner = fields_between(document, heading.end, section.own_end)
    if role not in _SECTION_VALUES:
        yield from (field for field in inner if role == "meta" or field.form != "prose")
        return
    spans: list[Span] = []
    for field in inner:
        if _is_part_of_section(document, field, role):
            lines = dict.fromkeys([field.label.line, *(span.line for span in field.spans)])
            spans += [value_span(document, index) for index in lines]
        if field.role and field.form != "prose":
            yield field
    if spans or not any(field.role == role for field in (*in_heading, *inner)):
        yield Field(role, "section", span_of(heading), spans)


def _heading_fields(document: Document, section: Section) -> list[Field]:
    """As in "Status: Accepted" and "Status (Accepted)"."""
    heading = section.heading
    aside = re.search(r"\((\w+)\)$", heading.text) if section.role == "status" else None
    if aside and STATUSES.meaning(aside[1]):
        start, end = (heading.column + at for at in aside.span(1))
        label = Span(heading.line, heading.column, start - 1)
        return [Field("status", "heading", label, [Span(heading.line, start, end)])]
    if label_role(heading.text):
        return []
    return [
        field._replace(form="heading")
        for field in _labelled(document, heading.line, heading.column)
        if field.role and document.text(field.spans[0])
    ]


def _is_part_of_section(document: Document, field: Field, role: str) -> bool:
    if field.form == "prose" or not field.role:
        return field.form != "column"
    is_filled = not all(is_placeholder(document.text(span)) for span in field.spans)
    names_status = STATUSES.at(document.text(field.label), 0) is not None
    return role == "status" and field.role != "deciders" and names_status and is_filled


def _fields_at(document: Document, index: int, end: int) -> list[Field]:
    line = document.prose[index]
    if _RULE.match(line):
        return []
    if badge := _BADGE.search(line):
        span = Span(index, *badge.span(1))
        return [Field("status", "badge", Span(index, span.start, span.start), [span])]
    if fields := table_fields(document, index, end):
        return fields
    whole = value_span(document, index)
    if fields := _labelled(document, index, whole.start):
        last = _with_following_lines(document, fields[-1], end)
        if last and last.role == "status" and _is_of_another_thing(document, index):
            last = last._replace(role="other")
        if last:
            return [*fields[:-1], last]
    is_empty = whole.start == whole.end
    return [] if is_empty else [Field("", "prose", whole._replace(end=whole.start), [whole])]


def _is_of_another_thing(document: Document, index: int) -> bool:
    """Whether a label is nested in a list item, or heads a column about people or tasks."""
    line, above = document.prose[index], document.prose[max(0, index - 12) : index]
    depth = indent_of(line)
    outer = (each for each in reversed(above) if each.strip() and indent_of(each) + 1 < depth)
    parent = next(outer, "")
    if not (bullet := _BULLET.match(parent)):
        return False
    if parent.lstrip().startswith("* -"):
        return bool(re.search(_OTHER_SUBJECTS, fold(parent)))
    label = parent[bullet.end() :].partition(":")[0]
    return label_role(label) not in ("meta", "status", "tags", "deciders", *DATE_ROLES)


def _labelled(document: Document, index: int, position: int) -> list[Field]:
    """The fields on one line, as in `**Status:** Accepted | **Date:** 2024-05-01`."""
    line = document.prose[index]
    labels = [first] if (first := _label_at(line, position)) else []
    ends = []
    for gap in _NEXT_LABEL.finditer(line, first.end() if first else position, position + 2000):
        following = _label_at(line, gap.end())
        is_later = not labels or gap.start() >= labels[-1].end()
        # A template's choices, as in `{none | ADR-2}`, are one value.
        is_later = is_later and line.rfind("{", 0, gap.start()) <= line.rfind("}", 0, gap.start())
        if following and is_later and (following["colon"] or following["bold"]):
            ends += [gap.start()] if labels else []
            labels.append(following)
    fields = []
    for found, end in zip(labels, [*ends, len(line)], strict=False):
        span = _trimmed(line[:end], index, found.end())
        value = line[span.start : span.end]
        is_open = found["open"] and not (found["close"] or found["after"] or found["bold"])
        closer = found["open"] if is_open and found["open"] not in ":.[" else ""
        if closer and value.endswith(closer):
            span = span._replace(end=span.end - len(closer))
        elif value.endswith('"') and line[: found.start()].endswith('"'):
            span = span._replace(end=span.end - 1)
        label = Span(index, *found.span("label"))
        fields.append(Field(label_role(found["label"]), "line", label, [span]))
    return fields


def _label_at(line: str, position: int) -> re.Match[str] | None:
    found = _LABEL.match(line, position)
    if found and (found["colon"] or label_role(found["label"])):
        return found
    return None


def _with_following_lines(document: Document, field: Field, end: int) -> Field | None:
    """Add the lines that continue a value, or that hold it where the label stands alone."""
    own = field.spans[0]
    line = document.prose[own.line]
    is_empty = own.start == own.end
    spans: list[Span] = []
    for index in range(own.line + 1, end):
        span = value_span(document, index)
        text = document.prose[index]
        if span.start == span.end or _RULE.match(text):
            if spans or not is_empty or index > own.line + 3:
                break
            continue
        if not _continues(line, text, span.start, is_first=is_empty and not spans):
            break
        spans.append(span)
    if is_empty and spans:
        return field._replace(form="below", spans=spans)
    is_bare_word = is_empty and not re.search(r"[:：*_]", line[field.label.end :])
    return None if is_bare_word else field._replace(spans=[own, *spans])


def _continues(label_line: str, line: str, position: int, is_first: bool) -> bool:
    label = _label_at(line, position)
    if label and not STATUSES.at(line, label.start("label")):
        return False
    if _BULLET.match(line):
        return not _BULLET.match(label_line) or indent_of(line) > indent_of(label_line)
    if is_first:
        return not (label and label_role(label["label"]) and label["colon"])
    return not label and line.lstrip()[0] not in "|<:!>" and not _BADGE.search(line)


def _trimmed(line: str, index: int, start: int) -> Span:
    end = len(line.rstrip())
    while end > start and (tail := _VALUE_END.search(line, max(start, end - 16), end)):
        end = tail.start()
        while end > start and line[end - 1].isspace():
            end -= 1
    return Span(index, start, max(start, end))


def is_stub(text: str) -> bool:
    if len(text) > _LONGEST or "\n\n" in text:
        return False
    bare, words = text.strip("*_`>- .\n"), fold(text)
    if words in ("", *listed("stub")) and not any(map(str.isdigit, text)):
        return True
    bare += ">" if bare.startswith("<") else ""
    may_be_slot = bare.startswith(("{", "[", "<", "TODO", "TBD", "FIXME"))
    return words.startswith(listed("prompt")) or bool(may_be_slot and re.fullmatch(_SLOT, bare))

"""Labelled values in tables, with the labels down the side or along the top."""

import re
from itertools import takewhile
from typing import Final

from lifecycle.project.record_names import number_of
from lifecycle.records.formats.read.document import Document, Field, Span
from lifecycle.records.formats.read.vocabulary import (
    DATE_ROLES,
    LINK_ROLES,
    STATUSES,
    fold,
    label_role,
)

_CELL: Final = re.compile(r"(?:\\.|[^|\\])*+")
_CELL_STYLE: Final = re.compile(r"[\s>]*+(?:[\d.+<>^]*[a-z]?)")
RULE: Final = re.compile(r"[\s|:+=*_-]*$")
_MOST_CELLS: Final = 24
_MOST_HTML_LINES: Final = 100
_IDS: Final = frozenset(
    {"", "id", "adr", "no", "nr", "number", "adr id", "adr number", "decision id"}
)
#: These head a record's own table as often as a table about something else.
_DOUBTFUL: Final = frozenset(
    {"author", "authors", "author s", "autor", "auteur", "owner", "proposed by", "decision"}
)
_OWN_FACTS: Final = _DOUBTFUL | {"version", "revision", "rev", "project", "type", "category"}
OTHER_SUBJECTS: Final = (
    r"\b(?:reviewer|approver|stakeholder|person|member|role|sign|vote|task|action|step|phase"
    r"|milestone|item|option|alternative|related|dependenc|prerequisite|question|risk)|^name$"
)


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
    is_ruled = index + 1 < end and "-" in (below := document.prose[index + 1]) and RULE.match(below)
    is_wide_header = is_ruled and len(cells) > 2 and "status" in roles and all(texts)
    is_led_by_status = (
        is_ruled and roles[0] == "status" and re.search(OTHER_SUBJECTS, fold(texts[1]))
    )
    if (
        labels_in_a_row
        or is_led_by_status
        or (is_wide_header and not any(map(STATUSES.meaning, texts)))
    ):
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
        if not RULE.match(line):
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
    is_named = all(roles[:2]) or re.search(OTHER_SUBJECTS, fold(texts[0]))
    if (
        len(header) < 2
        or "status" not in roles
        or not is_named
        or any(map(STATUSES.meaning, texts))
    ):
        return []
    return _column_fields(
        document, header, _rows_below(document, header[-1].line, len(header), end)
    )


def _rows_below(document: Document, header: int, width: int, end: int) -> list[list[Span]]:
    rows: list[list[Span]] = []
    is_asciidoc = document.markup.suffix == ".adoc"
    for index in range(header + 1, end):
        line = document.prose[index]
        if is_asciidoc and line.startswith("|==="):
            break
        if RULE.match(line) and (line.strip() or not rows or is_asciidoc):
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
    if any(re.search(OTHER_SUBJECTS, label) for label in labels):
        return False
    for label, role, cell in zip(labels, roles, row, strict=False):
        if label not in _IDS:
            return label in _OWN_FACTS or role in (*DATE_ROLES, "title", "deciders", "tags")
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
    is_doubtful = not labels or labels[0] in _DOUBTFUL or label_role(labels[0]) == "deciders"
    return is_doubtful or any(re.search(OTHER_SUBJECTS, label) for label in labels)

"""Labelled values in tables, with the labels down the side or along the top."""

import re
from typing import Final

from lifecycle.records.formats.document import Document, Field, Span
from lifecycle.records.formats.words import DATE_ROLES, STATUSES, label_role

_CELL: Final = re.compile(r"(?:\\.|[^|\\])*+")
_CELL_STYLE: Final = re.compile(r"[\s>]*+(?:[\d.+<>^]*[a-z]?)")
RULE: Final = re.compile(r"[\s|:+=*_-]*$")


def _cells(line: str, index: int) -> list[Span]:
    if "|" not in line:
        return []
    cells: list[Span] = []
    position = 0
    while position < len(line.rstrip()) and len(cells) < 24:
        found = _CELL.match(line, position)
        text = found[0] if found else ""
        start = position + (len(text) - len(text.lstrip()) if text.strip() else min(len(text), 1))
        if position or not _CELL_STYLE.fullmatch(text):
            cells.append(Span(index, start, start + len(text.strip())))
        position += len(text) + 1
    return cells


def table_fields(document: Document, index: int, end: int) -> list[Field]:
    """The fields of the row at line `index`, if it is one."""
    cells = _cells(document.prose[index], index)
    if len(cells) < 2:
        return []
    texts = [document.text(cell) for cell in cells]
    roles = [label_role(text) for text in texts]
    is_row = document.prose[index].lstrip("> hsa").startswith("|")
    if not (is_row or roles[0]):
        return []
    labels_in_a_row = any(
        role and not STATUSES.meaning(text) and position % 2
        for position, (role, text) in enumerate(zip(roles, texts, strict=True))
    )
    is_ruled = index + 1 < end and "-" in (below := document.prose[index + 1]) and RULE.match(below)
    is_wide_header = is_ruled and len(cells) > 2 and "status" in roles and all(texts)
    if labels_in_a_row or (is_wide_header and not any(map(STATUSES.meaning, texts))):
        return _column_fields(document, cells, roles, end)
    if STATUSES.at(texts[0], 0) and not roles[0]:
        return []
    return [
        Field(roles[at], "cell", _label_in(document, cells[at]), [cells[at + 1]])
        for at in range(0, len(cells) - 1, 2)
        if at == 0 or roles[at]
    ]


def _label_in(document: Document, cell: Span) -> Span:
    found = re.search(r"[^\W_](?:.{0,80}[^\W_])?", document.text(cell))
    return Span(cell.line, cell.start + found.start(), cell.start + found.end()) if found else cell


def _column_fields(
    document: Document, header: list[Span], roles: list[str], end: int
) -> list[Field]:
    rows: list[list[Span]] = []
    for index in range(header[0].line + 1, end):
        line = document.prose[index]
        if RULE.match(line) and (line.strip() or not rows):
            continue
        if len(cells := _cells(line, index)) < 2:
            break
        rows.append(cells)
    # Several rows are a history only where they are dated; otherwise they list other things.
    is_history = "title" not in roles and any(role in DATE_ROLES for role in roles)
    return [
        Field(role if len(rows) == 1 or is_history else "", "column", label, spans)
        for column, (label, role) in enumerate(zip(header, roles, strict=True))
        if (spans := [row[column] for row in rows if column < len(row)])
    ]

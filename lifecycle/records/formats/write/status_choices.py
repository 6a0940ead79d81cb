"""A status that is shown by picking one of a list: with a tick, or in bold."""

import re
from collections.abc import Iterator
from typing import Final

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.records.formats.read.document import Field, Span
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.read.statuses import Statement
from lifecycle.records.formats.read.vocabulary import STATUSES
from lifecycle.records.formats.write.draft import Lines
from lifecycle.records.formats.write.splicing import replace

_BOX: Final = re.compile(r"(\[[ xX]\]|[☐☑☒])[\s*]*")
_TICKED: Final = {"[ ]": "[x]", "☐": "☑"}


def move_tick(page: Page, statement: Statement, status: ADRStatus) -> Iterator[Lines]:
    lines, is_ticked = list(page.document.lines), False

    def set_box(box: re.Match[str]) -> str:
        nonlocal is_ticked
        phrase = STATUSES.at(box.string, box.end())
        if not phrase:
            return box[0]
        mark = "[ ]" if box[1][0] == "[" else "☐"
        if phrase.meaning == status and not is_ticked:
            mark, is_ticked = _TICKED[mark], True
        return mark + box[0][len(box[1]) :]

    for span in statement.field.spans:
        lines[span.line] = _BOX.sub(set_box, lines[span.line])
    if is_ticked:
        yield lines


def move_bold(page: Page, statement: Statement, status: ADRStatus, word: str) -> Iterator[Lines]:
    """`word` joins the list if the list lacks that status."""
    span, field = statement.span, statement.field
    value = next((each for each in field.spans if span and each.line == span.line), None)
    if span is None or value is None:
        return
    line = page.document.lines[span.line]
    bold = line[max(0, span.start - 2) : span.start]
    if bold not in ("**", "__") or not line.startswith(bold, span.end):
        return
    start = min(value.start, span.start - 2)
    plain = (
        line[start : span.start - 2] + line[span.start : span.end] + line[span.end + 2 : value.end]
    )
    parts = re.split(r"(\s*\\?\|\s*|\s*/\s*|, )", plain)
    listed = {at: phrase for at, part in enumerate(parts) if (phrase := STATUSES.at(part, 0))}
    if len({phrase.meaning for phrase in listed.values()}) < 2 or re.search(r"[(\[]", parts[0]):
        return
    at = next((at for at, phrase in listed.items() if phrase.meaning == status), None)
    if at is None:
        parts[max(listed)] += f"{parts[1]}{bold}{word}{bold}"
    else:
        parts[at] = bold + parts[at][: listed[at].end] + bold + parts[at][listed[at].end :]
    text = "".join(parts).replace("\\|", "|")
    yield replace(page.document, field, Span(span.line, start, max(value.end, span.end + 2)), text)


def fresh_choices(page: Page, field: Field) -> dict[int, str]:
    """The lines of a field's list for a new record: only the choices, and the first one picked."""
    fresh = {}
    for index, start, end in field.spans if field.form != "front" else ():
        line = page.document.prose[index]
        boxes = [
            f"{'[ ]' if box[1][0] == '[' else '☐'} {line[phrase.start : phrase.end]}"
            for box in _BOX.finditer(line)
            if (phrase := STATUSES.at(line, box.end()))
        ]
        if boxes and (first := _BOX.search(line)):
            fresh[index] = line[: first.start()] + " ".join(boxes) + line[end:].rstrip()
        elif not fresh and (listed := _bold_list(line[start:end])):
            return {index: line[:start] + listed + line[end:].rstrip()}
    for index, line in list(fresh.items())[:1]:
        fresh[index] = re.sub(r"\[ \]|☐", lambda box: _TICKED[box[0]], line, count=1)
    return fresh if len(_BOX.findall(" ".join(fresh.values()))) > 1 else {}


def _bold_list(text: str) -> str:
    first, *rest = re.split(r"(\s*\\?\|\s*|\s*/\s*)", text.replace("**", ""))
    is_list = text.count("**") == 2 and rest and all(map(STATUSES.meaning, [first, *rest[1::2]]))
    return "".join([f"**{first}**", *rest]) if is_list else ""

"""A page being edited, and putting text into its lines.

Every edit is read back before it is kept, so no text can forge a field.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Final

from lifecycle.formats.markups import width_of
from lifecycle.formats.read.document import Document, Field, Span
from lifecycle.formats.read.page import Page

Lines = list[str]

_UNSHOWABLE: Final = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")

_PLAIN_YAML: Final = re.compile(r"[^\W\d_](?:[^:#,\[\]{}\"\\\t]*[^\s:#,\[\]{}\"\\])?")
_YAML_WORDS: Final = frozenset({"null", "true", "false", "yes", "no", "on", "off", "y", "n"})
_ISO_DATE: Final = re.compile(r"\d{4}-\d\d-\d\d")
_GRID_RULE: Final = re.compile(r"\s*\+[-=]{2}[-=+]*\+\s*$")
_PLAIN_MARGIN: Final = re.compile(r"(?:[\s>|*+:_-]|h\|)*")


class PageEdit:
    def __init__(
        self, page: Page, can_hold: Callable[[str], bool], neighbours: Callable[[], Sequence[Page]]
    ) -> None:
        self.neighbours = neighbours
        self.page = page
        self.can_hold = can_hold

    @property
    def document(self) -> Document:
        return self.page.document

    def attempt(
        self,
        candidates: Iterable[Lines],
        changing: Collection[str],
        goal: Callable[[Page], object] = bool,
    ) -> bool:
        """Keep the first candidate that reaches `goal` and changes only the fields named."""
        kept = _fingerprint(self.page, changing)
        for lines in candidates:
            # A value that was put on one line may hold several.
            page = Page("\n".join(lines).split("\n"), self.document.path)
            if goal(page) and _fingerprint(page, changing) == kept:
                self.page = page
                return True
        return False

    def give(self, name: str, value: object, candidates: Iterable[Lines]) -> bool:
        """Keep the first candidate in which that field alone has changed, and to `value`."""
        return self.attempt(candidates, [name], lambda page: page.values[name] == value)

    def showable(self, text: str) -> str:
        """`text` without control characters, and with references for what the file cannot hold."""
        text = _UNSHOWABLE.sub("", re.sub(r"\r\n?", "\n", text))
        if self.can_hold(text):
            return text
        return "".join(char if self.can_hold(char) else f"&#{ord(char)};" for char in text)

    def one_line(self, text: str) -> str:
        return " ".join(self.showable(text).split())

    def literal(self, line: str) -> str:
        return self.document.markup.code(line.replace("`", "'").strip())


def _fingerprint(page: Page, changing: Collection[str]) -> list[object]:
    document = page.document
    # A decision that no section states is a guess from the rest, and moves with it.
    loose = [*changing] if page.content.sections("decision") else [*changing, "decision"]
    return [
        {name: value for name, value in page.values.items() if name not in loose},
        None if "links" in changing else [mention[:3] for mention in page.mentions],
        [document.lines[lines.start] for lines in document.trailers],
        document.outline.closer,
        document.find_conflict(),
        document.front is None,
    ]


def in_case_of(model: str, text: str) -> str:
    # WIP and RFC are in capitals in any house.
    if model.isupper() and len(model) > 3:
        return text.upper()
    return text.lower() if model[:1].islower() else text


def replace(document: Document, field: Field, span: Span, text: str) -> Lines:
    """The lines with `text` in place of `span`, which lies in the value of `field`."""
    lines = list(document.lines)
    line = lines[span.line]
    before, after = line[: span.start], line[span.end :]
    if field.form == "front":
        lines[span.line] = _replace_in_front(document, field, span, text)
    elif field.form in ("cell", "column"):
        return _replace_in_cell(lines, span, text.replace("|", "\\|"))
    else:
        needs_gap = span.start == span.end and text[:1] not in " ," and before[-1:] in ":*_"
        lines[span.line] = before + (" " if needs_gap and before else "") + text + after
    return lines


def with_value(document: Document, field: Field, text: str) -> Lines:
    """The lines with `text` as the field's whole value."""
    if field.form == "front":
        return set_front(document, document.text(field.label), text)
    lines = replace(document, field, field.spans[0], text)
    for span in reversed(field.spans[1:]):
        lines = remove_lines(lines, range(span.line, span.line + 1))
    return lines


def with_heading_text(document: Document, span: Span, text: str) -> Lines:
    """The lines with `text` in place of part of a heading, whose underline follows its length."""
    lines = list(document.lines)
    line = lines[span.line]
    lines[span.line] = line[: span.start] + text + line[span.end :]
    heading = next((each for each in document.outline.headings if each.line == span.line), None)
    if heading is None:
        return lines
    width = width_of(lines[span.line])
    for index in range(heading.start, heading.end):
        if index != span.line and width != width_of(line):
            lines[index] = lines[index].strip()[0] * width
    return lines


def insert_block(lines: Lines, index: int, block: Sequence[str]) -> Lines:
    """The lines with `block` before line `index`, and a blank line on each side."""
    above = [""] if index and lines[index - 1].strip() else []
    below = [""] if index < len(lines) and lines[index].strip() else []
    return [*lines[:index], *above, *block, *below, *lines[index:]]


def remove_lines(lines: Lines, gone: range) -> Lines:
    """The lines without `gone`, nor the second blank line that this would leave."""
    start, stop = gone.start, gone.stop
    if start and not lines[start - 1].strip() and (stop >= len(lines) or not lines[stop].strip()):
        start -= 1
    return lines[:start] + lines[stop:]


def remove_field(page: Page, field: Field) -> Lines:
    document = page.document
    for section in document.sections:
        if section.heading.line == field.label.line:
            return remove_lines(
                document.lines, document.filled(section.heading.start, section.own_end)
            )
    last = max([field.label.line, *(span.line for span in field.spans)])
    return remove_lines(document.lines, range(field.label.line, last + 1))


def set_front(document: Document, key: str, value: str | Sequence[str]) -> Lines:
    """The lines with a key of the front matter given a new value, or added."""
    assert document.front is not None
    lines, is_toml = document.lines, document.front.is_toml
    if isinstance(value, str):
        text = _scalar(value, is_toml)
    else:
        text = f"[{', '.join(_scalar(item, is_toml) for item in value)}]"
    for entry in document.front.entries:
        if entry.key == key:
            head = lines[entry.line][: entry.column].rstrip()
            item = re.match(r"\s*- ", lines[entry.end - 1])
            written = [f"{head} {text}"]
            if item and value and not isinstance(value, str):
                written = [head, *(item[0] + _scalar(each, is_toml) for each in value)]
            return [*lines[: entry.line], *written, *lines[entry.end :]]
    # In TOML a key added at the end would join the last table.
    inside = range(document.front.start + 1, document.front.end - 1)
    at = next((index for index in inside if is_toml and lines[index][:1] == "["), inside.stop)
    return [*lines[:at], f"{key} = {text}" if is_toml else f"{key}: {text}", *lines[at:]]


def add_beside(page: Page, model: Field, label: str, value: str) -> Lines | None:
    """The lines with a new field below `model` and written like it, where its form allows."""
    document, own = page.document, model.label
    is_labelled = model.form == "cell" or (model.role and model.form == "line")
    if not is_labelled or in_grid(document.lines, own.line):
        return None
    line, span = document.prose[own.line], model.spans[0]
    is_alone = sum(field.label.line == own.line for field in page.fields) == 1
    if not is_alone or not _PLAIN_MARGIN.fullmatch(line, 0, own.start):
        return None
    label = in_case_of(document.text(own), label)
    gap, tail = line[own.end : span.start], line[span.end :]
    if line != document.lines[own.line]:
        tail = tail.rstrip()
    if model.form == "cell":
        gap = _shrunk(gap, len(label) - (own.end - own.start))
        value = value.replace("|", "\\|")
        tail = _shrunk(tail, len(value) - (span.end - span.start))
    written = f"{line[: own.start]}{label}{gap if gap[-1:] in ' |' else gap + ' '}{value}{tail}"
    at = model.spans[-1].line + 1
    below = document.lines[at] if at < len(document.lines) else ""
    if model.form == "cell" and re.fullmatch(r"[\s|:]*-[\s|:-]*", below):
        at += 1
    is_paragraph = model.form == "line" and not re.match(r"\s*(?:[-*+]\s|[>:])", line)
    if is_paragraph and not below.strip() and not document.prose[own.line - 1].strip():
        return insert_block(document.lines, at, [written])
    return [*document.lines[:at], written, *document.lines[at:]]


def in_grid(lines: Lines, index: int) -> bool:
    """Whether a line is a row of a table drawn with `+---+`, whose columns must line up."""
    while index and lines[index].lstrip().startswith("|"):
        index -= 1
    return bool(_GRID_RULE.match(lines[index]))


def _scalar(text: str, is_toml: bool) -> str:
    is_plain = not is_toml and _PLAIN_YAML.fullmatch(text) and text.lower() not in _YAML_WORDS
    return text if is_plain or _ISO_DATE.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def _replace_in_front(document: Document, field: Field, span: Span, text: str) -> str:
    line = document.lines[span.line]
    value = next(each for each in field.spans if each.line == span.line)
    quote = line[value.start - 1 : value.start]
    whole = line[value.start : span.start] + text + line[span.end : value.end]
    is_toml = bool(document.front and document.front.is_toml)
    # Quotes that were there only for a link go when the link does.
    if quote == '"' and "](" in document.text(value) and _scalar(whole, is_toml) == whole:
        return line[: value.start - 1] + whole + line[value.end + 1 :]
    if quote in ('"', "'"):
        text = (
            json.dumps(text, ensure_ascii=False)[1:-1] if quote == '"' else text.replace("'", "''")
        )
        return line[: span.start] + text + line[span.end :]
    is_collection = document.text(value)[:1] in ("[", "{") and span != value
    if not is_collection and not re.fullmatch(r"\d[\d:T .+Z-]*", whole) and whole:
        whole = _scalar(whole, is_toml)
    head = line[: value.start]
    return (head if head.endswith(" ") else f"{head} ") + whole + line[value.end :]


def _shrunk(padded: str, by: int) -> str:
    """`padded` with its first run of spaces changed to make up for `by` more characters."""
    return re.sub("  +", lambda run: " " * max(1, len(run[0]) - by), padded, count=1)


def _replace_in_cell(lines: Lines, span: Span, text: str) -> Lines:
    line = lines[span.line]
    border = line.find("|", span.end)
    if border < 0:
        lines[span.line] = line[: span.start] + text + line[span.end :]
        return lines
    cell = (line[: span.start] + text + line[span.end : border]).rstrip() + " "
    if in_grid(lines, span.line):
        width = border
        _widen(lines, span.line, border, max(0, len(cell) - border))
    else:
        # Line up with the rows around it, where they line up with each other.
        rows = lines[max(0, span.line - 2) : span.line] + lines[span.line + 1 : span.line + 3]
        borders = {row.find("|", span.start) for row in rows if "|" in row}
        width = border if border in borders else borders.pop() if len(borders) == 1 else 0
    lines[span.line] = cell.ljust(width) + line[border:]
    return lines


def _widen(lines: Lines, row: int, column: int, by: int) -> None:
    for step in (-1, 1):
        index = row + step
        while 0 <= index < len(lines) and lines[index].lstrip().startswith(("|", "+")):
            line = lines[index]
            fill = line[column - 1 : column] if _GRID_RULE.match(line) else " "
            lines[index] = line[:column] + fill * by + line[column:]
            index += step

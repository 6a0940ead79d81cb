"""Where Markdown has headings, code and comments.

A line scanner, since only blocks matter and a full parse is ten times the work.
"""

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

_FENCE: Final = re.compile(r"([ \t>]*+(?:(?:[-*+]|\d{1,9}[.)]) +)?)(`{3,}+(?!.*`)|~{3,})")
_ATX: Final = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0\u3000]+|$|(?<=##)(?=[^\W\d]))")
_TIGHT_TITLE: Final = re.compile(r"(#)(?=\w)")
_HTML_HEADING: Final = re.compile(r"\s*+<h([1-6])[^<>]*>([^<>]*)</h\1>", re.IGNORECASE)
_UNDERLINE: Final = re.compile(r" {0,3}(?:=+|--+)\s*$")
# Lines whose indented followers are content, not code.
_CONTAINER: Final = re.compile(r" {0,3}(?:[-*+:]\s|\d{1,9}[.)]\s|!!!|\?\?\?|===\s|<[a-zA-Z])")
_NOT_A_PARAGRAPH: Final = re.compile(r"\s*+(?:[-*+]\s|[>|<]|[-=*_]{3})")
_COMMENT: Final = re.compile(r"`[^`]*+`|<!--|\{/\*")


class Heading(NamedTuple):
    level: int
    text: str
    #: Where the text is.
    line: int
    column: int
    #: The lines that it takes up, with any overline and underline.
    start: int
    end: int


class Outline:
    def __init__(self, prose: list[str]) -> None:
        #: The lines, with code emptied and comments blanked, so that columns still match.
        self.prose = prose
        self.headings: list[Heading] = []
        self.code: set[int] = set()
        #: The line that would close a block left open at the end, and where that block began.
        self.closer = ""
        self.open_from = 0

    def hide_code(self, start: int, end: int) -> None:
        self.code.update(range(start, end))
        self.prose[start:end] = [""] * (end - start)

    def hide_block(self, start: int, closing: int | None, closer: str) -> int:
        """Hide a delimited block, and give the line after it."""
        if closing is None:
            self.closer, self.open_from = closer, start
        end = len(self.prose) if closing is None else closing + 1
        self.hide_code(start, end)
        return end


def scan(lines: Sequence[str], start: int = 0) -> Outline:
    """Find headings, code and comments from line `start` on, in linear time."""
    outline = Outline([""] * start + list(lines[start:]))
    prose = outline.prose
    in_container = False
    index = start
    while index < len(prose):
        line = prose[index]
        if not line or line.isspace():
            index += 1
            continue
        is_indented = line[0] in " \t" and indent_of(line) >= 4
        if is_indented and not in_container and _starts_block(outline, index):
            outline.hide_code(index, index + 1)
        elif (after := _skip_code(outline, index)) > index:
            index = after
            continue
        else:
            if "<!--" in line or "{/*" in line:
                _blank_comments(outline, index)
            if line[0] not in " \t" or not in_container:
                in_container = bool(_CONTAINER.match(prose[index]))
            if heading := _heading_at(outline, index):
                outline.headings.append(heading)
        index += 1
    return outline


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _starts_block(outline: Outline, index: int) -> bool:
    after_heading = bool(outline.headings) and outline.headings[-1].end == index
    return index == 0 or after_heading or not outline.prose[index - 1].strip()


def _skip_code(outline: Outline, index: int) -> int:
    prose = outline.prose
    line = prose[index]
    rest = range(index + 1, len(prose))
    if line.startswith(("<pre>", "<pre ")):
        ends = (at for at in range(index, len(prose)) if "</pre>" in prose[at])
        return outline.hide_block(index, next(ends, None), "</pre>")
    opening = _FENCE.match(line) if "```" in line or "~~~" in line else None
    if not opening:
        return index
    margin, fence = opening.groups()
    for at in rest:
        if ">" in margin and not prose[at].lstrip().startswith(">"):
            return outline.hide_block(index, at - 1, "")
        if fence in prose[at]:
            before, _, after = prose[at].partition(fence)
            is_bare = not before.strip(" \t>" if ">" in margin else " \t")
            if is_bare and len(before) < len(margin) + 4 and not after.rstrip().strip(fence[0]):
                return outline.hide_block(index, at, "")
    if ">" in margin:
        return outline.hide_block(index, len(prose) - 1, "")
    return outline.hide_block(index, None, " " * len(margin) + fence)


def _blank_comments(outline: Outline, index: int) -> None:
    prose = outline.prose
    line = prose[index]
    kept: list[str] = []
    done = position = 0
    while found := _COMMENT.search(line, position):
        position = found.end()
        if found[0][0] == "`":
            continue
        closer = "-->" if found[0] == "<!--" else "*/}"
        end = line.find(closer, found.start() + 2)
        if end < 0 and not _blank_following(outline, index, found.start(), closer):
            break
        position = len(line) if end < 0 else end + len(closer)
        kept += [line[done : found.start()], " " * (position - found.start())]
        done = position
    prose[index] = "".join(kept) + line[done:]


def _blank_following(outline: Outline, index: int, column: int, closer: str) -> bool:
    """Blank the later lines of a comment. One that opens in mid-line must end in its paragraph."""
    prose = outline.prose
    is_block = not prose[index][:column].strip()
    for at in range(index + 1, len(prose)):
        if (end := prose[at].find(closer)) >= 0:
            prose[index + 1 : at] = [""] * (at - index - 1)
            prose[at] = " " * (end + len(closer)) + prose[at][end + len(closer) :]
            return True
        if not is_block and (not prose[at].strip() or _COMMENT.search(prose[at])):
            return False
    if is_block:
        outline.hide_block(index, None, closer)
    return is_block


def _heading_at(outline: Outline, index: int) -> Heading | None:
    prose = outline.prose
    line = prose[index]
    first = line.lstrip()[:1]
    if first == "#" and (found := _ATX.match(line) or (index == 0 and _TIGHT_TITLE.match(line))):
        text = line[found.end() :].rstrip()
        if (bare := text.rstrip("#")).endswith(" "):
            text = bare.rstrip()
        return Heading(len(found[1]), text, index, found.end(), index, index + 1)
    if first == "<" and (tag := _HTML_HEADING.match(line)):
        return Heading(int(tag[1]), tag[2], index, tag.start(2), index, index + 1)
    if first and first in "=-" and index and _UNDERLINE.match(line):
        above = prose[index - 1]
        is_taken = bool(outline.headings) and outline.headings[-1].end == index
        if above.strip() and not is_taken and not _NOT_A_PARAGRAPH.match(above):
            level, column = 1 if first == "=" else 2, len(above) - len(above.lstrip())
            if _starts_block(outline, index - 1):
                return Heading(level, above.strip(), index - 1, column, index - 1, index + 1)
    return None

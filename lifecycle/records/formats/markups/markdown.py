"""Markdown. A line scanner, since only blocks matter and a full parse is ten times the work."""

import re
from collections.abc import Sequence
from typing import Final

from lifecycle.records.formats.markups.base import Heading, Markup, Outline, blanked, indent_of

_FENCE: Final = re.compile(r"([ \t>]*+(?:(?:[-*+]|\d{1,9}[.)]) +)?)(`{3,}+(?!.*`)|~{3,})")
_ATX: Final = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0\u3000]+|$|(?<=##)(?=[^\W\d]))")
_TIGHT_TITLE: Final = re.compile(r"(#)(?=\w)")
_HTML_HEADING: Final = re.compile(r"\s*+<h([1-6])[^<>]*>([^<>]*)</h\1>", re.IGNORECASE)
_UNDERLINE: Final = re.compile(r" {0,3}(?:=+|--+)\s*$")
# Lines whose indented followers are content, not code.
_CONTAINER: Final = re.compile(r" {0,3}(?:[-*+:]\s|\d{1,9}[.)]\s|!!!|\?\?\?|===\s|<[a-zA-Z])")
_NOT_A_PARAGRAPH: Final = re.compile(r"\s*+(?:[-*+]\s|[>|<]|[-=*_]{3})")
_COMMENT: Final = re.compile(r"`[^`]*+`|<!--|\{/\*")


class Markdown(Markup):
    suffix = ".md"
    comment_marks = ("<!-- ", " -->")
    code_marks = ("`", "`")
    active_text = re.compile(r"[<*\\{]|\]\(|&#?\w+;|~~|(?<![^\W_])_")
    item_marker = re.compile(r" ?(?:[-*+]|\d{1,9}[.)])(?: +|\t|$)")
    definition_opener = ("[", "*[", " [")
    definition = r"\[\^[^\]]+\]:|\*\[[^\]]+\]:| *\[[^\]]+\]:\s*+(?:<.*>|\S*+)\s*+(?:[\"'(].*)?$"

    def scan(self, lines: Sequence[str], start: int = 0) -> Outline:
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

    def heading(self, text: str, level: int, peers: Sequence[Sequence[str]] = ()) -> list[str]:
        if level <= min(len(peers), 2) and len(peers[level - 1]) == 2:
            return [text, "=-"[level - 1] * max(len(text), 3)]
        return [f"{'#' * min(level, 6)} {text}"]

    def link(self, label: str, address: str) -> str:
        return f"[{label}]({address})"

    def code_block(self, lines: Sequence[str]) -> list[str]:
        longest = max(map(len, re.findall("`+", "\n".join(lines))), default=0)
        fence = "`" * max(3, longest + 1)
        return [f"{fence}text", *lines, fence]


class Mdx(Markdown):
    suffix = ".mdx"
    comment_marks = ("{/* ", " */}")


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
            prose[at] = blanked(prose[at], 0, end + len(closer))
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

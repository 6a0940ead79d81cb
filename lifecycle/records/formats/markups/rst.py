"""reStructuredText, with Sphinx's roles and directives."""

import re
from collections.abc import Sequence
from typing import Final

from lifecycle.records.formats.markups.base import Markup, width_of
from lifecycle.text.markdown import Heading, Outline, indent_of

_ADORNMENT: Final = re.compile(r"([-=~^\"'`#*+_.:<>])\1{2,}+\s*$")
_EXPLICIT: Final = re.compile(r"\s*+\.\.(?:\s++(?:([\w:-]+?)::(?!\S)|([_\[|]))?|$)")
_CODE_DIRECTIVES: Final = frozenset(
    {"code", "code-block", "sourcecode", "parsed-literal", "raw", "math", "graphviz", "mermaid"}
    | {"uml", "doctest", "toctree", "literalinclude"}
)
_UNDERLINES: Final = "=-~^\"'+*#"


class Rst(Markup):
    suffix = ".rst"
    comment_marks = (".. ", "")
    code_marks = ("``", "``")
    active_text = re.compile(r"[*`|\\]|_(?!\w)|::$")
    item_marker = re.compile(r" ?(?:[-*+•]|(?:\d{1,9}|#)[.)])(?: +|\t|$)")
    definition_opener = (".. ", "__ ")
    definition = r"\.\. +(?:_.+:|\[\S+\]|\|.+\| )|__ \S"

    def scan(self, lines: Sequence[str], start: int = 0) -> Outline:
        outline = Outline([""] * start + list(lines[start:]))
        levels: dict[tuple[str, bool], int] = {}
        index = start
        while index < len(lines):
            line = lines[index]
            if not line.strip():
                index += 1
            elif heading := _heading_at(outline, index, levels):
                outline.headings.append(heading)
                index = heading.end
            elif explicit := _EXPLICIT.match(line):
                index = _skip_explicit(outline, index, explicit)
            elif line.rstrip().endswith("::"):
                end = _block_end(lines, index)
                outline.hide_code(index + 1, end)
                index = end
            else:
                index += 1
        return outline

    def heading(self, text: str, level: int, peers: Sequence[Sequence[str]] = ()) -> list[str]:
        width = width_of(text)
        if level <= len(peers) and len(peers[level - 1]) > 1:
            rule = peers[level - 1][-1][0] * width
            return [rule, text, rule] if len(peers[level - 1]) == 3 else [text, rule]
        unused = [char for char in _UNDERLINES if all(peer[-1][:1] != char for peer in peers)]
        return [text, (unused or ["."])[max(0, min(level - len(peers), len(unused)) - 1)] * width]

    def link(self, label: str, address: str) -> str:
        return f"`{label} <{address}>`__"

    def code_block(self, lines: Sequence[str]) -> list[str]:
        return ["::", "", *(f"    {line}".rstrip() for line in lines)]


def _heading_at(
    outline: Outline, index: int, levels: dict[tuple[str, bool], int]
) -> Heading | None:
    window = outline.prose[index : index + 3]
    has_overline = bool(_ADORNMENT.match(window[0]))
    offset = int(has_overline)
    if len(window) < offset + 2 or not (rule := _ADORNMENT.match(window[offset + 1])):
        return None
    line = window[offset]
    if not line.strip() or _ADORNMENT.match(line) or (line[0].isspace() and not has_overline):
        return None
    if has_overline and window[0][0] != rule[1]:
        return None
    level = levels.setdefault((rule[1], has_overline), len(levels) + 1)
    column = len(line) - len(line.lstrip())
    return Heading(level, line.strip(), index + offset, column, index, index + offset + 2)


def _skip_explicit(outline: Outline, index: int, explicit: re.Match[str]) -> int:
    directive, target = explicit.groups()
    if target or (directive and directive not in _CODE_DIRECTIVES):
        return index + 1
    end = _block_end(outline.prose, index)
    outline.hide_code(index, end)
    if not directive:
        outline.code.discard(index)
    return end


def _block_end(lines: Sequence[str], index: int) -> int:
    """The line after the indented block that follows line `index`."""
    marker = Rst.item_marker.match(lines[index])
    margin = marker.end() if marker else indent_of(lines[index])
    end = index + 1
    for at in range(index + 1, len(lines)):
        if lines[at].strip():
            if indent_of(lines[at]) <= margin:
                break
            end = at + 1
    return end

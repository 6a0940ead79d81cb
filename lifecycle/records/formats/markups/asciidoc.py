"""AsciiDoc."""

import re
from collections.abc import Sequence
from typing import Final

from lifecycle.records.formats.markups.base import Markup
from lifecycle.text.markdown import Heading, Outline

_HEADING: Final = re.compile(r"(={1,6}|#{1,6})[ \t]+(?=\S)")
_DELIMITER: Final = re.compile(r"(-{4,}|\.{4,}|/{4,}|\+{4,})\s*$|(```)")
_UNDERLINE: Final = re.compile(r"([=~^-])\1{2,}+\s*$")


class AsciiDoc(Markup):
    suffix = ".adoc"
    comment_marks = ("// ", "")
    code_marks = ("`+", "+`")
    active_text = re.compile(r"[*+{#^~\\]|<<|:\S*\[|::|(?<![^\W_])_")
    item_marker = re.compile(r" ?(?:[-*.]|\d{1,9}\.)(?: +|\t|$)")
    definition_opener = (":",)
    definition = r":[\w-]+: "

    def scan(self, lines: Sequence[str], start: int = 0) -> Outline:
        outline = Outline([""] * start + list(lines[start:]))
        index = start
        while index < len(lines):
            line = lines[index]
            if opening := _DELIMITER.match(line):
                fence = opening[1] or opening[2]
                ends = (at for at in range(index + 1, len(lines)) if lines[at].rstrip() == fence)
                index = outline.hide_block(index, next(ends, None), fence)
            elif line.startswith("//"):
                outline.prose[index] = ""
                index += 1
            elif heading := _heading_at(outline.prose, index):
                outline.headings.append(heading)
                index = heading.end
            else:
                index += 1
        return outline

    def heading(self, text: str, level: int, peers: Sequence[Sequence[str]] = ()) -> list[str]:
        return [f"{'=' * min(level, 6)} {text}"]

    def link(self, label: str, address: str) -> str:
        macro = "xref" if "%" not in address and address.endswith(self.suffix) else "link"
        return f"{macro}:{address}[{label}]"

    def code_block(self, lines: Sequence[str]) -> list[str]:
        longest = max(map(len, re.findall(r"\.+", "\n".join(lines))), default=0)
        fence = "." * max(4, longest + 1)
        return [fence, *lines, fence]


def _heading_at(prose: Sequence[str], index: int) -> Heading | None:
    line = prose[index]
    if found := _HEADING.match(line):
        text = line[found.end() :].rstrip().removesuffix(f" {found[1]}")
        return Heading(len(found[1]), text, index, found.end(), index, index + 1)
    # The older two-line form: an underline as long as the text, give or take one.
    if line[:1].isalnum() and index + 1 < len(prose) and not (index and prose[index - 1].strip()):
        rule = _UNDERLINE.match(prose[index + 1])
        if rule and abs(len(rule[0].rstrip()) - len(line.rstrip())) <= 1:
            return Heading("=-~^".index(rule[1]) + 1, line.rstrip(), index, 0, index, index + 2)
    return None

"""A record's text cut into passages of plain prose, to score, embed and show."""

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from lifecycle.text.markdown import Outline, scan

_ASCIIDOC_HEADING: Final = re.compile(r"={1,6}\s+(\S.*)")
_RULE: Final = re.compile(r"[-=~^*_+#`|:\s]*")
_LINK: Final = re.compile(r"!?\[([^\[\]]{0,300})\]\([^()\n]{0,500}\)")
_NOISE: Final = re.compile(r"<!--.{0,2000}?-->|https?://[^\s)>\]]+|\*\*|`+|^#+ ", re.DOTALL | re.M)
_FRONT_MATTER: Final = re.compile(r"\A---\n.{0,4000}?\n---\n", re.DOTALL)
#: Text without one of these has no noise, and looking for them is far quicker than the pattern.
_NOISE_MARKS: Final = ("<!--", "://", "**", "`", "# ")
_SENTENCE_ENDS: Final = (". ", "! ", "? ", "。", "！", "？")


class Passage(NamedTuple):
    heading: str
    text: str


def plain(text: str) -> str:
    """On one line, without link targets, comments, emphasis and heading marks."""
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    if any(map(text.__contains__, _NOISE_MARKS)):
        text = _NOISE.sub("", text)
    return " ".join(text.split())


def passages(text: str, most_chars: int) -> list[Passage]:
    """Whole sentences, packed up to the size. No passage runs past a heading."""
    found: list[Passage] = []
    for heading, section in _sections(_FRONT_MATTER.sub("", text)):
        packed = ""
        for sentence in _sentences(plain(section), most_chars):
            if packed and len(packed) + len(sentence) >= most_chars:
                found.append(Passage(heading, packed))
                packed = ""
            packed = f"{packed} {sentence}".lstrip()
        if packed:
            found.append(Passage(heading, packed))
    return found


def without_code(text: str) -> str:
    """Without its fenced blocks. Indented text stays, as it is a quotation in some markups."""
    if "```" not in text and "~~~" not in text:
        return text
    source = text.splitlines()
    code = _outline([line.lstrip() for line in source]).code
    return "\n".join(line for index, line in enumerate(source) if index not in code)


def _outline(source: list[str]) -> Outline:
    # A long row of tildes or backticks underlines a heading in reStructuredText.
    return scan(["" if line[4:] and not line.strip("~`") else line for line in source])


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """The text may be in any of the markups that records are written in."""
    source = text.splitlines()
    outline = _outline(source)
    titles = {each.line: each.text for each in outline.headings if each.end == each.line + 1}
    heading = ""
    lines: list[str] = []
    for index, line in enumerate(source):
        title = None
        if titles.get(index):
            title = titles[index]
        elif index in outline.code and line.startswith(("```", "~~~")):
            continue
        elif marked := _ASCIIDOC_HEADING.match(outline.prose[index]):
            title = marked[1]
        elif not _RULE.fullmatch(line):
            lines.append(line)
        elif not line.strip():
            lines.append("")
        elif lines and len(set(line.strip())) == 1 and 0 < len(lines[-1]) <= len(line) + 2:
            title = lines.pop()
        if title is not None:
            yield heading, "\n".join(lines)
            heading, lines = plain(title), []
    yield heading, "\n".join(lines)


def _sentences(text: str, most_chars: int) -> Iterator[str]:
    """`text` is on one line."""
    for mark in _SENTENCE_ENDS:
        text = text.replace(mark, f"{mark.strip()}\n")
    for sentence in text.split("\n"):
        start = 0
        while len(sentence) - start > most_chars:
            space = sentence.rfind(" ", start + most_chars // 2, start + most_chars)
            end = space if space > 0 else start + most_chars
            yield sentence[start:end].strip()
            start = end
        if rest := sentence[start:].strip():
            yield rest

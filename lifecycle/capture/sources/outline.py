"""A Markdown file as headings, passages and tables."""

import re
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from markdown_it import MarkdownIt

from lifecycle.formats.markups import scan

# Headings and code are the scanner's to find. The parser gives the lists and tables between them.
_PARSER: Final = (
    MarkdownIt("commonmark").enable("table").disable(["heading", "lheading", "fence", "code"])
)


# Terminal colours and invisible characters, from text that was pasted in.
_UNSEEN: Final = re.compile(r"\x1b\[[\d;]*m|[\u00ad\u200b\u2060\ufeff]")


# Code spans are matched first and kept, so that the stars of `src/**` survive.
_BOLD: Final = re.compile(r"(`[^`]*`)|(?<![/*])\*\*(?=[^\s/])|(?<=[^\s/])\*\*|^__|__(?=:)|(?<=:)__")


_ORNAMENT: Final = re.compile(
    r"^(?:\[[ xX]\]|[\s\u2022\u2600-\u27bf\u2b50\ufe0f\U0001f300-\U0001faff])+"
)

LABEL_LINE: Final = re.compile(r"\*\*[^*]{1,60}(?::\*\*|\*\*\s?:)|•|[A-Z][\w ]{0,30}[:：](?:\s|$)")


class Heading(NamedTuple):
    text: str
    level: int


class Passage(NamedTuple):
    """A paragraph or list item. A line that opens with a label starts a new one."""

    text: str
    #: How many lists it is inside.
    depth: int


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


Block = Heading | Passage | Table


def outline(markdown: str) -> list[Block]:
    found = scan(re.split(r"\r\n?|\n", _UNSEEN.sub("", markdown).replace("\u00a0", " ")))
    blocks: list[Block] = []
    start = 0
    for heading in found.headings:
        blocks += _blocks(found.prose[start : heading.start])
        blocks.append(Heading(_unadorned(heading.text), heading.level))
        start = heading.end
    return blocks + _blocks(found.prose[start:])


def _blocks(lines: list[str]) -> list[Block]:
    tokens = _PARSER.parse("\n".join(lines))
    blocks: list[Block] = []
    rows: list[list[str]] = []
    depth = 0
    for token in tokens:
        if token.type.startswith("list_item_"):
            depth += token.nesting
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            blocks.append(Table(rows[0], rows[1:]))
            rows = []
        elif token.type == "inline" and rows:
            rows[-1].append(_unadorned(token.content))
        elif token.type == "inline":
            blocks.extend(_prose(token.content, depth))
    return blocks


def sections(blocks: Sequence[Block], title: re.Pattern[str]) -> Iterator[list[Block]]:
    """Each heading that matches, followed by all that is under it."""
    for start, block in enumerate(blocks):
        if isinstance(block, Heading) and title.search(block.text):
            yield section_at(blocks, start)


def section_at(blocks: Sequence[Block], start: int) -> list[Block]:
    """A heading with all that is under it, or another block with the rest of its section."""
    first = blocks[start]
    for end in range(start + 1, len(blocks)):
        block = blocks[end]
        if isinstance(block, Heading) and (
            not isinstance(first, Heading) or block.level <= first.level
        ):
            return list(blocks[start:end])
    return list(blocks[start:])


def headings_above(blocks: Sequence[Block]) -> Iterator[list[str]]:
    """For each block, the headings that it stands under, the outermost first."""
    above: list[Heading] = []
    for block in blocks:
        if isinstance(block, Heading):
            above = [heading for heading in above if heading.level < block.level]
        yield [heading.text for heading in above]
        if isinstance(block, Heading):
            above.append(block)


def _prose(content: str, depth: int) -> list[Block]:
    passages: list[list[str]] = []
    for line in content.split("\n"):
        if not passages or LABEL_LINE.match(line.strip()):
            passages.append([])
        passages[-1].append(line.removesuffix("\\"))
    return [Passage(_unadorned(" ".join(lines)), depth) for lines in passages]


def _unadorned(text: str) -> str:
    return _ORNAMENT.sub("", _BOLD.sub(lambda found: found[1] or "", " ".join(text.split())))

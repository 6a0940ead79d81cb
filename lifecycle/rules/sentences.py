"""A record's prose, sentence by sentence, with the part of the record that each is in."""

import re
from collections.abc import Iterator
from typing import Final, Literal, NamedTuple

from lifecycle.records.formats.read.document import markup_of

Part = Literal["decision", "context", "options", "consequences", "other"]

_PARTS: Final[dict[Part, re.Pattern[str]]] = {
    "other": re.compile(
        r"(?i)\b(?:references?|links?|future|open (?:questions|issues)|history|change ?log|revisit"
        r"|out of scope|non-goals|appendix|status|related|see also|rollback|risks?)\b"
    ),
    "options": re.compile(r"(?i)\b(?:option|alternativ|pros and cons|rejected|why not|considered)"),
    "context": re.compile(r"(?i)\b(?:[ck]ontext|background|problem|motivation|drivers|current)"),
    "consequences": re.compile(r"(?i)\b(?:consequences?|implications|trade-?offs|konsequenz)"),
    "decision": re.compile(r"(?i)\b(?:decisions?|outcome|chosen|solution|entscheidung)\b"),
}
_ITEM: Final = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)]|>|\|)\s+")
_END: Final = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<! vs\.)(?<!etc\.)\s+")
_MARKUP: Final = re.compile(
    r"!?\[([^\[\]]{0,200})\](?:\([^()\s]{0,500}\)|\[[^\[\]]{0,80}\])"
    r"|`([^`<]{1,200}?)(?: ?<[^`>]*>)?`_+"
    r"|https?://[^\s\[]+\[([^\[\]]{1,200})\]|<?https?://[^\s)>\]]+>?|\*+|(?<!\w)_+|_+(?!\w)"
    r"|[\"“”\[\]]|(?<!\w)['‘]|['’](?!\w)"
)
_MOST_CHARS: Final = 700
_MOST_LINES: Final = 3000


class Sentence(NamedTuple):
    #: As written, on one line.
    quote: str
    part: Part
    is_heading: bool = False
    #: For a list item: the line that leads into the list, if it ends with a colon.
    lead_in: str = ""


def unmarked(text: str) -> str:
    """Without links, emphasis and quotes. Code keeps one backtick on each side."""
    text = _MARKUP.sub(lambda found: found[1] or found[2] or found[3] or "", text[:_MOST_CHARS])
    return re.sub(r"`\+|\+`|``+", "`", text).replace("’", "'")


def split_sentences(text: str) -> list[str]:
    return [each[:_MOST_CHARS] for each in _END.split(" ".join(text.split())) if each]


def sentences_of(text: str, path: str) -> Iterator[Sentence]:
    """Code blocks and comments are left out."""
    outline = markup_of(path).scan(text.split("\n")[:_MOST_LINES])
    within: list[tuple[int, Part]] = []
    start, end = 0, len(outline.prose)
    for heading in outline.headings:
        yield from _section(outline.prose[start : heading.start], within)
        within = [each for each in within if each[0] < heading.level]
        # The first heading is the title, whatever words it has.
        if heading is not outline.headings[0] or heading.level > 1:
            if within and within[-1][1] == "options":
                yield Sentence(heading.text, "options", is_heading=True)
            elif part := next(
                (p for p, words in _PARTS.items() if words.search(heading.text)), None
            ):
                is_choice = re.match(r"(?i)\W*(?:chosen|selected|decision outcome)", heading.text)
                within.append((heading.level, "decision" if is_choice else part))
                yield Sentence(heading.text, within[-1][1], is_heading=True)
        start = heading.end
    yield from _section(outline.prose[start:end], within)


def _section(lines: list[str], within: list[tuple[int, Part]]) -> Iterator[Sentence]:
    part = within[-1][1] if within else "decision"
    lead_in = ""
    for block, is_item in _blocks(lines):
        for position, sentence in enumerate(split_sentences(block)):
            yield Sentence(sentence, part, lead_in=lead_in if is_item and not position else "")
        if not is_item:
            lead_in = split_sentences(block)[-1] if block.rstrip("*_ ").endswith(":") else ""


def _blocks(lines: list[str]) -> Iterator[tuple[str, bool]]:
    block: list[str] = []
    is_item = False
    for line in (*lines, ""):
        item = _ITEM.match(line)
        if item or not line.strip():
            if text := " ".join(block).strip():
                yield text, is_item
            block, is_item = [], bool(item)
        block.append(line[item.end() :] if item else line)

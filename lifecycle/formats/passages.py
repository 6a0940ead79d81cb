"""A record's text cut into passages of plain prose, to score, embed and show."""

import re
from collections.abc import Iterable, Iterator
from textwrap import wrap
from typing import Final, NamedTuple

_LINK: Final = re.compile(r"!?\[([^\[\]]{0,300})\]\([^()\n]{0,500}\)")
_NOISE: Final = re.compile(r"<!--.{0,2000}?-->|<?https?://[^\s)>\]]+>?|\*\*|`+|^#+ ", re.S | re.M)
_SENTENCE_ENDS: Final = (". ", "! ", "? ", "。", "！", "？")
#: What is past this many characters of a record is neither shown nor embedded.
_MOST_CHARS_READ: Final = 100_000


class Passage(NamedTuple):
    heading: str
    text: str


def plain(text: str) -> str:
    """On one line, without link targets, comments, emphasis and heading marks."""
    return " ".join(_NOISE.sub("", _LINK.sub(r"\1", text)).split())


def passages(sections: Iterable[Passage], most_chars: int) -> list[Passage]:
    """Whole sentences, packed up to the size. No passage runs past a heading."""
    found: list[Passage] = []
    for heading, text in sections:
        packed = ""
        for sentence in _sentences(text, most_chars):
            if packed and len(packed) + len(sentence) >= most_chars:
                found.append(Passage(heading, packed))
                packed = ""
            packed = f"{packed} {sentence}".lstrip()
        if packed:
            found.append(Passage(heading, packed))
    return found[: _MOST_CHARS_READ // most_chars]


def _sentences(text: str, most_chars: int) -> Iterator[str]:
    """`text` is on one line."""
    for mark in _SENTENCE_ENDS:
        text = text.replace(mark, f"{mark.strip()}\n")
    for sentence in filter(None, map(str.strip, text.split("\n"))):
        is_long = len(sentence) > most_chars
        yield from wrap(sentence, most_chars, break_on_hyphens=False) if is_long else [sentence]

"""Which of a report's options it recommends in the end, and why."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Final, NamedTuple

from lifecycle.integrations.guardkit.options import REVISED, WITHDRAWN, Comparison, Option
from lifecycle.integrations.sources.labelled import NUMBERING
from lifecycle.integrations.sources.outline import (
    Block,
    Passage,
    Table,
    headings_above,
    section_at,
)

OPTION_NAMED: Final = re.compile(
    r"(?<![a-z])(?:option|approach)(?:[ _-]|: )((?-i:[A-Z])|(?<!: )[a-z]|\d{1,2})(?![a-z0-9])",
    re.IGNORECASE,
)
REASON: Final = re.compile(
    r"(?:primary |decision |key )?(?:rationale|reason(?:s|ing)?|justification|why(?! not))"
    r"(?: (?:for |this|option|approach|it)[^:?]{0,40})?(?:[:?]\s*|$)|.{0,120}\bbecause:$",
    re.IGNORECASE,
)

_ADVISES: Final = re.compile(
    r"(?:(?:primary|final|revised|updated|overall|new|decision|my|our|we|i) )*"
    r"(?:recommend(?:ed|ation)?|decision|selected|chosen)"
    r"(?: (?:approach|option|decision|solution|path|update|outcome))?(?: \(\w+\))?"
    r"(?:$|:|\s[-–—(]|\s(?=option))",
    re.IGNORECASE,
)
_AND_ANOTHER: Final = re.compile(r"\b([A-Z\d]) (?:\+|and|&) (?:Option )?([A-Z\d])\b")
#: What follows is about another option than the one advised.
_CONTRAST: Final = re.compile(
    r"\. |;|\b(?:over|instead of|rather than|not|because|unless|if|fall ?back|then)\b", re.I
)


class Advice(NamedTuple):
    position: int
    labels: tuple[str, ...]
    is_revision: bool
    #: The blocks that follow, which may hold the reasons.
    section: Sequence[Block]


def advice_in(blocks: Sequence[Block]) -> Iterator[Advice]:
    """Each heading or line such as `Recommended: Option B`, or a `Recommendation` section."""
    for position, (block, above) in enumerate(zip(blocks, headings_above(blocks), strict=True)):
        if isinstance(block, Table) or not _ADVISES.match(text := NUMBERING.sub("", block.text)):
            continue
        section = section_at(blocks, position)
        opening = [b.text for b in section[:2] if not isinstance(b, Table)]
        labels = next(filter(None, map(_labels, opening if len(text) < 30 else opening[:1])), ())
        path = " ".join([*above[1:], text[:40]])
        if not WITHDRAWN.search(path):
            yield Advice(position, labels, bool(REVISED.search(path)), section)


def advised(comparison: Comparison, advice: Sequence[Advice]) -> list[Option]:
    """A revision outranks a plain recommendation, which outranks a mark beside an option."""
    named = [each for each in advice if each.labels]
    revised = [each for each in named if each.is_revision]
    best = max(option.mark for option in comparison.options)
    if revised or (named and best < 2):
        options = [comparison.labelled(label) for label in (revised or named)[-1].labels]
        # Advice for an option that is not listed still withdraws the one that is marked.
        return [option for option in options if option] if all(options) else []
    marked = [option for option in comparison.options if best and option.mark == best]
    return marked if len(marked) == 1 else []


def under_label(blocks: Sequence[Block], label: re.Pattern[str]) -> list[str]:
    """The text after the first such label, and the items of the list below it."""
    for position, block in enumerate(blocks):
        if isinstance(block, Table) or not (found := label.match(block.text)):
            continue
        rest = block.text[found.end() :]
        outer = block.depth if isinstance(block, Passage) else 0
        after = list(takewhile(lambda b: isinstance(b, Passage), blocks[position + 1 :]))
        lines = [rest] if rest else []
        for passage in (b for b in after if isinstance(b, Passage)):
            if passage.depth > outer:
                lines.append(f"{'  ' * (passage.depth - outer - 1)}- {passage.text}")
            elif lines or passage.depth:
                break
            else:
                lines.append(passage.text)
        if lines:
            return lines
    return []


def _labels(text: str) -> tuple[str, ...]:
    claim = _CONTRAST.split(text)[0]
    if both := _AND_ANOTHER.search(claim):
        return both.groups()
    return tuple(dict.fromkeys(label.upper() for label in OPTION_NAMED.findall(claim)))[:1]

"""Words for a title, where an option's name or a slug is only shorthand for what was chosen."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final

from lifecycle.integrations.guardkit.options import Option, option_in
from lifecycle.integrations.sources.outline import Block, Passage
from lifecycle.integrations.sources.titles import (
    choice_in,
    is_instruction,
    names_technology,
    specific_words,
)
from lifecycle.integrations.sources.vetting import is_choice

_MOST_CHARS: Final = 120
#: A call, an assignment or a file's name: the text describes an edit.
_CODE: Final = re.compile(r"\w\(|=|\w\.[a-z]{2,4}\b")
_LINKING_WORD: Final = re.compile(
    r"\b(?:and|or|no|not|then|with|without|for|to|in|on|at|by|of|as|via|per|over|from|into)\b"
)
#: More words than this in a row, with none to link them, can be read in too many ways.
_LONGEST_RUN: Final = 4


def plainest(option: Option, description: str, blocks: Sequence[Block]) -> str:
    """The option's name, or if that is only a label, the report's fuller words for it."""
    name = choice_in(option.name)
    if is_instruction(name) or names_technology(name):
        return option.name
    label = specific_words(name)
    fuller = (
        choice
        for text in (description, *_mentions(option, blocks))
        if len(choice := choice_in(text)) <= _MOST_CHARS
        and is_choice(choice)
        and not _CODE.search(choice)
        and len(said := specific_words(choice)) > len(label)
        and (label <= said or text == description)
    )
    return next(fuller, option.name)


def _mentions(option: Option, blocks: Sequence[Block]) -> Iterator[str]:
    """What the prose calls it, as in `Option B (Cookies signed by the gateway)`."""
    named = re.compile(rf"\bOption {re.escape(option.label)}\b.{{1,300}}")
    for block in blocks:
        if option.label and isinstance(block, Passage) and (found := named.search(block.text)):
            name = option_in(found[0].partition(". ")[0]).name
            aside = re.match(r"\(([^()]+)\)", name)
            yield aside[1] if aside else name


def is_legible(words: str) -> bool:
    """Whether a slug can still be read, now that it has lost its punctuation."""
    runs = _LINKING_WORD.split(words.replace(",", " and "))
    return all(len(run.split()) <= _LONGEST_RUN for run in runs)


def respelled(words: str, text: str) -> str:
    """A slug's words, with the names among them spelled as `text` mostly spells them."""

    def spelling(word: re.Match[str]) -> str:
        uses = Counter(re.findall(rf"(?i)(?<![\w/.-]){word[0]}(?![\w/])", text))
        usual = max(uses, key=uses.__getitem__, default=word[0])
        # A first capital alone may be a heading's, or a sentence's.
        return usual if usual[1:] != usual[1:].lower() else word[0]

    words = re.sub(r"(?<=\w) (?=(?:based|driven)\b)", "-", words)
    words = re.sub(r"(?<!with)(?<!and)(?<=\w) (?=(?:no|not|then) )", ", ", words)
    return re.sub(r"\b[a-z][a-z\d]+\b", spelling, words)

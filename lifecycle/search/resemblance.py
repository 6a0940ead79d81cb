"""Rejected records that a proposal resembles. This runs under the write lock, with no index."""

import re
from typing import Final

from lifecycle.records.catalog import Catalog
from lifecycle.records.retirement import why_dropped
from lifecycle.records.views import Summary
from lifecycle.text.lines import shorten
from lifecycle.text.passages import plain
from lifecycle.text.words import STOP_WORDS, split

#: Telling words, with their weights.
Ideas = dict[str, int]

_ALIKE: Final = 0.55
_MOST: Final = 3
_OPENING_CHARS: Final = 300
_ENDING: Final = re.compile(r"(?<=\w{3})(?:ations?|ing|ed|ies|es|[esy])$")
# Words that any proposal may use, whatever it proposes.
_PROPOSING: Final = """
    add introduce keep let lets make migrate move new now option propose put run store switch try
"""
_UNTELLING: Final = STOP_WORDS | frozenset(_PROPOSING.split())
#: What is being left behind is not what is being proposed.
_LEFT_BEHIND: Final = re.compile(r"\b(?:instead of|rather than|, not)\b[^.;:]*", re.IGNORECASE)
_PURPOSE: Final = re.compile(r" (?:for|as) .*", re.IGNORECASE)
_NAME_WEIGHT: Final = 2


class DeadEnd(Summary):
    #: Why it was rejected.
    why: str


def dead_ends(catalog: Catalog, title: str, text: str = "") -> list[DeadEnd]:
    """Summaries of the rejected records that closely resemble the words, each with `why`."""
    named, said = _ideas(title), _ideas(text)
    rejected = catalog.openings("rejected", _OPENING_CHARS)
    likeness = {
        path: score
        for path, its_title, its_decision in rejected
        if (score := _likeness(named, said, _ideas(its_title), _ideas(its_decision))) >= _ALIKE
        and not _is_another_choice(named, said, its_title)
    }
    closest = sorted(likeness, key=lambda path: -likeness[path])[:_MOST]
    return [
        {
            **catalog.summary(path),
            "why": shorten(plain(why_dropped(catalog, catalog.stored_fields(path))), 500),
        }
        for path in closest
    ]


def _ideas(text: str) -> Ideas:
    """The telling words, stemmed. Names, such as `MongoDB`, weigh double."""
    opening = _LEFT_BEHIND.sub("", text[:_OPENING_CHARS])
    names = set(split(" ".join(re.findall(r"(?<=[^.] )[A-Z]\S*|\S+[A-Z]\S*", opening))))
    return {
        _ENDING.sub("", word): _NAME_WEIGHT if word in names else 1
        for word in split(opening)
        if word not in _UNTELLING
    }


def _is_another_choice(named: Ideas, said: Ideas, its_title: str) -> bool:
    """A proposal for the same purpose is no dead end if it leaves out what was turned down."""
    chosen = _ideas(_PURPOSE.sub("", its_title))
    shared = chosen.keys() & (named | said).keys()
    names_a_rival = _names(named) - _ideas(its_title).keys()
    is_swapped = names_a_rival and _names(chosen) and not _names(chosen) & shared
    return bool(is_swapped or (chosen and not shared and _PURPOSE.search(its_title)))


def _names(ideas: Ideas) -> set[str]:
    return {idea for idea, weight in ideas.items() if weight == _NAME_WEIGHT}


def _likeness(named: Ideas, said: Ideas, its_name: Ideas, it_said: Ideas) -> float:
    """How much of each title the other record holds. Holding most of theirs matters most."""
    theirs, ours = _share(its_name, named | said), _share(named, its_name | it_said)
    decisions = min(_share(said, it_said), _share(it_said, said))
    return max((2 * theirs + ours) / 3, decisions)


def _share(ideas: Ideas, within: Ideas) -> float:
    return sum(ideas[idea] for idea in ideas.keys() & within.keys()) / (sum(ideas.values()) or 1)

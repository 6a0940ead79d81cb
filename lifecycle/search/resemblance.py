"""Rejected records that a proposal resembles. This runs under the write lock, with no index."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Final, NamedTuple

from lifecycle.project.time_limit import time_limit
from lifecycle.records.catalog import Catalog
from lifecycle.records.retirement import why_dropped
from lifecycle.records.views import Summary
from lifecycle.search.likeness import SPELLINGS, Terms, share, terms_of
from lifecycle.text.lines import shorten
from lifecycle.text.passages import plain
from lifecycle.text.stems import stem
from lifecycle.text.words import STOP_WORDS

_ALIKE: Final = 0.55
_MOST: Final = 3
_OPENING_CHARS: Final = 300
# Words that any proposal may use, whatever it proposes.
_PROPOSING: Final = "add introduce make migrate move new propose run switch try"
_UNTELLING: Final = frozenset(map(stem, (*STOP_WORDS, *_PROPOSING.split())))
#: What is being left behind is not what is being proposed.
_LEFT_BEHIND: Final = re.compile(r"\b(?:instead of|rather than|, not)\b[^.;:]*", re.IGNORECASE)
_PURPOSE: Final = re.compile(r" (?:for|as) .*", re.IGNORECASE)


class DeadEnd(Summary):
    #: Why it was rejected.
    why: str


class _Ideas(NamedTuple):
    terms: Terms
    #: Those that are written as names, such as `MongoDB`.
    names: Terms

    def share_in(self, *others: "_Ideas") -> float:
        return share(self.terms, {term for each in others for term in each.terms}, self.names)


def dead_ends(catalog: Catalog, title: str, text: str = "") -> list[DeadEnd]:
    """Summaries of the rejected records that closely resemble the words, each with `why`."""
    named, said = _ideas(title), _ideas(text)
    rejected = _rejected(catalog)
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


def telling_stems(catalog: Catalog) -> set[str]:
    """Any text that resembles a rejected record holds one of these."""
    openings = _rejected(catalog)
    stems = {term for _, *texts in openings for text in texts for term in _ideas(text).terms}
    return stems | {word for word, meant in SPELLINGS.items() if stem(meant) in stems}


def _rejected(catalog: Catalog) -> Iterator[tuple[str, str, str]]:
    return time_limit().within(catalog.openings("rejected", _OPENING_CHARS), least=20)


# A hook asks about each sentence of a prompt in turn.
@lru_cache(maxsize=4096)
def _ideas(text: str) -> _Ideas:
    opening = _LEFT_BEHIND.sub("", text[:_OPENING_CHARS])
    names = terms_of(" ".join(re.findall(r"(?<=[^.] )[A-Z]\S*|\S+[A-Z]\S*", opening)))
    terms = frozenset(terms_of(opening)) - _UNTELLING
    return _Ideas(terms, terms.intersection(names))


def _is_another_choice(named: _Ideas, said: _Ideas, its_title: str) -> bool:
    """A proposal for the same purpose is no dead end if it leaves out what was turned down."""
    chosen = _ideas(_PURPOSE.sub("", its_title))
    shared = chosen.terms & (named.terms | said.terms)
    names_a_rival = named.names - _ideas(its_title).terms
    is_swapped = names_a_rival and chosen.names and not chosen.names & shared
    return bool(is_swapped or (chosen.terms and not shared and _PURPOSE.search(its_title)))


def _likeness(named: _Ideas, said: _Ideas, its_name: _Ideas, it_said: _Ideas) -> float:
    """How much of each title the other record holds. Holding most of theirs matters most."""
    theirs, ours = its_name.share_in(named, said), named.share_in(its_name, it_said)
    return max((2 * theirs + ours) / 3, min(said.share_in(it_said), it_said.share_in(said)))

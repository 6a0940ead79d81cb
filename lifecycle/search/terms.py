"""A question as weighted terms. Each is quoted, so nothing that a user types is query syntax."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Final, NamedTuple

from lifecycle.search.word_index import WordIndex
from lifecycle.search.words import STOP_WORDS, is_unspaced, split

#: A long question is searched by its rarest words.
_MOST_TERMS: Final = 24
_MOST_WORDS: Final = 200
_PREFIX_LETTERS: Final = 4
_GUESS_WEIGHT: Final = 0.5
_PAIR_WEIGHT: Final = 0.4
#: One wrong letter in six.
_ALIKE: Final = 0.83
_QUOTED: Final = re.compile(r'["“]([^"“”]+)["”]')


class Term(NamedTuple):
    #: An FTS5 phrase.
    expression: str
    #: How many records hold it.
    holders: int
    weight: float


class Terms(NamedTuple):
    words: list[Term]
    #: Neighbouring words and quoted phrases, which count again when found together.
    phrases: list[Term]
    #: How many of the question's words there are, found or not.
    asked: int

    @property
    def any_word(self) -> str:
        return " OR ".join(term.expression for term in self.words)


def terms_of(query: str, index: WordIndex) -> Terms:
    said = _without_run_ends(split(query)[:_MOST_WORDS])
    telling = list(dict.fromkeys([word for word in said if word not in STOP_WORDS] or said))
    size = index.size()

    def weighed(expression: str, trust: float = 1.0) -> Iterator[Term]:
        if count := index.count(expression):
            rarity = math.log(1 + (size - count + 0.5) / (count + 0.5))
            yield Term(expression, count, trust * rarity)

    def word_terms(word: str) -> Iterator[Term]:
        if is_unspaced(word):
            yield from weighed(f'"{word}"' if word[1:] else f'"{word}"*')
            return
        exact = next(weighed(f'"{word}"'), None)
        longer = next(weighed(f'"{word}"*', _GUESS_WEIGHT), None) if _is_long(word) else None
        if exact and longer and longer.holders > exact.holders:
            yield exact._replace(weight=exact.weight * (1 - _GUESS_WEIGHT))
            yield longer
        elif found := exact or longer:
            yield found
        elif _is_long(word) and (guess := _nearest(word, index)):
            yield from weighed(f'"{guess}"*', _GUESS_WEIGHT)

    words = [term for word in telling for term in word_terms(word)]
    pairs = [pair for pair in dict.fromkeys(pairwise(said)) if set(pair) <= set(telling)]
    phrases = []
    for first, second in pairs[:_MOST_TERMS]:
        phrases += weighed(f'"{first} {second}"', _PAIR_WEIGHT)
        # "data base" and "front-end" are also written as one word.
        words += weighed(f'"{first}{second}"', _GUESS_WEIGHT)
    for quoted in _QUOTED.findall(query)[:_MOST_TERMS]:
        phrases += weighed(f'"{" ".join(split(quoted))}"', 2.0)
    words.sort(key=lambda term: -term.weight)
    return Terms(words[:_MOST_TERMS], phrases, len(telling))


def _is_long(word: str) -> bool:
    return len(word) >= _PREFIX_LETTERS and not any(letter.isdigit() for letter in word)


def _without_run_ends(words: list[str]) -> list[str]:
    """The last character of an unspaced run is already in the pair before it."""
    return [
        word
        for before, word in pairwise(["", *words])
        if not (is_unspaced(word) and before[1:] == word)
    ]


def _nearest(word: str, index: WordIndex) -> str | None:
    """For a word that no record holds: a stem that it may be a misspelling or an inflection of."""
    from difflib import SequenceMatcher

    def likeness(stem: str) -> float:
        # Stems have lost their endings, so the word is also compared without its own.
        cuts = {word, word[: max(len(stem), len(word) - 3)]}
        return max(SequenceMatcher(None, stem, cut).ratio() for cut in cuts)

    stems = [s for s in index.stems_from(word[:2]) if len(s) > 4 and abs(len(s) - len(word)) < 4]
    best = max(stems, key=likeness, default=None)
    return best if best and likeness(best) >= _ALIKE else None

"""A question as weighted terms. Each is quoted, so nothing that a user types is query syntax."""

import math
import re
from itertools import pairwise
from typing import Final, NamedTuple

from lifecycle.search.inflections import beginnings, is_inflectable, rejoined
from lifecycle.search.synonyms import others_for
from lifecycle.search.word_index import WordIndex
from lifecycle.text.words import ASKING_WORDS, STOP_WORDS, is_unspaced, split

#: A long question is searched by its rarest words.
_MOST_TERMS: Final = 32
_MOST_WORDS: Final = 200
#: Past this many words, a text says enough without guesses at other spellings, which are slow.
_SHORT: Final = 16
_PREFIX_LETTERS: Final = 4
GUESS_WEIGHT: Final = 0.5
PAIR_WEIGHT: Final = 0.4
SYNONYM_WEIGHT: Final = 0.5
ASKING_WEIGHT: Final = 0.4
QUOTE_WEIGHT: Final = 2.0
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
    #: These add to a score but find nothing alone: pairs, quotations and words of asking.
    phrases: list[Term]
    #: How many of the question's words there are, found or not.
    asked: int

    @property
    def any_word(self) -> str:
        return " OR ".join(term.expression for term in self.words)


def terms_of(query: str, index: WordIndex) -> Terms:
    said = _without_run_ends(split(query)[:_MOST_WORDS])
    telling = list(dict.fromkeys([word for word in said if word not in STOP_WORDS] or said))
    weigher = _Weigher(index)
    words = [
        term for word in telling for term in weigher.word(word, is_short=len(telling) <= _SHORT)
    ]
    phrases = []
    pairs = [pair for pair in dict.fromkeys(pairwise(said)) if set(pair) <= set(telling)]
    for first, second in pairs[:_MOST_TERMS]:
        phrases += weigher.phrase(f'"{first} {second}"', PAIR_WEIGHT)
        # "data base" and "front-end" are also written as one word.
        words += weigher.phrase(f'"{first}{second}"', GUESS_WEIGHT)
    for quoted in _QUOTED.findall(query)[:_MOST_TERMS]:
        phrases += weigher.phrase(f'"{" ".join(split(quoted))}"', QUOTE_WEIGHT)
    for word in sorted(ASKING_WORDS.intersection(said).difference(telling)):
        phrases += weigher.phrase(f'"{word}"', ASKING_WEIGHT)
    words.sort(key=lambda term: -term.weight)
    return Terms(words[:_MOST_TERMS], phrases, len(telling))


class _Weigher:
    def __init__(self, index: WordIndex) -> None:
        self._index = index
        self._size = index.size()

    def phrase(self, expression: str, trust: float = 1.0) -> list[Term]:
        """Weighted by its rarity. Empty if no record holds it."""
        count = self._index.count(expression)
        rarity = math.log(1 + (self._size - count + 0.5) / (count + 0.5))
        return [Term(expression, count, trust * rarity)] if count else []

    def word(self, word: str, *, is_short: bool) -> list[Term]:
        if is_unspaced(word):
            return self.phrase(f'"{word}"' if word[1:] else f'"{word}"*')
        if not is_short:
            return self.phrase(f'"{word}"')
        found = self._in_any_form(word) if is_inflectable(word) else self._as_written(word)
        # A rare synonym of a common word says no more than the word does.
        most = sum(term.weight for term in found) * SYNONYM_WEIGHT or math.inf
        for other in others_for(word):
            terms = self.phrase(f'"{other}"', SYNONYM_WEIGHT)
            found += [term._replace(weight=min(term.weight, most)) for term in terms]
        if not found and _is_long(word) and (guess := _nearest(word, self._index)):
            return self.phrase(f'"{guess}"*', GUESS_WEIGHT)
        return found

    def _as_written(self, word: str) -> list[Term]:
        return self._with_longer(word, word if _is_long(word) else "")

    def _in_any_form(self, word: str) -> list[Term]:
        # The longest beginning that finds as many records as any does.
        stem = max(beginnings(word), key=lambda start: self._index.count(f'"{start}"*'))
        joined = [t for form in rejoined(word) for t in self.phrase(f'"{form}"', GUESS_WEIGHT)]
        return self._with_longer(word, stem) + joined

    def _with_longer(self, word: str, start: str) -> list[Term]:
        """The word, and the words that have this start, sharing its weight."""
        exact = self.phrase(f'"{word}"')
        longer = self.phrase(f'"{start}"*', GUESS_WEIGHT) if start else []
        if exact and longer and longer[0].holders > exact[0].holders:
            return [exact[0]._replace(weight=exact[0].weight * (1 - GUESS_WEIGHT)), *longer]
        return exact or longer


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

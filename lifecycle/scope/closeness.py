"""How close a file's terms are to a record's: one cosine for words, and one for pairs.

Rarity is all on the record's side, so a file is scored without knowing any other file.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import sqrt
from typing import Final

from lifecycle.codebase.terms import Terms

#: For each term, the records that have it, by number, each with the term's weight there.
Postings = Mapping[int, Sequence[tuple[int, float]]]

#: What a term is worth in a file that has it so many times.
_WORTH: Final = tuple(count**0.5 for count in range(256))
#: Added to the squared lengths, or a file of three words would be close to anything that has one.
_PADDING: Final = (60, 20)


def worth(count: int) -> float:
    return float(_WORTH[min(count, 255)])


def lengths(terms: Terms) -> tuple[float, float]:
    """Of a file's vector of words, and of its vector of pairs."""
    squares: list[float] = list(_PADDING)
    for (kind, count), times in Counter(zip(map((1).__and__, terms), terms.values())).items():  # noqa: B905
        squares[kind] += worth(count) ** 2 * times
    return sqrt(squares[0]), sqrt(squares[1])


def products(
    terms: Iterable[tuple[int, int]], postings: Postings
) -> tuple[dict[int, float], dict[int, float]]:
    """By record: the dot product for words, and that for pairs. Counts are at most 255."""
    sums: tuple[dict[int, float], dict[int, float]] = ({}, {})
    for term, count in terms:
        if term in postings:
            total, value = sums[term & 1], _WORTH[count]
            for record, weight in postings[term]:
                total[record] = total.get(record, 0.0) + value * weight
    return sums

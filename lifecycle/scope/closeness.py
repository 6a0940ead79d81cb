"""How close a file's terms are to a record's: one cosine for words, and one for pairs.

Rarity is all on the record's side, so a file is scored without knowing any other file.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from math import sqrt
from typing import Final

from lifecycle.codebase.terms import Terms

#: For each term, the records that have it, by number, each with the term's weight there.
Postings = Mapping[int, Sequence[tuple[int, float]]]

#: What a term is worth in a file that has it so many times.
_WORTH: Final = tuple(count**0.5 for count in range(256))
#: Added to the squared lengths, or a file of three words would be close to anything that has one.
_PADDING: Final = (60, 20)


def lengths(terms: Terms) -> tuple[float, float]:
    """Of a file's vector of words, and of its vector of pairs. A count is its worth, squared."""
    pairs = sum(compress(terms.values(), map((1).__and__, terms)))
    return sqrt(_PADDING[0] + sum(terms.values()) - pairs), sqrt(_PADDING[1] + pairs)


def vector_of(terms: Terms) -> str:
    """Each term's worth over its vector's length, as a JSON object for a query to join."""
    length = lengths(terms)
    entries = (f'"{t}":{_WORTH[min(n, 255)] / length[t & 1]:.4f}' for t, n in terms.items())
    return f"{{{','.join(entries)}}}"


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

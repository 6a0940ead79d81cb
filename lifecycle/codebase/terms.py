"""Code and prose as the same terms: stemmed words, and pairs of neighbouring words.

`ProblemMatcher`, `problem_matchers` and "problem matcher" all give the same three. A term is kept
as a checksum, which is odd for a pair, so an index of terms holds none of a file's text.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Final
from zlib import crc32

from detectors.words import STOP_WORDS, split, stem, word_lists, word_table

#: How often each term occurs.
Terms = dict[int, int]

#: A file shows what it is about long before this.
_MOST_CHARS: Final = 40_000
#: A word of the path counts as this many in the text.
_PATH_COUNT: Final = 24
_LONGEST_NAME: Final = 80
_MOST_REMEMBERED: Final = 200_000
_PART: Final = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+")
_MIXED_CASE: Final = r"\b(?=[A-Za-z]{4,16}\b)\w*?(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2})\w*"
_IN_NAMES: Final = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_SPACED: Final = bytes(byte if byte > 127 or byte in _IN_NAMES else 32 for byte in range(256))
_WORDS: Final = word_lists(Path(__file__).with_suffix(".txt"))
_KINDS: Final = word_table(_WORDS["kinds"])


class _TermsByName(dict[bytes, tuple[int, ...]]):
    """Names repeat, so each is split once. That is most of the speed of a first index."""

    def __missing__(self, name: bytes) -> tuple[int, ...]:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        stems = [stem(word).encode() for word in _words(name)]
        terms = self[name] = tuple(_terms(stems))
        return terms


_TERMS_BY_NAME: Final = _TermsByName()


def is_pair(term: int) -> bool:
    return bool(term & 1)


@cache
def common_terms() -> frozenset[int]:
    terms = prose_terms(" ".join(_WORDS["common"]))
    return frozenset(term for term, _ in terms if not is_pair(term))


def file_terms(path: str, text: str) -> Terms:
    """Pairs come from within one name, since neighbours in code are otherwise unrelated."""
    counts = Counter(name_terms(text))
    for term in path_terms(path):
        counts[term] += 2 if is_pair(term) else _PATH_COUNT
    return counts


def path_terms(path: str) -> set[int]:
    """Those of its folders and name, and of the tool or format that such a file belongs to."""
    stem, suffix = os.path.splitext(path)
    marks = (suffix.lower(), *os.path.basename(path).lower().split(".")[:1])
    kinds = (" ".join(_KINDS[mark]) for mark in marks if mark in _KINDS)
    return {term for text in (stem, *kinds) for term, _ in prose_terms(text)}


def whole_names(text: str) -> Iterator[tuple[int, str]]:
    """`RocksDB` and `GraphQL` as one word each, which is how paths and imports spell them."""
    for name in re.findall(_MIXED_CASE, text[:_MOST_CHARS]):
        yield _terms([stem(name.lower()).encode()])[0], name


def name_terms(text: str) -> Iterator[int]:
    """Each term as it occurs. Quicker than `prose_terms`, but with no pairs across a space."""
    return chain.from_iterable(map(_TERMS_BY_NAME.__getitem__, _names(text)))


def prose_terms(text: str) -> Iterator[tuple[int, str]]:
    """Each term as it occurs, with the words that it stands for."""
    words = [word for name in _names(text) for word in _words(name)]
    terms = _terms([stem(word).encode() for word in words])
    return zip(terms, [*words, *map(" ".join, pairwise(words))], strict=True)


def _names(text: str) -> list[bytes]:
    return text[:_MOST_CHARS].encode(errors="replace").translate(_SPACED).split()


def _words(name: bytes) -> list[str]:
    text = name.decode(errors="replace")
    if name.isalpha() and name[1:].islower():
        words = [text.lower()]
    elif not text.isascii():
        words = split(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    else:
        words = [part.lower() for part in _PART.findall(text)] if len(text) < _LONGEST_NAME else []
    return [word for word in words if len(word) > 1 and word not in STOP_WORDS]


def _terms(stems: list[bytes]) -> list[int]:
    """The words, and then the pairs."""
    pairs = [crc32(b" ".join(pair)) | 1 for pair in pairwise(stems)]
    return [crc32(each) & ~1 for each in stems] + pairs

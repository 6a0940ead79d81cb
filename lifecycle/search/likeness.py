"""The measure of "these two say the same": how much of one's telling words the other has."""

import re
from collections.abc import Set
from typing import Final

from lifecycle.text.stems import stem
from lifecycle.text.words import split

Terms = frozenset[str]

_FILLER: Final = frozenset(
    """a about adopt all also an and approach are as at be because been best but by can choice
    choose chose chosen d decide decided decision definitely did do does due for from go goes going
    gone have how i in instead is it its just let lets ll m now of ok okay on one option or our pick
    picked please prefer rather re s settle settled shall should since so t than that the their them
    then there think this to us use used uses using ve via want we went what when where which will
    with would yes""".split()  # noqa: SIM905
)
# They say what kind of thing is chosen, and so do not tell one subject from another.
_KINDS: Final = """database datastore db store storage engine framework library tool technology
    platform provider feature project keep put need"""
SPELLINGS: Final = {
    "postgres": "postgresql",
    "mongo": "mongodb",
    "k8s": "kubernetes",
    "golang": "go",
    "auth": "authentication",
}
_KIND_STEMS: Final = frozenset(map(stem, _KINDS.split()))
_READ_CHARS: Final = 600


def words_of(text: str) -> list[str]:
    found = re.findall(r"\w+[+#]*", text[:_READ_CHARS])
    # "Go" is a language, and "go" is filler.
    return ["golang" if w == "Go" and i else w.casefold() for i, w in enumerate(found)]


def terms_of(text: str) -> tuple[str, ...]:
    """The stems of the telling words, in order and once each."""
    words = words_of(text) if text.isascii() else split(text[:_READ_CHARS])
    stems = (stem(SPELLINGS.get(word, word)) for word in words if word not in _FILLER)
    return tuple(dict.fromkeys(each for each in stems if each not in _KIND_STEMS))


def share(terms: Set[str], within: Set[str], names: Set[str] = frozenset()) -> float:
    """How much of `terms` is in `within`, from 0 to 1. Those that are `names` weigh double."""
    found = terms & within
    return (len(found) + len(found & names)) / (len(terms) + len(terms & names) or 1)


def overlap(first: Set[str], second: Set[str]) -> float:
    """The share of all their terms that both have."""
    return share(first | second, first & second)

"""One stem for the forms of an English word. The search index has SQLite's own stemmer."""

import re
from functools import lru_cache
from typing import Final

_PLURAL: Final = re.compile(r"(?<=\w{2}[^aeiou])ies$|(?:(?<=[^sui])|(?<=api))s$")
_ENDING: Final = re.compile(r"(?<=\w{3})(?:ation|ating|ated|ate|y?ing|ied|y?ed|e|y)$")
_DOUBLED: Final = re.compile(r"(?<=\w{2})([bdgmnprt])\1$")
#: Names that only look like plurals.
_WHOLE: Final = frozenset({"https", "nats", "rails", "windows", "news"})


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """For a word in lower case: `caches`, `cached` and `caching` all give `cach`."""
    if word in _WHOLE or len(word) < 4:
        return word
    singular = _PLURAL.sub("", word)
    bare = _ENDING.sub("", singular)
    return _DOUBLED.sub(r"\1", bare) if singular.endswith(("ing", "ed")) else bare

"""The names of libraries and products in a phrase of English."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Final, NamedTuple

from lifecycle.rules.claims import Claim, Role
from lifecycle.rules.technologies import BROAD, VENDORS, is_everyday, key_of, known_keys
from lifecycle.text.words import STOP_WORDS

_TOKEN: Final = re.compile(r"`[^`]+`|[@.]?\w(?:[\w.+#/@:-]*[\w+#])?(?:'s)?|[^\w\s]")
_PACKAGE: Final = re.compile(r"@?[A-Za-z][\w+-]*(?:(?:[./\\]|::?)[\w+-]+)*")
#: Files, settings and functions, which are written as code too.
_NO_PACKAGE: Final = re.compile(
    r".*\.(?:md|rst|txt|json|ya?ml|toml|xml|sh|py|ts|tsx|go|rb|cs|tf|lock|cfg|ini|env|html)"
    r"|[A-Z0-9]+(?:_[A-Z0-9]+)+|[a-z]{2,}(?:[A-Z][a-z]+)+|[A-Z]+-?\d+|e\.g|i\.e|v?\d.*|.|.*'s"
)
_BEFORE: Final = """
    the a an any our its their this that using use usage of on old older existing legacy current
    previous plain raw vanilla both either all new direct directly remaining also just only
    deprecated unmaintained standard built-in builtin stdlib third-party hosted managed self-hosted
    dependency dependence library package crate gem module importing adding adopting introducing
"""
#: They say what kind of thing a name stands for: "the `requests` library".
_KINDS: Final = """
    library libraries lib package packages crate gem module framework dependency sdk client driver
    orm database db datastore store cache queue broker cluster server engine tool toolkit provider
    plugin image chart logger logging parser runner runtime format serialization serialisation
    backend stack http test testing message search web validation router matchers assertions
"""
_AFTER: Final = """
    entirely completely altogether directly anywhere anymore again here now everywhere only alone
    itself too either instead whatsoever
"""
_ENDS: Final = """
    for because since as in on at to with by from when where which that while so but if unless until
    due via through across within inside outside except is are was were will would has have had we
    may must should shall it and/or rather instead over than going any per after before throughout
"""
_ABSTRACT: Final = re.compile(r"[a-z]{3,}(?:tions?|sions?|ing|ments?|ity|ness|ly|ed|ances?|ences?)")
BEFORE: Final = frozenset(_BEFORE.split())
_KIND_WORDS: Final = frozenset(_KINDS.split())
_AFTER_WORDS: Final = frozenset(_AFTER.split())
_END_WORDS: Final = frozenset(_ENDS.split())
_SEPARATORS: Final = frozenset({",", "and", "or", "nor", "/", "&", "+"})
_MOST_WORDS: Final = 4


class Name(NamedTuple):
    text: str
    key: str
    #: Nothing but its place in the sentence says that it is a name: "replace requests with…".
    is_weak: bool = False


def tokens_of(text: str) -> list[str]:
    found = _TOKEN.findall(text)
    # `Redis/Memcached` is two names, and `gorilla/mux` one.
    return [
        part
        for token in found
        for part in (
            re.split("(/)", token) if re.fullmatch(r"[A-Z][^`]*/[A-Z].*", token) else [token]
        )
    ]


def listed_names(tokens: list[str]) -> tuple[list[Name], int]:
    """The names that open the tokens, as in "the `a` library, B or c for…", and where they end."""
    names: list[Name] = []
    start = 0
    while True:
        end = start
        while end < len(tokens) and tokens[end].lower() in BEFORE:
            end += 1
        while end < len(tokens) and _is_in_phrase(tokens[end]):
            end += 1
        name = phrase_name(tokens[start:end])
        following = tokens[end].lower() if end < len(tokens) else ""
        # After "and", a new clause may start: "drop A and B takes over".
        is_subject = bool(names) and following in ("is", "are", "was", "will", "has", "would")
        is_plain = name and name.is_weak and name.key not in known_keys()
        if name and not is_subject and not (is_plain and names and not names[0].is_weak):
            names.append(name)
        if following not in _SEPARATORS or not name:
            is_a_kind = all(n.is_weak or {n.key, n.key.removesuffix("s")} & BROAD for n in names)
            examples, count = _examples(tokens[end:]) if is_a_kind else ([], 0)
            return (examples, end + count) if examples else (names, end)
        start = end + 1 + (tokens[end + 1 : end + 2] in (["and"], ["or"]))


def _examples(tokens: list[str]) -> tuple[list[Name], int]:
    """After "an ORM": those in "such as A or B", "like A" or "(A, B)"."""
    for opening in (["such", "as"], ["like"], ["(", "e.g", ".", ","], ["(", "e.g", "."], ["("]):
        for skipped in (0, 1) if tokens[:1] in ([","], ["("]) else (0,):
            if tokens[skipped : skipped + len(opening)] == opening:
                found, count = listed_names(tokens[skipped + len(opening) :])
                named = [each for each in found if not each.is_weak or each.key in known_keys()]
                return named, skipped + len(opening) + count
    return [], 0


def _is_in_phrase(token: str) -> bool:
    word = token.lower()
    is_word = token[0] == "`" or any(map(str.isalnum, token))
    return is_word and word not in _END_WORDS | _SEPARATORS and word not in ("such", "like")


def phrase_name(tokens: list[str]) -> Name | None:
    """The name that a whole noun phrase stands for. "The Redis password" is not Redis."""
    start, end = 0, len(tokens)
    while start < end - 1 and tokens[start].lower() in BEFORE:
        start += 1
    start += start < end - 1 and tokens[start].endswith("'s")
    has_kind = False
    while end > start + 1 and (
        (word := tokens[end - 1].lower()) in _AFTER_WORDS
        or word in _KIND_WORDS
        or word[0].isdigit()
    ):
        # "React Router" and "Entity Framework" are names to the end.
        if (
            word in _KIND_WORDS
            and tokens[end - 1][0].isupper()
            and word not in ("library", "database")
        ):
            break
        has_kind = has_kind or word in ("library", "package", "crate", "gem", "module")
        end -= 1
    core = tokens[start:end]
    if not core or len(core) > _MOST_WORDS:
        return None
    if all(map(is_name, core)):
        return _name(core)
    has_article = any(token.lower() in ("the", "a", "an", "any", "our") for token in tokens[:start])
    return _name(core, is_weak=True) if len(core) == 1 and (has_kind or not has_article) else None


def names_within(tokens: list[str]) -> Iterator[Name]:
    """Every run of tokens that looks like a name, and each known technology in such a run."""
    for position, (is_run, run) in enumerate(groupby(tokens, is_name)):
        words = list(run) if is_run else []
        # Any word has a capital at the start of a sentence.
        is_plain = not position and len(words) == 1 and not is_distinctive(words[0])
        inner = [[w] for w in words if len(words) > 1 and (w[0] == "`" or is_well_known(w))]
        for each in (words, *inner):
            if 0 < len(each) <= _MOST_WORDS and not is_plain and (name := _name(each)):
                yield name


def is_well_known(word: str) -> bool:
    key = key_of(word)
    return key in known_keys() and not is_everyday(key)


def is_distinctive(text: str) -> bool:
    """Whether no ordinary word is written so: `MkDocs`, `draw.io`, `log4j`, or code."""
    is_odd = re.fullmatch(r"`.*|@.*|\S*(?:[a-z][A-Z\d]|[a-z]\.[a-z]|[A-Z]{2}[a-z]{2})\S*", text)
    return bool(is_odd) or key_of(text) in known_keys()


def looks_like_a_product(name: Name) -> bool:
    """Not an acronym, an identifier, or ordinary words with capitals."""
    first, *others = name.text.split()
    if name.key in known_keys() or (others and key_of(first) in known_keys() | VENDORS):
        return len(others) < 2
    is_other = name.is_weak or first.isupper() or re.search(r"_|^[A-Z].*[-/]", first)
    return not others and not is_other and not is_abstract(first)


def is_abstract(word: str) -> bool:
    return bool(_ABSTRACT.fullmatch(word.lower()))


def is_name(token: str) -> bool:
    """By its looks alone: code, a capital, inner punctuation, or a well-known name."""
    if token[0] == "`":
        return True
    word = token.lower()
    if word in STOP_WORDS or word in BEFORE or not token[-1].isalnum():
        return False
    if token != word or re.search(r"[a-z][./]\w|[a-z]\d|^@", token):
        return True
    return is_well_known(token)


def _name(tokens: list[str], is_weak: bool = False) -> Name | None:
    words = [token.strip("`") for token in tokens]
    words[0] = re.sub(r"(?<=\w)[@=<>~^]+\d.*|\[.*\]$", "", words[0])
    text = " ".join(words)
    key = key_of(text)
    if not key or not all(_PACKAGE.fullmatch(word) or word in (".NET", "C#") for word in words):
        return None
    if key not in known_keys():
        is_plain = is_weak and (text.lower() in STOP_WORDS or is_abstract(text))
        if is_plain or _NO_PACKAGE.fullmatch(text) or (is_weak and key in BROAD | _KIND_WORDS):
            return None
    return Name(text, key, is_weak)


def claim_about(name: Name, role: Role, quote: str, *, is_sure: bool = True) -> Claim:
    is_weak = (name.is_weak or not is_sure) and not is_well_known(name.text)
    return Claim(name.key, role, name.text, quote, is_weak, not is_sure)

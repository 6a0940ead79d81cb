"""Text as comparable words and stems: one spelling for every case, accent and width."""

import re
import unicodedata
from functools import lru_cache
from itertools import filterfalse
from pathlib import Path
from typing import Final

from Stemmer import Stemmer

#: Marks count as letters, or the words of Indic scripts would fall apart at each vowel.
TOKENIZER: Final = "tokenize = \"porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'\""

# Patterns that only other scripts need stay uncompiled until one is met.
ACCENTS: Final = "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0640\u00ad\u200c\u200d\ufe00-\ufe0f]"
# Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul, whose particles are joined to its words.
UNSPACED: Final = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\U00020000-\U0003134f]+"
)
PLAIN_LETTERS: Final = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# It starts with the sign, and then looks behind, so that `re` can skip to the signs.
_SIGNED_NAME: Final = re.compile(r"\+(?<=[a-z]\+)\+|#(?<=\b[a-z]#)(?![a-z])")
_HUMP: Final = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ASCII_WORD: Final = re.compile(r"[A-Za-z0-9]+")

_FUNCTION_WORDS: Final = """
    a about after all also am an and any anything are aren as at be because been before being both
    but by can could d did didn do does doesn doing don each either else ever for from had has have
    having he her here him his how i if in instead into is isn it its just ll m many may me might
    much must my no nor not of on onto or our ours over rather re s shall she should so some
    something such t than that the their them then there these they this those to upon us ve versus
    very vs was wasn we were what whats when where whether which while who whom whose why will with
    would you your
    aber auf das dass dem den der des die ein eine einem einen einer es fur haben im ist mit nicht
    oder sich sind statt und von warum welche welchen welcher welches werden weshalb wie wieso wir
    wird wurde zu zum zur
    avec avons dans de du est et la le les nous pour pourquoi que quel quelle qui une
    como con cual del el en las los para por porque una
"""
_ASKING: Final = """
    adopt adopted adr adrs choice choose chose chosen decide decided decision decisions pick
    picked reason reasons use used uses using went
"""
#: These mostly say that a decision is wanted, which is true of every record.
ASKING_WORDS: Final = frozenset(_ASKING.split())
STOP_WORDS: Final = frozenset(_FUNCTION_WORDS.split()) | ASKING_WORDS
#: Names that only look like plurals.
_WHOLE: Final = frozenset({"https", "nats", "rails", "windows", "news"})
_STEMMER: Final = Stemmer("porter", 0)


def searchable(text: str) -> str:
    """What the index is given. Stemming is left to its tokenizer."""
    if text.isascii():
        text = text.lower()
    else:
        bare = re.sub(ACCENTS, "", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", bare).translate(PLAIN_LETTERS)
        text = re.sub(UNSPACED, _pairs, text.encode(errors="replace").decode())
    if "+" in text or "#" in text:
        text = _SIGNED_NAME.sub(lambda sign: "sharp " if sign[0] == "#" else "plusplus ", text)
    return text.replace("\0", " ")


def with_name_parts(text: str) -> str:
    """As `searchable`, followed by the parts of names such as `OrderService`."""
    # Nearly every word is in lower or title case, and is passed over without a step in Python.
    unusual = " ".join(filterfalse(str.istitle, filterfalse(str.islower, text.split())))
    mixed = {word for word in _ASCII_WORD.findall(unusual) if not word[1:].islower()}
    parts = sorted(apart for word in mixed if (apart := _HUMP.sub(" ", word)) != word)
    return f"{searchable(text)}\n{' '.join(parts).lower()}"


def split(text: str) -> list[str]:
    """The words that the index would see, unstemmed. They hold no quote and no operator."""
    text = searchable(text)
    if text.isascii():
        return _ASCII_WORD.findall(text)
    return "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text).split()


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(UNSPACED, word))


def _pairs(run: re.Match[str]) -> str:
    """Overlapping pairs of characters stand in for words, where no spaces mark them."""
    return f" {' '.join(run[0][at : at + 2] for at in range(len(run[0])))} "


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The Porter stem of a word in lower case, as the search index has it."""
    return word if word in _WHOLE or len(word) < 4 else str(_STEMMER.stemWord(word))


def word_lists(file: Path) -> dict[str, list[str]]:
    """The words under each `[heading]` of a data file. A line that starts with `#` is a comment."""
    lines = (line for line in file.read_text("utf-8").split("\n") if not line.startswith("#"))
    sections = (each.partition("]") for each in "\n".join(lines).split("\n[")[1:])
    return {heading: words.split() for heading, _, words in sections}


def word_table(entries: list[str]) -> dict[str, tuple[str, ...]]:
    """From the entries of a list that are written `key=value,value`."""
    return {key: tuple(values.split(",")) for key, values in (e.split("=") for e in entries)}

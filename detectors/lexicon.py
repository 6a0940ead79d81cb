"""Finds known phrases, as whole words, and says what kind each is."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from detectors.technologies import technologies
from detectors.text import words

DATA_FOLDER = Path(__file__).parent / "data"
_CUES = "cues.txt"

WEIGHTY_TOPICS = frozenset(
    {"technology", "structure", "data", "contract", "security", "delivery", "quality", "dependency"}
)
LIGHT_TOPICS = frozenset({"appearance", "wording", "local_code", "repair", "workflow"})
# The kinds of the phrases that a project adds in its settings.
PROJECT_CUE = "project_cue"
PROJECT_TOPIC = "project_topic"


class Mention(NamedTuple):
    """A known phrase, and the position of its first word."""

    kind: str
    phrase: str
    position: int


class Lexicon:
    """The built-in phrases, with a project's own cues and topics."""

    def __init__(self, cues: Sequence[str], topics: Sequence[str], files: Sequence[str]) -> None:
        self._kinds: dict[str, tuple[str, ...]] = {}
        self._longest_from: dict[str, int] = {}
        for technology in technologies() if _CUES in files else ():
            # "Go" and "Solid" are ordinary words in lower case, unlike their other spellings.
            names = technology.names[technology.name in ("Go", "Solid") :]
            for name in names if technology.family else ():
                self._add("technology", name, with_plural=True)
        for file in files:
            for kind, phrase in _entries(file):
                self._add(kind, phrase, with_plural=file != _CUES)
        for phrase in cues:
            self._add(PROJECT_CUE, phrase, with_plural=False)
        for phrase in topics:
            self._add(PROJECT_TOPIC, phrase, with_plural=True)

    def _add(self, kind: str, phrase: str, *, with_plural: bool) -> None:
        # Hooks build this on every call, and most phrases are already plain words.
        is_plain = phrase.isascii() and phrase.islower() and phrase.replace(" ", "").isalpha()
        phrase_words = phrase.split() if is_plain else words(phrase)
        key = " ".join(phrase_words)
        plural = f"{key}es" if key.endswith(("s", "ch", "x")) else f"{key}s"
        for form in (key, plural) if with_plural else (key,):
            if kind not in (kinds := self._kinds.get(form, ())):
                self._kinds[form] = (*kinds, kind)
        if len(phrase_words) > self._longest_from.get(phrase_words[0], 1):
            self._longest_from[phrase_words[0]] = len(phrase_words)

    def mentions(self, text_words: Sequence[str]) -> list[Mention]:
        """Phrases from left to right. One that lies wholly inside another is not reported."""
        found: list[Mention] = []
        covered_to = 0
        for start, word in enumerate(text_words):
            longest_end = min(start + self._longest_from.get(word, 1), len(text_words))
            for end in range(longest_end, max(start, covered_to), -1):
                phrase = " ".join(text_words[start:end])
                if kinds := self._kinds.get(phrase):
                    found += (Mention(kind, phrase, start) for kind in kinds)
                    covered_to = end
                    break
        return found

    def kinds_in(self, text: str) -> set[str]:
        return {mention.kind for mention in self.mentions(words(text))}


_shared_lexicon = lru_cache(maxsize=8)(Lexicon)


def load_lexicon(
    cues: tuple[str, ...] = (),
    topics: tuple[str, ...] = (),
    files: tuple[str, ...] = (_CUES, "topics.txt"),
) -> Lexicon:
    """The lexicon for these additions, built once."""
    return _shared_lexicon(cues, topics, files)


def _entries(file_name: str) -> Iterator[tuple[str, str]]:
    kind = ""
    for line in (DATA_FOLDER / file_name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            yield from ((kind, phrase) for phrase in line.split(", "))

"""Other forms of a word in the scripts that the English stemmer cannot help with."""

import re
from typing import Final

_SHORTEST_STEM: Final = 3
_LONGEST_ENDING: Final = 3
#: Arabic and Hebrew join the article, "and" and some prepositions to the next word. Longest first.
_JOINED: Final = {
    "[\u0621-\u064a]": "وال بال فال كال لل ال و ب ل".split(),  # noqa: SIM905
    "[\u05d0-\u05ea]": "וה שה מה ה ו ב ל מ ש".split(),  # noqa: SIM905
}
LAST_LATIN: Final = "\u024f"


def is_inflectable(word: str) -> bool:
    return len(word) >= _SHORTEST_STEM and word[0] > LAST_LATIN


def beginnings(word: str) -> list[str]:
    """The word without more and more of its ending. At least three fifths of it stay."""
    shortest = max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING, (len(word) * 3 + 4) // 5)
    return [word[:length] for length in range(len(word), shortest - 1, -1)]


def rejoined(word: str) -> list[str]:
    """The word with other particles joined to its front, or with none."""
    particles = next((each for script, each in _JOINED.items() if re.match(script, word)), [])
    bare = [word.removeprefix(particle) for particle in particles if word.startswith(particle)]
    stems = [stem for stem in (word, *bare[:1]) if len(stem) >= _SHORTEST_STEM]
    return sorted({particle + stem for stem in stems for particle in ("", *particles)} - {word})

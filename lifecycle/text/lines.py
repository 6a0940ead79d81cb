"""Other people's text on one line: flattened, shortened and counted."""

import re
import unicodedata
from typing import Final

_UNPRINTABLE: Final = re.compile(
    "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)


def one_line(text: str) -> str:
    """With single spaces, and without control characters."""
    return unicodedata.normalize("NFC", " ".join(_UNPRINTABLE.sub(" ", text).split()))


def shorten(text: str, most: int = 300) -> str:
    """On one line, cut at a word where it is longer than `most` characters."""
    line = one_line(text[: most * 4])
    if len(line) <= most:
        return line
    cut = line[: max(most - 1, 0)]
    return f"{cut.rpartition(' ')[0] if ' ' in cut[most // 2 :] else cut}…"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"

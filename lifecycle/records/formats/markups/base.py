"""What the rest of the package needs to know about a markup."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence

from lifecycle.text.markdown import Outline


class Markup(ABC):
    suffix: str
    #: What opens and closes a one-line comment, and a code span.
    comment_marks: tuple[str, str]
    code_marks: tuple[str, str]
    #: Finds what would not show as itself in running text.
    active_text: re.Pattern[str]
    #: Finds the marker of a list item that is not nested.
    item_marker: re.Pattern[str]
    #: How a link target or a footnote starts, and the pattern of its first line.
    definition_opener: tuple[str, ...]
    definition: str

    @abstractmethod
    def scan(self, lines: Sequence[str], start: int = 0) -> Outline:
        """Find headings, code and comments from line `start` on, in linear time."""

    @abstractmethod
    def heading(self, text: str, level: int, peers: Sequence[Sequence[str]] = ()) -> list[str]:
        """`peers` holds the lines of one of the file's headings for each level, from the top."""

    @abstractmethod
    def link(self, label: str, address: str) -> str: ...

    @abstractmethod
    def code_block(self, lines: Sequence[str]) -> list[str]: ...

    def code(self, text: str) -> str:
        return text.join(self.code_marks)

    def comment(self, text: str) -> str:
        return text.join(self.comment_marks)


def width_of(text: str) -> int:
    """How long the rule under a heading must be."""
    return max(3, sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text.rstrip()))

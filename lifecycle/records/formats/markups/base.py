"""What the rest of the package needs to know about a markup."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Heading(NamedTuple):
    level: int
    text: str
    #: Where the text is.
    line: int
    column: int
    #: The lines that it takes up, with any overline and underline.
    start: int
    end: int


@dataclass
class Outline:
    #: The lines, with code emptied and comments blanked, so that columns still match.
    prose: list[str]
    headings: list[Heading] = field(default_factory=list)
    code: set[int] = field(default_factory=set)
    #: The line that would close a block left open at the end, and where that block began.
    closer: str = ""
    open_from: int = 0

    def hide_code(self, start: int, end: int) -> None:
        self.code.update(range(start, end))
        self.prose[start:end] = [""] * (end - start)

    def hide_block(self, start: int, closing: int | None, closer: str) -> int:
        """Hide a delimited block, and give the line after it."""
        if closing is None:
            self.closer, self.open_from = closer, start
        end = len(self.prose) if closing is None else closing + 1
        self.hide_code(start, end)
        return end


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


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def width_of(text: str) -> int:
    """How long the rule under a heading must be."""
    return max(3, sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text.rstrip()))


def blanked(line: str, start: int, end: int) -> str:
    return line[:start] + " " * (end - start) + line[end:]

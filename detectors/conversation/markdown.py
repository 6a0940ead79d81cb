"""An agent's Markdown, line by line. A full parser would cost a hook more than all the rest."""

import re
from typing import NamedTuple

from detectors.text import capitalised, plain, sentences, unmarked, without_code

_HEADING = r"#{1,6} +(.+)|\*\*([^*]{2,60}?):?\*\*:?$"
#: "**Problem:** text" is a section on one line.
_RUN_IN_HEADING = r"\*\*([A-Z][a-z]+(?: [a-z]+)?)(?::\*\*|\*\*:) +(.+)"
_LONGEST_LINE = 2_000


class Section(NamedTuple):
    heading: str
    lines: list[str]

    def prose(self) -> list[str]:
        """Its sentences, without tables, rules and markup."""
        text = "\n".join(line for line in self.lines if not line.startswith(("|", "---")))
        return sentences(plain(text))


def lines_of(markdown: str) -> list[str]:
    """The lines outside code blocks that are not empty. Their indentation is kept."""
    lines = without_code(markdown).split("\n")
    return [line[:_LONGEST_LINE].rstrip() for line in lines if line.strip()]


def sections(markdown: str, *, run_in: bool = False) -> list[Section]:
    """The text before any heading, then each heading or line in bold with the text under it."""
    found = [Section("", [])]
    for line in lines_of(markdown):
        if heading := re.match(_HEADING, line):
            found.append(Section(unmarked(heading[1] or heading[2]), []))
        elif run_in and (heading := re.match(_RUN_IN_HEADING, line)):
            found.append(Section(heading[1], [heading[2]]))
        else:
            found[-1].lines.append(line)
    return found


def prose_of(markdown: str) -> list[str]:
    return [sentence for section in sections(markdown) for sentence in section.prose()]


def opening(prose: list[str], most: int = 500) -> str:
    """As many whole sentences as fit, as one paragraph that does not end by announcing a list."""
    kept: list[str] = []
    for sentence in prose:
        if kept and sum(map(len, kept)) + len(sentence) > most:
            break
        kept.append(sentence if sentence.endswith((".", ":", "?", "!")) else f"{sentence}.")
    while len(kept) > 1 and kept[-1].endswith(":"):
        kept.pop()
    return capitalised(" ".join(kept).rstrip(":"))

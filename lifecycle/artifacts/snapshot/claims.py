"""What a hand-kept file, in OCTAVE or Markdown, says about pull requests and records."""

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from lifecycle.text.markdown import scan

_PULL: Final = re.compile(
    r"(?:\b(?:PR|pull request)[ :\"-]{0,4}#?|/pull/|(?<![\w&/])#)(\d{1,9})\b", re.IGNORECASE
)
_OTHER_NUMBER: Final = re.compile(
    r"\b(?:issue|phase|step|task|item|epic|ticket|bug|ADR)s?:* ?#\d+", re.IGNORECASE
)
_RECORD: Final = re.compile(r"\bADR[ #-]{0,2}(\d{1,9})\b", re.IGNORECASE)
_FILE_NAME: Final = re.compile(r"(?<![\w.-])[\w.-]{1,200}\.(?:md|rst|adoc)\b")
_CLAUSE_END: Final = re.compile(r"[,;]|\. ")
_PAST: Final = re.compile(
    r"\b(?:was|were|previously|formerly|no longer|not|no) (?:pending|block\w+|waiting|in review)",
    re.IGNORECASE,
)
_UNMERGED: Final = re.compile(
    r"\b(?:unmerged|(?:not|not yet|to be|until|once)(?: \S+){0,3}? (?:merged|landed|done))\b",
    re.IGNORECASE,
)
_SETTLED: Final = re.compile(
    r"\b(?:merged|landed|shipped|done|completed?|resolved|closed|unblocked)\b|\[x\]|✅",
    re.IGNORECASE,
)
_WAITING: Final = re.compile(
    r"\b(?:pending|blocked|blockers?|a?waiting|in[ -]progress|(?:in|under|needs|for) review|wip"
    r"|on hold|(?:is|still) (?:open|draft)|open (?:PRs?|pull requests?))\b"
    r"|[:(|] ?\"?(?:open|draft)\"? ?(?:$|[)|,\[])|\[ \]",
    re.IGNORECASE,
)
_RETIRED: Final = re.compile(
    r"\b(?:super[sc]ede[sd]|deprecated|rejected|replace[sd]|retired|obsolete)\b", re.IGNORECASE
)
_STATUS_FIELD: Final = re.compile(r"[\s*-]*(?:status|state)\**:", re.IGNORECASE)
_FIELD: Final = re.compile(r"[\s*-]*(?:PR|pull request)\**:", re.IGNORECASE)
_NEARBY_LINES: Final = 12
_MAX_LINE_CHARS: Final = 2000


class Line(NamedTuple):
    number: int
    text: str
    #: With spaces for underscores, which OCTAVE joins its words with.
    words: str
    #: Headings are shallower than all other lines.
    depth: int
    parent: "Line | None"

    def lineage(self) -> Iterator["Line"]:
        line: Line | None = self
        while line:
            yield line
            line = line.parent


def outline(text: str) -> list[Line]:
    """The lines that are not blank, each under its heading, key or list item."""
    lines: list[Line] = []
    texts = [whole[:_MAX_LINE_CHARS].expandtabs(4) for whole in text.split("\n")]
    levels = {heading.line + 1: heading.level for heading in scan(texts).headings}
    for number, raw in enumerate(texts, 1):
        if raw.strip():
            depth = levels[number] - 7 if number in levels else len(raw) - len(raw.lstrip())
            above = lines[-1].lineage() if lines else iter(())
            parent = next((line for line in above if line.depth < depth), None)
            lines.append(Line(number, raw, " ".join(raw.replace("_", " ").split()), depth, parent))
    return lines


def waiting_pulls(lines: list[Line]) -> Iterator[tuple[Line, int]]:
    """Each pull request that is spoken of as not yet merged. The nearest words decide."""
    for at, line in enumerate(lines):
        numbers: dict[int, None] = {}
        for clause in _CLAUSE_END.split(line.words):
            if found := _PULL.findall(_OTHER_NUMBER.sub("", clause)):
                around = (above.words for above in line.lineage())
                contexts = (clause, next(around), _status_of(lines, at), *around)
                if next((s for s in map(_is_waiting, contexts) if s is not None), False):
                    numbers |= dict.fromkeys(map(int, found))
        yield from ((line, number) for number in numbers)


def cited_records(lines: list[Line]) -> Iterator[tuple[Line, int | str]]:
    """Records named by number or file, except where the text itself says that they are retired."""
    for at, line in enumerate(lines):
        cited = [*map(int, _RECORD.findall(line.words)), *_FILE_NAME.findall(line.text)]
        if cited:
            contexts = (_status_of(lines, at), *(above.words for above in line.lineage()))
            if not any(map(_RETIRED.search, contexts)):
                yield from ((line, name) for name in cited)


def _is_waiting(words: str) -> bool | None:
    present = _PAST.sub("resolved", words)
    if _UNMERGED.search(present):
        return True
    if _SETTLED.search(present):
        return False
    return True if _WAITING.search(present) else None


def _status_of(lines: list[Line], at: int) -> str:
    """The `STATUS::` under this line, or beside it if the line is a block's `PR::` field."""
    line = lines[at]
    owner = line.parent if _FIELD.match(line.words) else line
    nearby = lines[max(at - _NEARBY_LINES, 0) : at + _NEARBY_LINES]
    return next((n.words for n in nearby if n.parent is owner and _STATUS_FIELD.match(n.words)), "")

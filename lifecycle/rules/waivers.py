"""Comments that let one line break a record's rules: `# adrl: allow ADR-0007 the SDK needs it`."""

import re
from typing import Final, NamedTuple

from lifecycle.rules.uses import CodeFile, Use

_WAIVER: Final = (
    r"(?i)\badrl[:-] ?(?:allow|waive|ignore)s?:? +((?:[\w.-]+:)?(?:ADR )?[\w./-]*\w)[\s:,–—-]*(.*)"
)
_CLOSER: Final = r'\s*(?:\*/|-->|-\}|",?\s*$).*'
_COMMENT_MARK: Final = r"(?:^|\s)(?:#|//|/\*|--|;)|<!--"


class Waiver(NamedTuple):
    #: The record, as the comment names it.
    record: str
    #: Empty if none is given, and then nothing is waived.
    reason: str
    #: The line that it waives.
    line: int


def waivers_for(file: CodeFile, use: Use) -> list[Waiver]:
    """Those at the end of the use's line, or alone on the lines above it."""
    if "adrl" not in file.text:
        return []
    if file.path.endswith(".json"):
        # JSON has no comments, so any string in the file will do, if it names the package.
        named = (line for line in file.lines if use.name in line.partition("adrl")[2])
        return [waiver for line in named for waiver in _read(line, use.line)]
    comments = _comments(file)
    found = _read(comments.get(use.line, ""), use.line)
    above = use.line - 1
    while above in comments and _is_alone(file.lines[above - 1], comments[above]):
        found += _read(comments[above], use.line)
        above -= 1
    return found


def _is_alone(line: str, comment: str) -> bool:
    return line.strip() == comment.strip()


def _read(comment: str, line: int) -> list[Waiver]:
    found = re.search(_WAIVER, comment)
    if not found:
        return []
    reason = re.sub(_CLOSER, "", found[2]).strip()
    return [Waiver(found[1], reason if re.search(r"\w", reason) else "", line)]


def _comments(file: CodeFile) -> dict[int, str]:
    """The part of each line that is a comment."""
    if file.syntax is None:
        marks = ((n, re.search(_COMMENT_MARK, line)) for n, line in enumerate(file.lines, 1))
        return {n: mark.string[mark.start() :] for n, mark in marks if mark}
    found = {}
    for node in file.syntax.comments():
        for number, text in enumerate(
            node.text().rstrip().split("\n"), node.range().start.line + 1
        ):
            found[number] = text
    return found

"""Y-statements: "In the context of A, facing B, we decided for C and neglected D, to achieve E"."""

import re
from typing import Final, NamedTuple

_OPENING: Final = re.compile(r"[\W_]{0,9}in the context of\b", re.IGNORECASE)
# Few records need these, so they are compiled on first use.
_MARKS: Final = r"(?m)^[ >]*(?:[-*+] +)?|\*\*?|(?<!\w)_+|_+(?!\w)|<br ?/?>|\\$"
_CLAUSES: Final = (
    r"(?is)(?P<context>in the context of\b.+?)[\s,;]+"
    r"(?P<decision>(?:we|the team|it was) (?:have )?(?:decided?|chose|chosen|opted)\b.+?)"
    r"(?:[\s,;]+(?:and |but )?(?:we )?(?:decided )?"
    r"(?:neglect(?:ed|ing)|(?:(?<=and )|(?<=decided ))(?:against|not)|reject(?:ed|ing)|discarded)"
    r":?\s+(?P<neglected>.+?))?"
    r"(?:[\s,;]+(?P<rationale>(?:in order )?to achieve\b.+?))?"
    r"(?:[\s,;]+(?:and )?accepting(?: that)?:?\s+(?P<accepted>.+?))?[\s,;.]*"
)
_CLAUSE_START: Final = (
    r"(?i)[\W_]*(?:facing|we |and |but |neglect|to achieve|in order|accepting|because)"
)
_MOST_LINES: Final = 60
_LONGEST: Final = 3000


class YStatement(NamedTuple):
    lines: range
    context: str
    decision: str
    rationale: str
    alternatives_considered: list[str]
    consequences: list[str]


def find_y_statement(prose: list[str]) -> YStatement | None:
    """The first one in the lines. Its clauses may each be a paragraph or a list item."""
    openings = (at for at, line in enumerate(prose) if "ontext of" in line and _OPENING.match(line))
    if (start := next(openings, None)) is None:
        return None
    end = start + 1
    for at in range(end, min(len(prose), start + _MOST_LINES)):
        line = prose[at]
        if not line.strip():
            continue
        is_open = at == end or re.search(r"[:,][*_ ]*$|(?:\*\*|__) *$", prose[end - 1][-9:])
        if line[0] in "#=" or not (is_open or re.match(_CLAUSE_START, line[:40])):
            break
        end = at + 1
    text = "\n".join(prose[start:end])[:_LONGEST]
    found = re.fullmatch(_CLAUSES, " ".join(re.sub(_MARKS, "", text).split()).lstrip('"“'))
    if not found:
        return None
    neglected = re.split(r"[,;] (?:and |or )?(?![^()]*\))", found["neglected"] or "")
    return YStatement(
        range(start, end),
        _sentence(found["context"]),
        _sentence(found["decision"]),
        _sentence(found["rationale"] or ""),
        [option for option in neglected if option],
        [_sentence(found["accepted"])] if found["accepted"] else [],
    )


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:].rstrip('.')}." if clause else ""

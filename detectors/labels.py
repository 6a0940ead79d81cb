"""Decisions that Markdown labels with `Decision:`, `Rationale:` and the like, in any markup.

It reads line by line, since a full parser would cost a hook more than all the rest.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from detectors.results import Draft
from detectors.text import normalised, without_code

_LABELS = {
    "decision": r"(?:final |design |architectur(?:e|al) )?decision(?: made| #?\d{1,3})?"
    r"|chose(?:n(?: approach| option)?)?",
    "rationale": r"(?:decision )?rationale|reason(?:s|ing)?|why|justification",
    "alternatives": r"(?:rejected )?alternatives?(?: considered| rejected| evaluated)?"
    r"(?: (?:and|&) rejected)?|options (?:considered|evaluated)",
    "context": r"context|background|(?:research )?question|problem",
    "consequences": r"consequences?|implications|trade-?offs",
    "status": r"status",
}
_LABEL = (
    "(?i)[*_]?(?:"
    + "|".join(f"(?P<{name}>{words})" for name, words in _LABELS.items())
    + r")[*_]?(?:\s?[:：][*_]?\s*|\s[-–—]\s|$)"
)
_ANY_LABEL = r"[A-Z][\w /-]{0,30}[:：](?:\s|$)"
_MARKER = r"(?:(?P<heading>#{1,6})|(?P<indent> *)(?:[-*+•]|\d{1,3}[.)])) +(?:\[[ xX]\] )?"
#: Code spans are matched first and kept, so that the stars of `src/**` survive.
_BOLD = r"(`[^`]*`)|(?<![/*])\*\*(?=[^\s/])|(?<=[^\s/])\*\*|^__|__(?=:)|(?<=:)__|[✅⭐]"
_NUMBERING = r"(?i)^(?:[a-z]+[ -]?#?)?\d{1,3}(?:\.\d{1,3})*(?:[.:)]|\s[-–—]|(?<=\.\d))\s+"
_UNDECIDED = r"(?i)\[[^\]]*\]$|\{.*\}$|\W*$|(?:tbd|todo|pending|n/a|none)\W*$|.*NEEDS CLARIFICATION"
_GIVEN_UP = r"(?i)\W*(?:rejected|superseded|withdrawn|deprecated)"
_LONGEST_LINE = 2_000


class Line(NamedTuple):
    """A heading, paragraph, list item or table row, without its markup."""

    text: str
    #: How many lists it is inside. For a heading, its level less 7, so that what follows is deeper.
    depth: int = 0
    cells: tuple[str, ...] = ()

    @property
    def is_heading(self) -> bool:
        return self.depth < 0


def lines_of(markdown: str) -> list[Line]:
    """The text outside code blocks and comments. A line that opens with a label stands alone."""
    found: list[Line] = []
    is_open = False
    prose = re.sub(r"(?s)<!--.*?(?:-->|$)", "", without_code(normalised(markdown)))
    for line in prose.expandtabs(4).split("\n"):
        marker = re.match(_MARKER, line)
        text = line[marker.end() if marker else 0 :][:_LONGEST_LINE]
        text = " ".join(re.sub(_BOLD, lambda bold: bold[1] or "", text).split())
        if marker and marker["heading"]:
            found.append(Line(re.sub(_NUMBERING, "", text), len(marker["heading"]) - 7))
        elif marker:
            found.append(Line(text, 1 + len(marker["indent"]) // 2))
        elif not text.strip("|-: *_="):
            text = ""
        elif text.startswith("|"):
            found.append(Line(text, cells=tuple(map(str.strip, text.strip("|").split("|")))))
        elif is_open and not re.match(_ANY_LABEL, text):
            found[-1] = found[-1]._replace(text=f"{found[-1].text} {text}"[:_LONGEST_LINE])
        else:
            found.append(Line(text, found[-1].depth if is_open and line[0] == " " else 0))
        is_open = bool(text) and not (found[-1].is_heading or found[-1].cells)
    return found


def labelled_parts(lines: list[Line]) -> Iterator[Draft]:
    """The labelled text under each topic, with that topic as its title."""
    topic, part, label = "", "", Line("")
    parts: dict[str, list[Line]] = defaultdict(list)
    header: tuple[str, ...] = ()
    for line, before in zip(lines, [Line(""), *lines], strict=False):
        named = re.match(_LABEL, line.text)
        is_under = bool(part) and line.depth > label.depth
        if line.cells and not before.cells:
            header = line.cells
        elif line.cells and part == "alternatives":
            parts[part].append(Line(": ".join(filter(None, line.cells[:2])), 1))
        elif line.cells:
            yield _row(header, line.cells, topic)
        # "Why: too slow" under an alternative is about that alternative.
        elif named and not (part == "alternatives" and label.depth >= 0 and is_under):
            if named["decision"] and parts["decision"]:
                if label.is_heading and part == "decision":
                    # "Decision 1: Queue" was only the topic.
                    topic = parts.pop("decision")[0].text
                else:
                    yield _draft(topic, parts)
                    parts.clear()
            part, label, rest = str(named.lastgroup), line, line.text[named.end() :]
            parts[part] += [Line(rest)] if rest else []
        elif line.is_heading and not (is_under and part != "decision"):
            yield _draft(topic, parts)
            topic, part = line.text, ""
            parts.clear()
        elif is_under or (part and not parts[part]):
            is_other = not line.depth and part != "alternatives" and re.match(_ANY_LABEL, line.text)
            parts[part] += [] if is_other else [line]
        else:
            part = ""
    yield _draft(topic, parts)


def labelled_decisions(markdown: str) -> list[Draft]:
    """Each has its topic as its title. Placeholders and withdrawn ones are left out."""
    return [draft for draft in labelled_parts(lines_of(markdown)) if draft.decision]


def _row(header: tuple[str, ...], cells: tuple[str, ...], topic: str) -> Draft:
    """A row of `Decision | Rationale`, or of `Decision | Choice | Rationale`."""
    names = [
        (m.lastgroup if (m := re.fullmatch(_LABEL, name)) else name.lower()) for name in header
    ]
    parts = {str(name): [Line(cell)] for name, cell in zip(names, cells, strict=False)}
    if not {"decision", "rationale"} <= parts.keys():
        return Draft("")
    topic = cells[0] if "choice" in parts or names[0] != "decision" else topic
    return _draft(topic, defaultdict(list, parts, decision=parts.get("choice", parts["decision"])))


def _draft(topic: str, parts: dict[str, list[Line]]) -> Draft:
    decision, context, rationale, status = (
        "\n".join(
            f"- {line.text}" if line.depth > 0 and len(parts[name]) > 1 else line.text
            for line in parts[name]
        )
        for name in ("decision", "context", "rationale", "status")
    )
    is_open = re.match(_UNDECIDED, decision) or re.match(_GIVEN_UP, status)
    return Draft(
        topic,
        "" if is_open else decision,
        context,
        rationale,
        _items(_spread(parts["alternatives"])),
        consequences=_items(parts["consequences"]),
    )


def _spread(lines: list[Line]) -> list[Line]:
    """`Kafka, SQS` as two lines. Commas separate names, but not the clauses of a sentence."""
    if len(lines) != 1 or lines[0].depth:
        return lines
    text, outside_brackets = lines[0].text.rstrip("."), r"(?![^()]{0,200}\))"
    names = re.split(rf",\s+(?:and\s+|or\s+)?{outside_brackets}", text)
    if ";" in text or any(len(name.partition("(")[0].split()) > 4 for name in names):
        names = re.split(rf";\s+{outside_brackets}", text)
    return [Line(name) for name in names]


def _items(lines: list[Line]) -> tuple[str, ...]:
    """The outermost lines, each with what is nested under it."""
    items: list[str] = []
    lines = [line for line in lines if line.depth or not line.text.endswith(":")]
    for line in lines:
        if items and line.depth > lines[0].depth != 0:
            items[-1] += f"{'; ' if ': ' in items[-1] else ': '}{line.text}"
        else:
            items.append(line.text.rstrip(":"))
    return tuple(item for item in items if not re.match(_UNDECIDED, item))

"""What the templates need in order to draw groups of linked records as SVG."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from lifecycle.site.decisions import Decisions, Edge, Record
from lifecycle.site.grouping import MOST_NODES, groups_of
from lifecycle.site.layout import PHONE_WIDTH, Picture, lay_out, stack

#: The widths, in pixels, of the graph page and of a record's column.
_WIDE: Final = 1060
_NARROW: Final = 760
#: How many average letters fit on a line of a box.
_LINE: Final = 26.0


class Box(NamedTuple):
    record: Record
    x: int
    y: int
    lines: list[str]


class Arrow(NamedTuple):
    style: str
    path: str
    description: str
    #: The places of its two ends among the boxes.
    ends: tuple[int, int]


class Drawing(NamedTuple):
    width: int
    height: int
    boxes: list[Box]
    arrows: list[Arrow]
    #: The same for a phone, where this one is too wide.
    narrow: "Drawing | None" = None


def overview(decisions: Decisions) -> list[Drawing]:
    """Every link once, with the largest groups first."""
    groups = sorted(groups_of(decisions), key=len, reverse=True)
    return [_draw(decisions, group, _WIDE) for group in groups]


def neighbourhood(decisions: Decisions, record_id: str) -> Drawing | None:
    """A record with its strongest links."""
    edges = decisions.edges_of(record_id)[: MOST_NODES - 1]
    return _draw(decisions, edges, _NARROW) if edges else None


def _draw(decisions: Decisions, edges: Sequence[Edge], room: int) -> Drawing:
    wide = _drawing_of(decisions, lay_out(edges, room))
    fits = wide.width <= PHONE_WIDTH
    return wide if fits else wide._replace(narrow=_drawing_of(decisions, stack(edges)))


def _drawing_of(decisions: Decisions, picture: Picture) -> Drawing:
    records = decisions.by_id
    boxes = [
        Box(records[record_id], round(x), round(y), wrapped(records[record_id]["title"]))
        for record_id, (x, y) in picture.boxes.items()
    ]
    ids = list(picture.boxes)
    arrows = []
    for edge, path in picture.paths.items():
        verb = decisions.verb(edge)
        ends = ids.index(edge.source), ids.index(edge.target)
        arrows.append(
            Arrow(verb.replace(" ", "-"), path, f"{edge.source} {verb} {edge.target}", ends)
        )
    return Drawing(picture.width, picture.height, boxes, arrows)


def wrapped(title: str) -> list[str]:
    """At most two lines that fit a box. SVG does not wrap text."""
    text = " ".join(title.replace("`", "").split())
    first = _fitting(text)
    if first != text and " " in text[1 : len(first) + 1]:
        first = text[: len(first) + 1].rpartition(" ")[0]
    rest = text[len(first) :].strip()
    second = _fitting(rest)
    return [first, second if second == rest else f"{second[:-1].rstrip()}…"] if rest else [first]


def _fitting(text: str) -> str:
    def letters() -> Iterator[str]:
        used = 0.0
        for letter in text:
            used += _width(letter)
            if used > _LINE:
                return
            yield letter

    return "".join(letters())


def _width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.9
    if letter in "mwMW":
        return 1.7
    return 0.55 if letter in " fijlrt.,:;'()I" else 1.3 if letter.isupper() else 1.1

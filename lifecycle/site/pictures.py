"""Draws the decision graph: cuts it into small groups, and lays each out."""

import unicodedata
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import Final, NamedTuple

from lifecycle.site.decisions import Decisions, Edge, Record

MOST_NODES: Final = 12
MOST_EDGES: Final = 18

BOX_WIDTH: Final = 208
BOX_HEIGHT: Final = 76
_MARGIN: Final = 6
_LAYER_GAP: Final = 52
_BOX_GAP: Final = 14
#: The room in a layer for an edge that only passes through it.
_LANE: Final = 4
_SWEEPS: Final = 4

Point = tuple[float, float]

#: The widths, in pixels, of the graph page and of a record's column.
_WIDE: Final = 1060
_NARROW: Final = 760
#: How many average letters fit on a line of a box.
_LINE: Final = 26.0


def groups_of(decisions: Decisions) -> Iterator[list[Edge]]:
    """Connected groups that between them hold every edge once. A record may be in several."""
    undrawn = set(decisions.edges)
    for seed in decisions.edges:
        if seed in undrawn:
            yield _grow(decisions, seed, undrawn)


def _grow(decisions: Decisions, seed: Edge, undrawn: set[Edge]) -> list[Edge]:
    group: list[Edge] = []
    members: set[str] = set()
    waiting = deque([seed])
    while waiting and len(group) < MOST_EDGES:
        edge = waiting.popleft()
        joining = [end for end in (edge.source, edge.target) if end not in members]
        if edge not in undrawn or len(members) + len(joining) > MOST_NODES:
            continue
        undrawn.remove(edge)
        group.append(edge)
        members.update(joining)
        onward = [each for end in joining for each in decisions.edges_of(end) if each in undrawn]
        # Supersessions jump the queue, so that a chain stays in one picture.
        waiting.extendleft(each for each in reversed(onward) if each.kind == "supersedes")
        waiting.extend(each for each in onward if each.kind != "supersedes")
    return group


class Picture(NamedTuple):
    width: int
    height: int
    #: The top left corner of each record's box.
    boxes: dict[str, Point]
    #: SVG path data, running from the edge's target to its source.
    paths: dict[Edge, str]


def lay_out(edges: Sequence[Edge], room: int) -> Picture:
    """Left to right if that fits in `room` pixels, and else whichever way is narrower."""
    depth = _depths(edges)
    routes = {edge: _route(edge, depth) for edge in edges}
    layers: list[list[Hashable]] = [[] for _ in range(max(depth.values()) + 1)]
    layer_of: dict[Hashable, int] = {}
    for edge, route in routes.items():
        step = 1 if depth[edge.source] > depth[edge.target] else -1
        for offset, stop in enumerate(route):
            if stop not in layer_of:
                layer_of[stop] = depth[edge.target] + offset * step
                layers[layer_of[stop]].append(stop)
    _untangle(layers, list(routes.values()))
    across = _Frame(layers, is_vertical=False).picture(routes)
    if across.width <= room:
        return across
    down = _Frame(layers, is_vertical=True).picture(routes)
    return min(across, down, key=lambda picture: picture.width)


def _depths(edges: Sequence[Edge]) -> dict[str, int]:
    """The layer of each record. An edge that would close a cycle is laid the other way round."""
    earlier: dict[str, list[str]] = {end: [] for e in edges for end in (e.target, e.source)}

    def follows(later: str, first: str) -> bool:
        seen: set[str] = set()
        waiting = [later]
        while waiting and first not in seen:
            new = set(earlier[waiting.pop()]) - seen
            seen |= new
            waiting += new
        return first in seen

    for source, _, target in edges:
        if follows(target, source):
            earlier[target].append(source)
        else:
            earlier[source].append(target)
    order = list(TopologicalSorter(earlier).static_order())
    depth: dict[str, int] = {}
    for node in order:
        depth[node] = max((depth[before] + 1 for before in earlier[node]), default=0)
    # Moved up to what follows it, a record needs no long edge.
    for node in reversed(order):
        later = [depth[other] for other in order if node in earlier[other]]
        if len(later) > len(earlier[node]):
            depth[node] = min(later) - 1
    return depth


def _route(edge: Edge, depth: dict[str, int]) -> list[Hashable]:
    span = abs(depth[edge.source] - depth[edge.target])
    return [edge.target, *((edge, step) for step in range(1, span)), edge.source]


def _untangle(layers: list[list[Hashable]], routes: list[list[Hashable]]) -> None:
    """Order each layer by where its neighbours are in the one before, back and forth."""
    neighbours: dict[Hashable, list[Hashable]] = defaultdict(list)
    for route in routes:
        for one, other in pairwise(route):
            neighbours[one].append(other)
            neighbours[other].append(one)
    for sweep in range(_SWEEPS):
        for fixed, moving in pairwise(layers if sweep % 2 else layers[::-1]):
            place = {stop: at - len(fixed) / 2 for at, stop in enumerate(fixed)}
            pull = {
                stop: fmean(
                    [place[n] for n in neighbours[stop] if n in place] or [at - len(moving) / 2]
                )
                for at, stop in enumerate(moving)
            }
            moving.sort(key=pull.__getitem__)


class _Frame:
    """Coordinates along the flow of the layers and across it, which become x and y at the end."""

    def __init__(self, layers: list[list[Hashable]], *, is_vertical: bool) -> None:
        self._is_vertical = is_vertical
        self._long, self._wide = self._turned(BOX_WIDTH, BOX_HEIGHT)
        sizes = [[self._wide if isinstance(s, str) else _LANE for s in layer] for layer in layers]
        breadths = [sum(layer) + _BOX_GAP * (len(layer) - 1) for layer in sizes]
        self._breadth = max(breadths)
        self._length = len(layers) * (self._long + _LAYER_GAP) - _LAYER_GAP
        #: Where each stop begins along the flow, and its middle across it.
        self._places: dict[Hashable, Point] = {}
        for index, layer in enumerate(layers):
            cursor = _MARGIN + (self._breadth - breadths[index]) / 2
            for stop, size in zip(layer, sizes[index], strict=True):
                self._places[stop] = _MARGIN + index * (self._long + _LAYER_GAP), cursor + size / 2
                cursor += size + _BOX_GAP

    def picture(self, routes: dict[Edge, list[Hashable]]) -> Picture:
        width, height = self._turned(self._length + 2 * _MARGIN, self._breadth + 2 * _MARGIN)
        boxes = {
            stop: self._turned(along, across - self._wide / 2)
            for stop, (along, across) in self._places.items()
            if isinstance(stop, str)
        }
        paths = {edge: self._path(route) for edge, route in routes.items()}
        return Picture(round(width), round(height), boxes, paths)

    def _path(self, route: list[Hashable]) -> str:
        commands: list[str] = []
        for one, other in pairwise(route):
            (start, start_across), (end, end_across) = self._places[one], self._places[other]
            start, end = (start + self._long, end) if start < end else (start, end + self._long)
            # Ends fan out along the side of a box, so that arrowheads do not pile up.
            lean = max(-0.36, min(0.36, (end_across - start_across) / self._wide / 7)) * self._wide
            start_across += lean if isinstance(one, str) else 0
            end_across -= lean if isinstance(other, str) else 0
            middle = (start + end) / 2
            curve = [(middle, start_across), (middle, end_across), (end, end_across)]
            commands.append(f"{'L' if commands else 'M'}{self._spelled(start, start_across)}")
            commands.append("C" + " ".join(self._spelled(*point) for point in curve))
        return "".join(commands)

    def _turned(self, along: float, across: float) -> Point:
        return (across, along) if self._is_vertical else (along, across)

    def _spelled(self, along: float, across: float) -> str:
        x, y = self._turned(along, across)
        return f"{x:.0f},{y:.0f}"


class Box(NamedTuple):
    record: Record
    x: int
    y: int
    lines: list[str]


class Arrow(NamedTuple):
    #: As in "supersedes".
    verb: str
    path: str
    #: The places of its source and its target among the boxes.
    ends: tuple[int, int]


class Drawing(NamedTuple):
    width: int
    height: int
    boxes: list[Box]
    arrows: list[Arrow]


def overview(decisions: Decisions) -> list[Drawing]:
    """Every link once, with the largest groups first."""
    groups = sorted(groups_of(decisions), key=len, reverse=True)
    return [_draw(decisions, group, _WIDE) for group in groups]


def neighbourhood(decisions: Decisions, record_id: str) -> Drawing | None:
    """A record with its strongest links."""
    edges = decisions.edges_of(record_id)[: MOST_NODES - 1]
    return _draw(decisions, edges, _NARROW) if edges else None


def _draw(decisions: Decisions, edges: Sequence[Edge], room: int) -> Drawing:
    picture = lay_out(edges, room)
    records = decisions.by_id
    boxes = [
        Box(records[record_id], round(x), round(y), wrapped(records[record_id]["title"]))
        for record_id, (x, y) in picture.boxes.items()
    ]
    ids = list(picture.boxes)
    arrows = [
        Arrow(decisions.verb(edge), path, (ids.index(edge.source), ids.index(edge.target)))
        for edge, path in picture.paths.items()
    ]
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

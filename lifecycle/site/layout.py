"""Places a small graph in layers, oldest first, and routes its edges between the boxes."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import Final, NamedTuple

from lifecycle.site.decisions import Edge

BOX_WIDTH: Final = 208
BOX_HEIGHT: Final = 76
_MARGIN: Final = 6
_LAYER_GAP: Final = 52
_BOX_GAP: Final = 14
#: The room in a layer for an edge that only passes through it.
_LANE: Final = 4
_SWEEPS: Final = 4
PHONE_WIDTH: Final = 310
_ARC_REACH: Final = 120
_ARC_SPREAD: Final = 20

Point = tuple[float, float]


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


def stack(edges: Sequence[Edge]) -> Picture:
    """One column, oldest first, with the edges as arcs beside it. Any graph then fits a phone."""
    depth = _depths(edges)
    row = {record: at for at, record in enumerate(sorted(depth, key=depth.__getitem__))}
    step, side = BOX_HEIGHT + _BOX_GAP, _MARGIN + BOX_WIDTH
    paths = {}
    for edge in edges:
        span = row[edge.source] - row[edge.target]
        # Longer arcs start further from a box's middle and reach further out, so that none overlap.
        offset = (min(abs(span), 6) * 5 - _ARC_SPREAD) * (1 if span > 0 else -1)
        start, end = (_MARGIN + row[each] * step + BOX_HEIGHT / 2 for each in edge[::-2])
        reach = side + min(_ARC_REACH, 30 + 12 * abs(span))
        start, end = start - offset, end + offset
        paths[edge] = f"M{side} {start:g}C{reach} {start:g} {reach} {end:g} {side} {end:g}"
    boxes = {record: (float(_MARGIN), float(_MARGIN + at * step)) for record, at in row.items()}
    return Picture(PHONE_WIDTH, len(row) * step - _BOX_GAP + 2 * _MARGIN, boxes, paths)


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

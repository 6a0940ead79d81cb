"""Cuts the decision graph into pictures that are small enough to read."""

from collections import deque
from collections.abc import Iterator
from typing import Final

from lifecycle.site.decisions import Decisions, Edge

MOST_NODES: Final = 12
MOST_EDGES: Final = 18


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

"""Where the parts of a tree go. "Across" runs between siblings, and "along" from the root to the leaves."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from gainwood.model.tree import Tree

SIBLING_GAP = 10.0
MIN_FAN_ROOM = 18.0
MAX_FAN_ROOM = 80.0  # the room that edges get, to fan out between two levels


class Slot(NamedTuple):
    """The room for a node, and for the label of the edge that leads to it."""

    across: float
    label: float  # along
    box: float  # along


class Place(NamedTuple):
    centre: float  # across
    arrival: float  # along: where the edges into this level have finished fanning out
    start: float  # along: where the boxes of this level start
    departure: float  # along: where the longest of them ends


class Layout(NamedTuple):
    places: dict[int, Place]
    across: float
    along: float


def unfolded(tree: Tree, max_ends: int, max_depth: int | None, wanted: Collection[int] = ()) -> set[int]:
    """The nodes whose branches are drawn: the root, the `wanted`, then by gain while there is room."""
    gains = _best_gains_below(tree)
    opened: set[int] = set()
    waiting = [(False, 0.0, 0)]
    n_ends = 1
    while waiting:
        optional, _, node = heapq.heappop(waiting)
        children = tree.children(node)
        too_deep = max_depth is not None and tree.depths[node] >= max_depth
        too_many = optional and n_ends + len(children) - 1 > max_ends
        if not children or too_many or (too_deep and node not in wanted):
            continue
        opened.add(node)
        n_ends += len(children) - 1
        for child in children:
            heapq.heappush(waiting, (child not in wanted, -gains[child], child))
    return opened


def _best_gains_below(tree: Tree) -> list[float]:
    """Each node's gain, or the greatest below it, which only opening this node can show."""
    gains = np.zeros(len(tree.nodes))
    inner = tree.nodes["n_children"] > 0
    gains[inner] = tree.tests["gain"][tree.nodes["first_test"][inner]]
    best: list[float] = gains.tolist()
    for node, parent in reversed(list(enumerate(tree.parents.tolist()))[1:]):
        best[parent] = max(best[parent], best[node])
    return best


def arrange(tree: Tree, slots: Mapping[int, Slot]) -> Layout:
    """Give each level a band of its own, and push subtrees as close as their outlines allow."""
    centres, across = _centres(tree, slots)
    levels: dict[int, list[int]] = {}
    for node in sorted(slots):
        levels.setdefault(int(tree.depths[node]), []).append(node)
    places: dict[int, Place] = {}
    along = 0.0
    for depth, nodes in sorted(levels.items()):
        if depth:
            spread = max(abs(centres[node] - centres[int(tree.parents[node])]) for node in nodes)
            along += min(max(spread / 5, MIN_FAN_ROOM), MAX_FAN_ROOM)
        start = along + max(slots[node].label for node in nodes)
        end = start + max(slots[node].box for node in nodes)
        places |= {node: Place(centres[node], along, start, end) for node in nodes}
        along = end
    return Layout(places, across, along)


def _centres(tree: Tree, slots: Mapping[int, Slot]) -> tuple[dict[int, float], float]:
    """Each node's position across, and the breadth of the whole."""
    outlines: dict[int, list[tuple[float, float]]] = {}  # a subtree's two sides at each level, from its root
    offsets: dict[int, float] = {}  # from the parent
    for node in sorted(slots, reverse=True):
        children = [child for child in tree.children(node) if child in slots]
        below: list[tuple[float, float]] = []
        for child in children:
            outline = outlines.pop(child)
            pairs = list(zip(below, outline, strict=False))
            shift = offsets[child] = max((old[1] - new[0] + SIBLING_GAP for old, new in pairs), default=0)
            moved = [(low + shift, high + shift) for low, high in outline[len(pairs) :]]
            below = [(old[0], new[1] + shift) for old, new in pairs] + below[len(pairs) :] + moved
        middle = offsets[children[-1]] / 2 if children else 0
        offsets |= {child: offsets[child] - middle for child in children}
        half = slots[node].across / 2
        outlines[node] = [(-half, half), *((low - middle, high - middle) for low, high in below)]
    centres = {0: -min(low for low, _ in outlines[0])}
    for node in sorted(offsets):
        centres[node] = centres[int(tree.parents[node])] + offsets[node]
    return centres, centres[0] + max(high for _, high in outlines[0])

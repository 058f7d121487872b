"""The places in a tree where a row can end, and what takes it there."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.text.conditions import Condition, Passes, Path, edge_conditions, extended, walk
from gainwood.model.tree import STOP


class End(NamedTuple):
    node: int
    conditions: list[Condition]
    remarks: list[str]  # what the conditions leave unsaid


def ends_of(member: TreePredictor, has_rows: NDArray[np.bool_]) -> Iterator[End]:
    """Depth first: each leaf, and each inner node where a known level stops, or that `has_rows` that stop."""
    tree = member.tree
    root: Path = {}
    for node, path in [(0, root), *((node, path) for node, _, path in walk(tree, member.schema))]:
        if not tree.children(node):
            yield End(node, list(path.values()), [])
        elif stop := _stop_condition(member, node, path, has_rows[node]):
            remarks = ["no surrogate decides"] if tree.nodes["n_tests"][node] > 1 else []
            yield End(node, list(extended(path, stop).values()), remarks)


def _stop_condition(member: TreePredictor, node: int, path: Path, rows_stopped: bool) -> Condition | None:
    """What stops a row at an inner node: a level without a branch, or a missing value."""
    record = member.tree.nodes[node]
    test = member.tree.tests[record["first_test"]]
    missing_stops = record["missing"] == STOP
    if not missing_stops and not (test["n_levels"] and test["unlisted"] == STOP):
        return None
    edges = edge_conditions(member.tree, member.schema, node, path)
    feature = edges[0].feature
    column = edges[0].column
    possible = path[feature].levels if feature in path else frozenset(range(len(column.levels)))
    levels = possible.difference(*(edge.levels for edge in edges))
    if not levels and not rows_stopped:
        return None
    missing = Passes.ALWAYS if missing_stops else Passes.NEVER
    return replace(edges[0], levels=levels, known=bool(levels), missing=missing)

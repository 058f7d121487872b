"""The one tree: flat arrays that every learner writes and everything else reads.

Node 0 is the root. A node's children are consecutive and come after it, so a loop over the nodes in
order visits parents first, and in reverse children first. Nothing needs to recurse.

A row at an inner node is sent on by the first of the node's tests that has a branch for it: the primary
test, then any surrogates. If none has, the node's `missing` rule applies.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Indices, Records
from gainwood.caching import cached_property
from gainwood.model.formulas import Formulas

# Where a row goes when it is not sent to a branch (0, 1, ...).
SHARE = -1  # down every branch, in proportion to the children's weights
STOP = -2  # nowhere: it takes this inner node's values
AS_MISSING = -3  # on to the next surrogate, and then by the node's `missing` rule

# These layouts are repeated for the compiler in _walk.pxd.
NODE = np.dtype(
    [
        ("first_child", np.int32),
        ("n_children", np.int32),  # 0 in a leaf
        ("first_test", np.int32),  # the primary test; its surrogates follow it, best first
        ("n_tests", np.int32),  # 0 in a leaf
        ("missing", np.int32),  # a branch, SHARE or STOP
        ("saw_missing", np.int32),  # 1 if some training row here lacked the primary test's value
        ("weight", np.float64),  # the total of the node's `weights`
        ("impurity", np.float64),  # by the learner's criterion, times the weight that growth used
    ]
)
TEST = np.dtype(
    [
        ("feature", np.int32),
        ("first_level", np.int32),  # this test's part of the level map, sorted by level
        ("n_levels", np.int32),  # 0 in a threshold test
        ("unlisted", np.int32),  # for a declared level not in the map: a branch, STOP or AS_MISSING
        ("low_branch", np.int64),  # where value <= threshold goes: 0, or 1 in a reversed surrogate
        ("threshold", np.float64),  # infinite in an "is missing" test; on an ordered column, a position
        ("below", np.float64),  # below <= threshold < above: its neighbours in training; see neighbours.py
        ("above", np.float64),
        # A soft threshold gives the low branch all of a row up to soft_low, half at the threshold and
        # none from soft_high on, linearly in between. Both equal the threshold in a hard test.
        ("soft_low", np.float64),
        ("soft_high", np.float64),
        ("gain", np.float64),  # the impurity that the test removes; a surrogate gets its adjusted part
        ("agreement", np.float64),  # the share of weight that it sends as the primary test does
    ]
)
LEVEL = np.dtype([("level", np.int32), ("branch", np.int32)])


class HoldsTests:
    """What trees and rule sets have in common."""

    tests: Records
    levels: Records

    def level_map(self, test: int) -> Records:
        first = self.tests["first_level"][test]
        return self.levels[first : first + self.tests["n_levels"][test]]


@dataclass(frozen=True, eq=False)
class Tree(HoldsTests):
    """A fitted tree. `weights`, `counts` and `values`
    have a row a node and a column a class (one in regression)."""

    nodes: Records
    tests: Records
    levels: Records
    weights: Floats  # with sample and class weights, but not costs
    counts: Floats  # unweighted rows, for printing; a row that was shared among branches counts in part
    values: Floats  # class rates, or the predicted number
    smoothed: bool = False  # whether probabilities are drawn toward the root's rates, as C5.0's are
    formulas: Formulas | None = None  # of linear leaves
    overruled: Indices | None = None  # for each node, the class that a person gave it, or -1
    p_values: Floats | None = None  # of each node's column, adjusted; NaN in a leaf, or if it has none

    def __getstate__(self) -> dict[str, Any]:
        # Caches are left out, since loading could not check them.
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.nodes["n_children"] == 0))

    @cached_property
    def overruling_classes(self) -> list[int]:
        return [] if self.overruled is None else np.unique(self.overruled[self.overruled >= 0]).tolist()

    @cached_property
    def parents(self) -> Indices:
        """Each node's parent; -1 for the root."""
        inner = np.flatnonzero(self.nodes["n_children"])
        inner = inner[np.argsort(self.nodes["first_child"][inner])]
        return np.append(-1, np.repeat(inner, self.nodes["n_children"][inner])).astype(np.int32)

    @cached_property
    def depths(self) -> Indices:
        """Each node's distance from the root, found by doubling jumps toward it."""
        jump = np.maximum(self.parents, 0)
        depths = (self.parents >= 0).astype(np.int32)
        while jump.any():
            depths += depths[jump]
            jump = jump[jump]
        return depths

    @cached_property
    def missing_shares(self) -> Floats:
        """The part of a row that each node gets when its parent shares the row among all its branches.

        It is the node's part of its siblings' total weight, its own included: 1 for the root, and 0 if that
        total is 0. `Trail.follow` computes the same for the nodes that one row passes.
        """
        weights = self.nodes["weight"][1:]
        parents = self.parents[1:]
        totals = np.bincount(parents, weights)[parents]
        shares = np.divide(weights, totals, out=np.zeros(len(weights)), where=totals > 0)
        return np.append(1.0, shares)

    def children(self, node: int) -> range:
        first = int(self.nodes["first_child"][node])
        return range(first, first + int(self.nodes["n_children"][node]))

    def p_value(self, node: int) -> float | None:
        if self.p_values is None or np.isnan(self.p_values[node]):
            return None
        return float(self.p_values[node])

    def with_p_values(self, p_values: Floats) -> Tree:
        """Return the tree with those of its inner nodes. It stores none if none has one."""
        own = np.where(self.nodes["n_children"] > 0, p_values, np.nan)
        return replace(self, p_values=None if np.isnan(own).all() else own)

    def gains_by_feature(self, n_features: int) -> Floats:
        """The impurity that each column's tests remove, surrogates included, and what its terms explain."""
        gains = np.bincount(self.tests["feature"], self.tests["gain"], n_features).astype(np.float64)
        return gains + self.formulas.gains_by_feature(n_features) if self.formulas else gains


def nodes_by_depth(left: Records, right: Records) -> list[NDArray[np.intp]]:
    """The nodes at each depth of a tree as scikit-learn holds it, where a leaf's children are negative."""
    children = np.column_stack([left, right])
    levels = [np.zeros(1, np.intp)]
    while True:
        pairs = children[levels[-1]]
        below = pairs[pairs[:, 0] >= 0].ravel()
        if not len(below):
            return levels
        levels.append(below)

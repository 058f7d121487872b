"""Sends training rows down a growing tree for pruning, which goes back and forth and tries other paths.

Terms
    visit      a node on the current path, with its range of `rows` and `weights`.
    branch     a child's part of that range, its weight, and its share of the rows that lack the value.
    key        a row's branch at the visit; one past the last if it lacks the value.
    top        where the free space starts, above the rows of every open visit.

Steps at a visit
    1. Look up each row's key. A level that the test has not met before gets an empty leaf.
    2. Sort the range by key, keeping the order within a key, so that missing values come last.
    3. Weigh the branches. A branch's share is its part of the known weight, as in growth.
    4. Open a visit to each child in turn: on its own part of the range or, if values are missing, on a copy
       above `top` that has them too, at its share of their weight.

A visit keeps all its rows while its children are visited, so they can be sent down another subtree after.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood._compiled import records
from gainwood.arrays import Array
from gainwood.engine.columns.presort import Presort
from gainwood.engine.params import GrowthParams
from gainwood.engine.split._levels import as_struct

if not cython.compiled:
    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.params import GROUPED
    from gainwood.model.tree import AS_MISSING, STOP

    ARRIVING, DESCENDING, REGROWING = range(3)

# A node on the path, with its rows: those of each branch together, then those that lack the tested value.
VISIT = np.dtype(
    [(name, np.int64) for name in ("node", "start", "length", "n_missing", "first_branch", "next_branch")]
    + [("top", np.int64), ("stage", np.int64), ("second_pass", np.int64), ("unit", np.int64)]
    + [("as_leaf", np.float64), ("as_tree", np.float64)]
)
BRANCH = np.dtype([("start", np.int64), ("length", np.int64), ("share", np.float64), ("weight", np.float64)])


class Descent:
    """The path is kept in `visits` instead of by recursion.

    A child without shared rows works on its part of its parent's rows; otherwise on a copy above `top`.
    While `adding`, the rows are in addition to those that the nodes already hold.
    """

    def __init__(
        self,
        params: GrowthParams,
        growing: GrowingTree,
        features: Array,
        presort: Presort,
        classes: Array,
        inverse_class_weight: Array,
    ) -> None:
        self.params: GrowthParams = as_struct(params)
        self.growing = growing
        self.features: Array = records(features)
        self.values = presort.values
        self.ranks = presort.ranks
        self.n_values = presort.n_values
        self.classes = classes
        self.inverse_class_weight = inverse_class_weight
        self.costed = bool((inverse_class_weight != 1).any())
        self.level_branches: Array = np.empty(features["n_levels"].max() + 1, np.intc)
        self.visits: Array = records(np.empty(64, VISIT))
        self.branches: Array = records(np.empty(256, BRANCH))

    def load(self, rows: Array, weights: Array) -> None:
        """Start at the root with these rows."""
        self.rows: Array = np.array(rows, np.intc)
        self.weights: Array = np.array(weights)
        self.keys: Array = np.empty(len(rows), np.intc)
        self.spare_rows: Array = np.empty(len(rows), np.intc)
        self.spare_weights: Array = np.empty(len(rows))
        self.n_visits = self.work = 0
        self.adding = False
        self._open(0, 0, len(rows), len(rows), 0)
        self.visits[0].unit = not self.costed and bool((weights == 1).all())

    def _open(self, node: int, start: int, size: int, top: int, first_branch: int) -> int:
        if self.n_visits == self.visits.shape[0]:
            with cython.gil:
                self.visits = records(np.resize(np.asarray(self.visits).view(VISIT), 2 * self.n_visits))
        visit = self.n_visits
        self.n_visits += 1
        self.visits[visit].node = node
        self.visits[visit].start = start
        self.visits[visit].length = size
        self.visits[visit].top = top
        self.visits[visit].first_branch = first_branch
        self.visits[visit].stage = ARRIVING
        self.visits[visit].second_pass = visit > 0 and self.visits[visit - 1].second_pass != 0
        self.visits[visit].unit = visit > 0 and self.visits[visit - 1].unit != 0
        self.work -= size + 16
        return 0

    def _reserve(self, size: int) -> int:
        if size > self.rows.shape[0]:
            with cython.gil:
                self.rows = np.resize(self.rows, 2 * size)
                self.weights = np.resize(self.weights, 2 * size)
        return 0

    def _partition(self, visit: int) -> int:
        """Sort the visit's rows by branch, and find the branches' shares and weights."""
        node = self.visits[visit].node
        test = self.growing.nodes[node].first_test
        room = self.visits[visit].first_branch + self.features[self.growing.tests[test].feature].n_levels + 3
        if room > self.branches.shape[0]:
            with cython.gil:
                self.branches = records(np.resize(np.asarray(self.branches).view(BRANCH), 2 * room))
        if not self._look_up(visit):
            self._add_leaves(visit)
            self._look_up(visit)
        if self.growing.nodes[node].n_children == 2:
            self._partition_two_ways(visit)
        else:
            self._partition_many_ways(visit)
        self._weigh(visit)
        self.visits[visit].next_branch = 0
        return 0

    def _look_up(self, visit: int) -> bool:
        """Set the rows aside, each with its branch as its key (one more, if missing). Say if all have one."""
        node = self.visits[visit].node
        start = self.visits[visit].start
        size = self.visits[visit].length
        test = self.growing.nodes[node].first_test
        missing = self.growing.nodes[node].n_children
        feature = self.growing.tests[test].feature
        threshold = self.growing.tests[test].threshold
        n_levels = self.features[feature].n_levels
        for k in range(size):
            self.spare_rows[k] = self.rows[start + k]
            self.spare_weights[k] = self.weights[start + k]
        lowest = 0
        if self.growing.tests[test].n_levels == 0:
            for k in range(size):  # with no jump that depends on a value, many loads can be under way at once
                value = self.values[self.spare_rows[k], feature]
                self.keys[k] = 1 * (value > threshold) + 2 * (value != value)
        elif n_levels <= size and self.features[feature].slot < 0:
            missing_rank = self.n_values[feature]
            for level in range(missing_rank):
                self.level_branches[level] = self.growing.test_branch(test, level)
            self.level_branches[missing_rank] = missing
            for k in range(size):
                self.keys[k] = self.level_branches[self.ranks[feature, self.spare_rows[k]]]
                lowest = min(lowest, self.keys[k])
        else:
            for k in range(size):
                key = self.growing.test_branch(test, self.values[self.spare_rows[k], feature])
                self.keys[k] = missing if key == AS_MISSING else key
                lowest = min(lowest, self.keys[k])
        return lowest == 0

    def _partition_two_ways(self, visit: int) -> None:
        start = self.visits[visit].start
        size = self.visits[visit].length
        first = self.visits[visit].first_branch
        n_high = n_missing = 0
        for k in range(size):
            n_high += self.keys[k] & 1
            n_missing += self.keys[k] >> 1
        low = start
        high = start + size - n_high - n_missing
        missing = start + size - n_missing
        self.branches[first].start = low
        self.branches[first].length = high - low
        self.branches[first + 1].start = high
        self.branches[first + 1].length = n_high
        self.visits[visit].n_missing = n_missing
        for k in range(size):
            is_high = self.keys[k] & 1
            is_missing = self.keys[k] >> 1
            entry = low + (high - low) * is_high + (missing - low) * is_missing
            self.rows[entry] = self.spare_rows[k]
            self.weights[entry] = self.spare_weights[k]
            low = low + 1 - is_high - is_missing
            high = high + is_high
            missing = missing + is_missing

    def _partition_many_ways(self, visit: int) -> None:
        start = self.visits[visit].start
        size = self.visits[visit].length
        first = self.visits[visit].first_branch
        n_children = self.growing.nodes[self.visits[visit].node].n_children
        for branch in range(first, first + n_children + 1):
            self.branches[branch].length = 0
        for k in range(size):
            self.branches[first + self.keys[k]].length += 1
        for branch in range(first, first + n_children + 1):
            self.branches[branch].start = start
            start += self.branches[branch].length
        for k in range(size):
            entry = self.branches[first + self.keys[k]].start
            self.branches[first + self.keys[k]].start = entry + 1
            self.rows[entry] = self.spare_rows[k]
            self.weights[entry] = self.spare_weights[k]
        for branch in range(first, first + n_children + 1):
            self.branches[branch].start -= self.branches[branch].length
        self.visits[visit].n_missing = self.branches[first + n_children].length

    def _add_leaves(self, visit: int) -> int:
        """Give empty leaves to the levels that reach a test for the first time: one each, or one for all."""
        node = self.visits[visit].node
        test = self.growing.nodes[node].first_test
        old_first = self.growing.nodes[node].first_child
        feature = self.growing.tests[test].feature
        n_children = self.growing.nodes[node].n_children
        if self.features[feature].role == GROUPED:
            first = self.growing.add_nodes(n_children + 1)
            for branch in range(n_children):
                self.growing.copy_node(first + branch, self.growing, old_first + branch)
            self.growing.tests[test].unlisted = n_children
            self.growing.nodes[node].first_child = first
            self.growing.nodes[node].n_children = n_children + 1
            return 0
        for level in range(self.features[feature].n_levels):
            self.level_branches[level] = self.growing.test_branch(test, level)
        count = n_children
        for entry in range(self.visits[visit].start, self.visits[visit].start + self.visits[visit].length):
            value = self.values[self.rows[entry], feature]
            if value == value and self.level_branches[cython.cast(cython.Py_ssize_t, value)] == STOP:
                self.level_branches[cython.cast(cython.Py_ssize_t, value)] = n_children
                count += 1
        first = self.growing.add_nodes(count)
        first_level = self.growing.add_levels(count)
        count = 0
        for level in range(self.features[feature].n_levels):
            if self.level_branches[level] != STOP:
                if self.level_branches[level] < n_children:
                    self.growing.copy_node(
                        first + count, self.growing, old_first + self.level_branches[level]
                    )
                self.growing.levels[first_level + count].level = level
                self.growing.levels[first_level + count].branch = count
                count += 1
        self.growing.tests[test].first_level = first_level
        self.growing.tests[test].n_levels = count
        self.growing.nodes[node].first_child = first
        self.growing.nodes[node].n_children = count
        return 0

    def _weigh(self, visit: int) -> None:
        """Shares go by plain weights, and so does the missing weight that a branch is credited with."""
        first = self.visits[visit].first_branch
        n_children = self.growing.nodes[self.visits[visit].node].n_children
        n_missing = self.visits[visit].n_missing
        end = self.visits[visit].start + self.visits[visit].length
        if n_missing == 0 and not self.params.policies.pools_light_branches:
            return
        known = unknown = 0.0
        for branch in range(first, first + n_children):
            first_entry = self.branches[branch].start
            length = self.branches[branch].length
            weight = length if self.visits[visit].unit else 0.0
            inverse_class_weight = 0.0
            for entry in range(first_entry, first_entry if self.visits[visit].unit else first_entry + length):
                weight += self.weights[entry]
                if self.costed:
                    inverse_class_weight += (
                        self.weights[entry] * self.inverse_class_weight[self.classes[self.rows[entry]]]
                    )
            self.branches[branch].weight = weight
            self.branches[branch].share = inverse_class_weight if self.costed else weight
            known += self.branches[branch].share
        for entry in range(end - n_missing, end):
            unknown += self.weights[entry] * (
                self.inverse_class_weight[self.classes[self.rows[entry]]] if self.costed else 1.0
            )
        for branch in range(first, first + n_children):
            self.branches[branch].share = (
                self.branches[branch].share / known if known > 0 else 1.0 / n_children
            )
            self.branches[branch].weight += self.branches[branch].share * unknown
            if self.adding:
                child = self.growing.nodes[self.visits[visit].node].first_child + branch - first
                self.branches[branch].weight += self.growing.nodes[child].weight

    def _descend(self, visit: int) -> int:
        """Open a visit to the next child."""
        node = self.visits[visit].node
        top = self.visits[visit].top
        n_missing = self.visits[visit].n_missing
        child = self.growing.nodes[node].first_child + self.visits[visit].next_branch
        branch = self.visits[visit].first_branch + self.visits[visit].next_branch
        free_branch = self.visits[visit].first_branch + self.growing.nodes[node].n_children
        start = self.branches[branch].start
        size = self.branches[branch].length
        self.visits[visit].next_branch += 1
        if n_missing == 0 or self.branches[branch].share == 0:
            return self._open(child, start, size, top, free_branch)
        self._reserve(top + size + n_missing)
        for k in range(size):
            self.rows[top + k] = self.rows[start + k]
            self.weights[top + k] = self.weights[start + k]
        start = self.visits[visit].start + self.visits[visit].length - n_missing
        for k in range(n_missing):
            self.rows[top + size + k] = self.rows[start + k]
            self.weights[top + size + k] = self.weights[start + k] * self.branches[branch].share
        self._open(child, top, size + n_missing, top + size + n_missing, free_branch)
        self.visits[self.n_visits - 1].unit = False
        return 0

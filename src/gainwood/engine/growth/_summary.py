"""What a node's rows add up to, and whether that is worth a test. Growth and recounting both use it.

Terms
    entry      a row and its weight at a node, which is less than the row's own if it was shared.
    impurity   the criterion times the node's weight, so that those of siblings add up.
    moment     an entry's weight times its target less the node's mean; with classes, its weight, made
               negative outside the heaviest class. The search for a cut adds these up.
    risk       the least cost of the node as a leaf; for a number, its impurity.

Steps for one node
    1. Note whether all weights are 1, or whole, since the search has quicker ways for those.
    2. Add the entries up by class or, for a number, into a weight and a mean.
    3. Ask the criterion for the impurity and the value. Of classes that tie, the first is the label.
    4. `may_split` holds the result against the stopping policy.
"""

from __future__ import annotations

import cython

from gainwood.arrays import Array
from gainwood.engine.params import GrowthParams
from gainwood.engine.split._levels import as_struct
from gainwood.engine.tolerances import ERROR_SLACK, MIN_ERRORS, ROUNDING, WEIGHT_SLACK

if not cython.compiled:
    from math import inf as INFINITY

    from numpy import rint

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.criteria._criterion import Criterion
    from gainwood.engine.params import (
        FEW_CASES,
        FEW_CASES_OR_ERRORS,
        SHARED,
    )

MAX_WHOLE = 67108864.0  # 2 ** 26: the sum of any rows of such weights is exact


class Summariser:
    """`row_weights` are those of whole rows; `losses[k, m]` is the risk of calling a unit of k an m."""

    def __init__(self, params: GrowthParams, criterion: Criterion, row_weights: Array, losses: Array) -> None:
        self.params: GrowthParams = as_struct(params)
        self.min_split_weight = params.min_split_weight
        self.criterion = criterion
        self.row_weights = row_weights
        self.losses = losses
        self.has_unit_weights = self._has_unit_weights()  # so weights are counts already

    def _has_unit_weights(self) -> bool:
        for row in range(self.row_weights.shape[0]):
            if (self.row_weights[row] != 1) & (self.row_weights[row] != 0):
                return False
        return True

    def summarise(self, store: RowStore, growing: GrowingTree, node: int) -> int:
        """Fill in a new node from its entries. Its `unit` and `whole` say what is known of them already."""
        start = growing.states[node].start
        end = growing.states[node].start + growing.states[node].length
        if not growing.states[node].whole:
            unit = whole = True
            for entry in range(start, end):
                unit &= store.weights[entry] == 1
                if store.weights[entry] > MAX_WHOLE or store.weights[entry] != cython.cast(
                    cython.int, store.weights[entry]
                ):
                    whole = False
                    break
            growing.states[node].unit = unit
            growing.states[node].whole = whole
        if self.criterion.regression:
            self._describe_numbers(store, growing, node)
            return self.criterion.describe(store, growing, node)
        self._add_up_classes(store, growing, node)
        return self._close_classes(store, growing, node)

    def summarise_rest(self, store: RowStore, growing: GrowingTree, parent: int, node: int) -> int:
        """The same for a child whose siblings are done, where no entry was shared or dropped.

        Whole sums are exact, so it has what its siblings have not.
        """
        if (
            self.criterion.regression
            or not growing.states[parent].whole
            or (self.params.missing == SHARED and not self.has_unit_weights)
        ):
            return self.summarise(store, growing, node)
        first = growing.nodes[parent].first_child
        width = growing.width
        for k in range(width):
            weight = growing.sums[parent * width + k]
            count = growing.counts[parent * width + k]
            for child in range(first, first + growing.nodes[parent].n_children):
                weight -= growing.sums[child * width + k]
                count -= growing.counts[child * width + k]
            growing.sums[node * width + k] = weight
            growing.counts[node * width + k] = count
        return self._close_classes(store, growing, node)

    def _add_up_classes(self, store: RowStore, growing: GrowingTree, node: int) -> None:
        start = growing.states[node].start
        end = growing.states[node].start + growing.states[node].length
        at = node * growing.width
        in_parts = self.params.missing == SHARED and not self.has_unit_weights
        if growing.states[node].whole and growing.width == 2 and not in_parts:
            weight = second = n_second = 0.0
            for entry in range(start, end):
                weight += store.weights[entry]
                second += store.weights[entry] * store.targets[entry]
                n_second += store.targets[entry]
            growing.sums[at] = weight - second
            growing.sums[at + 1] = second
            growing.counts[at] = end - start - n_second
            growing.counts[at + 1] = n_second
            return
        for entry in range(start, end):
            growing.sums[at + cython.cast(cython.Py_ssize_t, store.targets[entry])] += store.weights[entry]
        if self.has_unit_weights:
            for k in range(growing.width):
                growing.counts[at + k] = growing.sums[at + k]
        else:
            for entry in range(start, end):
                part = store.weights[entry] / self.row_weights[store.rows[entry]] if in_parts else 1.0
                growing.counts[at + cython.cast(cython.Py_ssize_t, store.targets[entry])] += part

    def _close_classes(self, store: RowStore, growing: GrowingTree, node: int) -> int:
        self.describe_classes(growing, node)
        if store.n_columns and not growing.states[node].unit:  # only a scan reads them
            label = growing.states[node].label
            start = growing.states[node].start
            for entry in range(start, start + growing.states[node].length):
                store.moments[entry] = store.weights[entry] * (2 * (store.targets[entry] == label) - 1)
        return 0

    def describe_classes(self, growing: GrowingTree, node: int) -> int:
        """Work out a node's weight, impurity, label and value from its sums."""
        at = node * growing.width
        weight = 0.0
        label = 0
        for k in range(growing.width):
            weight += growing.sums[at + k]
            if growing.sums[at + k] > growing.sums[at + label] * (1 + WEIGHT_SLACK):
                label = k
        growing.nodes[node].weight = weight
        growing.nodes[node].impurity = self.criterion.class_impurity(growing, node)
        growing.states[node].label = label
        growing.states[node].value = growing.sums[at + growing.width - 1] / weight if weight > 0 else 0.0
        return 0

    def _describe_numbers(self, store: RowStore, growing: GrowingTree, node: int) -> None:
        """Everything is measured from one of the node's own targets, so a large offset costs no precision."""
        start = growing.states[node].start
        end = growing.states[node].start + growing.states[node].length
        origin = store.targets[start]
        if end == start + 1 and self.params.missing != SHARED:  # as in half the nodes of a full tree
            growing.sums[node] = growing.nodes[node].weight = store.weights[start]
            growing.counts[node] = 1.0
            growing.states[node].value = origin
            growing.nodes[node].impurity = 0.0
            store.moments[start] = growing.states[node].residue = 0.0
            return
        weight = store.weights[start] * ((end - start) & 1)
        moment = 0.0
        other_weight = 0.0
        other_moment = 0.0
        for entry in range(start + ((end - start) & 1), end, 2):  # in pairs, to halve the chain of sums
            weight += store.weights[entry]
            moment += store.weights[entry] * (store.targets[entry] - origin)
            other_weight += store.weights[entry + 1]
            other_moment += store.weights[entry + 1] * (store.targets[entry + 1] - origin)
        weight = weight + other_weight
        moment = moment + other_moment
        mean = origin + moment / weight
        store.moments[start] = store.weights[start] * (origin - mean)
        impurity = store.moments[start] * (origin - mean) * ((end - start) & 1)
        other_impurity = 0.0
        for entry in range(start + ((end - start) & 1), end, 2):
            a = store.targets[entry] - mean
            b = store.targets[entry + 1] - mean
            moment_a = store.weights[entry] * a
            moment_b = store.weights[entry + 1] * b
            store.moments[entry] = moment_a
            store.moments[entry + 1] = moment_b
            impurity = impurity + moment_a * a
            other_impurity = other_impurity + moment_b * b
        impurity += other_impurity
        growing.states[node].residue = moment - weight * (mean - origin)
        growing.sums[node] = growing.nodes[node].weight = weight
        growing.counts[node] = end - start
        if self.params.missing == SHARED:
            growing.counts[node] = 0.0
            for entry in range(start, end):
                growing.counts[node] += store.weights[entry] / self.row_weights[store.rows[entry]]
        growing.nodes[node].impurity = impurity
        growing.states[node].value = mean

    def _risk(self, growing: GrowingTree, node: int) -> float:
        if self.criterion.regression:
            return growing.nodes[node].impurity
        least = INFINITY
        for label in range(growing.width):
            risk = 0.0
            for k in range(growing.width):
                risk += growing.sums[node * growing.width + k] * self.losses[k, label]
            least = min(least, risk)
        return least

    def may_split(self, growing: GrowingTree, node: int) -> bool:
        weight = growing.nodes[node].weight
        size = growing.states[node].length
        if growing.states[node].depth >= self.params.max_depth or not growing.nodes[node].impurity > 0:
            return False
        if self.params.policies.stopping == FEW_CASES:
            return 2 * self.params.min_cases - weight <= WEIGHT_SLACK and growing.errors(node) >= WEIGHT_SLACK
        if self.params.policies.stopping == FEW_CASES_OR_ERRORS:
            return (
                weight >= 2 * self.params.min_cases * (1 - WEIGHT_SLACK)
                and growing.errors(node) > MIN_ERRORS * weight * (1 + ERROR_SLACK)
                and rint(self.params.leaves_per_weight * weight) >= 2
            )
        return (
            size >= max(self.params.min_split_rows, 2 * self.params.min_leaf_rows)
            and weight >= max(self.min_split_weight, 2 * self.params.min_leaf_weight) * (1 - ROUNDING)
            and (self.params.min_risk < 0 or self._risk(growing, node) > self.params.min_risk)
        )

"""Absolute error, where each side predicts its median.

Steps for one column
    1. Add the rows from the high end, and note the least error above each cut.
    2. Add them from the low end, and offer each cut with the errors on both sides.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.criteria.entropy_table import EntropyTable
from gainwood.engine.tolerances import HALF_WEIGHT_SLACK

if not cython.compiled:
    from math import inf as INFINITY

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.criteria._criterion import Criterion
    from gainwood.engine.params import ENTRY_MASK, RANK_SHIFT


@cython.final
@cython.cclass
class AbsoluteError(Criterion):
    """A side's rows are held in a Fenwick tree over the target's ranks.

    That gives the weighted median, and the error around it, in logarithmic time.
    """

    name = "absolute_error"
    title = "mean absolute error"
    value_name = "median"
    for_numbers = True
    needs_sorted_targets = True

    def __init__(self, n_classes: int, table: EntropyTable | None = None) -> None:
        super().__init__(n_classes, table)
        self._grow(0)

    def loss(self, target: float, value: float, weight: float) -> float:
        return weight * abs(target - value)

    def describe(self, store: RowStore, growing: GrowingTree, node: int) -> int:
        return 0  # the median must wait for `describe_sorted`

    def describe_sorted(self, store: RowStore, growing: GrowingTree, node: int) -> None:
        start = growing.states[node].start
        size = growing.states[node].length
        first = (store.n_columns - 1) * store.capacity + start
        half = 0.5 * growing.nodes[node].weight
        weight = 0.0
        lower = INFINITY
        upper = 0.0
        for position in range(first, first + size):
            entry = start + (store.words[position] & ENTRY_MASK)
            weight += store.weights[entry]
            upper = store.targets[entry]
            if weight >= half * (1 - HALF_WEIGHT_SLACK):
                lower = min(lower, upper)
            if weight > half * (1 + HALF_WEIGHT_SLACK):
                break
        median = lower + 0.5 * (upper - lower)
        error = 0.0
        for entry in range(start, start + size):
            error += store.weights[entry] * abs(store.targets[entry] - median)
        growing.states[node].value = median
        growing.nodes[node].impurity = error

    def _grow(self, size: int) -> None:
        self.ranks: Array = np.empty(size + 1, np.intc)
        self.sorted_targets: Array = np.empty(size + 1)
        self.tree_weights: Array = np.empty(size + 1)
        self.tree_sums: Array = np.empty(size + 1)
        self.errors: Array = np.empty(size + 1)
        self.medians: Array = np.empty(size + 1)

    def prepare(self, size: int) -> int:
        if size >= self.ranks.shape[0]:
            with cython.gil:
                self._grow(2 * size)
        self.size = size
        first = (self.store.n_columns - 1) * self.store.capacity + self.start
        for rank in range(size):
            entry = self.store.words[first + rank] & ENTRY_MASK
            self.ranks[entry] = rank
            self.sorted_targets[rank] = self.store.targets[self.start + entry] - self.mean
        return 0

    def _empty(self) -> None:
        self.held_weight = self.held_sum = 0.0
        for slot in range(self.size + 1):
            self.tree_weights[slot] = self.tree_sums[slot] = 0.0

    def _insert(self, word: int) -> None:
        weight = self.store.weights[self.start + (word & ENTRY_MASK)]
        slot = self.ranks[word & ENTRY_MASK] + 1
        moment = weight * self.sorted_targets[slot - 1]
        self.held_weight += weight
        self.held_sum += moment
        while slot <= self.size:
            self.tree_weights[slot] += weight
            self.tree_sums[slot] += moment
            slot += slot & -slot

    def _error(self, half: float) -> float:
        """Set `median` to the first target at which the held weight reaches `half`; return its error."""
        rank = 0
        step = 1
        weight = moment = 0.0
        while 2 * step < self.size:
            step *= 2
        while step:
            if rank + step < self.size and weight + self.tree_weights[rank + step] < half:
                rank += step
                weight += self.tree_weights[rank]
                moment += self.tree_sums[rank]
            step >>= 1
        self.median = self.sorted_targets[rank]
        return self.held_sum - 2 * moment - self.median * (self.held_weight - 2 * weight)

    def _least_error(self) -> float:
        error = self._error(self.held_weight * (0.5 - HALF_WEIGHT_SLACK))
        if self.direction:  # the constraint needs the true median, which may lie between two targets
            lower = self.median
            self._error(self.held_weight * (0.5 + HALF_WEIGHT_SLACK))
            self.median = 0.5 * (lower + self.median)
        return error

    def scan_sorted(self, first: int, count: int) -> None:
        self._empty()
        for cut in range(count - 1, -1, -1):
            word = self.words[first + cut]
            self._insert(word)
            if cut == 0 or word >> RANK_SHIFT != self.words[first + cut - 1] >> RANK_SHIFT:
                self.errors[cut] = self._least_error()
                self.medians[cut] = self.median
        self._empty()
        for cut in range(1, self.last_cut + 1):
            word = self.words[first + cut - 1]
            self._insert(word)
            if word >> RANK_SHIFT != self.words[first + cut] >> RANK_SHIFT:
                gain = self.errors[0] - self.errors[cut] - self._least_error()
                if not self.direction or self.in_order(
                    self.mean + self.median, self.mean + self.medians[cut]
                ):
                    self.offer(cut, gain, self.held_weight)

"""The best threshold for a numeric target.

Terms
    moment   a row's weight times its target less the node's mean.
    excess   the moment of a cut's left side, less its share of the node's. Squared error falls by
             excess² · weight / spread.
    spread   the product of the two sides' weights.

Steps for means, with the marks, blocks and floor of _class_scan.py
    1. In a small node of unit weights, `reach` bounds each whole column, so that most need no search.
    2. Sum the moments in blocks, and take the best mark as the floor.
    3. Scan the blocks whose absolute moments leave room for a better cut.

Steps for medians
    1. Add the rows from the high end, and note the least error above each cut.
    2. Add them from the low end, and offer each cut with the errors on both sides.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.tolerances import HALF_WEIGHT_SLACK

if not cython.compiled:
    from math import sqrt

    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.params import ENTRY_MASK, POISSON, RANK_SHIFT
    from gainwood.engine.split._scan import WordScan

MAX_SIEVED = 4096  # rows; in larger nodes the blocks' bounds are tight enough
INVERSE_ROOTS = np.append(0.0, np.arange(1, MAX_SIEVED + 1) ** -0.5)
FLOOR_SLACK = 1e-9  # the marks add the moments in another order than a scan, so their floor is eased


@cython.final
@cython.cclass
class MeanScan(WordScan):
    """Squared error and Poisson deviance, where each side predicts its mean."""

    def __init__(self, kind: int, n_classes: int, store: RowStore, terms: Array) -> None:
        super().__init__(kind, n_classes, store, terms)
        self.marks: Array = np.empty((1, 3))
        self.inverse_roots: Array = INVERSE_ROOTS
        self.factors: Array = np.empty(MAX_SIEVED)

    def prepare(self, size: int) -> int:
        if size // 8 + 2 > self.marks.shape[0]:
            with cython.gil:
                self.marks = np.empty((size // 4 + 2, 3))
        self.sieves = (
            self.unit
            and self.kind != POISSON
            and self.store.n_columns > 0
            and 2 < size <= self.factors.shape[0]
        )
        self.n_sieved = size if self.sieves else 0
        self.offset = abs(self.total[1])  # rounding leaves the moments' total a little off 0
        self.fuzz = 4 * self.offset * sqrt(size)
        for k in range(self.n_sieved):
            self.factors[k] = self.inverse_roots[k + 1] * self.inverse_roots[size - k - 1]
        return 0

    def reach(self, first: int) -> float:
        """With unit weights, a cut gains rows · (moment · factor)², and all columns share the factors."""
        moment = most = other_most = 0.0
        for k in range(0, self.n_sieved - 1, 2):
            one = self.store.moments[self.start + (self.words[first + k] & ENTRY_MASK)]
            other = self.store.moments[self.start + (self.words[first + k + 1] & ENTRY_MASK)]
            most = max(most, abs(moment + one) * self.factors[k])
            moment += one + other
            other_most = max(other_most, abs(moment) * self.factors[k + 1])
        most = max(most, other_most) + self.offset
        return most * most * self.n_sieved

    def search(self, first: int, count: int) -> None:
        """As for classes, sum the rows in blocks, and scan only the blocks that may hold the best cut.

        Within a block the moment cannot stray further than the block's absolute moments allow.
        """
        block = 8 if count < 200 else 16 if count < 2000 else 32 if count < 20000 else 64
        if count <= 3 * block or self.kind == POISSON:
            self._scan(first, 0, count - 1, 0.0, 0.0)
            return
        drift = self.total[1] / self.weight
        for mark in range(self._mark(first, count, block)):
            low, end = self.marks[mark, 0], self.marks[mark + 1, 0]
            excess = abs(self.marks[mark, 1] + self.marks[mark + 1, 1] - (low + end) * drift)
            excess = 0.5 * (excess + self.marks[mark + 1, 2] + (end - low) * abs(drift))
            spread = min(low * (self.weight - low), end * (self.weight - end))
            if excess * excess * self.weight >= self.bar * spread:
                self._scan(first, mark * block, min((mark + 1) * block, count - 1), low, self.marks[mark, 1])

    def _mark(self, first: int, count: int, block: int) -> int:
        """Note the weight and moment after each block, and its absolute moment; raise the floor."""
        n_marks = cut = 0
        low = moment = self.marks[0, 0] = self.marks[0, 1] = 0.0
        best, drift = self.bar / self.weight, self.total[1] / self.weight
        while cut < count:
            start, cut = cut, min(cut + block, count)
            weight = part = absolute = 0.0
            for position in range(first + start, first + cut - 1, 2):  # in pairs, to halve the chain of sums
                one = self.store.moments[self.start + (self.words[position] & ENTRY_MASK)]
                other = self.store.moments[self.start + (self.words[position + 1] & ENTRY_MASK)]
                part += one + other
                absolute += abs(one) + abs(other)
            if (cut - start) & 1:
                one = self.store.moments[self.start + (self.words[first + cut - 1] & ENTRY_MASK)]
                part += one
                absolute += abs(one)
            for position in range(first + start, first + start if self.unit else first + cut):
                weight += self.store.weights[self.start + (self.words[position] & ENTRY_MASK)]
            low += cut - start if self.unit else weight
            moment += part
            n_marks += 1
            self.marks[n_marks, 0], self.marks[n_marks, 1], self.marks[n_marks, 2] = low, moment, absolute
            excess, spread = moment - low * drift, low * (self.weight - low)
            if excess * excess > best * spread and spread > 0 and self.first_cut <= cut <= self.last_cut:
                if self.words[first + cut - 1] >> RANK_SHIFT != self.words[first + cut] >> RANK_SHIFT:
                    best = excess * excess / spread
        if self.may_skip and not self.direction and best > 0:
            self.raise_floor(best * self.weight * (1 - FLOOR_SLACK))
        return n_marks

    def _scan(self, first: int, start: int, last: int, low: float, moment: float) -> None:
        """From the weight and moment at the cut `start`, try the cuts after it up to `last`."""
        total, drift = self.weight, self.total[1] / self.weight
        needed = -1.0 if self.kind == POISSON else self.bar / total
        for cut in range(start + 1, last + 1):
            word = self.words[first + cut - 1]
            entry = self.start + (word & ENTRY_MASK)
            low += self.store.weights[entry]
            moment += self.store.moments[entry]
            excess = moment - low * drift
            if excess * excess > needed * (low * (total - low)):
                if word >> RANK_SHIFT != self.words[first + cut] >> RANK_SHIFT:
                    self.left[0], self.left[1] = low, moment
                    self.offer_left(cut)
                    needed = -1.0 if self.kind == POISSON else self.bar / total


@cython.final
@cython.cclass
class MedianScan(WordScan):
    """Absolute error, where each side predicts its median.

    The store's last column is the target. A side's rows are held in a Fenwick tree over the target's
    ranks, which gives the weighted median and the error around it in logarithmic time.
    """

    def __init__(self, kind: int, n_classes: int, store: RowStore, terms: Array) -> None:
        super().__init__(kind, n_classes, store, terms)
        self._grow(store.capacity)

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
        rank, step = 0, 1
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

    def search(self, first: int, count: int) -> None:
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

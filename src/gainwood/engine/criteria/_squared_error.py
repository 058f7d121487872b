"""Squared error, where each side predicts its mean.

A sorted column is scanned with the marks, blocks and floor of _blocks.py:
    1. Sum the moments in blocks, and take the best mark as the floor.
    2. Scan the blocks whose absolute moments leave room for a better cut.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.criteria.entropy_table import EntropyTable
from gainwood.engine.tolerances import MEAN_SLACK

if not cython.compiled:
    from math import sqrt

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.criteria._blocks import block_size
    from gainwood.engine.criteria._criterion import BinSums, Criterion, squares_gain
    from gainwood.engine.params import ENTRY_MASK, RANK_SHIFT


FLOOR_SLACK = 1e-9  # the marks add the moments in another order than a scan, so their floor is eased


@cython.final
@cython.cclass
class SquaredError(Criterion):
    name = "squared_error"
    title = "mean squared error"
    for_numbers = True
    is_quadratic = True

    def __init__(self, n_classes: int, table: EntropyTable | None = None) -> None:
        super().__init__(n_classes, table)
        self.marks: Array = np.empty((1, 3))

    def loss(self, target: float, value: float, weight: float) -> float:
        return weight * (target - value) * (target - value)

    def describe(self, store: RowStore, growing: GrowingTree, node: int) -> int:
        return 0  # the node has its mean and squared error already

    def gain(self) -> float:
        low = self.left[0]
        excess = self.left[1] - low * self.total[1] / self.weight
        return squares_gain(excess * excess, self.weight, low * (self.weight - low))

    def mean_slack(self, weight: float, impurity: float) -> float:
        return MEAN_SLACK * sqrt(impurity / weight)

    def scan_bins(self, bins: BinSums, cut: int, end: int) -> None:
        if self.direction:
            Criterion.scan_bins(self, bins, cut, end)
        else:
            scan_bins_by_squares(self, bins, cut, end, self.weight)

    def prepare(self, size: int) -> int:
        if size // 8 + 2 > self.marks.shape[0]:
            with cython.gil:
                self.marks = np.empty((size // 4 + 2, 3))
        return 0

    def scan_sorted(self, first: int, count: int) -> None:
        """Within a block the moment cannot stray further than the block's absolute moments allow."""
        block = block_size(count, 2000)
        if count <= 3 * block:
            self._scan(first, 0, count - 1, 0.0, 0.0)
            return
        drift = self.total[1] / self.weight
        for mark in range(self._mark(first, count, block)):
            low = self.marks[mark, 0]
            end = self.marks[mark + 1, 0]
            excess = abs(self.marks[mark, 1] + self.marks[mark + 1, 1] - (low + end) * drift)
            excess = 0.5 * (excess + self.marks[mark + 1, 2] + (end - low) * abs(drift))
            spread = min(low * (self.weight - low), end * (self.weight - end))
            if excess * excess * self.weight >= self.gain_to_beat * spread:
                self._scan(first, mark * block, min((mark + 1) * block, count - 1), low, self.marks[mark, 1])

    def _mark(self, first: int, count: int, block: int) -> int:
        """Note the weight and moment after each block, and its absolute moment; raise the floor."""
        n_marks = cut = 0
        low = moment = self.marks[0, 0] = self.marks[0, 1] = 0.0
        best = self.gain_to_beat / self.weight
        drift = self.total[1] / self.weight
        while cut < count:
            start = cut
            cut = min(cut + block, count)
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
            if self.unit:
                weight = cut - start
            else:
                for position in range(first + start, first + cut):
                    weight += self.store.weights[self.start + (self.words[position] & ENTRY_MASK)]
            low += weight
            moment += part
            n_marks += 1
            self.marks[n_marks, 0] = low
            self.marks[n_marks, 1] = moment
            self.marks[n_marks, 2] = absolute
            excess = moment - low * drift
            spread = low * (self.weight - low)
            if excess * excess > best * spread and spread > 0 and self.first_cut <= cut <= self.last_cut:
                if self.words[first + cut - 1] >> RANK_SHIFT != self.words[first + cut] >> RANK_SHIFT:
                    best = excess * excess / spread
        if self.may_skip and not self.direction and best > 0:
            self.raise_floor(best * self.weight * (1 - FLOOR_SLACK))
        return n_marks

    def _scan(self, first: int, start: int, last: int, low: float, moment: float) -> None:
        """From the weight and moment at the cut `start`, try the cuts after it up to `last`."""
        total = self.weight
        drift = self.total[1] / self.weight
        needed = self.gain_to_beat / total
        for cut in range(start + 1, last + 1):
            word = self.words[first + cut - 1]
            entry = self.start + (word & ENTRY_MASK)
            low += self.store.weights[entry]
            moment += self.store.moments[entry]
            excess = moment - low * drift
            if excess * excess > needed * (low * (total - low)):
                if word >> RANK_SHIFT != self.words[first + cut] >> RANK_SHIFT:
                    self.left[0] = low
                    self.left[1] = moment
                    self.offer_left(cut)
                    needed = self.gain_to_beat / total


def scan_bins_by_squares(criterion: Criterion, bins: BinSums, cut: int, end: int, scale: float) -> None:
    """Do `scan_bins` by the squared error of the second of two sums."""
    width = bins.width
    second = criterion.present[1]
    total = criterion.weight
    low = criterion.left_weight() if cut else 0.0
    part = criterion.left[second]
    rate = criterion.total[second] / total
    gain_to_beat = criterion.gain_to_beat
    for bin in range(end):
        cut += bins.rows[bin]
        low += bins.weights[bin]
        part += bins.sums[bin * width + second]
        excess = part - low * rate
        spread = low * (total - low)
        if excess * excess * scale > gain_to_beat * spread:
            # `offer`, written out: on the way up to the best cut, this is taken at nearly every bin.
            gain = excess * excess * scale / spread if spread > 0 else 0.0
            if gain > gain_to_beat and criterion.first_cut <= cut <= criterion.last_cut:
                criterion.cut = cut
                criterion.best_gain = gain
                criterion.low_weight = low
                gain_to_beat = gain + criterion.tolerance
    criterion.gain_to_beat = gain_to_beat

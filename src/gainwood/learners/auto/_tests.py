"""A column's best two-way test, from a node's histograms, and the loss of a leaf.

Terms
    gain     the squared error that a test removes. For classes that is the Gini index, or the Brier score.
    loss     what the search minimises: a leaf's least cost, plus `brier_part` times its squared error. The
             squares of the targets are left out, since they are the same for every tree.
    side     of a bin: 0 for the low branch or 1 for the high. A level that is absent gets 2 more than the
             gaps.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from gainwood.engine.columns._histograms import NodeHistograms
    from gainwood.engine.params import GROUPED
    from gainwood.engine.split._levels import Bins

EMPTY = 1e-11  # of the root's weight: what subtraction may leave in a bin with no rows
TIE = 1e-9  # of a node's squared error


class TestFinder:
    """`costs` is [true, predicted], or has no rows if only the squared error histograms."""

    def __init__(
        self,
        histograms: NodeHistograms,
        features: Array,
        bins: Bins,
        costs: Array,
        brier_part: float,
        min_rows: int,
    ) -> None:
        self.histograms, self.bins, self.costs = histograms, bins, costs
        self.roles: Array = features["role"].astype(np.intc)
        self.directions: Array = features["direction"].astype(np.intc)
        self.brier_part, self.min_rows = brier_part, min_rows
        self.width = self.histograms.width
        self.n_sums = self.width - 2
        self.empty = EMPTY * np.asarray(self.histograms.rows.weights).sum()
        self.total: Array = np.empty(self.width)
        self.low: Array = np.empty(self.width)
        self.leaf: Array = np.empty(self.width)
        self.axis: Array = np.empty(self.n_sums)

    def open(self, slot: int, lower: float, upper: float) -> float:
        """Turn to a node, whose value must lie within these bounds. Return its loss as a leaf."""
        self.base, self.lower, self.upper = slot * self.histograms.stride, lower, upper
        self.error = self.histograms.cells[self.base + self.histograms.stride - 1]
        for k in range(self.width):
            self.total[k] = self.leaf[k] = self.histograms.cells[self.base + self.histograms.total_offset + k]
        for k in range(2, self.width):
            self.error -= self.total[k] * self.total[k] / self.total[1]
        return self._loss()

    def value(self) -> float:
        return min(max(self.total[2] / self.total[1], self.lower), self.upper)

    def _loss(self) -> float:
        weight, squared, least = self.leaf[1], 0.0, 0.0
        for k in range(2, self.width):
            mean = min(max(self.leaf[k] / weight, self.lower), self.upper)
            squared += mean * (mean * weight - 2 * self.leaf[k])
        for label in range(self.costs.shape[0]):
            if self.n_sums == 1:
                cost = (weight - self.leaf[2]) * self.costs[0, label] + self.leaf[2] * self.costs[1, label]
            else:
                cost = 0.0
                for k in range(self.n_sums):
                    cost += self.leaf[2 + k] * self.costs[k, label]
            least = cost if label == 0 else min(least, cost)
        return least + self.brier_part * squared

    def find(self, column: int, only_cut: int) -> float:
        """Return the gain of a column's best test, or of a given cut if that is not -1; negative if none."""
        self.gain, self.cut, self.direction = -1.0, -1, self.directions[column]
        first = self.base + self.histograms.bin_offsets[column] * self.width
        n_known = self.histograms.bin_offsets[column + 1] - self.histograms.bin_offsets[column] - 1
        if self.roles[column] == GROUPED:
            self._group(first, n_known + 1)
        else:
            self._scan(first, n_known, only_cut, 1)
            if self.histograms.cells[first + n_known * self.width + 1] > self.empty:
                self._scan(first, n_known, only_cut, 0)
        return self.gain

    def _scan(self, first: int, n_known: int, only_cut: int, missing_go_to: int) -> None:
        """A cut is the last bin on the low side."""
        for k in range(self.width):
            self.low[k] = 0.0 if missing_go_to else self.histograms.cells[first + n_known * self.width + k]
        for cut in range(n_known if only_cut < 0 else only_cut + 1):
            at = first + cut * self.width
            if self.histograms.cells[at + 1] > self.empty or cut == only_cut:
                for k in range(self.width):
                    self.low[k] += self.histograms.cells[at + k]
                if cut >= only_cut and self._leads():
                    self.cut, self.missing_go_to = cut, missing_go_to

    def _leads(self) -> bool:
        """Take the gain of the sums in `low`, if they make a test and it is the best so far."""
        if min(self.low[0], self.total[0] - self.low[0]) < self.min_rows:
            return False
        low, weight, squares = self.low[1], self.total[1], 0.0
        for k in range(2, self.width):
            excess = self.low[k] * weight - low * self.total[k]
            squares += excess * excess
        spread, bar = low * (weight - low) * weight, self.gain + TIE * self.error
        if squares <= bar * spread or min(low, weight - low) <= self.empty:
            return False
        if self.direction * (self.low[2] * weight - low * self.total[2]) > 0:
            return False
        self.gain = squares / spread
        return True

    def _group(self, first: int, n_bins: int) -> None:
        """Shrink the levels' means by their evidence, put them in order, and take the best prefix."""
        count = 0
        for level in range(n_bins):
            at = first + level * self.width
            if self.histograms.cells[at + 1] > self.empty:
                self.bins.levels[count], self.bins.weights[count] = level, self.histograms.cells[at + 1]
                self.bins.rows[count] = cython.cast(cython.int, self.histograms.cells[at])
                for k in range(self.n_sums):
                    self.bins.sums[count * self.n_sums + k] = self.histograms.cells[at + 2 + k]
                count += 1
        self.bins.count = count
        if count > 1:
            self.bins.shrink(self.error)
            self._order()
            self._take_bins(0)
            for place in range(count - 1):
                self._take_bin(self.bins.order[place])
                if self._leads():
                    self.cut = place

    def _order(self) -> None:
        """With several sums, a few rounds of power iteration find the way in which levels differ most."""
        count, n_sums = self.bins.count, self.n_sums
        for k in range(n_sums):
            self.axis[k] = 1.0 + k * k
        for turn in range(1 if n_sums == 1 or count == 2 else 4):
            for k in range(n_sums if turn else 0):
                self.axis[k] = 0.0
                for bin in range(count):
                    self.axis[k] += self.bins.keys[bin] * self.bins.sums[bin * n_sums + k]
            for bin in range(count):
                self.bins.order[bin], key = bin, 0.0
                for k in range(n_sums):
                    mean = self.bins.sums[bin * n_sums + k] / self.bins.weights[bin]
                    key += self.axis[k] * (mean - self.total[2 + k] / self.total[1])
                self.bins.keys[bin] = key
        self.bins.sort(count, 0.0)

    def _take_bins(self, count: int) -> None:
        for k in range(self.width):
            self.low[k] = 0.0
        for place in range(count):
            self._take_bin(self.bins.order[place])

    def _take_bin(self, bin: int) -> None:
        self.low[0] += self.bins.rows[bin]
        self.low[1] += self.bins.weights[bin]
        for k in range(self.n_sums):
            self.low[2 + k] += self.bins.sums[bin * self.n_sums + k]

    def write_sides(self, column: int, sides: Array, first: int) -> int:
        """Write the side of each bin under the test just found, and return how many there are."""
        n_bins = self.histograms.bin_offsets[column + 1] - self.histograms.bin_offsets[column]
        if self.roles[column] != GROUPED:
            for bin in range(n_bins):
                sides[first + bin] = bin > self.cut
            sides[first + n_bins - 1] = self.missing_go_to
            return n_bins
        self._take_bins(self.cut + 1)
        missing_go_to = 1 * (2 * self.low[0] <= self.total[0])
        for place in range(self.bins.count):
            if self.bins.levels[self.bins.order[place]] == n_bins - 1:
                missing_go_to = 1 * (place > self.cut)
        for bin in range(n_bins):
            sides[first + bin] = 2 + missing_go_to
        for place in range(self.bins.count):
            sides[first + self.bins.levels[self.bins.order[place]]] = place > self.cut
        return n_bins

    def expected_loss(self) -> float:
        """After `write_sides` for levels: the loss of the two leaves by the shrunk means."""
        for k in range(self.width):
            self.leaf[k] = self.low[k]
        loss = self._loss()
        for k in range(self.width):
            self.leaf[k] = self.total[k] - self.low[k]
        return loss + self._loss()

"""A column's best two-way test, from a node's histograms, and the loss of a leaf.

Terms
    gain     the squared error that a test removes. For classes that is the Gini index, or the Brier score.
    loss     what the search minimises: a leaf's least cost, plus `brier_part` times its squared error. The
             squares of the targets are left out, since they are the same for every tree.
    side     of a bin: 0 for the low branch or 1 for the high. A level that is absent at the node gets 2
             more than the side of missing values.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from gainwood.engine.columns._histograms import NodeHistograms
    from gainwood.engine.criteria._criterion import squares_gain
    from gainwood.engine.params import GROUPED
    from gainwood.engine.split._levels import Bins

EMPTY = 1e-11  # of the root's weight: what subtraction may leave in a bin with no rows
TIE = 1e-9  # of a node's squared error


class SplitFinder:
    """`bins` are of the Gini criterion or, with one sum, of squared error. They shrink and sort levels.

    `costs` is [true, predicted], or has no rows if only the squared error counts. `total`, `low` and `leaf`
    are cells, as in a histogram.
    """

    def __init__(
        self,
        histograms: NodeHistograms,
        features: Array,
        bins: Bins,
        costs: Array,
        brier_part: float,
        min_rows: int,
    ) -> None:
        self.histograms = histograms
        self.bins = bins
        self.costs = costs
        self.roles: Array = features["role"].astype(np.intc)
        self.directions: Array = features["direction"].astype(np.intc)
        self.brier_part = brier_part
        self.min_rows = min_rows
        self.width = self.histograms.width
        self.n_sums = self.width - 2
        self.first_sum = self.bins.width - self.n_sums  # the sums of squared error start with the weight
        self.empty = EMPTY * np.asarray(self.histograms.rows.weights).sum()
        self.total: Array = np.empty(self.width)
        self.low: Array = np.empty(self.width)
        self.leaf: Array = np.empty(self.width)
        self.means: Array = np.empty(self.width)
        self.axis: Array = np.empty(self.n_sums)

    def open(self, slot: int, lower: float, upper: float) -> float:
        """Turn to a node, whose value must lie within these bounds. Return its loss as a leaf."""
        self.base = slot * self.histograms.stride
        self.lower = lower
        self.upper = upper
        self.error = self.histograms.cells[self.base + self.histograms.stride - 1]
        for k in range(self.width):
            self.total[k] = self.leaf[k] = self.histograms.cells[self.base + self.histograms.total_offset + k]
        for k in range(2, self.width):
            self.means[k] = self.total[k] / self.total[1]
            self.error -= self.total[k] * self.means[k]
        return self._loss()

    def value(self) -> float:
        return min(max(self.means[2], self.lower), self.upper)

    def _loss(self) -> float:
        weight = self.leaf[1]
        squared = 0.0
        least_cost = 0.0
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
            least_cost = cost if label == 0 else min(least_cost, cost)
        return least_cost + self.brier_part * squared

    def find(self, column: int, only_cut: int) -> float:
        """Return the gain of a column's best test, or of a given cut if that is not -1; negative if none."""
        self.gain = -1.0
        self.cut = -1
        self.direction = self.directions[column]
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
        if self.n_sums == 1 and only_cut < 0:
            self._scan_one_sum(first, n_known, missing_go_to)
            return
        for cut in range(n_known if only_cut < 0 else only_cut + 1):
            at = first + cut * self.width
            if self.histograms.cells[at + 1] > self.empty or cut == only_cut:
                for k in range(self.width):
                    self.low[k] += self.histograms.cells[at + k]
                if cut >= only_cut and self._takes_best():
                    self.cut = cut
                    self.missing_go_to = missing_go_to

    def _scan_one_sum(self, first: int, n_known: int, missing_go_to: int) -> None:
        """The same with its sums in locals. Only a cut that may be the best goes on to `_takes_best`."""
        n_rows = self.low[0]
        low = self.low[1]
        part = self.low[2]
        weight = self.total[1]
        mean = self.means[2]
        gain_to_beat = self.gain + TIE * self.error
        for cut in range(n_known):
            at = first + 3 * cut
            if self.histograms.cells[at + 1] <= self.empty:
                continue
            n_rows += self.histograms.cells[at]
            low += self.histograms.cells[at + 1]
            part += self.histograms.cells[at + 2]
            excess = part - low * mean
            if excess * excess * weight > gain_to_beat * (low * (weight - low)):
                self.low[0] = n_rows
                self.low[1] = low
                self.low[2] = part
                if self._takes_best():
                    self.cut = cut
                    self.missing_go_to = missing_go_to
                    gain_to_beat = self.gain + TIE * self.error

    def _takes_best(self) -> bool:
        """Take the gain of the sums in `low`, if they make a test and it is the best so far."""
        if min(self.low[0], self.total[0] - self.low[0]) < self.min_rows:
            return False
        low = self.low[1]
        weight = self.total[1]
        squares = 0.0
        for k in range(2, self.width):
            excess = self.low[k] - low * self.means[k]
            squares += excess * excess
        spread = low * (weight - low)
        gain_to_beat = self.gain + TIE * self.error
        if squares * weight <= gain_to_beat * spread or min(low, weight - low) <= self.empty:
            return False
        if self.direction * (self.low[2] - low * self.means[2]) > 0:
            return False
        self.gain = squares_gain(squares, weight, spread)
        return True

    def _group(self, first: int, n_bins: int) -> None:
        """Shrink the levels' means by their evidence, put them in order, and take the best prefix."""
        count = 0
        for level in range(n_bins):
            at = first + level * self.width
            if self.histograms.cells[at + 1] > self.empty:
                self.bins.levels[count] = level
                self.bins.weights[count] = self.histograms.cells[at + 1]
                self.bins.rows[count] = cython.cast(cython.int, self.histograms.cells[at])
                for k in range(self.bins.width):
                    self.bins.sums[count * self.bins.width + k] = self.histograms.cells[
                        at + 2 - self.first_sum + k
                    ]
                count += 1
        self.bins.count = count
        if count > 1:
            self.bins.shrink(self.error)
            self._order()
            self._take_bins(0)
            for place in range(count - 1):
                self._take_bin(self.bins.order[place])
                if self._takes_best():
                    self.cut = place

    def _sum(self, bin: int, k: int) -> float:
        return self.bins.sums[bin * self.bins.width + self.first_sum + k]

    def _order(self) -> None:
        """With several sums, a few rounds of power iteration find the way in which levels differ most."""
        count = self.bins.count
        n_sums = self.n_sums
        for k in range(n_sums):
            self.axis[k] = 1.0 + k * k
        for turn in range(1 if n_sums == 1 or count == 2 else 4):
            for k in range(n_sums if turn else 0):
                self.axis[k] = 0.0
                for bin in range(count):
                    self.axis[k] += self.bins.keys[bin] * self._sum(bin, k)
            for bin in range(count):
                self.bins.order[bin] = bin
                key = 0.0
                for k in range(n_sums):
                    mean = self._sum(bin, k) / self.bins.weights[bin]
                    key += self.axis[k] * (mean - self.means[2 + k])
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
            self.low[2 + k] += self._sum(bin, k)

    def write_sides(self, column: int, sides: Array, first: int) -> int:
        """Write the side of each bin under the test just found, and return how many there are."""
        n_bins = self.histograms.bin_offsets[column + 1] - self.histograms.bin_offsets[column]
        if self.roles[column] != GROUPED:
            for bin in range(n_bins):
                sides[first + bin] = bin > self.cut
            sides[first + n_bins - 1] = self.missing_go_to
            return n_bins
        self._take_bins(self.cut + 1)
        missing_go_to = 1 if 2 * self.low[0] <= self.total[0] else 0
        for place in range(self.bins.count):
            if self.bins.levels[self.bins.order[place]] == n_bins - 1:
                missing_go_to = 1 if place > self.cut else 0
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

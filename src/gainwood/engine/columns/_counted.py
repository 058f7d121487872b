"""The source that reads a node's columns from sums by line, for rows that are elsewhere.

A node's *counts* hold, for each line (see _binned.py), its weight in each class, or its weight and its moment
about the node's centre; and then its rows.
"""

from __future__ import annotations

import cython

from gainwood.arrays import Array

if not cython.compiled:
    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._binned import BinnedColumns
    from gainwood.engine.split._levels import Bins


@cython.final
@cython.cclass
class CountedColumns(BinnedColumns):
    """Counts are of plain weights, which `factors` turn into those of growth, class by class.

    The node's mean is `shift` above its centre.
    """

    def __init__(self, bins: Bins, factors: Array, firsts: Array, lows: Array, highs: Array) -> None:
        super().__init__(bins, firsts, lows, highs, True)
        self.factors = factors
        self.shift = 0.0

    def use(self, counts: Array) -> None:
        self.counts = counts

    def open(self, growing: GrowingTree, node: int) -> int:
        self.size = growing.places[node].length
        return 0

    def select(self, feature: int) -> None:
        first, width, bin = self.firsts[feature], self.bins.width, 0
        for line in range(first, self.firsts[feature + 1]):
            if self.counts[line, width] == 0:
                continue
            weight = 0.0
            if self.criterion.regression:
                self.bins.sums[2 * bin] = weight = self.counts[line, 0]
                self.bins.sums[2 * bin + 1] = self.counts[line, 1] - weight * self.shift
            for k in range(0 if self.criterion.regression else width):
                self.bins.sums[bin * width + k] = self.counts[line, k] * self.factors[k]
                weight += self.bins.sums[bin * width + k]
            self.bins.weights[bin], self.bins.levels[bin] = weight, line - first
            self.bins.rows[bin] = cython.cast(cython.int, self.counts[line, width])
            bin += 1
        self.close_bins(feature, bin, self.size)

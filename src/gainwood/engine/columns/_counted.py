"""The source that reads a node's columns from its histogram (see _histograms.py), for rows held elsewhere."""

from __future__ import annotations

import cython

from gainwood.arrays import Array

if not cython.compiled:
    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._binned import BinnedColumns
    from gainwood.engine.split._levels import Bins


@cython.final
@cython.cclass
class HistogramColumns(BinnedColumns):
    """`factors` turn the histogram's weights into those of growth, class by class.

    The node's mean is `shift` above its centre.
    """

    def __init__(self, bins: Bins, factors: Array, offsets: Array, lows: Array, highs: Array) -> None:
        super().__init__(bins, offsets, lows, highs, True)
        self.factors = factors
        self.shift = 0.0

    def use(self, histogram: Array) -> None:
        self.histogram = histogram

    def open(self, growing: GrowingTree, node: int) -> int:
        self.size = growing.states[node].length
        return 0

    def select(self, feature: int) -> None:
        first = self.offsets[feature]
        width = self.bins.width
        bin = 0
        for cell in range(first, self.offsets[feature + 1]):
            if self.histogram[cell, 0] == 0:
                continue
            if self.criterion.regression:
                weight = self.histogram[cell, 1]
                self.bins.sums[2 * bin] = weight
                self.bins.sums[2 * bin + 1] = self.histogram[cell, 2] - weight * self.shift
            else:
                weight = 0.0
                for k in range(width):
                    self.bins.sums[bin * width + k] = self.histogram[cell, 2 + k] * self.factors[k]
                    weight += self.bins.sums[bin * width + k]
            self.bins.weights[bin] = weight
            self.bins.levels[bin] = cell - first
            self.bins.rows[bin] = cython.cast(cython.int, self.histogram[cell, 0])
            bin += 1
        self.close_bins(feature, bin, self.size)

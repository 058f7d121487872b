"""The search for a threshold among a column's bins, whoever counted them.

Terms
    line     a value, or range of values. Column c's start at `offsets[c]`; its last is for missing values.
    bin      the sums of a line that holds some of the node's rows.

Steps for one column
    1. A subclass's `select` fills the bins, in the order of their lines.
    2. `line_up` weighs them from both ends to limit the cuts.
    3. `best_cut` hands them to the criterion's own scan.
"""

from __future__ import annotations

import cython

from gainwood.arrays import Array

if not cython.compiled:
    from gainwood.engine.columns._source import ColumnSource
    from gainwood.engine.params import MISSING_RANK
    from gainwood.engine.split._levels import Bins


class BinnedColumns(ColumnSource):
    """`lows` and `highs` are the least and the greatest training value of each line; NaN for missing values.

    Unless it `counts_rows`, every bin stands for one row, which is enough to tell cuts apart.
    """

    def __init__(self, bins: Bins, offsets: Array, lows: Array, highs: Array, counts_rows: bool) -> None:
        super().__init__(bins)
        self.offsets = offsets
        self.lows = lows
        self.highs = highs
        self.counts_rows = counts_rows

    def close_bins(self, feature: int, count: int, size: int) -> None:
        """Take note of the bins that `select` has filled, each with its line's place as its level."""
        self.feature = feature
        self.bins.count = count
        self.size = self.n_known = size if self.counts_rows else count
        self.n_values = count
        if count and self.bins.levels[count - 1] == self.offsets[feature + 1] - self.offsets[feature] - 1:
            self.bins.levels[count - 1] = MISSING_RANK
            self.n_known -= self.bins.rows[count - 1]
            self.n_values -= 1
        self.differs = self.n_values > 1

    def line_of(self, bin: int) -> int:
        if bin == self.n_values:
            return self.offsets[self.feature + 1] - 1
        return self.offsets[self.feature] + self.bins.levels[bin]

    def sum_missing(self) -> None:
        self.bins.load(self.n_values)

    def fill_bins(self, count: int) -> None:
        if count < self.size:
            self.bins.count = self.n_values

    def line_up(self, count: int, missing_low: bool, least_weight: float) -> int:
        self.length = self.n_values + (1 if count > self.n_known else 0)
        self.missing_low = missing_low
        self.criterion.first_cut = self._rows_to_reach(least_weight, 0, 1)
        self.criterion.last_cut = count - self._rows_to_reach(least_weight, self.length - 1, -1)
        return 0

    def _bin_at(self, place: int) -> int:
        return place if not self.missing_low else place - 1 if place else self.n_values

    def _rows_to_reach(self, least_weight: float, place: int, step: int) -> int:
        n_rows = 0
        weight = 0.0
        while weight < least_weight and 0 <= place < self.length:
            n_rows += self.bins.rows[self._bin_at(place)]
            weight += self.bins.weights[self._bin_at(place)]
            place += step
        return n_rows

    def count_cuts(self) -> int:
        n_cuts = cut = 0
        for bin in range(self.length - 1):
            cut += self.bins.rows[bin]
            n_cuts += (self.criterion.first_cut <= cut) & (cut <= self.criterion.last_cut)
        return n_cuts

    def best_cut(self, best_gain: float, floor: float) -> None:
        self.criterion.start_search(best_gain)
        cut = 0
        end = self.length - 1
        if self.missing_low:  # they are never alone on their side
            self.bins.load(self.n_values)
            cut = self.bins.rows[self.n_values]
            end = end - 1
        else:
            self.criterion.clear()
        self.criterion.scan_bins(self.bins, cut, end)

    def _bins_below(self, cut: int) -> int:
        if not self.counts_rows:
            return cut
        bin = 0
        while cut > 0:
            cut -= self.bins.rows[bin]
            bin += 1
        return bin

    def rank_below(self, cut: int) -> int:
        return self.bins.levels[self._bins_below(cut) - 1]

    def below(self, cut: int) -> float:
        return self.highs[self.line_of(self._bins_below(cut) - 1)]

    def above(self, cut: int) -> float:
        return self.lows[self.line_of(self._bins_below(cut))]

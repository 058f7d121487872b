"""The search for a threshold among a column's bins, whoever counted them.

Terms
    line     one value, or range of values, of a column. Column c's start at `firsts[c]`; its last is gaps.
    bin      the sums of a line that holds some of the node's rows.

Steps for one column
    1. A subclass's `select` fills the bins, in the order of their lines.
    2. `line_up` weighs them from both ends to limit the cuts.
    3. `best_cut` adds them up from the low end, and offers each cut that may take the lead.
"""

from __future__ import annotations

import cython

from gainwood.arrays import Array

if not cython.compiled:
    from gainwood.engine.columns._source import ColumnSource
    from gainwood.engine.params import ENTROPY, GINI, MISSING_RANK, SQUARED_ERROR
    from gainwood.engine.split._levels import Bins


class BinnedColumns(ColumnSource):
    """`lows` and `highs` are the least and the greatest training value of each line; NaN for gaps.

    Unless it `counts_rows`, every bin stands for one row, which is enough to tell cuts apart.
    """

    def __init__(self, bins: Bins, firsts: Array, lows: Array, highs: Array, counts_rows: bool) -> None:
        super().__init__(bins)
        self.firsts, self.lows, self.highs = firsts, lows, highs
        self.counts_rows = counts_rows

    def close_bins(self, feature: int, count: int, size: int) -> None:
        """Take note of the bins that `select` has filled, each with its line's place as its level."""
        self.feature, self.bins.count = feature, count
        self.size = self.n_known = size if self.counts_rows else count
        self.n_values = count
        if count and self.bins.levels[count - 1] == self.firsts[feature + 1] - self.firsts[feature] - 1:
            self.bins.levels[count - 1] = MISSING_RANK
            self.n_known -= self.bins.rows[count - 1]
            self.n_values -= 1
        self.differs = self.n_values > 1

    def line_of(self, bin: int) -> int:
        if bin == self.n_values:
            return self.firsts[self.feature + 1] - 1
        return self.firsts[self.feature] + self.bins.levels[bin]

    def sum_missing(self) -> None:
        self.bins.load(self.n_values)

    def fill_bins(self, count: int) -> None:
        if count < self.size:
            self.bins.count = self.n_values

    def line_up(self, count: int, missing_low: bool, least_weight: float) -> int:
        self.length, self.missing_low = self.n_values + (1 if count > self.n_known else 0), missing_low
        self.criterion.first_cut = self._rows_to_reach(least_weight, 0, 1)
        self.criterion.last_cut = count - self._rows_to_reach(least_weight, self.length - 1, -1)
        return 0

    def _bin_at(self, place: int) -> int:
        return place if not self.missing_low else place - 1 if place else self.n_values

    def _rows_to_reach(self, least_weight: float, place: int, step: int) -> int:
        n_rows, weight = 0, 0.0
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

    def best_cut(self, lead: float, floor: float) -> None:
        self.criterion.start_search(lead)
        cut, end = 0, self.length - 1
        if self.missing_low:  # they are never alone on their side
            self.bins.load(self.n_values)
            cut, end = self.bins.rows[self.n_values], end - 1
        else:
            self.criterion.clear()
        kind, is_pair = self.criterion.kind, self.criterion.n_present == 2
        if self.criterion.direction:
            self._scan(cut, end)
        elif kind == SQUARED_ERROR or (kind == GINI and is_pair):
            self._scan_squares(cut, end)
        elif kind == ENTROPY and is_pair and self.criterion.whole:
            self._scan_counted_pair(cut, end)
        elif kind == GINI:
            self._scan_gini(cut, end)
        else:
            self._scan(cut, end)

    def _scan(self, cut: int, end: int) -> None:
        """With `left` at `cut`, try the cut after each bin before `end`."""
        for bin in range(end):
            self.bins.shift(bin, 1.0)
            cut += self.bins.rows[bin]
            if self.criterion.ceiling() > self.criterion.bar:
                self.criterion.offer_left(cut)

    def _scan_squares(self, cut: int, end: int) -> None:
        """The Gini gain of two classes is twice the squared error's, with the second class as 1."""
        width, second, total = self.bins.width, self.criterion.present[1], self.criterion.weight
        low, part = self.criterion.left_weight() if cut else 0.0, self.criterion.left[second]
        rate, scale = self.criterion.total[second] / total, total if self.criterion.regression else 2 * total
        bar = self.criterion.bar
        for bin in range(end):
            cut += self.bins.rows[bin]
            low += self.bins.weights[bin]
            part += self.bins.sums[bin * width + second]
            excess, spread = part - low * rate, low * (total - low)
            if excess * excess * scale > bar * spread:
                self._offer(cut, excess * excess * scale / spread if spread > 0 else 0.0, low)
                bar = self.criterion.bar

    def _scan_gini(self, cut: int, end: int) -> None:
        width, total, low = self.bins.width, self.criterion.weight, self.criterion.left_weight()
        for bin in range(end):
            cut += self.bins.rows[bin]
            low += self.bins.weights[bin]
            squares, share = 0.0, low / total
            for slot in range(self.criterion.n_present):
                k = self.criterion.present[slot]
                left = self.criterion.left[k] + self.bins.sums[bin * width + k]
                self.criterion.left[k] = left
                excess = left - share * self.criterion.total[k]
                squares += excess * excess
            spread = low * (total - low)
            if squares * total > self.criterion.bar * spread:
                self._offer(cut, squares * total / spread if spread > 0 else 0.0, low)

    def _scan_counted_pair(self, cut: int, end: int) -> None:
        width, first, second = self.bins.width, self.criterion.present[0], self.criterion.present[1]
        one = cython.cast(cython.Py_ssize_t, self.criterion.left[first])
        two = cython.cast(cython.Py_ssize_t, self.criterion.left[second])
        all_one = cython.cast(cython.Py_ssize_t, self.criterion.total[first])
        all_two = cython.cast(cython.Py_ssize_t, self.criterion.total[second])
        for bin in range(end):
            cut += self.bins.rows[bin]
            one += cython.cast(cython.Py_ssize_t, self.bins.sums[bin * width + first])
            two += cython.cast(cython.Py_ssize_t, self.bins.sums[bin * width + second])
            parts = self.criterion.terms[one] + self.criterion.terms[all_one - one]
            parts += self.criterion.terms[two] + self.criterion.terms[all_two - two]
            parts -= self.criterion.terms[one + two] + self.criterion.terms[all_one + all_two - one - two]
            if self.criterion.base + parts > self.criterion.bar:
                self._offer(cut, self.criterion.base + parts, one + two)

    def _offer(self, cut: int, gain: float, low_weight: float) -> None:
        """The criterion's own `offer`, which the compiler cannot inline from here."""
        if gain > self.criterion.bar and self.criterion.first_cut <= cut <= self.criterion.last_cut:
            self.criterion.cut, self.criterion.lead, self.criterion.low_weight = cut, gain, low_weight
            self.criterion.bar = gain + self.criterion.tolerance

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

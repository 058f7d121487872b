"""The source that reads a node's columns from their sorted words in the row store.

Terms
    first   where the selected column's words start in the store.
    line    the `length` words from `head` that a search runs over. It is the column itself or, to put the
            missing values first or the levels in another order, a copy in `reordered`.

Steps for one column
    1. `select` finds its words, and missing values at their end.
    2. `fill_bins` sums each run of equal ranks; or `line_up` weighs rows from both ends to limit the cuts.
    3. `best_cut` hands the line to the criterion's own scan.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood._compiled import records
from gainwood.arrays import Array

if not cython.compiled:
    from math import ceil

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.columns._source import ColumnSource
    from gainwood.engine.params import ENTRY_BITS, ENTRY_MASK, MISSING_RANK, RANK_SHIFT
    from gainwood.engine.split._levels import Bins


@cython.final
@cython.cclass
class SortedColumns(ColumnSource):
    """`values` is the table, by row and column."""

    def __init__(self, bins: Bins, store: RowStore, features: Array, values: Array) -> None:
        super().__init__(bins)
        self.store = store
        self.criterion.attach(store)
        self.features: Array = records(features)
        self.values = values
        self.reordered: Array = np.empty(1, np.int64)
        self.is_reordered = False
        self.capacity = 0

    def open(self, growing: GrowingTree, node: int) -> int:
        self.size = growing.states[node].length
        self.criterion.start = growing.states[node].start
        self.criterion.label = growing.states[node].label
        self.criterion.unit = growing.states[node].unit
        self._read_store()
        self.criterion.prepare(self.size)
        return 0

    def _read_store(self) -> None:
        """Point the criterion at the store's words, only if it must be: a view is slow to copy."""
        if self.is_reordered or self.capacity != self.store.capacity:
            self.criterion.words = self.store.words
            self.is_reordered = False
            self.capacity = self.store.capacity

    def select(self, feature: int) -> None:
        self._read_store()
        first = self.features[feature].slot * self.store.capacity + self.criterion.start
        self.feature = feature
        self.first = first
        self.n_known = self.size
        if self.store.words[first + self.size - 1] >> RANK_SHIFT == MISSING_RANK:
            self.n_known = self.store.count_known(first, self.size)
        last = first + max(self.n_known - 1, 0)
        self.differs = (self.store.words[first] ^ self.store.words[last]) >> RANK_SHIFT != 0

    def sum_missing(self) -> None:
        self.criterion.clear()
        self.criterion.add(self.first + self.n_known, self.first + self.size)

    def fill_bins(self, count: int) -> None:
        bin = 0
        position = self.first
        while position < self.first + count:
            end = self.criterion.run_end(position, self.first + count)
            self.criterion.clear()
            self.criterion.add(position, end)
            for slot in range(self.criterion.n_present):
                k = self.criterion.present[slot]
                self.bins.sums[bin * self.bins.width + k] = self.criterion.left[k]
            self.bins.levels[bin] = self.store.words[position] >> RANK_SHIFT
            self.bins.rows[bin], self.bins.weights[bin] = end - position, self.criterion.left_weight()
            bin = bin + 1
            position = end
        self.bins.count = bin

    def line_up(self, count: int, missing_low: bool, least_weight: float) -> int:
        self.head = self.first
        self.length = count
        if missing_low:
            self._start_copy()
            self._copy(self.n_known, count - self.n_known)
            self._copy(0, self.n_known)
        self._limit_cuts(least_weight)
        return 0

    def line_up_bins(self, least_weight: float) -> int:
        offset = 0
        for bin in range(self.bins.count):
            self.bins.spare[bin] = offset
            offset += self.bins.rows[bin]
        self._start_copy()
        for k in range(self.bins.count):
            self._copy(self.bins.spare[self.bins.order[k]], self.bins.rows[self.bins.order[k]])
        self._limit_cuts(least_weight)
        return 0

    def _start_copy(self) -> int:
        if self.reordered.shape[0] < self.size:
            with cython.gil:
                self.reordered = np.empty(self.size, np.int64)
        self.criterion.words = self.reordered
        self.is_reordered = True
        self.head = self.length = 0
        return 0

    def _copy(self, offset: int, count: int) -> None:
        source = self.first + offset
        target = self.length
        for k in range(count):
            self.reordered[target + k] = self.store.words[source + k]
        self.length += count

    def _limit_cuts(self, least_weight: float) -> None:
        low = high = 0
        if self.criterion.unit:
            low = high = cython.cast(cython.Py_ssize_t, ceil(min(least_weight, self.length)))
        else:
            weight = 0.0
            while low < self.length and weight < least_weight:
                weight += self._weight_at(low)
                low += 1
            weight = 0.0
            while high < self.length and weight < least_weight:
                high += 1
                weight += self._weight_at(self.length - high)
        self.criterion.first_cut = low
        self.criterion.last_cut = self.length - high

    def _weight_at(self, offset: int) -> float:
        return self.store.weights[
            self.criterion.start + (self.criterion.words[self.head + offset] & ENTRY_MASK)
        ]

    def count_cuts(self) -> int:
        if not self.features[self.feature].has_ties:
            return self.criterion.last_cut - self.criterion.first_cut + 1
        n_cuts = 0
        for position in range(
            self.first + self.criterion.first_cut, self.first + self.criterion.last_cut + 1
        ):
            change = cython.cast(
                cython.ulonglong, self.store.words[position - 1] ^ self.store.words[position]
            )
            n_cuts += ((change >> RANK_SHIFT) + MISSING_RANK) >> ENTRY_BITS  # 1 unless the ranks are equal
        return n_cuts

    def best_cut(self, best_gain: float, floor: float) -> None:
        """The winner can depend on cuts that are far from the best, since each must beat the best before it.

        A scan may skip those under a floor all the same: once one cut has clearly beaten all before it, the
        history no longer matters. If that never happens, the scan is run again in full.
        """
        self.criterion.may_skip = True
        while True:
            self.criterion.start_search(best_gain)
            if self.criterion.may_skip and floor > best_gain:
                self.criterion.raise_floor(floor)
            self.criterion.scan_sorted(self.head, self.length)
            if self.criterion.in_step or self.criterion.cut == 0:
                return
            self.criterion.may_skip = False

    def below(self, cut: int) -> float:
        return self.above(cut - 1)

    def above(self, cut: int) -> float:
        entry = self.criterion.start + (self.store.words[self.first + cut] & ENTRY_MASK)
        return self.values[self.store.rows[entry], self.feature]

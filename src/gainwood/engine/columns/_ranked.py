"""The source that counts a node's rows by their ranks. Its columns are never sorted, and never move.

Terms
    rank      a value's place among its column's distinct values, in 16 bits. A gap's is the last.
    counter   the sums of one rank: a weight for each class, or a weight and a moment; then rows, if counted.
    mark      a bit that says that a rank's counter holds something.

A column with few ranks for the node's rows is counted *together* with the others like it, in one pass over
the rows, so that no addition waits for the one before it. Then all its counters are read.

Any other column is counted *alone*. Each row sets its rank's mark, and a bit in `top` for that stretch of
marks. Walking the bits that are set finds the ranks in order, and clears them for the next column. That costs
the node's rows plus its distinct values, with no sort at any size of node.

Take four rows with the ranks 70, 3, 70 and 5. They set bits 3 and 5 of the first word of marks, bit 6 of the
second, and bits 0 and 1 of `top`. The walk makes three bins: for 3, for 5, and for the two rows of 70.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.model._walk import Array

if not cython.compiled:
    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._binned import BinnedColumns
    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.split._levels import Bins

    Bits = int
    LEAST_TOGETHER, MOST_TOGETHER, ROOM_TOGETHER = 24, 32, 1 << 13

    def lowest_bit(word: int) -> int:
        return (word & -word).bit_length() - 1


@cython.final
@cython.cclass
class RankedColumns(BinnedColumns):
    """Column c's ranks start at c times the table's rows. `values` has each line's value."""

    def __init__(
        self, bins: Bins, store: RowStore, ranks: Array, firsts: Array, values: Array, counts_rows: bool
    ) -> None:
        super().__init__(bins, firsts, values, values, counts_rows)
        self.store = store
        self.ranks, self.n_rows = ranks.ravel(), ranks.shape[1]
        self.stride = self.bins.width + self.counts_rows
        most_ranks = int(np.diff(firsts).max())
        self.counters: Array = np.zeros(most_ranks * self.stride + ROOM_TOGETHER)
        self.first_together = most_ranks * self.stride
        self.marks: Array = np.zeros(most_ranks // 64 + 16, np.uint64)
        self.places: Array = np.full(len(firsts), -1, np.intc)
        self.together: Array = np.empty(MOST_TOGETHER, np.int64)
        self.sources: Array = np.empty(MOST_TOGETHER, np.int64)
        self.targets: Array = np.empty(MOST_TOGETHER, np.int64)
        self.n_together = 0

    def open(self, growing: GrowingTree, node: int) -> int:
        self.start = growing.places[node].start
        self.end = self.start + growing.places[node].length
        self.batches = self.end - self.start >= LEAST_TOGETHER
        return 0

    def forget(self) -> None:
        for k in range(self.n_together):
            self.places[self.together[k]] = -1
        self.n_together, self.next_place = 0, self.first_together

    def expect(self, feature: int) -> bool:
        room = (self.firsts[feature + 1] - self.firsts[feature]) * self.stride
        if room > min(2 * (self.end - self.start), ROOM_TOGETHER):
            return True
        if self.n_together == MOST_TOGETHER or self.next_place + room > self.counters.shape[0]:
            return False
        self.together[self.n_together], self.sources[self.n_together] = feature, feature * self.n_rows
        self.targets[self.n_together] = self.places[feature] = self.next_place
        self.n_together += 1
        self.next_place += room
        return True

    def count_expected(self) -> None:
        for at in range(self.first_together, self.next_place):
            self.counters[at] = 0.0
        # Each call has constants of its own, so the compiler makes a tight loop for each.
        for first in range(0, self.n_together, 4):
            count = min(4, self.n_together - first)
            if self.stride != 2:
                self._count_together(first, count, self.stride, self.criterion.regression)
            elif self.criterion.regression:
                self._count_together(first, count, 2, True)
            else:
                self._count_together(first, count, 2, False)

    def _count_together(self, first: int, count: int, stride: int, regression: bool) -> None:
        """Count up to four of the expected columns."""
        rank_a, rank_b = self.sources[first], self.sources[first + min(1, count - 1)]
        rank_c, rank_d = self.sources[first + min(2, count - 1)], self.sources[first + count - 1]
        at_a, at_b = self.targets[first], self.targets[first + min(1, count - 1)]
        at_c, at_d = self.targets[first + min(2, count - 1)], self.targets[first + count - 1]
        for entry in range(self.start, self.end):
            row, weight = self.store.rows[entry], self.store.weights[entry]
            target = self.store.moments[entry] if regression else self.store.targets[entry]
            self._add(at_a + stride * _whole(self.ranks[rank_a + row]), weight, target, stride, regression)
            if count > 1:
                self._add(at_b + stride * _whole(self.ranks[rank_b + row]), weight, target, stride, regression)
            if count > 2:
                self._add(at_c + stride * _whole(self.ranks[rank_c + row]), weight, target, stride, regression)
            if count > 3:
                self._add(at_d + stride * _whole(self.ranks[rank_d + row]), weight, target, stride, regression)

    def _add(self, at: int, weight: float, target: float, stride: int, regression: bool) -> None:
        """`target` is the row's class, or its moment."""
        if regression:
            self.counters[at], self.counters[at + 1] = self.counters[at] + weight, self.counters[at + 1] + target
        else:
            self.counters[at + cython.cast(cython.Py_ssize_t, target)] += weight
        if stride != 2 and self.counts_rows:
            self.counters[at + stride - 1] += 1

    def select(self, feature: int) -> None:
        if self.stride != 2:
            count = self._fill(feature, self.stride, self.criterion.regression)
        elif self.criterion.regression:
            count = self._fill(feature, 2, True)
        else:
            count = self._fill(feature, 2, False)
        self.close_bins(feature, count, self.end - self.start)

    def _fill(self, feature: int, stride: int, regression: bool) -> int:
        """Fill the bins, and return how many there are."""
        n_ranks, bin = self.firsts[feature + 1] - self.firsts[feature], 0
        if self.places[feature] >= 0:
            at = self.places[feature]
            for rank in range(n_ranks):
                bin += self._take(at + rank * stride, rank, bin, stride, regression, False) > 0
            return bin
        if n_ranks <= 64:
            return self._walk(self._count_alone(feature, 0, stride, regression), 0, 0, stride, regression)
        shift = 6 if n_ranks <= 64 << 6 else 8 if n_ranks <= 64 << 8 else 10
        top = self._count_alone(feature, shift, stride, regression)
        while top:
            first = lowest_bit(top) << (shift - 6)
            top &= top - 1
            for word in range(first, first + (1 << (shift - 6))):
                bin = self._walk(cython.cast(Bits, self.marks[word]), word << 6, bin, stride, regression)
                self.marks[word] = 0
        return bin

    def _count_alone(self, feature: int, shift: int, stride: int, regression: bool) -> int:
        """Return `top`, which has a bit for each 2 ** `shift` ranks. With no shift, it is the marks."""
        first, top, one = feature * self.n_rows, 0, 1
        for entry in range(self.start, self.end):
            rank = _whole(self.ranks[first + self.store.rows[entry]])
            top |= one << (rank >> shift)
            if shift:
                self.marks[rank >> 6] |= one << (rank & 63)
            target = self.store.moments[entry] if regression else self.store.targets[entry]
            self._add(rank * stride, self.store.weights[entry], target, stride, regression)
        return top

    def _walk(self, marks: int, first_rank: int, bin: int, stride: int, regression: bool) -> int:
        while marks:
            rank = first_rank + lowest_bit(marks)
            marks &= marks - 1
            self._take(rank * stride, rank, bin, stride, regression, True)
            bin += 1
        return bin

    def _take(self, at: int, rank: int, bin: int, stride: int, regression: bool, clears: bool) -> float:
        """Make a bin of a counter, and return its weight."""
        self.bins.levels[bin], self.bins.rows[bin] = rank, 1
        if stride == 2 or regression:
            weight, other = self.counters[at], self.counters[at + 1]
            self.bins.sums[2 * bin], self.bins.sums[2 * bin + 1] = weight, other
            weight += 0.0 if regression else other
            if clears:
                self.counters[at] = self.counters[at + 1] = 0.0
        else:
            weight = 0.0
            for slot in range(self.criterion.n_present):
                k = self.criterion.present[slot]
                weight += self.counters[at + k]
                self.bins.sums[bin * self.bins.width + k] = self.counters[at + k]
                if clears:
                    self.counters[at + k] = 0.0
        if stride != 2 and self.counts_rows:
            self.bins.rows[bin] = cython.cast(cython.int, self.counters[at + stride - 1])
            if clears:
                self.counters[at + stride - 1] = 0.0
        self.bins.weights[bin] = weight
        return weight


def _whole(rank: int) -> int:
    """Uncompiled, a rank is one of NumPy's 16-bit numbers, which would overflow."""
    return cython.cast(cython.Py_ssize_t, rank)

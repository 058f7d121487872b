"""The source that counts a node's rows by their ranks. Its columns are never sorted, and never move.

Terms
    rank      a value's place among its column's distinct values, in 16 bits. A missing value's is the last.
    counter   the sums of one rank: a weight for each class, or a weight and a moment; then rows, if counted.
    histogram room for the counters of every column at one node.
    mark      a bit that says that a rank's counter holds something.

A column with few ranks for the node's rows is counted *together* with the others like it, in one pass over
the rows, so that no addition waits for the one before it. Then all its counters are read. With whole weights,
only the smaller of two children is counted: the other has its parent's histogram less its sibling's.

Any other column is counted *alone*. Each row sets its rank's mark, and a bit in `top` for that stretch of
marks. Walking the bits that are set finds the ranks in order, and clears them for the next column. That costs
the node's rows plus its distinct values, with no sort at any size of node.

Take four rows with the ranks 70, 3, 70 and 5. They set bits 3 and 5 of the first word of marks, bit 6 of the
second, and bits 0 and 1 of `top`. The walk makes three bins: for 3, for 5, and for the two rows of 70.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._binned import BinnedColumns
    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.split._levels import Bins

    Bits = int
    BATCH = 256

    def lowest_bit(word: int) -> int:
        return (word & -word).bit_length() - 1


MIN_TOGETHER = 24  # rows
MAX_HISTOGRAMS = 32
HISTOGRAMS_ROOM = 1 << 22  # counters, which is 32 MB
MIN_SCALE = 1 / 64  # of the impurity when a histogram was counted; under this, rounding in it could matter


@cython.final
@cython.cclass
class RankedColumns(BinnedColumns):
    """Column c's ranks start at c times the table's rows. `values` has each rank's value.

    The first `n_kept` histograms wait for their `owners`, which are open nodes. The next is this node's.
    """

    def __init__(
        self, bins: Bins, store: RowStore, ranks: Array, offsets: Array, values: Array, counts_rows: bool
    ) -> None:
        super().__init__(bins, offsets, values, values, counts_rows)
        self.store = store
        self.ranks = ranks.ravel()
        self.n_rows = ranks.shape[1]
        self.stride = self.bins.width + self.counts_rows
        most_ranks = int(np.diff(offsets).max())
        histogram = max(1, int(np.max(offsets)) * self.stride)
        n_histograms = min(MAX_HISTOGRAMS, max(2, HISTOGRAMS_ROOM // histogram))
        if self.bins.params.max_features < len(offsets) - 1:  # children draw other columns, so none is kept
            n_histograms = 1
        # Memory that is not written to is not used.
        self.counters: Array = np.empty(most_ranks * self.stride + n_histograms * histogram)
        np.asarray(self.counters)[: most_ranks * self.stride] = 0
        self.histograms: Array = most_ranks * self.stride + histogram * np.arange(n_histograms)
        self.owners: Array = np.empty(n_histograms, np.int64)
        self.scales: Array = np.empty(n_histograms)
        self.marks: Array = np.zeros(most_ranks // 64 + 16, np.uint64)
        self.together: Array = np.empty(len(offsets), np.int64)
        self.n_together = self.n_kept = self.least_kept = 0
        if not cython.compiled:
            self.batch = [0] * BATCH

    def open(self, growing: GrowingTree, node: int) -> int:
        self.start = growing.states[node].start
        self.end = self.start + growing.states[node].length
        self.most_together = self._most_together(growing.states[node].length)
        self.batches = self.most_together > 0
        self.n_together = 0
        self.is_counted = self.n_kept > 0 and self.owners[self.n_kept - 1] == node
        if self.is_counted:
            self.n_kept -= 1
        else:
            self.scales[self.n_kept] = growing.nodes[node].impurity
        return 0

    def _most_together(self, size: int) -> int:
        """Return the most ranks of a column that is counted together at a node with this many rows."""
        return 2 * size // self.stride if size >= MIN_TOGETHER else 0

    def _n_ranks(self, feature: int) -> int:
        return self.offsets[feature + 1] - self.offsets[feature]

    def expect(self, feature: int) -> None:
        self.together[self.n_together] = feature
        self.n_together += self._n_ranks(feature) <= self.most_together

    def count_expected(self) -> None:
        if not self.is_counted:
            self._count_histogram(self.histograms[self.n_kept], self.start, self.end)

    def pass_on(self, growing: GrowingTree, node: int, low_is_open: bool, high_is_open: bool) -> None:
        """After a node has sent each row to one of two children, keep a histogram for each open one.

        The next nodes must come depth first, the high child before the low, and expect no other columns.
        """
        low = growing.nodes[node].first_child
        at = self.n_kept
        high_is_large = growing.states[low + 1].length > growing.states[low].length
        large = low + high_is_large
        small = low + 1 - high_is_large
        most = self._most_together(growing.states[large].length)
        count = 0
        for k in range(self.n_together):
            self.together[count] = self.together[k]
            count += self._n_ranks(self.together[k]) <= most
        if (
            count == 0
            or growing.states[large].length < self.least_kept
            or at + 2 >= self.histograms.shape[0]
            or not (high_is_open if high_is_large else low_is_open)
        ):
            return
        if self.criterion.regression and growing.nodes[large].impurity < MIN_SCALE * self.scales[at]:
            return
        self.n_together = count
        start = growing.states[small].start
        self._count_histogram(self.histograms[at + 1], start, start + growing.states[small].length)
        mean = growing.states[large].value
        self._subtract(at, growing.states[node].value - mean, growing.states[small].value - mean)
        self.owners[at] = large
        self.n_kept = at + 1
        if (low_is_open if high_is_large else high_is_open) and growing.states[small].length >= max(
            MIN_TOGETHER, self.least_kept
        ):
            self.owners[at + 1] = small
            self.scales[at + 1] = growing.nodes[small].impurity
            self.n_kept = at + 2
            if high_is_large:
                self._swap(at)

    def drop_histogram(self, node: int) -> None:
        """Free the histogram of the open node that has waited longest, if it has one."""
        if self.n_kept and self.owners[0] == node:
            self.n_kept -= 1
            for at in range(self.n_kept):
                self._swap(at)

    def _swap(self, at: int) -> None:
        self.owners[at], self.owners[at + 1] = self.owners[at + 1], self.owners[at]
        self.histograms[at], self.histograms[at + 1] = self.histograms[at + 1], self.histograms[at]
        self.scales[at], self.scales[at + 1] = self.scales[at + 1], self.scales[at]

    def _subtract(self, at: int, shift: float, small_shift: float) -> None:
        """Take the next histogram from this one. The shifts are their means, less that of the rest."""
        whole = self.histograms[at]
        small = self.histograms[at + 1]
        stride = self.stride
        for k in range(self.n_together):
            first = self.offsets[self.together[k]] * stride
            end = self.offsets[self.together[k] + 1] * stride
            place = first if self.criterion.regression else end
            while place < end:
                moved = shift * self.counters[whole + place] - small_shift * self.counters[small + place]
                self.counters[whole + place + 1] += moved
                place += stride
            for place in range(first, end):
                self.counters[whole + place] -= self.counters[small + place]

    def _count_histogram(self, histogram: int, start: int, end: int) -> None:
        for k in range(self.n_together):
            first = self.offsets[self.together[k]]
            last = self.offsets[self.together[k] + 1]
            for at in range(histogram + first * self.stride, histogram + last * self.stride):
                self.counters[at] = 0.0
        for first in range(0, self.n_together, 4):
            # Each call has constants of its own, so the compiler makes a tight loop for each.
            if self.stride != 2:
                self._count_next(first, histogram, start, end, self.stride, self.criterion.regression)
            elif self.criterion.regression:
                self._count_next(first, histogram, start, end, 2, True)
            else:
                self._count_next(first, histogram, start, end, 2, False)

    def _count_next(
        self, first: int, histogram: int, start: int, end: int, stride: int, regression: bool
    ) -> None:
        if self.n_together - first >= 4:
            self._count(first, 4, histogram, start, end, stride, regression)
        elif self.n_together - first == 3:
            self._count(first, 3, histogram, start, end, stride, regression)
        elif self.n_together - first == 2:
            self._count(first, 2, histogram, start, end, stride, regression)
        else:
            self._count(first, 1, histogram, start, end, stride, regression)

    def _count(
        self, first: int, count: int, histogram: int, start: int, end: int, stride: int, regression: bool
    ) -> None:
        """Count up to four of the columns, from this one on."""
        a = self.together[first]
        b = self.together[first + min(1, count - 1)]
        c = self.together[first + min(2, count - 1)]
        d = self.together[first + count - 1]
        at_a = histogram + self.offsets[a] * stride
        at_b = histogram + self.offsets[b] * stride
        at_c = histogram + self.offsets[c] * stride
        at_d = histogram + self.offsets[d] * stride
        for entry in range(start, end):
            row = self.store.rows[entry]
            weight = self.store.weights[entry]
            target = self.store.moments[entry] if regression else self.store.targets[entry]
            # Some processors hold a read until they know where all earlier writes go, so reads come first.
            rank_a = self.rank(a, row)
            rank_b = self.rank(b, row)
            rank_c = self.rank(c, row)
            rank_d = self.rank(d, row)
            self._add(at_a + stride * rank_a, weight, target, stride, regression)
            if count > 1:
                self._add(at_b + stride * rank_b, weight, target, stride, regression)
            if count > 2:
                self._add(at_c + stride * rank_c, weight, target, stride, regression)
            if count > 3:
                self._add(at_d + stride * rank_d, weight, target, stride, regression)

    def rank(self, feature: int, row: int) -> int:
        return cython.cast(cython.Py_ssize_t, self.ranks[feature * self.n_rows + row])

    def _add(self, at: int, weight: float, target: float, stride: int, regression: bool) -> None:
        """`target` is the row's class, or its moment."""
        if regression:
            self.counters[at], self.counters[at + 1] = (
                self.counters[at] + weight,
                self.counters[at + 1] + target,
            )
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
        n_ranks = self._n_ranks(feature)
        bin = 0
        if n_ranks <= self.most_together:
            at = self.histograms[self.n_kept] + self.offsets[feature] * stride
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
        top = 0
        one = 1
        first = self.start
        while first < self.end:
            size = min(self.end - first, BATCH)
            for k in range(size):  # a loop of its own, so that its cache misses overlap
                self.batch[k] = self.rank(feature, self.store.rows[first + k])
            for k in range(size):
                rank = self.batch[k]
                weight = self.store.weights[first + k]
                target = self.store.moments[first + k] if regression else self.store.targets[first + k]
                top |= one << (rank >> shift)
                if shift:
                    self.marks[rank >> 6] |= one << (rank & 63)
                self._add(rank * stride, weight, target, stride, regression)
            first += size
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
        self.bins.levels[bin] = rank
        self.bins.rows[bin] = 1
        if stride == 2 or regression:
            weight = self.counters[at]
            other = self.counters[at + 1]
            self.bins.sums[2 * bin] = weight
            self.bins.sums[2 * bin + 1] = other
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

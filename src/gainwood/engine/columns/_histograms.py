"""Sums binned rows (see binning.py) into histograms, and partitions them among a node's children.

Terms
    histogram  a cell for each bin of each column, end to end. Column c's bins start at `bin_offsets[c]`.
    cell       a bin's number of rows, their weight, and then their sums.
    sums       the weight of each class; or just one, the weighted targets as measured from a centre.
    order      row numbers. The rows of a node are one stretch of it.
    slot       which of several histograms a node uses.

`NodeHistograms` serves a search that goes depth first. The functions at the end serve a cluster, which grows
a level of the tree at a time: there node k owns `order[starts[k]:starts[k + 1]]`.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from math import log


class RowTargets:
    """What each row adds to a cell: `weight * targets[row, k]` goes to the sum `labels[row, k]`.

    A row that has several labels is shared among classes. An array with no rows stands for weights of 1,
    labels of 0 or targets of 1.
    """

    def __init__(self, weights: Array, labels: Array, targets: Array, n_sums: int) -> None:
        self.weights = weights
        self.labels = labels
        self.targets = targets
        self.width = 2 + n_sums
        self.n_parts = max(1, labels.shape[1])

    def weight(self, row: int) -> float:
        return self.weights[row] if self.weights.shape[0] else 1.0

    def label(self, row: int, k: int) -> int:
        return cython.cast(cython.Py_ssize_t, self.labels[row, k]) if self.labels.shape[0] else 0

    def target(self, row: int, k: int) -> float:
        return self.targets[row, k] if self.targets.shape[0] else 1.0


def add_rows(
    rows: RowTargets,
    codes: Array,
    order: Array,
    start: int,
    end: int,
    centre: float,
    bin_offsets: Array,
    cells: Array,
    first: int,
) -> None:
    """Add the rows in `order[start:end]` to the histogram that starts at `cells[first]`."""
    width = rows.width
    n_parts = rows.n_parts
    for position in range(start, end):
        row = order[position]
        weight = rows.weight(row)
        place = 2 + rows.label(row, 0)
        part = weight * (rows.target(row, 0) - centre)
        for column in range(codes.shape[1]):
            cell = first + (bin_offsets[column] + codes[row, column]) * width
            cells[cell] += 1
            cells[cell + 1] += weight
            cells[cell + place] += part
        for k in range(1, n_parts):
            place = 2 + rows.label(row, k)
            part = weight * rows.target(row, k)
            for column in range(codes.shape[1]):
                cells[first + (bin_offsets[column] + codes[row, column]) * width + place] += part


def partition_rows(
    codes: Array, order: Array, start: int, end: int, column: int, sides: Array, first: int, spare: Array
) -> int:
    """Put the low rows of `order[start:end]` first, keeping each side in order. Return where they end.

    A row goes high if `sides[first + its code]` is odd.
    """
    middle = start
    n_high = 0
    for position in range(start, end):
        row = order[position]
        code = cython.cast(cython.Py_ssize_t, codes[row, column])  # uncompiled, a byte would overflow
        is_high = cython.cast(cython.Py_ssize_t, sides[first + code]) & 1
        order[middle] = row  # writing to both saves a branch that cannot be predicted
        spare[n_high] = row
        middle += 1 - is_high
        n_high += is_high
    for k in range(n_high):
        order[middle + k] = spare[k]
    return middle


class NodeHistograms:
    """A slot holds a node's histogram, then one cell for all its rows, then its weighted squared targets."""

    def __init__(self, rows: RowTargets, codes: Array, bin_offsets: Array, n_slots: int) -> None:
        self.rows = rows
        self.codes = codes
        self.bin_offsets = bin_offsets
        self.width = self.rows.width
        self.total_offset = bin_offsets[len(bin_offsets) - 1] * self.width
        self.stride = self.total_offset + self.width + 1
        self.cells: Array = np.empty(n_slots * self.stride)
        self.order: Array = np.arange(len(codes), dtype=np.intc)
        self.spare: Array = np.empty(len(codes), np.intc)

    def count(self, slot: int, start: int, end: int, by_bin: bool) -> None:
        """Fill a slot from `order[start:end]`. A node that stays a leaf needs only its totals."""
        first = slot * self.stride
        for place in range(first if by_bin else first + self.total_offset, first + self.stride):
            self.cells[place] = 0.0
        self._add_totals(first + self.total_offset, start, end)
        if by_bin:
            add_rows(self.rows, self.codes, self.order, start, end, 0.0, self.bin_offsets, self.cells, first)

    def _add_totals(self, cell: int, start: int, end: int) -> None:
        total_weight = 0.0
        total = 0.0  # of a single sum, which is quicker to keep out of memory
        squares = 0.0
        for position in range(start, end):
            row = self.order[position]
            weight = self.rows.weight(row)
            total_weight += weight
            if self.width == 3:
                target = self.rows.target(row, 0)
                total += weight * target
                squares += weight * (target * target)
                continue
            for k in range(self.rows.n_parts):
                target = self.rows.target(row, k)
                self.cells[cell + 2 + self.rows.label(row, k)] += weight * target
                squares += weight * (target * target)
        self.cells[cell] = end - start
        self.cells[cell + 1] = total_weight
        self.cells[cell + 2] += total
        self.cells[cell + self.width] = squares

    def subtract(self, slot: int, parent: int, sibling: int, by_bin: bool) -> None:
        """Fill a slot with what its parent's has beyond its sibling's."""
        own = slot * self.stride
        above = parent * self.stride
        beside = sibling * self.stride
        for place in range(0 if by_bin else self.total_offset, self.stride):
            self.cells[own + place] = self.cells[above + place] - self.cells[beside + place]

    def partition(self, start: int, end: int, column: int, sides: Array, first: int) -> int:
        return partition_rows(self.codes, self.order, start, end, column, sides, first, self.spare)


def count_level(
    rows: RowTargets,
    codes: Array,
    order: Array,
    starts: Array,
    slots: Array,
    centres: Array,
    bin_offsets: Array,
    cells: Array,
) -> None:
    """Add each node's rows to the histogram in its slot, unless that is -1."""
    stride = bin_offsets[codes.shape[1]] * rows.width
    with cython.nogil:
        for node in range(slots.shape[0]):
            if slots[node] >= 0:
                start = starts[node]
                end = starts[node + 1]
                centre = centres[node] if rows.targets.shape[0] else 0.0
                add_rows(rows, codes, order, start, end, centre, bin_offsets, cells, slots[node] * stride)


def count_level_by_class(
    rows: RowTargets,
    codes: Array,
    order: Array,
    starts: Array,
    slots: Array,
    bin_offsets: Array,
    counts: Array,
) -> None:
    """The same for classes with no weights, as whole `counts[slot, bin, class]`, which are less to send."""
    with cython.nogil:
        for node in range(slots.shape[0]):
            slot = slots[node]
            if slot < 0:
                continue
            for position in range(starts[node], starts[node + 1]):
                row = order[position]
                label = rows.labels[row, 0]
                for column in range(codes.shape[1]):
                    counts[slot, bin_offsets[column] + codes[row, column], label] += 1


def total_classes(rows: RowTargets, order: Array, starts: Array, totals: Array) -> None:
    """Add to each node's weight of each class, and then to its rows of each."""
    n_classes = rows.width - 2
    with cython.nogil:
        for node in range(totals.shape[0]):
            for position in range(starts[node], starts[node + 1]):
                row = order[position]
                totals[node, rows.labels[row, 0]] += rows.weight(row)
                totals[node, n_classes + rows.labels[row, 0]] += 1


def total_numbers(
    rows: RowTargets,
    order: Array,
    starts: Array,
    centres: Array,
    poisson: bool,
    totals: Array,
    extremes: Array,
) -> None:
    """Add to each node's weight, moment, impurity and rows. Its extremes are the greatest -y and y."""
    with cython.nogil:
        for node in range(totals.shape[0]):
            centre = centres[node]
            for position in range(starts[node], starts[node + 1]):
                row = order[position]
                target = rows.targets[row, 0]
                weight = rows.weight(row)
                impurity = (target - centre) * (target - centre)
                if poisson:
                    impurity = (target * log(target / centre) if target > 0 else 0.0) - (target - centre)
                totals[node, 0] += weight
                totals[node, 1] += weight * (target - centre)
                totals[node, 2] += weight * impurity
                totals[node, 3] += 1
                extremes[node, 0] = max(extremes[node, 0], -target)
                extremes[node, 1] = max(extremes[node, 1], target)


def partition_level(
    codes: Array, order: Array, starts: Array, features: Array, side_offsets: Array, sides: Array
) -> tuple[Array, Array]:
    """Return the order and starts of the next level. A node whose feature is -1 has no children."""
    new_order = np.empty(order.shape[0], np.intc)
    spare = np.empty(order.shape[0], np.intc)
    new_starts = np.zeros(2 * features.shape[0] + 1, np.int64)
    end = 0
    n_children = 0
    with cython.nogil:
        for node in range(features.shape[0]):
            if features[node] < 0:
                continue
            start = end
            for position in range(starts[node], starts[node + 1]):
                new_order[end] = order[position]
                end += 1
            middle = partition_rows(
                codes, new_order, start, end, features[node], sides, side_offsets[node], spare
            )
            new_starts[n_children + 1] = middle
            new_starts[n_children + 2] = end
            n_children += 2
    return np.asarray(new_order)[:end], np.asarray(new_starts)[: n_children + 1]

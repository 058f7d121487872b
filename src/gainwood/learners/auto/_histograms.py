"""The sums of a node's rows by bin, for every column.

Terms
    sums     one for each class or, with two classes or a number, just one: the second class's weight, or the
             weighted targets. A row may give to several classes, since a forest's probabilities teach it.
    cell     one bin's real rows, weight and sums.
    slot     one node's cells: the columns' bins end to end, each with its gaps last; then the node's own
             cell; then the weighted squares of its targets.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array


class Histograms:
    """A row's `amounts` are 1 if it is real, its weight, its square, and a part for each of its `labels`."""

    def __init__(
        self, codes: Array, firsts: Array, amounts: Array, labels: Array, n_sums: int, n_slots: int
    ) -> None:
        self.codes, self.amounts, self.labels = codes, amounts, labels
        self.n_sums, self.width = n_sums, 2 + n_sums
        self.firsts: Array = firsts * self.width
        self.own = self.firsts[len(firsts) - 1]
        self.stride = self.own + self.width + 1
        self.cells: Array = np.empty(n_slots * self.stride)
        self.order: Array = np.arange(len(codes), dtype=np.intc)
        self.spare: Array = np.empty(len(codes), np.intc)

    def count(self, slot: int, start: int, end: int, by_bin: bool) -> None:
        """Fill a slot from some rows in `order`. A node that stays a leaf needs only its own cell."""
        base, n_columns = slot * self.stride, self.codes.shape[1] if by_bin else 0
        for at in range(base if by_bin else base + self.own, base + self.stride):
            self.cells[at] = 0.0
        for position in range(start, end):
            row = self.order[position]
            self._add(base + self.own, row)
            self.cells[base + self.stride - 1] += self.amounts[row, 2]
            if self.n_sums > 1:
                for column in range(n_columns):
                    self._add(base + self.firsts[column] + self._bin(row, column) * self.width, row)
                continue
            real, weight, part = self.amounts[row, 0], self.amounts[row, 1], self.amounts[row, 3]
            for column in range(n_columns):
                at = base + self.firsts[column] + self._bin(row, column) * 3
                self.cells[at] += real
                self.cells[at + 1] += weight
                self.cells[at + 2] += part

    def _bin(self, row: int, column: int) -> int:
        """Uncompiled, sums with a byte would stay bytes."""
        return cython.cast(cython.Py_ssize_t, self.codes[row, column])

    def _add(self, at: int, row: int) -> None:
        self.cells[at] += self.amounts[row, 0]
        self.cells[at + 1] += self.amounts[row, 1]
        for k in range(self.labels.shape[1]):
            self.cells[at + 2 + cython.cast(cython.Py_ssize_t, self.labels[row, k])] += self.amounts[
                row, 3 + k
            ]

    def subtract(self, slot: int, parent: int, sibling: int, by_bin: bool) -> None:
        base, above, beside = slot * self.stride, parent * self.stride, sibling * self.stride
        for at in range(0 if by_bin else self.own, self.stride):
            self.cells[base + at] = self.cells[above + at] - self.cells[beside + at]

    def partition(self, start: int, end: int, column: int, sides: Array, first: int) -> int:
        """Put the low rows first, by their bins' sides from `sides[first]` on. Return where they end."""
        middle, n_high = start, 0
        for position in range(start, end):
            row = self.order[position]
            high = cython.cast(cython.Py_ssize_t, sides[first + self._bin(row, column)]) & 1
            self.order[middle] = self.spare[n_high] = row
            middle, n_high = middle + 1 - high, n_high + high
        for k in range(n_high):
            self.order[middle + k] = self.spare[k]
        return middle

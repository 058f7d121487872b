"""Passes over rows that stay where they are: code their values, deal them to nodes, and count them.

Terms
    code     a row's bin in one column. Column c's bins start at `firsts[c]` in a node's counts.
    order    the rows that are in open nodes. Node k of a level owns `order[starts[k]:starts[k + 1]]`.

Steps
    1. `write_codes` once for each column.
    2. At each level of the tree, total each node's rows and count them by bin.
    3. When the level's tests are known, `deal` the rows to the next.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from math import log

    BATCH = 64


def write_codes(values: Array, edges: Array, gap: int, codes: Array, lows: Array, highs: Array) -> None:
    """Code each value by the number of edges under it, and note each bin's least and greatest value.

    There is one edge fewer than a power of two. The rows of a batch bisect in step, so no load waits.
    """
    found = np.empty(BATCH, np.int64)
    with cython.nogil:
        for batch in range((values.shape[0] + BATCH - 1) // BATCH):
            first = batch * BATCH
            size, step = min(BATCH, values.shape[0] - first), (edges.shape[0] + 1) >> 1
            for k in range(size):
                found[k] = 0
            while step:
                for k in range(size):
                    found[k] += step * (edges[found[k] + step - 1] < values[first + k])
                step >>= 1
            for k in range(size):
                value = values[first + k]
                code = found[k] if value == value else gap
                codes[first + k] = code
                lows[code], highs[code] = min(lows[code], value), max(highs[code], value)


def partition(
    codes: Array, order: Array, starts: Array, features: Array, tables: Array, goes_high: Array
) -> Array:
    """Return the order and starts of the next level. A node whose feature is -1 has no children.

    Node k sends a row high if `goes_high[tables[k] + code]` is set.
    """
    new_order, spare = np.empty(order.shape[0] + 1, np.intc), np.empty(order.shape[0] + 1, np.intc)
    new_starts = np.zeros(2 * features.shape[0] + 1, np.int64)
    length = n_children = 0
    with cython.nogil:
        for node in range(features.shape[0]):
            feature, table, n_high = features[node], tables[node], 0
            if feature < 0:
                continue
            for position in range(starts[node], starts[node + 1]):
                row = order[position]
                high = goes_high[table + codes[row, feature]]
                new_order[length] = spare[n_high] = row
                length, n_high = length + 1 - high, n_high + high
            for k in range(n_high):
                new_order[length + k] = spare[k]
            new_starts[n_children + 1], new_starts[n_children + 2] = length, length + n_high
            length, n_children = length + n_high, n_children + 2
    return np.asarray(new_order)[:length], np.asarray(new_starts)[: n_children + 1]


def count_classes(
    codes: Array, classes: Array, order: Array, starts: Array, slots: Array, firsts: Array, counts: Array
) -> None:
    """Add rows of weight 1 to `counts[slot, bin, class]`, for the nodes that have a slot."""
    with cython.nogil:
        for node in range(slots.shape[0]):
            slot = slots[node]
            for position in range(starts[node], starts[node + 1] if slot >= 0 else 0):
                row = order[position]
                label = classes[row]
                for column in range(codes.shape[1]):
                    counts[slot, firsts[column] + codes[row, column], label] += 1


class Summer:
    """Sums weighted rows, or those with a numeric target, which is measured from its node's centre.

    `weights` is empty if all are 1, and so is `classes` or `targets`.
    """

    def __init__(self, classes: Array, targets: Array, weights: Array, order: Array, starts: Array) -> None:
        self.classes, self.targets, self.weights = classes, targets, weights
        self.order, self.starts = order, starts

    def _weight(self, row: int) -> float:
        return self.weights[row] if self.weights.shape[0] else 1.0

    def total_classes(self, totals: Array) -> None:
        """Add to each node's weight of each class, and then its rows of each."""
        with cython.nogil:
            for node in range(totals.shape[0]):
                for position in range(self.starts[node], self.starts[node + 1]):
                    row = self.order[position]
                    totals[node, self.classes[row]] += self._weight(row)
                    totals[node, (totals.shape[1] >> 1) + self.classes[row]] += 1

    def total_numbers(self, centres: Array, poisson: bool, totals: Array, extremes: Array) -> None:
        """Add to each node's weight, moment, impurity and rows; and note minus its least, and its most."""
        with cython.nogil:
            for node in range(totals.shape[0]):
                centre = centres[node]
                for position in range(self.starts[node], self.starts[node + 1]):
                    target, weight = self.targets[self.order[position]], self._weight(self.order[position])
                    impurity = (target - centre) * (target - centre)
                    if poisson:
                        impurity = (target * log(target / centre) if target > 0 else 0.0) - (target - centre)
                    totals[node, 0] += weight
                    totals[node, 1] += weight * (target - centre)
                    totals[node, 2] += weight * impurity
                    totals[node, 3] += 1
                    extremes[node, 0] = max(extremes[node, 0], -target)
                    extremes[node, 1] = max(extremes[node, 1], target)


def sum_bins(rows: Summer, codes: Array, slots: Array, centres: Array, firsts: Array, sums: Array) -> None:
    """Add to `sums[slot, bin]`: each class's weight, or the weight and the moment; and last the rows."""
    last = sums.shape[2] - 1
    with cython.nogil:
        for node in range(slots.shape[0]):
            slot = slots[node]
            for position in range(rows.starts[node], rows.starts[node + 1] if slot >= 0 else 0):
                row = rows.order[position]
                weight, label, moment = rows._weight(row), 0, 0.0
                if rows.classes.shape[0]:
                    label = rows.classes[row]
                else:
                    moment = weight * (rows.targets[row] - centres[node])
                for column in range(codes.shape[1]):
                    bin = firsts[column] + codes[row, column]
                    sums[slot, bin, label] += weight
                    sums[slot, bin, 1] += moment
                    sums[slot, bin, last] += 1

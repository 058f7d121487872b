"""Compiled descent of whole rows, many at once, by a tree's `Steps`.

Terms
    batch    a run of rows whose values fit in the processor's cache.
    group    the rows of a batch that have reached one step: a range of a list of rows.
    loose    a row that has left the groups, and keeps its own jump.

Steps
    1. A large group is partitioned in two, so that its test is read once for all its rows.
    2. The rows of small groups go loose, as do those that take neither side. Each in turn takes a step.
    3. The `Walker` takes a row past a node that needs a careful look, and the row goes on loose.

In the first two, no row waits for another, so their reads of memory overlap. Nor does any branch of the code
depend on the side that a row takes, which the processor would guess wrong.
"""

from __future__ import annotations

from typing import Any

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from math import fabs

    from gainwood.model.predict._steps import FEATURE, SLOTS, Steps
    from gainwood.model.tree import SHARE

    MIN_GROUP, BATCH, CELLS_A_LINE = 16, 512, 8
    SHARED = -(2**31)


def _clamped(value: float, least: float, most: float) -> int:
    """A missing value gives `least`."""
    value = most if most < value else value
    return cython.cast(cython.Py_ssize_t, value if value > least else least)


class BatchRouter:
    """Finds the node where each row of `values` ends whole, in tree after tree. It serves one thread.

    Groups move from either half of `rows` to the other. During a descent, `ends` holds loose rows' jumps.
    """

    def __init__(self, values: Any, ends: Any) -> None:
        self.values = values
        self.ends = ends
        self.n_rows = len(ends)
        self.rows: Array = np.empty(2 * BATCH, np.intc)
        self.n_missing = 0
        self.missing_slot = -1.0  # as a constant, it would let the compiler turn a maximum into a branch

    def find_ends(self, steps: Steps) -> None:
        """Fill `ends` with each row's node, or with -1 if it is shared among branches."""
        self.steps = steps
        with cython.nogil:
            for batch in range((self.n_rows + BATCH - 1) // BATCH):
                first_row = batch * BATCH
                n_rows = min(BATCH, self.n_rows - first_row)
                self._fetch(first_row, n_rows)
                for k in range(n_rows):
                    self.rows[k] = first_row + k
                self._partition(steps.entries[0], 0, n_rows)
                self._finish(first_row, first_row + n_rows)

    def _fetch(self, first_row: int, n_rows: int) -> None:
        """Read the busy columns in order, which brings them to the cache faster than the descent would."""
        n_missing = 0
        for column in range(self.steps.busy_columns.shape[0]):
            for line in range(n_rows // CELLS_A_LINE):
                value = self.values[first_row + line * CELLS_A_LINE, self.steps.busy_columns[column]]
                n_missing += value != value
        self.n_missing = n_missing  # only keeps the compiler from dropping those reads

    def _partition(self, jump: int, start: int, end: int) -> None:
        """Take a group down until its rows are loose. Only the smaller part recurses, so never deeply."""
        while jump >= 0 and end - start >= MIN_GROUP:
            threshold, top = self.steps.floats[jump], self.steps.floats[jump + 1]
            feature, slots = self.steps.integers[2 * jump + FEATURE], 2 * jump + SLOTS
            sides = slots + (cython.cast(cython.int, top) + 1 if top else 0)
            low_jump, high_jump = self.steps.integers[sides], self.steps.integers[sides + 1]
            if low_jump == high_jump:
                break
            low_start = start + BATCH if start < BATCH else start - BATCH
            high_end = low_start + end - start
            # The new range fills from both ends. Each row is written at both, and kept at one or goes loose.
            low, high, missing_slot = low_start, high_end - 1, self.missing_slot
            if top:
                for k in range(start, end):
                    row = self.rows[k]
                    own = self.steps.integers[slots + _clamped(self.values[row, feature], missing_slot, top)]
                    self.ends[row] = own
                    self.rows[low] = self.rows[high] = row
                    low += own == low_jump
                    high -= own == high_jump
            else:
                for k in range(start, end):
                    row = self.rows[k]
                    value = self.values[row, feature]
                    if value != value:
                        self.ends[row] = self.steps.integers[slots - 1]
                        continue
                    is_high = not value <= threshold
                    self.rows[low] = self.rows[high] = row
                    low += 1 - is_high
                    high -= is_high
            if low - low_start < high_end - high:
                self._partition(low_jump, low_start, low)
                jump, start, end = high_jump, high + 1, high_end
            else:
                self._partition(high_jump, high + 1, high_end)
                jump, start, end = low_jump, low_start, low
        for k in range(start, end):
            self.ends[self.rows[k]] = jump

    def _finish(self, first_row: int, end_row: int) -> None:
        """Take a batch of loose rows to their ends."""
        least_end = -self.steps.n_nodes
        while True:
            n_moving = 0
            for row in range(first_row, end_row):
                jump = self.ends[row]
                if jump < least_end and jump != SHARED:
                    self.ends[row] = jump = self._careful_jump(least_end + ~jump, row)
                self.rows[n_moving] = row
                n_moving += jump >= 0
            if not n_moving:
                break
            if self.steps.has_levels:
                self._step(n_moving, True)
            else:
                self._step(n_moving, False)
        for row in range(first_row, end_row):
            self.ends[row] = -1 if self.ends[row] == SHARED else ~self.ends[row]

    def _step(self, n_moving: int, has_levels: bool) -> None:
        """Move the rows that `rows` starts with, until none has a jump to a step.

        `has_levels` is a constant in each call, so that the compiler makes a shorter loop for thresholds.
        """
        below_missing = self.missing_slot - 1  # since a missing value counts as over the threshold
        while n_moving:
            n_kept = 0
            for k in range(n_moving):
                row = self.rows[k]
                place = self.ends[row]
                value = self.values[row, self.steps.integers[2 * place + FEATURE]]
                slot: int = not value <= self.steps.floats[place]
                if has_levels:
                    slot += _clamped(fabs(value), below_missing, self.steps.floats[place + 1])
                elif value != value:
                    slot = -1
                self.ends[row] = jump = self.steps.integers[2 * place + SLOTS + slot]
                self.rows[n_kept] = row
                n_kept += jump >= 0
            n_moving = n_kept

    def _careful_jump(self, node: int, row: int) -> int:
        test = self.steps.tree.nodes[node].first_test
        branch = self.steps.tree.node_branch(node, self.values, row)
        value = self.values[row, self.steps.tree.tests[test].feature]
        if branch == SHARE or self.steps.tree.low_share(test, value) >= 0:
            return SHARED
        return self.steps.jump(node, branch)

    def add_payloads(self, payload: Array, totals: Array) -> int:
        """Add to each row of `totals` the payload of the node where it ended. Return how many are shared."""
        n_shared = 0
        with cython.nogil:
            for row in range(self.n_rows):
                node = self.ends[row]
                if node < 0:
                    n_shared += 1
                else:
                    for k in range(payload.shape[1]):
                        totals[row, k] += payload[node, k]
        return n_shared

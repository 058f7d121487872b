"""Compiled descent of whole rows, many at once, by a tree's `Steps`.

Terms
    tile     a run of rows whose cells fit in the processor's nearest cache.
    lane     one of the few rows that take their steps in turn, so that their reads of memory overlap.

Steps for one tile
    1. The values that the tree reads become cells, unless an earlier tree has left them.
    2. Each row of the list takes a few steps. No branch of the code depends on the side that it takes.
    3. The rows that wait get their careful look.
    4. Those that have ended leave the list, and the others go on from 2.
"""

from __future__ import annotations

from typing import Any

import cython
import numpy as np

from gainwood._compiled import records
from gainwood.arrays import Array
from gainwood.model.predict._steps import CELL

if not cython.compiled:
    from math import nan as NAN

    from gainwood.model.predict._steps import CAREFUL, FIRST_COLUMN, Steps, write_cell, write_cells
    from gainwood.model.tree import AS_MISSING, SHARE, STOP

    TILE, LANES, STEPS_A_TURN = 192, 8, 6
    FREE_COLUMNS, COLUMNS_A_TREE = 48, 4
    unlikely = bool


class BatchRouter:
    """Finds the node where each row of `values` ends whole, in tree after tree. It serves one thread.

    For several trees, each tile has its own cells, which serve them all. For one, the tiles take turns. In a
    wide table a row meets few of the columns, so there a value becomes a cell only when a step needs it.
    """

    def __init__(self, values: Any, ends: Any, n_trees: int = 1) -> None:
        self.values = values
        self.ends = ends
        self.n_rows = len(ends)
        self.width = FIRST_COLUMN + self.values.shape[1]
        self.is_wide = self.width > FREE_COLUMNS + COLUMNS_A_TREE * n_trees
        self.keeps_cells = n_trees > 1 and not self.is_wide
        height = 1 if self.is_wide else self.n_rows if self.keeps_cells else min(self.n_rows, TILE)
        self.cells = records(np.empty(height * self.width, CELL))
        self.kinds: Array = np.zeros(self.width, np.uint8)  # of the cells that each column holds
        self.n_waiting = 0
        if not cython.compiled:
            self.rows, self.nodes, self.links, self.waiting, self.waiting_at = np.zeros(
                (5, TILE + LANES), np.intp
            )

    def find_ends(self, steps: Steps) -> None:
        """Fill `ends` with each row's node, or with -1 if it is shared among branches."""
        self.steps = steps
        self.column_bits = steps.column_bits
        self.column_mask = (1 << steps.column_bits) - 1
        with cython.nogil:
            for tile in range((self.n_rows + TILE - 1) // TILE):
                self.first_row = tile * TILE
                self.first_cell = self.first_row * self.width if self.keeps_cells else 0
                n_moving = min(TILE, self.n_rows - self.first_row)
                if not self.is_wide:
                    self._read(n_moving)
                for row in range(n_moving):
                    self.rows[row] = row
                    self.nodes[row] = 0
                while n_moving:
                    if self.is_wide:
                        self._read_and_step(n_moving)
                    else:
                        self._step(n_moving)
                    self._look_carefully()
                    n_moving = self._sift(n_moving)
            if self.keeps_cells:
                for k in range(steps.columns.shape[0]):
                    if self._lacks(column := steps.columns[k]):
                        self.kinds[column] = steps.kinds[column]

    def _lacks(self, column: int) -> bool:
        """Whether the cells that the tree reads there are yet to be written."""
        return self.steps.kinds[column] & ~self.kinds[column] != 0

    def _read(self, n_rows: int) -> None:
        for k in range(self.steps.columns.shape[0]):
            if self._lacks(column := self.steps.columns[k]):
                place = self.first_cell + column
                cells = cython.address(self.cells[place]) if cython.compiled else self.cells[place:]
                write_cells(
                    self.values, self.first_row, n_rows, column, self.steps.kinds[column], cells, self.width
                )

    def _step(self, n_moving: int) -> None:
        """Move the rows of the list on. One that needs a careful look waits for it in the sink."""
        steps = cython.address(self.steps.steps[0]) if cython.compiled else self.steps.steps
        if not cython.compiled:
            nodes: list[Any] = [0] * LANES
            cells: list[Any] = [0] * LANES
        for k in range(n_moving, n_moving + LANES - 1):  # any spare lanes
            self.rows[k] = 0
            self.nodes[k] = self.steps.sink
        for group in range((n_moving + LANES - 1) // LANES):
            first = group * LANES
            for lane in range(LANES):
                nodes[lane] = self.nodes[first + lane]
                place = self.first_cell + self.rows[first + lane] * self.width
                cells[lane] = cython.address(self.cells[place]) if cython.compiled else self.cells[place:]
            for _ in range(STEPS_A_TURN):
                # Written out, or the compiler would keep the lanes in memory and not in registers.
                nodes[0] = self._next(steps, nodes[0], cells[0], first + 0)
                nodes[1] = self._next(steps, nodes[1], cells[1], first + 1)
                nodes[2] = self._next(steps, nodes[2], cells[2], first + 2)
                nodes[3] = self._next(steps, nodes[3], cells[3], first + 3)
                nodes[4] = self._next(steps, nodes[4], cells[4], first + 4)
                nodes[5] = self._next(steps, nodes[5], cells[5], first + 5)
                nodes[6] = self._next(steps, nodes[6], cells[6], first + 6)
                nodes[7] = self._next(steps, nodes[7], cells[7], first + 7)
            for lane in range(LANES):
                self.nodes[first + lane] = nodes[lane]
                self.links[first + lane] = steps[nodes[lane]].link

    def _read_and_step(self, n_moving: int) -> None:
        """Move each row of the list by one step, for which it writes the one cell."""
        steps = cython.address(self.steps.steps[0]) if cython.compiled else self.steps.steps
        cells = cython.address(self.cells[0]) if cython.compiled else self.cells
        write_cell(cells, 0, NAN, 0)
        if not cython.compiled:
            columns: list[Any] = [0] * TILE
            values: list[Any] = [0] * TILE
        for k in range(n_moving):
            step = steps[self.nodes[k]]
            columns[k] = step.link & self.column_mask or self.steps.tables[step.word >> 2]
        for k in range(n_moving):  # a short loop, so that many of these far reads overlap
            values[k] = self.values[
                self.first_row + self.rows[k], max(columns[k], FIRST_COLUMN) - FIRST_COLUMN
            ]
        for k in range(n_moving):
            if columns[k]:
                write_cell(cells, columns[k], values[k], self.steps.kinds[columns[k]])
            self.nodes[k] = node = self._next(steps, self.nodes[k], cells, k)
            self.links[k] = steps[node].link

    def _next(self, steps: Array, node: int, cells: Array, k: int) -> int:
        link = steps[node].link
        bits = steps[node].word & cells[link & self.column_mask].mask
        key = cells[link & self.column_mask].key
        if unlikely(bits == key):
            return self._look_up(node, cells, k)
        return node + (link >> self.column_bits) + (bits > key)

    def _look_up(self, node: int, cells: Array, k: int) -> int:
        """Return the next node of a row whose step's word cannot decide, or leave the row waiting."""
        step = self.steps.steps[node]
        table = 0 if step.link & self.column_mask else step.word >> 2
        key = cells[self.steps.tables[table]].key
        branch = self.steps.tables[table + 1 + min(key, self.steps.tables[table + 1])]
        if branch != CAREFUL:
            return node + (step.link >> self.column_bits) + branch
        self.waiting[self.n_waiting] = k
        self.waiting_at[self.n_waiting] = node
        self.n_waiting += 1
        return self.steps.sink

    def _look_carefully(self) -> None:
        """Move each waiting row by the tree itself."""
        for place in range(self.n_waiting):
            k = self.waiting[place]
            node = self.waiting_at[place]
            row = self.first_row + self.rows[k]
            if self.steps.is_compact:
                self.nodes[k] = self.steps.compact.child_of(node, self.values, row)
                self.links[k] = self.steps.steps[self.nodes[k]].link
                continue
            test = self.steps.tree.nodes[node].first_test
            value = self.values[row, self.steps.tree.tests[test].feature]
            branch = self.steps.tree.test_branch(test, value)
            if branch == AS_MISSING:  # only then, because passing the table is costly
                branch = self.steps.tree.node_branch(node, self.values, row)
            if branch == SHARE or self.steps.tree.low_share(test, value) >= 0:
                self.nodes[k] = -1
            elif branch == STOP:
                self.nodes[k] = node
            else:
                self.nodes[k] = self.steps.tree.nodes[node].first_child + branch
                self.links[k] = self.steps.steps[self.nodes[k]].link
        self.n_waiting = 0

    def _sift(self, n_moving: int) -> int:
        """Keep in the list the rows that have further to go, and return their number.

        This is a loop of its own, since some processors hold a read until they know where all writes go.
        """
        ends = cython.address(self.ends[self.first_row]) if cython.compiled else self.ends[self.first_row :]
        n_kept = 0
        for k in range(n_moving):
            row = self.rows[k]
            node = self.nodes[k]
            goes_on = self.links[k] != 0
            self.rows[n_kept] = row
            self.nodes[n_kept] = node
            ends[row] = node
            n_kept += goes_on
        return n_kept

    def add_payloads(self, payload: Array, totals: Array) -> int:
        """Add to each row of `totals` the payload of the node where it ended. Return how many are shared."""
        with cython.nogil:
            # With a constant width, the loop is short enough for many of its reads to overlap.
            if payload.shape[1] == 1:
                n_shared = self._add(payload, totals, 1)
            elif payload.shape[1] == 2:
                n_shared = self._add(payload, totals, 2)
            else:
                n_shared = self._add(payload, totals, payload.shape[1])
        return n_shared

    def _add(self, payload: Array, totals: Array, width: int) -> int:
        n_shared = 0
        for row in range(self.n_rows):
            node = self.ends[row]
            if node < 0:
                n_shared += 1
            else:
                if self.steps.has_places:
                    node = self.steps.places[node]
                for k in range(width):
                    totals[row, k] += payload[node, k]
        return n_shared

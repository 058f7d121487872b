"""The scan of a sorted column that Gini and entropy share, which scores few of the cuts.

Terms
    mark      a cut at which the sums of the classes on its left are noted.
    block     the rows between two marks.
    floor     a gain that some cut is known to reach.
    ceiling   a gain that no cut in a block can pass.

Steps for one column
    1. Count the classes along the column, and set a mark every few rows.
    2. Take the best mark as the floor.
    3. Within a block the sums stay in a box, between those at its marks. Gain is convex in the sums, so the
       box's best corner is a ceiling. With over two classes, a looser one is quicker.
    4. Scan row by row only a block whose ceiling is above the floor and the best gain so far.

Take twelve rows of the classes o and x, in blocks of four, with Gini gains:

    row            A B C D       E F G H       I J K L
    class          o o o o       o o x o       x x x x
    o, x     0,0           4,0           7,1           7,5
    gain      0            2.08          4.08           0

The floor is 4.08. In A to D the sums run from 0,0 to 4,0, so the ceiling is 2.08, and they are skipped. The
box of E to H has the corners 4,0 4,1 7,0 and 7,1. At 7,0 the gain would be 5.83, so they are scanned, and the
cut after F is best, with 4.17. The ceiling of I to L is 4.08, under that, so they are skipped too.

Ceilings only rule blocks out. `gain` decides between cuts.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.criteria.entropy_table import EntropyTable

if not cython.compiled:
    from math import inf as INFINITY

    from gainwood.engine.criteria._criterion import Criterion
    from gainwood.engine.params import RANK_SHIFT


class BlockCriterion(Criterion):
    """For classes, with a gain that is convex in the sums. A subclass gives the ceilings and `scan_rows`."""

    def __init__(self, n_classes: int, table: EntropyTable | None = None) -> None:
        super().__init__(n_classes, table)
        self._grow(0)

    def _grow(self, size: int) -> None:
        n_marks = size // 8 + 3
        self.marks: Array = np.empty(n_marks, np.int64)
        self.mark_weights: Array = np.empty(n_marks)
        self.ceilings: Array = np.empty(n_marks)
        self.mark_sums: Array = np.empty(8 * n_marks + 3 * self.width)

    def prepare(self, size: int) -> int:
        if size // 8 + 3 > self.marks.shape[0]:
            with cython.gil:
                self._grow(2 * size)
        return 0

    def left_ceiling(self, low: float) -> float:
        """Return at least the gain of `left`, which has this weight."""
        return self.gain()

    def block_ceiling(self, mark: int) -> float:
        """Return at least the gain of any cut between this mark and the next."""
        return INFINITY

    def scan_rows(self, first: int, low: int, high: int) -> None:
        """With `left` at the cut `low`, try the cuts after it up to `high`."""

    def scan_sorted(self, first: int, count: int) -> None:
        block = max(block_size(count, 1500), self.n_present)
        self.clear()
        if count <= 3 * block:
            self.scan_rows(first, 0, count - 1)
            return
        for mark in range(self._mark(first, count, block)):
            start = self.marks[mark]
            end = self.marks[mark + 1]
            # A block is stretched to the end of a run of equal values, which holds no cut.
            last = min(start + block, end) - 1
            varies = self.words[first + start] >> RANK_SHIFT != self.words[first + last] >> RANK_SHIFT
            if varies and self.block_ceiling(mark) > self.gain_to_beat:
                self._load(mark)
                self.scan_rows(first, start, last)
            if self.ceilings[mark + 1] > self.gain_to_beat:
                self._load(mark + 1)
                self.offer_left(end)

    def _mark(self, first: int, count: int, block: int) -> int:
        """Set marks at 0, at `count` and at cuts in between; raise the floor; return the number of blocks."""
        n_marks = end = best = 0
        while True:
            low = 0.0
            for slot in range(self.n_present):
                self.mark_sums[n_marks * self.n_present + slot] = self.left[self.present[slot]]
                low += self.left[self.present[slot]]
            self.marks[n_marks] = end
            self.mark_weights[n_marks] = low
            self.ceilings[n_marks] = self.left_ceiling(low)
            if self.ceilings[n_marks] > self.ceilings[best] and self.first_cut <= end <= self.last_cut:
                best = n_marks
            if end == count:
                break
            start = end
            end = min(end + block, count)
            if end < count and (self.words[first + end - 1] ^ self.words[first + end]) >> RANK_SHIFT == 0:
                end = self.run_end(first + end, first + count) - first
            self.add(first + start, first + end)
            n_marks += 1
        if best and self.may_skip and not self.direction and self.ceilings[best] > self.gain_to_beat:
            self._load(best)
            self.raise_floor(self.gain())
        return n_marks

    def _load(self, mark: int) -> None:
        for slot in range(self.n_present):
            self.left[self.present[slot]] = self.mark_sums[mark * self.n_present + slot]


def block_size(n_rows: int, medium: int) -> int:
    """Return the rows in a block. In a larger node the gain changes more slowly, so blocks can be longer."""
    if n_rows < 200:
        return 8
    if n_rows < medium:
        return 16
    return 32 if n_rows < 20000 else 64

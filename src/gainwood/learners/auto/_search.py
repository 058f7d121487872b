"""Finds the tree of least loss at every size, over a shortlist of tests at each node.

    best(rows, 1) = the loss of a leaf
    best(rows, k) = the least_loss best(low, i) + best(high, k - i), over the shortlist and over i

Terms
    frontier   a node's least loss, and the plan that has it, for each number of leaves.
    plan       a test, and the plans of its two sides. -1 is a leaf. Plans share their parts and never change.
    width      how many tests are on a node's shortlist.
    price      of a leaf, in units of the loss. It lets subtrees of different sizes be compared.

A node looks ahead: it grows a greedy subtree under each test on its shortlist, and only under the best one do
the children look ahead in turn. So the work grows with the width times the depth, and not exponentially.

Half of a shortlist is the best columns' best tests. The rest are tests that the greedy subtree uses further
down, which finds those that pay only later (Kohler, Akrour and Preux's DPDT). Ties go to the test tried
first.
"""

from __future__ import annotations

from collections.abc import Callable

import cython
import numpy as np

from gainwood._compiled import records
from gainwood.arrays import Array

if not cython.compiled:
    from math import inf as INFINITY

    from gainwood.engine.columns._histograms import NodeHistograms
    from gainwood.engine.params import GROUPED
    from gainwood.learners.auto._split_finder import SplitFinder

CELLS_A_CHECK = 1 << 23 if cython.compiled else 1 << 12
MAX_BINS = 256
ROUNDING = 1e-10  # of a loss
TRIED = np.dtype(
    [
        ("column", np.int32),
        ("cut", np.int32),  # -1 for levels
        ("first_side", np.int64),
        ("gain", np.float64),
        ("expected", np.float64),  # for levels, the loss of the two leaves by their shrunk means
    ]
)


class Search:
    """A node at depth d keeps its histograms and its frontier in slot 2d, or 2d + 1 on the high side.

    `check` is called now and then, and may raise. `forced` is the root's column, or -1.
    """

    def __init__(
        self, finder: SplitFinder, budget: int, max_depth: int, forced: int, check: Callable[[], None]
    ) -> None:
        self.finder = finder
        self.check = check
        self.histograms: NodeHistograms = self.finder.histograms
        self.budget = budget
        self.max_depth = max_depth
        self.forced = forced
        self.losses: Array = np.empty((2 * max_depth + 2, budget + 1))
        self.choices: Array = np.empty((2 * max_depth + 2, budget + 1), np.intc)
        self.lengths: Array = np.empty(2 * max_depth + 2, np.intc)
        self.gains: Array = np.empty(self.histograms.codes.shape[1])
        self.n_tests = self.n_sides = self.n_plans = self.work = 0
        self.arrays: tuple[Array, ...] = (
            np.empty(256, TRIED),
            np.empty(1 << 14, np.uint8),
            np.empty((1024, 3), np.intc),
        )
        self._reserve()

    def _reserve(self) -> int:
        """Leave room for one more test, and for a frontier of plans."""
        needs = self.n_tests + 1, self.n_sides + MAX_BINS, self.n_plans + self.budget
        self.arrays = tuple(
            [
                array if need <= len(array) else np.concatenate([array, array])
                for array, need in zip(self.arrays, needs, strict=True)
            ]
        )
        self.tests: Array = records(self.arrays[0])
        self.sides: Array = self.arrays[1]
        self.plans: Array = self.arrays[2]
        return 0

    def run(self, width: int, min_gain: float, price: float) -> tuple[Array, Array]:
        """Return the losses and the plans from one leaf on. A greedy test must gain `min_gain`."""
        self.width = width
        self.min_gain = min_gain
        self.price = price
        self.shortlists: Array = np.empty((self.max_depth, width), np.intc)
        self.n_tests = self.n_sides = self.n_plans = 0
        n_rows = self.histograms.order.shape[0]
        with cython.nogil:
            self.histograms.count(0, 0, n_rows, True)
            self._solve(0, 0, n_rows, width > 1, -INFINITY, INFINITY)
        end = self.lengths[0] + 1
        return np.array(self.losses[0, 1:end]), np.array(self.choices[0, 1:end])

    def _solve(self, slot: int, start: int, end: int, looks_ahead: bool, lower: float, upper: float) -> int:
        """Fill a node's frontier. Its value must lie between `lower` and `upper`."""
        depth = slot >> 1
        self.losses[slot, 1] = self.finder.open(slot, lower, upper)
        self.choices[slot, 1] = -1
        self.lengths[slot] = 1
        is_free = depth > 0 or self.forced < 0
        if self._is_last(depth) or (is_free and self.finder.error <= self.min_gain):
            return 0
        column = self._score_columns(is_free)
        if column < 0:
            return 0

        best = greedy = -1
        best_loss = self.losses[slot, 1] + self.price if is_free else INFINITY
        first_below = self.n_tests + 1
        if self.gains[column] > self.min_gain or not is_free:
            greedy = self._record(column, -1)
            loss = self._try(greedy, slot, start, end, False, lower, upper)
            if loss < best_loss:
                best = greedy
                best_loss = loss
        if not looks_ahead:
            return 0

        self.finder.open(slot, lower, upper)
        for place in range(self._shortlist(depth, first_below, is_free)):
            test = self.shortlists[depth, place]
            if greedy >= 0 and self._are_same(test, greedy):
                continue
            loss = self._try(test, slot, start, end, False, lower, upper)
            if loss + ROUNDING * abs(loss) < best_loss:
                best = test
                best_loss = loss
        if best >= 0:
            self._try(best, slot, start, end, True, lower, upper)
        return 0

    def _is_last(self, depth: int) -> bool:
        return depth >= self.max_depth or depth + 1 >= self.budget

    def _score_columns(self, is_free: bool) -> int:
        for column in range(self.gains.shape[0]):
            self.gains[column] = self.finder.find(column, -1) if is_free or column == self.forced else -1.0
        return self._best_column()

    def _best_column(self) -> int:
        best = -1
        gain_to_beat = -0.5  # a column with no test has -1
        for column in range(self.gains.shape[0]):
            if self.gains[column] > gain_to_beat:
                best = column
                gain_to_beat = self.gains[column] + ROUNDING * self.finder.error
        return best

    def _record(self, column: int, only_cut: int) -> int:
        """Keep a column's test at the open node, and return its number; -1 if there is none."""
        if self.finder.find(column, only_cut) < 0:
            return -1
        test = self.n_tests
        self.tests[test].column = column
        self.tests[test].cut = self.finder.cut
        self.tests[test].first_side = self.n_sides
        self.tests[test].gain = self.finder.gain
        self.n_sides += self.finder.write_sides(column, self.sides, self.n_sides)
        self.tests[test].expected = -INFINITY
        if self.finder.roles[column] == GROUPED:
            self.tests[test].cut = -1
            self.tests[test].expected = self.finder.expected_loss()
        self.n_tests += 1
        self._make_room()
        return test

    def _make_room(self) -> int:
        if (
            self.n_tests == self.tests.shape[0]
            or self.n_sides + MAX_BINS > self.sides.shape[0]
            or self.n_plans + self.budget > self.plans.shape[0]
        ):
            with cython.gil:
                self._reserve()
        return 0

    def _shortlist(self, depth: int, first: int, is_free: bool) -> int:
        """List the open node's tests, and return how many. The greedy subtree's are those from `first` on."""
        width = self.width
        end = self.n_tests
        count = 0
        self._score_columns(is_free)
        while count < width:
            later = -1
            for test in range(first, end if 2 * count >= width else first):
                if self.tests[test].gain >= 0 and (
                    later < 0 or self.tests[test].gain > self.tests[later].gain
                ):
                    later = test
            if later >= 0:
                column = self.tests[later].column
                cut = self.tests[later].cut
                self.tests[later].gain = -1.0
            else:
                column = self._best_column()
                cut = -1
                if column < 0:
                    break
                self.gains[column] = -1.0
            test = self._record(column, cut) if is_free or column == self.forced else -1
            if test >= 0 and not self._is_listed(test, depth, count):
                self.shortlists[depth, count] = test
                count += 1
        return count

    def _is_listed(self, test: int, depth: int, count: int) -> bool:
        for place in range(count):  # noqa: SIM110, as a generator needs the GIL
            if self._are_same(test, self.shortlists[depth, place]):
                return True
        return False

    def _are_same(self, test: int, other: int) -> bool:
        if self.tests[test].column != self.tests[other].column:
            return False
        return self.tests[test].cut == self.tests[other].cut

    def _try(
        self, test: int, slot: int, start: int, end: int, looks_ahead: bool, lower: float, upper: float
    ) -> float:
        """Solve both sides of a test and improve the node's frontier. Return their loss, with the price."""
        column = self.tests[test].column
        low = (slot | 1) + 1
        high = low + 1
        middle = self.histograms.partition(start, end, column, self.sides, self.tests[test].first_side)
        by_bin = not self._is_last(low >> 1)
        if middle - start <= end - middle:
            self.histograms.count(low, start, middle, by_bin)
            self.histograms.subtract(high, slot, low, by_bin)
        else:
            self.histograms.count(high, middle, end, by_bin)
            self.histograms.subtract(low, slot, high, by_bin)
        self.work += (end - start) * self.gains.shape[0] + self.histograms.stride
        if self.work > CELLS_A_CHECK:
            self.work = 0
            with cython.gil:
                self.check()

        self.finder.open(low, lower, upper)
        between = 0.5 * self.finder.value()
        self.finder.open(high, lower, upper)
        between += 0.5 * self.finder.value()
        if self.finder.directions[column] > 0:
            self._solve(low, start, middle, looks_ahead, lower, between)
            self._solve(high, middle, end, looks_ahead, between, upper)
        elif self.finder.directions[column] < 0:
            self._solve(low, start, middle, looks_ahead, between, upper)
            self._solve(high, middle, end, looks_ahead, lower, between)
        else:
            self._solve(low, start, middle, looks_ahead, lower, upper)
            self._solve(high, middle, end, looks_ahead, lower, upper)

        # What a group of levels gains beyond its evidence is chance, so it is charged for that.
        charge = max(0.0, self.tests[test].expected - self.losses[low, 1] - self.losses[high, 1])
        self._join(test, slot, charge)
        return self._priced_loss(low) + self._priced_loss(high) + charge

    def _priced_loss(self, slot: int) -> float:
        least_loss = INFINITY
        for size in range(1, self.lengths[slot] + 1):
            least_loss = min(least_loss, self.losses[slot, size] + self.price * size)
        return least_loss

    def _join(self, test: int, slot: int, charge: float) -> int:
        """Share each number of leaves between a test's sides in the best way, and keep what does better."""
        low = (slot | 1) + 1
        high = low + 1
        n_low = self.lengths[low]
        n_high = self.lengths[high]
        max_size = min(n_low + n_high, self.budget - (slot >> 1))
        for size in range(2, max_size + 1):
            best = 0
            least_loss = self.losses[slot, size] if size <= self.lengths[slot] else INFINITY
            for share in range(max(1, size - n_high), min(n_low, size - 1) + 1):
                loss = self.losses[low, share] + self.losses[high, size - share] + charge
                if loss + ROUNDING * abs(loss) < least_loss:
                    best = share
                    least_loss = loss
            if best:
                self.losses[slot, size] = least_loss
                self.choices[slot, size] = self.n_plans
                self.plans[self.n_plans, 0] = test
                self.plans[self.n_plans, 1] = self.choices[low, best]
                self.plans[self.n_plans, 2] = self.choices[high, size - best]
                self.n_plans += 1
        self.lengths[slot] = max(self.lengths[slot], max_size)
        return self._make_room()

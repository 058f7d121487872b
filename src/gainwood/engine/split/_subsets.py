"""The division of a column's levels into two subsets.

Terms
    prefix   the first few bins in some order, taken as the low side.
    axis     the direction in which the levels' class shares differ most.

Steps, after the levels' means have been shrunk if the learner asks for evidence
    1. With two classes or a number, order the bins by their means and take the best prefix, which is exact.
    2. With more classes and few levels, try every division.
    3. Otherwise take the best prefix of several orders, and improve each by moving one level at a time.

A limit on a side's size can rule the best prefix out, so a learner may ask for step 2 with any target.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.params import GrowthParams
from gainwood.engine.tolerances import ROUNDING

if not cython.compiled:
    from math import ceil, sqrt
    from math import inf as INFINITY

    from gainwood.engine.criteria._criterion import Criterion, squares_gain
    from gainwood.engine.params import OUTSCORED, TOO_FEW
    from gainwood.engine.split._levels import Bins

MAX_ORDERS = 32  # with more classes, only one with over this part of the weight gets an order of its own
MAX_TRIALS = 1024  # moves tried in improving one order
ORDER_CHARGE = 2.0  # times what one cut gains by chance
AXIS_ROUNDS = 20  # of power iteration: the axis only has to give a good start


def least_branch_at(node_weight: float, share: float, least: float) -> float:
    """Return the weight that each side needs: a share of the node's, rounded up, and at least `least`."""
    return max(least, ceil(share * node_weight) * (1 - ROUNDING))


@cython.final
@cython.cclass
class Subsets(Bins):
    """The division being tried is in `is_low` and the criterion's left sums; the best, in `branches`."""

    def __init__(self, criterion: Criterion, params: GrowthParams, max_bins: int) -> None:
        super().__init__(criterion, params, max_bins)
        self.least_branch = params.least_branch
        self.min_branch_share = params.min_branch_share
        self.tries_every_subset = params.policies.tries_every_subset
        self.divides_by_class_share = criterion.divides_by_class_share
        self.is_low: Array = np.empty(max_bins, np.uint8)
        self.axis: Array = np.empty(self.width)
        self.next_axis: Array = np.empty(self.width)

    def group(self, node_weight: float) -> int:
        if self.min_branch_share > 0:
            self.least_branch = least_branch_at(node_weight, self.min_branch_share, self.params.least_branch)
        self.gain = -INFINITY
        self.penalty = 0.0
        self.split_terms = 0.0
        self.n_children = 2
        self.n_rows = 0
        for bin in range(self.count):
            self.n_rows += self.rows[bin]
        if self.tries_every_subset:
            self._divide_with_first_low()
        elif self.width == 2 and self.criterion.quadratic:
            total = self.criterion.total[1]
            self.group_pair(self.criterion.weight, total, self.criterion.impurity, self.criterion.tolerance)
        elif self.params.level_noise > 0 and not self.criterion.regression:
            error = self.criterion.weight
            whole = self.criterion.whole
            for slot in range(self.criterion.n_present):
                error -= self.criterion.total[self.criterion.present[slot]] ** 2 / self.criterion.weight
            self.shrink(error)
            self.criterion.whole = False
            self._divide()
            self.criterion.whole = whole
        else:
            self._divide()
        if self.gain == -INFINITY:
            return TOO_FEW
        if self.needs_split_terms:
            low = 0.0
            for bin in range(self.count):
                low += self.weights[bin] * (1 - self.branches[bin])
            self.split_terms = self.criterion.term(low) + self.criterion.term(self.criterion.weight - low)
        return OUTSCORED

    def _divide_with_first_low(self) -> None:
        if self.count <= self.params.max_exhaustive_levels:
            self._try_all_beside_first()
        elif self.width == 2:
            self._order_by(1 if self.criterion.regression else self.criterion.present[0])
            self._improve()
        else:
            self._search_many()
        if self.gain > -INFINITY and self.branches[0]:
            for bin in range(self.count):
                self.branches[bin] = 1 - self.branches[bin]

    def _try_all_beside_first(self) -> None:
        """Move each set of the other bins away from the first. As bits, the lowest set wins a tie."""
        self._empty()
        best_moved = 0
        for step in range(1, 1 << (self.count - 1)):
            bin = 0
            while not step >> bin & 1:
                bin += 1
            self._move(bin + 1)
            moved = step ^ (step >> 1)
            gain = self._score()
            if gain > self.gain + self.criterion.tolerance or (
                moved < best_moved and gain >= self.gain - self.criterion.tolerance
            ):
                self.gain = gain
                best_moved = moved
        for bin in range(self.count):
            self.branches[bin] = (2 * best_moved) >> bin & 1

    def _divide(self) -> None:
        if self.width == 2:
            # The best subset is a prefix of the levels in order of their means (Breiman et al., 1984, 9.4).
            self._order_by(1 if self.criterion.regression else self.criterion.present[0])
            self._keep(self._best_prefix())
        elif self.count <= self.params.max_exhaustive_levels:
            self._try_all()
        else:
            self._search_many()

    def group_pair(self, weight: float, part: float, impurity: float, tolerance: float) -> int:
        self.gain = -INFINITY
        self.penalty = 0.0
        self.n_children = 2
        self.n_rows = 0
        for bin in range(self.count):
            self.order[bin] = bin
            self.n_rows += self.rows[bin]
        if self.params.level_noise > 0 and self.count > 2:
            # Levels often come in a telling order, as grades do, and then a few rows of each suffice.
            self._pair_prefix(weight, part, tolerance)
            self.gain -= ORDER_CHARGE * self.params.level_noise * impurity / weight
            self.shrink(impurity)
        for bin in range(self.count):
            self.keys[bin] = self.sums[2 * bin + self.criterion.regression] / self.weights[bin]
        self.sort(self.count, self.criterion.mean_slack(weight, impurity))
        self._pair_prefix(weight, part, tolerance)
        return TOO_FEW if self.gain == -INFINITY else OUTSCORED

    def _pair_prefix(self, weight: float, part: float, tolerance: float) -> None:
        """Keep the best prefix of the order, if it beats the division so far."""
        scale = weight if self.criterion.regression else 2 * weight
        rate = part / weight
        best = self.gain
        length = 0
        low_rows = 0
        low = 0.0
        low_part = 0.0
        for k in range(self.count - 1):
            bin = self.order[k]
            low = low + self.weights[bin]
            low_part = low_part + self.sums[2 * bin + 1]
            low_rows += self.rows[bin]
            excess = low_part - low * rate
            spread = low * (weight - low)
            gain = squares_gain(excess * excess, scale, spread)
            if gain > best + tolerance and min(low_rows, self.n_rows - low_rows) >= self.params.min_leaf_rows:
                if self.least_branch <= 0 or min(low, weight - low) >= self.least_branch:
                    best = gain
                    length = k + 1
        if length:
            for k in range(self.count):
                self.branches[self.order[k]] = k >= length
        self.gain = best

    def _empty(self) -> None:
        self.criterion.clear()
        self.low_rows = 0
        for bin in range(self.count):
            self.is_low[bin] = 0

    def _move(self, bin: int) -> None:
        """Send a bin to the other side."""
        self.shift(bin, -1.0 if self.is_low[bin] else 1.0)
        self.low_rows += -self.rows[bin] if self.is_low[bin] else self.rows[bin]
        self.is_low[bin] = 1 - self.is_low[bin]

    def _score(self) -> float:
        if min(self.low_rows, self.n_rows - self.low_rows) < self.params.min_leaf_rows:
            return -INFINITY
        if self.least_branch > 0:
            low = self.criterion.left_weight()
            if min(low, self.criterion.weight - low) < self.least_branch:
                return -INFINITY
        return self.criterion.gain()

    def _keep(self, gain: float) -> None:
        if gain > self.gain + self.criterion.tolerance:
            self.gain = gain
            for bin in range(self.count):
                self.branches[bin] = 1 - self.is_low[bin]

    def _order_by(self, k: int) -> None:
        """Order the bins by one of their sums over their weight or, for k = -1, along `axis`."""
        for bin in range(self.count):
            self.order[bin] = bin
            self.keys[bin] = self.sums[bin * self.width + k] / self.weights[bin] if k >= 0 else 0.0
            if k < 0:
                for slot in range(self.criterion.n_present):
                    part = self.sums[bin * self.width + self.criterion.present[slot]]
                    self.keys[bin] += self.axis[slot] * part / self.weights[bin]
        self.sort(self.count, self.criterion.mean_slack(self.criterion.weight, self.criterion.impurity))

    def _best_prefix(self) -> float:
        """Put the best prefix of the order on the low side, and return its gain."""
        self._empty()
        best = -INFINITY
        length = 0
        for k in range(self.count - 1):
            self._move(self.order[k])
            gain = self._score()
            if gain > best + self.criterion.tolerance:
                best = gain
                length = k + 1
        self._empty()
        for k in range(length):
            self._move(self.order[k])
        return best

    def _try_all(self) -> None:
        """Go through the divisions in Gray code order, where each differs from the last by one level."""
        self._empty()
        for step in range(1, 1 << (self.count - 1)):
            bin = 0
            while not step >> bin & 1:
                bin += 1
            self._move(bin)
            self._keep(self._score())

    def _search_many(self) -> None:
        """Start from the best prefix of several orders: along the principal component of the levels' class
        shares (Coppersmith, Hong and Hosking, 1999), and by the share of each class that is not very rare."""
        self._find_axis()
        self._order_by(-1)
        self._improve()
        for slot in range(self.criterion.n_present):
            if (
                self.criterion.n_present <= MAX_ORDERS
                or MAX_ORDERS * self.criterion.total[self.criterion.present[slot]] > self.criterion.weight
            ):
                self._order_by(self.criterion.present[slot])
                self._improve()

    def _improve(self) -> None:
        """Move the level that helps most, while one does. The cap keeps this near linear in the levels."""
        gain = self._best_prefix()
        for _ in range(min(self.count, max(2, MAX_TRIALS // self.count))):
            best = -1
            for bin in range(self.count):
                self._move(bin)
                moved = self._score()
                self._move(bin)
                if moved > gain + self.criterion.tolerance:
                    best = bin
                    gain = moved
            if best < 0:
                break
            self._move(best)
        self._keep(gain)

    def _find_axis(self) -> None:
        """Power iteration, which never forms the covariance matrix."""
        for slot in range(self.criterion.n_present):
            self.axis[slot] = sqrt(slot + 1.0)
        for _ in range(AXIS_ROUNDS):
            centre = length = 0.0
            for slot in range(self.criterion.n_present):
                centre += (
                    self.axis[slot]
                    * self.criterion.total[self.criterion.present[slot]]
                    / self.criterion.weight
                )
                self.next_axis[slot] = 0.0
            for bin in range(self.count):
                score = 0.0
                for slot in range(self.criterion.n_present):
                    score += self.axis[slot] * self.sums[bin * self.width + self.criterion.present[slot]]
                score = score / self.weights[bin] - centre
                for slot in range(self.criterion.n_present):
                    self.next_axis[slot] += score * self.sums[bin * self.width + self.criterion.present[slot]]
            for slot in range(self.criterion.n_present):
                if self.divides_by_class_share:
                    share = self.criterion.total[self.criterion.present[slot]] / self.criterion.weight
                    self.next_axis[slot] = self.next_axis[slot] / share if share > ROUNDING else 0.0
                length += self.next_axis[slot] * self.next_axis[slot]
            if length == 0:
                return
            for slot in range(self.criterion.n_present):
                self.axis[slot] = self.next_axis[slot] / sqrt(length)

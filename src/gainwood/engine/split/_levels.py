"""A column at a node as sums by level, and the test with a branch for each.

Terms
    bin      the sums, weight and rows of one level that is present. Missing values may have the last.
    branch   the child that a bin's rows go to.

Steps
    1. A source fills the bins.
    2. `keep_apart` scores a branch for each, or a subclass's `group` searches for fewer.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.params import GrowthParams

if not cython.compiled:
    from gainwood.engine.criteria._criterion import BinSums, Criterion
    from gainwood.engine.params import NOT_TRIED

SHORT_RUN = 16
PRIOR_ROWS = 4.0  # that have the node's own variance, for levels with too few rows to show theirs
MIN_REAL = 0.1  # so that the levels keep an order, and a full tree can still part them


def as_struct(params: GrowthParams) -> Array:
    """Return them in the form that a kernel's `params` attribute takes."""
    if not cython.compiled:
        return params
    return vars(params) | {"policies": vars(params.policies), "least_branch": params.least_branch}


class Bins(BinSums):
    """A bin for each level present, in level order. Tests are scored from the bins alone, not from rows.

    A search leaves each bin's branch in `branches` (-1 to leave it unlisted), and sets `n_children`,
    `gain`, `penalty` and `split_terms`, the sum of w·log2(w) over the branches' weights.
    """

    def __init__(self, criterion: Criterion, params: GrowthParams, max_bins: int) -> None:
        self.criterion = criterion
        super().__init__(max_bins, self.criterion.width)
        self.params: GrowthParams = as_struct(params)
        self.needs_split_terms = True
        self.levels: Array = np.empty(max_bins, np.intc)
        self.branches: Array = np.empty(max_bins, np.intc)
        self.order: Array = np.empty(max_bins, np.intc)
        self.spare: Array = np.empty(max_bins, np.intc)
        self.keys: Array = np.empty(max_bins)

    def load(self, bin: int) -> None:
        self.criterion.clear()
        self.shift(bin, 1.0)

    def shift(self, bin: int, sign: float) -> None:
        """Add a bin to the criterion's left side, or take it away."""
        for slot in range(self.criterion.n_present):
            k = self.criterion.present[slot]
            self.criterion.left[k] += sign * self.sums[bin * self.width + k]

    def shrink(self, error: float) -> None:
        """Draw each level's means toward the rest, as far as chance could explain them (empirical Bayes).

        `error` is the squared error of all the rows. Levels differ by chance, and by a `real` variance that
        is what chance leaves unexplained. A level of n rows keeps n·real / (n·real + chance) of its
        difference, so a rare level counts for little, and so does a column of many levels. The totals stay as
        they are.
        """
        count = self.count
        width = self.width
        unit = self.params.level_noise
        if count <= 2 or error <= 0:
            return
        weight = squares = between = 0.0
        for bin in range(count):
            weight = weight + self.weights[bin]
            squares = squares + self.weights[bin] * self.weights[bin]
        for slot in range(self.criterion.n_present):
            k = self.criterion.present[slot]
            total = 0.0
            for bin in range(count):
                total += self.sums[bin * width + k]
            for bin in range(count):
                excess = self.sums[bin * width + k] - self.weights[bin] * total / weight
                between += excess * excess / self.weights[bin]
        within = max(error - between, 0.0) + PRIOR_ROWS * unit * error / weight
        chance = within / (max(weight / unit - count, 0.0) + PRIOR_ROWS)
        real = max(between - (count - 2) * chance, MIN_REAL * chance) / max(weight - squares / weight, unit)
        pulled = 0.0
        for bin in range(count):
            self.keys[bin] = chance / (self.weights[bin] * real + chance)  # the part that the level gives up
            pulled += self.keys[bin] * self.weights[bin]
        for slot in range(self.criterion.n_present):
            k = self.criterion.present[slot]
            centre = 0.0
            for bin in range(count):
                centre += self.keys[bin] * self.sums[bin * width + k] / pulled
            for bin in range(count):
                own = self.sums[bin * width + k]
                self.sums[bin * width + k] = own + self.keys[bin] * (centre * self.weights[bin] - own)

    def sort(self, count: int, slack: float) -> None:
        """Sort the first bins listed in `order` by their `keys`. Those within `slack` keep their order."""
        for k in range(1, count):  # by insertion within short runs, which are then merged
            bin = self.order[k]
            hole = k
            while hole & (SHORT_RUN - 1) and self.keys[self.order[hole - 1]] > self.keys[bin] + slack:
                self.order[hole] = self.order[hole - 1]
                hole -= 1
            self.order[hole] = bin
        run = SHORT_RUN
        while run < count:
            for k in range(count):
                self.spare[k] = self.order[k]
            start = 0
            while start + run < count:
                low = start
                high = start + run
                middle = high
                end = min(high + run, count)
                for k in range(start, end):
                    if high == end or (
                        low < middle and self.keys[self.spare[low]] <= self.keys[self.spare[high]] + slack
                    ):
                        self.order[k] = self.spare[low]
                        low += 1
                    else:
                        self.order[k] = self.spare[high]
                        high += 1
                start = end
            run *= 2

    def keep_apart(self) -> None:
        """Score the test that gives each bin a branch."""
        self.gain = self.criterion.base
        self.penalty = 0.0
        self.split_terms = 0.0
        self.n_children = self.count
        for bin in range(self.count):
            self.branches[bin] = bin
            self.load(bin)
            self.gain -= self.criterion.left_entropy()
            self.split_terms += self.criterion.term(self.weights[bin])

    def group(self, node_weight: float) -> int:
        """Search for groups of levels, as a subclass does. Return why there is no test, or OUTSCORED."""
        return NOT_TRIED

    def group_pair(self, weight: float, part: float, impurity: float, tolerance: float) -> int:
        """The same with no use of the criterion's sums, for squared error or the Gini index of two classes.

        `part` is the second of the sums of all the bins.
        """
        return NOT_TRIED

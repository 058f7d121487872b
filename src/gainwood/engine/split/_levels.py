"""A column at a node as sums by level, and the test with a branch for each.

Terms
    bin      the sums, weight and rows of one level that is present. Gaps may have the last.
    branch   the child that a bin's rows go to.

Steps
    1. A source fills the bins.
    2. `keep_apart` scores a branch for each, or a subclass's `group` searches for fewer.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.engine.params import GrowthParams
from gainwood.model._walk import Array

if not cython.compiled:
    from gainwood.engine.params import NOT_TRIED
    from gainwood.engine.split._criterion import Criterion

SHORT_RUN = 16


def as_struct(params: GrowthParams) -> Array:
    """Return them in the form that a kernel's `params` attribute takes."""
    if not cython.compiled:
        return params
    return vars(params) | {"policies": vars(params.policies), "least_branch": params.least_branch}


class Bins:
    """A bin for each level present, in level order. Tests are scored from the bins alone, not from rows.

    A search leaves each bin's branch in `branches` (-1 to leave it unlisted), and sets `n_children`,
    `gain`, `penalty` and `split_terms`, the sum of w·log2(w) over the branches' weights.
    """

    def __init__(self, criterion: Criterion, params: GrowthParams, max_bins: int) -> None:
        self.criterion = criterion
        self.params: GrowthParams = as_struct(params)
        self.needs_split_terms = True
        self.count, self.width = 0, self.criterion.width
        self.levels: Array = np.empty(max_bins, np.intc)
        self.rows: Array = np.empty(max_bins, np.intc)
        self.branches: Array = np.empty(max_bins, np.intc)
        self.order: Array = np.empty(max_bins, np.intc)
        self.spare: Array = np.empty(max_bins, np.intc)
        self.sums: Array = np.empty(max_bins * self.width)
        self.weights: Array = np.empty(max_bins)
        self.keys: Array = np.empty(max_bins)

    def load(self, bin: int) -> None:
        self.criterion.clear()
        self.shift(bin, 1.0)

    def shift(self, bin: int, sign: float) -> None:
        """Add a bin to the criterion's left side, or take it away."""
        for slot in range(self.criterion.n_present):
            k = self.criterion.present[slot]
            self.criterion.left[k] += sign * self.sums[bin * self.width + k]

    def sort(self, count: int, slack: float) -> None:
        """Sort the first bins listed in `order` by their `keys`. Those within `slack` keep their order."""
        for k in range(1, count):  # by insertion within short runs, which are then merged
            bin, hole = self.order[k], k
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
                low, high = start, start + run
                middle, end = high, min(high + run, count)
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
        self.gain, self.penalty, self.split_terms = self.criterion.base, 0.0, 0.0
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

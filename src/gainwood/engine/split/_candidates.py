"""Every column's best test at a node.

Terms
    candidate    a column's best test, with a *verdict* on it.
    net gain     its gain less its penalty.

Steps for one node
    1. `open` enters the columns to be searched: all that may vary here, or those among a random draw.
    2. The search fills in their candidates, on any number of threads.
    3. A selector chooses among them.
    4. `write_test` gives the node the winner's test.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood._compiled import records
from gainwood.arrays import Array
from gainwood.engine.params import CANDIDATE, GrowthParams
from gainwood.engine.split._levels import as_struct
from gainwood.model.tree import LEVEL

if not cython.compiled:
    from math import inf as INFINITY

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.params import (
        GROUPED,
        LEARNED_SIDE,
        MISSING_RANK,
        NOT_TRIED,
        ORDERED_CUT,
        TWO_SUBSETS,
        UNLIMITED,
        UNUSED,
    )
    from gainwood.engine.split._levels import Bins
    from gainwood.model.tree import AS_MISSING, STOP


def next_seed(seed: int, salt: int) -> int:
    """Scramble 31 bits. A node's seed comes from its parent's, so the order of growth cannot matter."""
    seed = ((cython.cast(cython.longlong, seed) + salt + 1) & 0x7FFFFFFF) * 0x2C1B3C6D & 0x7FFFFFFF
    seed = (seed ^ seed >> 15) * 0x297A2D39 & 0x7FFFFFFF
    return seed ^ seed >> 14


class SplitCandidates:
    """A candidate stands at OUTSCORED until it is chosen or a reason is found to rule it out.

    `needed` is the gain per unit of weight that the last choice asked of its contenders. Only if they are
    `exhaustive` is every test scored in full and every verdict exact, as the working needs.

    A column that is constant at a node is so in its subtree. In depth-first growth those are the nodes from
    `constant_from` on, until one with a lower number comes.
    """

    def __init__(self, params: GrowthParams, features: Array, exhaustive: bool = False) -> None:
        self.params: GrowthParams = as_struct(params)
        self.exhaustive = exhaustive
        self.features: Array = records(features)
        self.entries: Array = np.zeros(len(features), CANDIDATE)  # the candidates, for plain Python
        self.best: Array = records(self.entries)
        self.levels: Array = records(np.empty(features["n_levels"].sum() + 1, LEVEL))
        self.entered: Array = np.empty(len(features) + 1, np.intc)
        self.shuffled: Array = np.empty(len(features), np.intc)
        self.drawn_at: Array = np.full(len(features), -1, np.intc)
        self.constant_from: Array = np.empty(len(features), np.intc)
        self.figures: Array = np.empty((len(features), 0))  # a selector's own, for each column
        self.needed = 0.0
        self.n_entered = self.n_opened = 0
        self.forget()

    def forget(self) -> None:
        """Start afresh, as any order of nodes but depth first must at each."""
        for feature in range(self.features.shape[0]):
            self.best[feature].n_children = 0
            self.best[feature].verdict = NOT_TRIED
            self.constant_from[feature] = 0 if self.features[feature].role == UNUSED else UNLIMITED

    def open(self, growing: GrowingTree, node: int) -> None:
        """Enter the columns that are to be scored at a node, in order."""
        n_features = self.features.shape[0]
        count = 0
        forced = self.params.first_split if growing.states[node].depth == 0 else -1
        draws = self.params.max_features < n_features
        self.n_opened = self.n_opened + 1
        self.n_drawn = n_features
        if draws:
            for k in range(n_features):
                self.shuffled[k] = k
            self.seed = growing.states[node].seed
            self.n_drawn = 0
            for _ in range(self.params.max_features):
                self.drawn_at[self._draw()] = self.n_opened
        opened = self.n_opened
        for feature in range(n_features):
            may_vary = self.constant_from[feature] > node
            self.constant_from[feature] = UNLIMITED if may_vary else self.constant_from[feature]
            self.entered[count] = feature
            count += (may_vary & (not draws or self.drawn_at[feature] == opened)) | (feature == forced)
        self.n_entered = count
        self.next_node = growing.n_nodes
        self.any_varies = forced >= 0

    def _draw(self) -> int:
        k = self.n_drawn
        self.seed = next_seed(self.seed, -7)
        self.n_drawn = k + 1
        other = k + (self.seed * (self.features.shape[0] - k) >> 31)
        feature = self.shuffled[other]
        self.shuffled[other] = self.shuffled[k]
        return feature

    def draw_another(self) -> bool:
        """While every column drawn is constant, enter one more in their place, as scikit-learn does."""
        while not self.any_varies and self.n_drawn < self.features.shape[0]:
            feature = self._draw()
            if self.constant_from[feature] == UNLIMITED:
                self.entered[0] = feature
                self.n_entered = 1
                return True
        return False

    def least_gain(self, tolerance: float) -> float:
        least = self.params.min_gain - tolerance
        return max(tolerance, least) if self.params.needs_gain else least

    def list_levels(self, feature: int, bins: Bins) -> None:
        """Make a column's test the one that a search has left in the bins."""
        first = self.features[feature].first_level
        n_listed = 0
        self.best[feature].missing = AS_MISSING
        for bin in range(bins.count):
            if bins.levels[bin] == MISSING_RANK:
                self.best[feature].missing = bins.branches[bin]
            elif bins.branches[bin] >= 0:
                self.levels[first + n_listed].level = bins.levels[bin]
                self.levels[first + n_listed].branch = bins.branches[bin]
                n_listed += 1
        self.best[feature].n_levels = n_listed
        self.best[feature].n_children = bins.n_children
        self.best[feature].gain = bins.gain
        self.best[feature].penalty = bins.penalty

    def write_test(self, growing: GrowingTree, node: int, feature: int) -> int:
        """Give a node the column's test."""
        test = growing.add_tests(1 + self.params.max_surrogates)
        count = self.best[feature].n_levels
        growing.nodes[node].first_test = test
        growing.nodes[node].n_tests = 1
        growing.nodes[node].missing = self.best[feature].missing
        growing.states[node].cut = self.best[feature].cut
        growing.tests[test].feature = feature
        growing.tests[test].gain = max(0.0, self.best[feature].gain)
        if count == 0:
            self._place_threshold(growing, test, feature)
            return 0
        own = self.features[feature].first_level
        n_low = 0
        for k in range(count):
            n_low += self.levels[own + k].branch == 0
        if self.params.missing == LEARNED_SIDE and n_low in (0, count):  # all levels against missing values
            growing.nodes[node].missing = 1
            growing.states[node].cut = UNLIMITED
            growing.set_threshold(test, INFINITY, INFINITY, self.params.placement)
            return 0
        first = growing.add_levels(count)
        for k in range(count):
            growing.levels[first + k] = self.levels[own + k]
        growing.tests[test].first_level = first
        growing.tests[test].n_levels = count
        two_way = self.features[feature].role == GROUPED and self.params.policies.grouping == TWO_SUBSETS
        growing.tests[test].unlisted = AS_MISSING if two_way else STOP
        return 0

    def _place_threshold(self, growing: GrowingTree, test: int, feature: int) -> None:
        """If no value is above the cut, the test asks whether the value is missing."""
        below = self.best[feature].below
        above = self.best[feature].above
        if above != above:
            below = above = INFINITY
        elif self.features[feature].role == ORDERED_CUT:
            below = above - 1  # the absent levels in between go low
        growing.set_threshold(test, below, above, self.params.placement)

    def net_gain(self, feature: int) -> float:
        return self.best[feature].gain - self.best[feature].penalty

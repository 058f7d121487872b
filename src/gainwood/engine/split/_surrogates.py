"""Surrogates: tests on other columns that best imitate a node's test (Breiman et al., 1984, 5.3).

Terms
    primary     the node's own test.
    agreement   the weight that a test sends as the primary does, by plain row weights.
    adjusted    the part of the lighter side that it wins, over sending every row to the heavier.

Steps for one node
    1. Weigh the primary's two sides.
    2. Find each other column's test of most agreement, among those that send two rows each way.
    3. Keep the best few whose adjusted agreement is above 0. A tie goes to the first column.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood._compiled import records
from gainwood.arrays import Array
from gainwood.engine.params import GrowthParams
from gainwood.engine.split._levels import as_struct
from gainwood.engine.tolerances import ROUNDING

if not cython.compiled:
    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import Partitioner, RowStore
    from gainwood.engine.params import ENTRY_MASK, GROUPED, RANK_SHIFT, UNUSED
    from gainwood.model.tree import STOP

MIN_ADJUSTED = 1e-10  # a smaller adjusted agreement is rounding: the test does no better than the majority


class Surrogates:
    """An entry's *pull* is its weight if the primary test sends it low, minus that if high, and else 0."""

    def __init__(
        self,
        params: GrowthParams,
        features: Array,
        values: Array,
        inverse_class_weight: Array,
        exposures: Array | None,
        partitioner: Partitioner,
        growing: GrowingTree,
    ) -> None:
        self.params: GrowthParams = as_struct(params)
        self.features: Array = records(features)
        self.values = values
        self.inverse_class_weight = inverse_class_weight
        self.exposures: Array = np.empty(0) if exposures is None else exposures
        self.partitioner = partitioner
        self.store: RowStore = self.partitioner.store
        self.growing = growing
        self.pulls: Array = np.empty(1)
        self.agreements: Array = np.empty(len(features))

    def attach(self, node: int) -> int:
        """Fill the slots after the node's test, and send rows that no test can to the heavier side."""
        if self.pulls.shape[0] < self.partitioner.size:
            with cython.gil:
                self.pulls = np.empty(self.partitioner.size)
        self._weigh()
        primary = self.growing.nodes[node].first_test
        even = abs(self.low - self.high) <= self.tolerance
        self.growing.nodes[node].missing = STOP if even else 0 if self.low > self.high else 1
        if self.params.max_surrogates == 0:
            return 0
        for feature in range(self.features.shape[0]):
            rival = feature != self.growing.tests[primary].feature and self.features[feature].role != UNUSED
            self.agreements[feature] = self._search(feature, -1) if rival else 0.0
        for test in range(primary + 1, primary + 1 + self.params.max_surrogates):
            best = 0
            for feature in range(self.features.shape[0]):
                if self.agreements[feature] > self.agreements[best] + self.tolerance:
                    best = feature
            adjusted = (self.agreements[best] - max(self.low, self.high)) / min(self.low, self.high)
            if adjusted <= MIN_ADJUSTED:
                break
            self._search(best, test)
            self.growing.tests[test].feature = best
            self.growing.tests[test].gain = adjusted * self.growing.tests[primary].gain
            self.growing.tests[test].agreement = min(1.0, self.agreements[best] / (self.low + self.high))
            self.growing.nodes[node].n_tests += 1
            self.agreements[best] = 0.0
        return 0

    def _weigh(self) -> None:
        """Find the pulls, each side's weight, and which side is `second`: the one of higher mean target."""
        self.low = self.high = 0.0
        low_sum = high_sum = low_weight = high_weight = 0.0
        for entry in range(self.partitioner.size):
            weight = self.store.weights[self.partitioner.start + entry]
            target = self.store.targets[self.partitioner.start + entry]
            label = cython.cast(cython.Py_ssize_t, target) if self.inverse_class_weight.shape[0] > 1 else 0
            plain_weight = weight * self.inverse_class_weight[label]
            if self.exposures.shape[0]:
                plain_weight /= self.exposures[self.store.rows[self.partitioner.start + entry]]
            self.pulls[entry] = 0.0
            if self.partitioner.branches[entry] == 0:
                self.pulls[entry] = plain_weight
                self.low += self.pulls[entry]
                low_sum += weight * target
                low_weight += weight
            elif self.partitioner.branches[entry] == 1:
                self.pulls[entry] = -plain_weight
                self.high -= self.pulls[entry]
                high_sum += weight * target
                high_weight += weight
        self.second = 1 if low_sum / low_weight < high_sum / high_weight else 0
        self.tolerance = ROUNDING * (self.low + self.high)

    def _search(self, feature: int, test: int) -> float:
        """Return a column's best agreement and, unless `test` is -1, write its test there."""
        first = self.features[feature].slot * self.store.capacity + self.partitioner.start
        n_known = self.store.count_known(first, self.partitioner.size)
        if self.features[feature].role == GROUPED:
            return self._levels(first, n_known, test)
        return self._threshold(feature, first, n_known, test)

    def _threshold(self, feature: int, first: int, n_known: int, test: int) -> float:
        low = high = 0.0
        n_sent = 0
        for position in range(first, first + n_known):
            pull = self.pulls[self.store.words[position] & ENTRY_MASK]
            low += max(pull, 0.0)
            high += max(-pull, 0.0)
            n_sent += pull != 0
        best = balance = 0.0
        n_left = cut = 0
        reverse = False
        for position in range(first + 1, first + n_known):
            word = self.store.words[position - 1]
            balance += self.pulls[word & ENTRY_MASK]
            n_left += self.pulls[word & ENTRY_MASK] != 0
            agreement = max(high + balance, low - balance)
            if agreement > best + self.tolerance and 2 <= n_left <= n_sent - 2:
                if word >> RANK_SHIFT != self.store.words[position] >> RANK_SHIFT:
                    best = agreement
                    cut = position
                    reverse = low - balance > high + balance
        if test >= 0:
            below = self.store.rows[self.partitioner.start + (self.store.words[cut - 1] & ENTRY_MASK)]
            above = self.store.rows[self.partitioner.start + (self.store.words[cut] & ENTRY_MASK)]
            self.growing.set_threshold(
                test, self.values[below, feature], self.values[above, feature], self.params.placement
            )
            self.growing.tests[test].low_branch = reverse
        return best

    def _levels(self, first: int, n_known: int, test: int) -> float:
        balance = agreement = 0.0
        for position in range(first, first + n_known):
            balance += self.pulls[self.store.words[position] & ENTRY_MASK]
        usual = self.second if abs(balance) <= self.tolerance else 0 if balance > 0 else 1
        if test >= 0:
            self.growing.tests[test].first_level = self.growing.n_levels
        n_low = n_high = 0
        position = first
        while position < first + n_known:
            level = self.store.words[position] >> RANK_SHIFT
            low = high = 0.0
            n_rows = 0
            while position < first + n_known and self.store.words[position] >> RANK_SHIFT == level:
                pull = self.pulls[self.store.words[position] & ENTRY_MASK]
                low += max(pull, 0.0)
                high += max(-pull, 0.0)
                n_rows += pull != 0
                position += 1
            branch = usual if abs(low - high) <= self.tolerance else 0 if low > high else 1
            agreement += max(low, high)
            n_low += n_rows * (1 - branch)
            n_high += n_rows * branch
            if test >= 0 and n_rows:
                slot = self.growing.add_levels(1)
                self.growing.levels[slot].level = level
                self.growing.levels[slot].branch = branch
                self.growing.tests[test].n_levels += 1
        return agreement if min(n_low, n_high) >= 2 else 0.0

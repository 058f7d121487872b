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
    from math import fabs

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import Partitioner, RowStore
    from gainwood.engine.params import ENTRY_MASK, GROUPED, RANK_SHIFT, UNUSED
    from gainwood.model.tree import STOP

MIN_ADJUSTED = 1e-10  # a smaller adjusted agreement is rounding: the test does no better than the majority
MIN_SENT = 2  # rows, each way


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
        self.cuts: Array = np.empty(len(features), np.intp)
        self.is_reversed: Array = np.empty(len(features), np.intc)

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
            if self.features[best].role == GROUPED:
                self._search(best, test)
            else:
                self._write_threshold(best, test)
            self.growing.tests[test].feature = best
            self.growing.tests[test].gain = adjusted * self.growing.tests[primary].gain
            self.growing.tests[test].agreement = min(1.0, self.agreements[best] / (self.low + self.high))
            self.growing.nodes[node].n_tests += 1
            self.agreements[best] = 0.0
        return 0

    def _weigh(self) -> None:
        """Find the pulls, each side's weight, and which side is `second`: the one of higher mean target."""
        low = high = low_sum = high_sum = low_weight = high_weight = 0.0
        for entry in range(self.partitioner.size):
            weight = self.store.weights[self.partitioner.start + entry]
            target = self.store.targets[self.partitioner.start + entry]
            label = cython.cast(cython.Py_ssize_t, target) if self.inverse_class_weight.shape[0] > 1 else 0
            plain_weight = weight * self.inverse_class_weight[label]
            if self.exposures.shape[0]:
                plain_weight /= self.exposures[self.store.rows[self.partitioner.start + entry]]
            # As numbers, so that there is no jump to guess.
            is_sent = cython.cast(cython.int, self.partitioner.branches[entry] >= 0)
            is_high = is_sent & self.partitioner.branches[entry]
            is_low = is_sent - is_high
            self.pulls[entry] = plain_weight * (is_low - is_high)
            low += plain_weight * is_low
            low_sum += weight * target * is_low
            low_weight += weight * is_low
            high += plain_weight * is_high
            high_sum += weight * target * is_high
            high_weight += weight * is_high
        self.low = low
        self.high = high
        self.second = 1 if low_sum / low_weight < high_sum / high_weight else 0
        self.tolerance = ROUNDING * (low + high)

    def _pull_at(self, position: int) -> float:
        return self.pulls[self.store.words[position] & ENTRY_MASK]

    def _search(self, feature: int, test: int) -> float:
        """Return a column's best agreement and, unless `test` is -1, write its test of levels there."""
        first = self.features[feature].slot * self.store.capacity + self.partitioner.start
        end = first + self.store.count_known(first, self.partitioner.size)
        low = self.low
        high = self.high
        for position in range(end, first + self.partitioner.size):
            low -= max(self._pull_at(position), 0.0)
            high -= max(-self._pull_at(position), 0.0)
        if self.features[feature].role == GROUPED:
            return self._levels(first, end, low - high, test)
        return self._threshold(feature, first, end, low, high)

    def _threshold(self, feature: int, first: int, end: int, low: float, high: float) -> float:
        """`low` and `high` are the sides' weights among the words. Note the best cut in `cuts`."""
        last_cut = end
        n_right = 0
        while last_cut > first and n_right < MIN_SENT:
            last_cut -= 1
            n_right += self._pull_at(last_cut) != 0
        first_cut = first
        n_left = 0
        while first_cut < end and n_left < MIN_SENT:
            n_left += self._pull_at(first_cut) != 0
            first_cut += 1
        best = 0.0
        balance = 0.0
        for cut in range(first + 1, last_cut + 1):
            balance += self._pull_at(cut - 1)
            if (self.store.words[cut - 1] ^ self.store.words[cut]) >> RANK_SHIFT:
                agreement = max(high + balance, low - balance)
                if agreement > best + self.tolerance and cut >= first_cut:
                    best = agreement
                    self.cuts[feature] = cut
                    self.is_reversed[feature] = low - balance > high + balance
        return best

    def _write_threshold(self, feature: int, test: int) -> None:
        cut = self.cuts[feature]
        below = self.store.rows[self.partitioner.start + (self.store.words[cut - 1] & ENTRY_MASK)]
        above = self.store.rows[self.partitioner.start + (self.store.words[cut] & ENTRY_MASK)]
        self.growing.set_threshold(
            test, self.values[below, feature], self.values[above, feature], self.params.placement
        )
        self.growing.tests[test].low_branch = self.is_reversed[feature]

    def _levels(self, position: int, end: int, balance: float, test: int) -> float:
        """`balance` is the sum of the words' pulls."""
        usual = self.second if abs(balance) <= self.tolerance else 0 if balance > 0 else 1
        if test >= 0:
            self.growing.tests[test].first_level = self.growing.n_levels
        agreement = 0.0
        n_low = n_high = 0
        while position < end:
            level = self.store.words[position] >> RANK_SHIFT
            balance = weight = 0.0
            n_rows = 0
            while position < end and self.store.words[position] >> RANK_SHIFT == level:
                pull = self._pull_at(position)
                balance += pull
                weight += fabs(pull)
                n_rows += fabs(pull) > 0
                position += 1
            branch = usual if abs(balance) <= self.tolerance else 0 if balance > 0 else 1
            agreement += 0.5 * (weight + fabs(balance))
            n_low += n_rows * (1 - branch)
            n_high += n_rows * branch
            if test >= 0 and n_rows:
                slot = self.growing.add_levels(1)
                self.growing.levels[slot].level = level
                self.growing.levels[slot].branch = branch
                self.growing.tests[test].n_levels += 1
        return agreement if min(n_low, n_high) >= MIN_SENT else 0.0

"""The base of a criterion in plain Python, which the compiled engine calls back for every cut."""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.criteria.entropy_table import EntropyTable

if not cython.compiled:
    from math import inf as INFINITY

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.criteria._criterion import Criterion


class PlainCriterion(Criterion):
    """For classes, give `impurity_of`. For numbers, give `loss_of` and `gain_of`, and perhaps `value_of`."""

    def __init__(self, n_classes: int, table: EntropyTable | None = None) -> None:
        super().__init__(n_classes, table)
        self.failure: BaseException | None = None

    def impurity_of(self, class_weights: Array) -> float:
        """Return the impurity of some rows, times their weight."""
        raise NotImplementedError(f"{type(self).__name__} needs impurity_of")

    def gain_of(self, left: Array, right: Array) -> float:
        """Return a cut's gain. Each side is a weight for each class, or a weight and a weighted sum."""
        return self.impurity_of(left + right) - self.impurity_of(left) - self.impurity_of(right)

    def loss_of(self, target: float, value: float) -> float:
        raise NotImplementedError(f"{type(self).__name__} needs loss_of")

    def value_of(self, weight: float, mean: float) -> float:
        return mean

    def class_impurity(self, growing: GrowingTree, node: int) -> float:
        if growing.nodes[node].weight <= 0:
            return 0.0
        with cython.gil:
            return self.impurity_of(growing.arrays["sums"][node].copy())

    def leaf_value(self, weight: float, mean: float) -> float:
        with cython.gil:
            return self.value_of(weight, mean)

    def loss(self, target: float, value: float, weight: float) -> float:
        with cython.gil:
            return weight * self.loss_of(target, value)

    def gain(self) -> float:
        if not 0 < self.left_weight() < self.weight:
            return 0.0
        with cython.gil:
            return self._gain_or_failure()

    def _gain_or_failure(self) -> float:
        left = np.zeros(self.width)
        right = np.zeros(self.width)
        for slot in range(self.n_present):
            k = self.present[slot]
            left[k] = self.left[k]
            right[k] = self.total[k] - self.left[k]
        if self.regression:
            left[1] += left[0] * self.mean
            right[1] += right[0] * self.mean
        else:  # rounding can leave a class a little under 0
            left = left.clip(min=0)
            right = right.clip(min=0)
        if self.failure is None:
            try:
                return self.gain_of(left, right)
            except BaseException as failure:
                self.failure = failure
        return -INFINITY

    def raise_failure(self) -> int:
        with cython.gil:
            if self.failure is not None:
                raise self.failure
        return 0

"""The criteria, and the rule by which one cut beats another.

Terms
    cut    parts rows that are in order into the first few, the *left*, and the rest.
    sums   a weight for each class or, in regression, a weight and a moment about the node's mean.
    gain   F(all) - F(left) - F(rest), where F is impurity times weight. The sums are enough to tell it.
    lead   the gain of the best cut so far.
    bar    what a cut must pass to take the lead: `tolerance` more than it, so a tie goes to the lowest cut.

Steps of a search
    1. Put the sums of all the rows in `total`, and `settle_total`.
    2. Set `first_cut` and `last_cut`, and `start_search`.
    3. From low to high, put a cut's sums in `left` and offer it.
    4. Read the winner from `cut`, `lead` and `low_weight`.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from math import inf as INFINITY
    from math import log1p, log2

    from gainwood.engine.params import ENTROPY, GINI, POISSON

MIN_SUM = 1e-13  # of the node's sum of targets; a side with less holds only zeros, but for rounding
FLOOR_MARGIN = 16  # tolerances under a known gain: room for some cut to beat all before it clearly


class Criterion:
    """The sums of a node's rows (`total`) and of some of them (`left`).

    Only the classes in `present` are kept up to date. `terms` tabulates n·log2(n).
    """

    def __init__(self, kind: int, n_classes: int, terms: Array) -> None:
        self.kind = kind
        self.regression = kind not in (ENTROPY, GINI)
        self.width = 2 if self.regression else n_classes
        self.terms = terms
        self.present: Array = np.arange(self.width, dtype=np.intc)
        self.n_present = self.width
        self.total: Array = np.zeros(max(self.width, 2))
        self.left: Array = np.zeros(max(self.width, 2))
        self.first_cut = self.last_cut = self.direction = 0
        self.whole = False
        self.mean = self.impurity = self.lower = self.upper = self.tolerance = 0.0

    def term(self, weight: float) -> float:
        if self.whole:
            return self.terms[cython.cast(cython.Py_ssize_t, weight)]
        return weight * log2(weight) if weight > 0 else 0.0

    def clear(self) -> None:
        for slot in range(self.n_present):
            self.left[self.present[slot]] = 0.0

    def left_weight(self) -> float:
        weight = 0.0
        for slot in range(1 if self.regression else self.n_present):
            weight += self.left[self.present[slot]]
        return weight

    def left_entropy(self) -> float:
        entropy = self.term(self.left_weight())
        for slot in range(self.n_present):
            entropy -= self.term(self.left[self.present[slot]])
        return entropy

    def settle_total(self) -> None:
        """Work out `weight` and, for entropy, `base` = F(all), after `total` has changed."""
        self.weight = self.base = 0.0
        for slot in range(1 if self.regression else self.n_present):
            self.weight += self.total[self.present[slot]]
        if self.kind == ENTROPY:
            self.base = self.term(self.weight)
            for slot in range(self.n_present):
                self.base -= self.term(self.total[self.present[slot]])

    def gain(self) -> float:
        """Return the gain of parting the left from the rest."""
        if self.regression:
            return self._regression_gain()
        low = self.left_weight()
        high = self.weight - low
        if low <= 0 or high <= 0:
            return 0.0
        parts = 0.0
        if self.kind == ENTROPY:
            for slot in range(self.n_present):
                k = self.present[slot]
                parts += self.term(self.left[k]) + self.term(self.total[k] - self.left[k])
            return self.base + parts - self.term(low) - self.term(high)
        share = low / self.weight
        for slot in range(self.n_present):
            k = self.present[slot]
            excess = self.left[k] - share * self.total[k]
            parts += excess * excess
        return parts * self.weight / (low * high)

    def ceiling(self) -> float:
        """Return at least that gain, if it passes the `bar`. A subclass may know a quicker way."""
        return self.gain()

    def _regression_gain(self) -> float:
        low, high = self.left[0], self.weight - self.left[0]
        if low <= 0 or high <= 0:
            return 0.0
        excess = self.left[1] - low * self.total[1] / self.weight
        if self.kind != POISSON:
            return excess * excess * self.weight / (low * high)
        mean = self.mean + self.total[1] / self.weight
        low_sum, high_sum = low * mean + excess, high * mean - excess
        if min(low_sum, high_sum) <= MIN_SUM * self.weight * self.mean:
            return -INFINITY  # a side would predict 0, which has no Poisson deviance
        return low_sum * log1p(excess / (low * mean)) + high_sum * log1p(-excess / (high * mean))

    def start_search(self, lead: float) -> None:
        """Look for the first best cut from `first_cut` to `last_cut`. `cut` stays 0 if none beats `lead`."""
        self.cut, self.lead, self.bar, self.in_step = 0, lead, lead + self.tolerance, True

    def raise_floor(self, gain: float) -> None:
        """Before any offer, note that cuts well under this gain cannot win."""
        floor = gain - FLOOR_MARGIN * self.tolerance
        if floor > self.bar:
            self.bar, self.in_step = floor, False

    def in_order(self, low_value: float, high_value: float) -> bool:
        """Say whether two sides' values meet the column's monotonic constraint."""
        return (
            (high_value - low_value) * self.direction >= 0
            and self.lower <= min(low_value, high_value)
            and max(low_value, high_value) <= self.upper
        )

    def offer_left(self, cut: int) -> None:
        """Offer the cut whose sums are in `left`."""
        low = self.left_weight()
        if self.direction and not (
            0 < low < self.weight
            and self.in_order(
                self.mean + self.left[1] / low,
                self.mean + (self.total[1] - self.left[1]) / (self.weight - low),
            )
        ):
            return
        self.offer(cut, self.gain(), low)

    def offer(self, cut: int, gain: float, low_weight: float) -> None:
        if gain > self.bar and self.first_cut <= cut <= self.last_cut:
            self.in_step = self.in_step or gain > self.bar + self.tolerance
            self.cut, self.lead, self.low_weight = cut, gain, low_weight
            self.bar = gain + self.tolerance

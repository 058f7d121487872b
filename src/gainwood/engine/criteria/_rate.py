"""The Poisson deviance of events in an exposure, as in rpart's method of that name.

A row of count c, exposure t and weight w comes as the target c / t with the weight w·t. So a node's weight is
its exposure T, and its mean is C / T for its C events.

A node answers (C + a) / (T + b), as if it also had a = 1 / shrink² events at the root's rate. Its impurity is
the deviance at that answer. Cuts are compared at the sides' own rates, so a side may have no events.
"""

from __future__ import annotations

import cython

from gainwood.arrays import Array
from gainwood.engine.params import GrowthParams
from gainwood.engine.tolerances import ROUNDING, TINY

if not cython.compiled:
    from math import log

    from gainwood.engine.criteria._criterion import Criterion
    from gainwood.engine.params import ENTRY_MASK, RANK_SHIFT


@cython.final
@cython.cclass
class Rate(Criterion):
    name = "rate"
    title = "Poisson deviance"
    value_name = "shrunk rate"
    own_score = "improvement"
    for_numbers = True

    @classmethod
    def target_problem(cls, least: float, most: float) -> str | None:
        return "to be never negative" if least < 0 else None

    def start_tree(self, params: GrowthParams, targets: Array, weights: Array) -> None:
        self.prior_events = 0.0
        self.prior_exposure = 0.0
        events = (targets * weights).sum()
        if params.shrink > 0 and events > 0:
            self.prior_events = 1 / params.shrink**2
            self.prior_exposure = self.prior_events * weights.sum() / events

    def leaf_value(self, weight: float, mean: float) -> float:
        return (weight * max(mean, 0.0) + self.prior_events) / (weight + self.prior_exposure)

    def loss(self, target: float, value: float, weight: float) -> float:
        log_term = target * log(target / max(value, TINY)) if target > 0 else 0.0
        return 2 * weight * (log_term - target + value)

    def mean_slack(self, weight: float, impurity: float) -> float:
        return ROUNDING * self.mean

    def gain(self) -> float:
        """Twice the sum, over the sides, of events · ln(events / those expected at the node's own rate)."""
        low = self.left[0]
        high = self.weight - low
        drift = self.total[1] / self.weight
        rate = self.mean + drift
        if low <= 0 or high <= 0 or rate <= ROUNDING * self.mean:
            return 0.0
        excess = self.left[1] - low * drift
        low_events = low * rate + excess
        high_events = high * rate - excess
        gain = 0.0
        if low_events > 0:
            gain += low_events * log(low_events / (low * rate))
        if high_events > 0:
            gain += high_events * log(high_events / (high * rate))
        return 2 * gain

    def ceiling(self) -> float:
        """Twice Pearson's chi-squared, since ln x <= x - 1. It spares most cuts their logarithms."""
        low = self.left[0]
        drift = self.total[1] / self.weight
        excess = self.left[1] - low * drift
        spread = low * (self.weight - low) * (self.mean + drift)
        return 2 * excess * excess * self.weight / spread if spread > 0 else 0.0

    def scan_sorted(self, first: int, count: int) -> None:
        """Test the `ceiling` without dividing."""
        drift = self.total[1] / self.weight
        scale = (self.mean + drift) / (2 * self.weight)
        low = 0.0
        moment = 0.0
        for cut in range(1, min(self.last_cut, count - 1) + 1):
            word = self.words[first + cut - 1]
            entry = self.start + (word & ENTRY_MASK)
            low += self.store.weights[entry]
            moment += self.store.moments[entry]
            excess = moment - low * drift
            if excess * excess >= self.gain_to_beat * scale * low * (self.weight - low):
                if word >> RANK_SHIFT != self.words[first + cut] >> RANK_SHIFT:
                    self.left[0] = low
                    self.left[1] = moment
                    self.offer_left(cut)

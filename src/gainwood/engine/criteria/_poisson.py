"""Half the Poisson deviance, where each side predicts its mean. It has no scan of its own."""

from __future__ import annotations

import cython

from gainwood.engine.tolerances import TINY

if not cython.compiled:
    from math import inf as INFINITY
    from math import log, log1p

    from gainwood.engine.criteria._criterion import Criterion


MIN_SUM = 1e-13  # of the node's sum of targets; a side with less holds only zeros, but for rounding


class Poisson(Criterion):
    name = "poisson"
    title = "half Poisson deviance"
    for_numbers = True

    @classmethod
    def target_problem(cls, least: float, most: float) -> str | None:
        return "to be never negative, nor all 0" if least < 0 or most == 0 else None

    def loss(self, target: float, value: float, weight: float) -> float:
        log_term = weight * target * log(target / max(value, TINY)) if target > 0 else 0.0
        return log_term - weight * (target - value)

    def gain(self) -> float:
        low = self.left[0]
        high = self.weight - self.left[0]
        if low <= 0 or high <= 0:
            return 0.0
        excess = self.left[1] - low * self.total[1] / self.weight
        mean = self.mean + self.total[1] / self.weight
        low_sum = low * mean + excess
        high_sum = high * mean - excess
        if min(low_sum, high_sum) <= MIN_SUM * self.weight * self.mean:
            return -INFINITY  # a side would predict 0, which has no Poisson deviance
        return low_sum * log1p(excess / (low * mean)) + high_sum * log1p(-excess / (high * mean))

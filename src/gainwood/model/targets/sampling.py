"""95% intervals of measures, from each held-out row's influence on them (the delta method).

A row's influence is how far the measure moves for each relative rise in the row's weight. Influences add up
to 0, and the sum of their squares, over units that err independently, estimates the measure's variance.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.model.targets.tally import Z_95, Positions

Interval = tuple[float, float]
Intervals = dict[str, Interval]  # by the names in MEASURES

MIN_VARIANCE = 1e-24  # under it, influences are only rounding


@dataclass(frozen=True, eq=False)
class Sampling:
    """How some rows were drawn. Rows of one unit err together."""

    weights: Floats
    units: Positions  # of each row
    cases: Floats  # for each unit, the independent cases that it stands for: 1, unless it is a row of counts
    are_groups: bool = False  # whether units are more than single rows
    inflation: float = 1.0  # of every variance, for dependence that the units do not show

    @staticmethod
    def of(weights: Floats, are_counts: bool, groups: Positions | None = None) -> "Sampling":
        """A group is one case, whatever its rows' counts."""
        if groups is not None:
            return Sampling(weights, groups, np.ones(groups.max() + 1), are_groups=True)
        cases = np.where(weights > 0, weights, 1.0) if are_counts else np.ones(len(weights))
        return Sampling(weights, np.arange(len(weights)), cases)

    def take(self, rows: Positions) -> "Sampling":
        """That of some of the rows. A row that is taken twice is still one unit."""
        used, units = np.unique(self.units[rows], return_inverse=True)
        return replace(self, weights=self.weights[rows], units=units, cases=self.cases[used])

    def _by_case(self, amounts: Floats) -> Floats:
        return np.asarray(np.bincount(self.units, amounts, len(self.cases)) / self.cases)

    def _sum_of_squares(self, amounts: Floats) -> float:
        return float(np.sum(self.cases * self._by_case(amounts) ** 2))

    def effective_cases(self, among: NDArray[np.bool_] | bool = True) -> float:
        """Kish's effective size: the number of equally weighted cases that would say as much."""
        weights = self.weights * among
        return 1 / self._sum_of_squares(weights / weights.sum())

    def _quantile(self, influences: Floats) -> float:
        """Student's, with Satterthwaite's degrees of freedom: few, if a few units make up the variance."""
        from scipy.special import stdtrit  # only intervals should wait for SciPy

        n_cases = self.cases.sum()
        shares = self._by_case(influences) ** 2 / self._sum_of_squares(influences)
        unevenness = np.sum(self.cases * (shares - 1 / n_cases) ** 2)
        freedom = min(self.effective_cases() - 1, 2 / max(unevenness, MIN_VARIANCE))
        return float(stdtrit(max(freedom, 1), 0.975))

    def margin(self, influences: Floats) -> float:
        """Half the width of the interval of a figure that is about normal."""
        variance = self._sum_of_squares(influences)
        if variance < MIN_VARIANCE:
            return 0.0
        n_cases = self.cases.sum()
        return self._quantile(influences) * math.sqrt(self.inflation * variance * n_cases / (n_cases - 1))

    def ratio_interval(self, figure: float, log_influences: Floats) -> Interval:
        """That of a positive figure, from the influences on its logarithm."""
        factor = math.exp(self.margin(log_influences))
        return figure / factor, figure * factor

    def share_interval(self, holds: NDArray[np.bool_]) -> Interval:
        """Wilson's, for the weighted share of the rows where something holds.

        It rests on the effective cases or, if fewer, on the number that would give the variance that is seen
        (Korn and Graubard 1998). Only that variance tells how alike the rows of a group are.
        """
        from scipy.special import stdtrit

        shares = self.weights / self.weights.sum()
        rate = float(np.average(holds, weights=self.weights))
        variance = self._sum_of_squares(shares * (holds - rate))
        n_cases = self.effective_cases()
        quantile = Z_95
        limit = n_cases
        if self.are_groups:
            quantile = float(stdtrit(max(n_cases - 1, 1), 0.975))
            limit = max(n_cases, 1 / float(np.sum(shares**2)))
        if variance > MIN_VARIANCE:
            n_cases = min(limit, rate * (1 - rate) / variance)
        low, high = wilson(np.array(rate), quantile**2 * self.inflation / n_cases)
        return float(low), float(high)

    def area_interval(self, area: float, influences: Floats, class_sizes: list[float]) -> Interval:
        """DeLong's for an AUC, on the scale of log odds. The sizes are in effective cases.

        A few cases of a class that all rank well show almost no variance. So the interval also reaches the
        AUC that would hold if as much of the class as they could have missed (by Wilson) ranked by chance.
        """
        missed = [Z_95**2 / (size + Z_95**2) for size in class_sizes]
        share = max(missed) if len(missed) == 2 else float(np.mean(missed))  # two classes have one AUC
        ends = [area, area + share * (0.5 - area)]
        margin = self.margin(influences)
        if 0 < area < 1:
            if margin < 1e-9:  # folds of one case a class show no variance, so take the most that it can be
                margin = Z_95 * math.sqrt(area * (1 - area) / max(min(class_sizes), 1))
            factor = math.exp(-margin / (area * (1 - area)))
            ends += [area * factor / (area * factor + 1 - area), area / (area + (1 - area) * factor)]
        return min(ends), max(ends)


def wilson(rates: Floats, pull: Floats | float) -> tuple[Floats, Floats]:
    """The low and the high ends of Wilson's interval. `pull` is z² over the number of rows."""
    rates = np.clip(rates, 0, 1)
    middles = (rates + pull / 2) / (1 + pull)
    margins = np.sqrt(pull * rates * (1 - rates) + pull**2 / 4) / (1 + pull)
    # Rounding must not leave a rate of 0 or 1 outside its own interval.
    return np.clip(middles - margins, 0, rates), np.clip(middles + margins, rates, 1)

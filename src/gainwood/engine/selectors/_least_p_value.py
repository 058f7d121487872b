"""The column that depends most significantly on the target (Hothorn, Hornik and Zeileis, JCGS 15, 2006).

Each column is tested on the node's rows that have a value in it, of weight n. The statistic is the quadratic
form of a permutation test, and is referred to the chi-square distribution. With K classes and q levels:

    column      target    statistic / (n - 1)                              degrees of freedom
    number      number    squared correlation                              1
    number      classes   the column's between-class / total squares       K - 1
    unordered   number    the target's between-level / total squares       q - 1
    unordered   classes   Pearson's chi-square / n                         (q - 1)(K - 1)

An ordered column is a number: its position among the levels of all the tree's rows.

Steps for one node
    1. `test_column` gives each column its statistic, unless it or the target is constant on those rows.
    2. `choose` adjusts each p-value for the m columns tested, to 1 - (1 - p)^m, and takes the least.
    3. If that column has no cut, `choose_next` offers the runner-up, but never a third.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.params import NOT_SIGNIFICANT, GrowthParams
from gainwood.engine.problem import Problem
from gainwood.model.text.numbers import p_value_text

if not cython.compiled:
    from math import erfc, exp, expm1, log, log1p, sqrt
    from math import inf as INFINITY

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.columns._ranked import RankedColumns
    from gainwood.engine.columns._sorted import SortedColumns
    from gainwood.engine.columns._source import ColumnSource
    from gainwood.engine.params import CHOSEN, GROUPED, NO_GAIN, OUTSCORED, TIED
    from gainwood.engine.selectors._selector import Selector
    from gainwood.engine.split._candidates import SplitCandidates
    from gainwood.engine.split._levels import Bins

# The places of the figures.
STATISTIC = 0
DF = 1
UNADJUSTED = 2
ADJUSTED = 3

P_TIE = 1.5e-154  # p-values that differ by less are equal, as in partykit, and so are all that underflow
RELATIVE_TIE = 1e-10
LOG_GAMMA_3_2 = -0.12078223763524522


def chi_square_tail(statistic: float, df: int) -> float:
    """Return the upper tail, by the finite sums of Abramowitz and Stegun, 26.4.4 and 26.4.5.

    Terms are made from their logarithms, since the first can underflow where later ones matter.
    """
    if statistic <= 0:
        return 1.0
    half = 0.5 * statistic
    tail = 0.0
    power = 0.0
    log_term = -half
    if df & 1:
        tail = erfc(sqrt(half))
        power = 0.5
        log_term += 0.5 * log(half) - LOG_GAMMA_3_2
    for _ in range(df >> 1):
        tail += exp(log_term)
        power += 1
        log_term += log(half / power)
    return min(tail, 1.0)


@cython.final
@cython.cclass
class LeastPValue(Selector):
    """A tie goes to the larger statistic, and then to the last column.

    While a column is tested, `sums` has the sums of its known rows, as a criterion keeps them. For a number,
    `products` has the same times the value, and `squares` the weight times the value squared.
    """

    name = "least_p_value"
    score = "p_value"
    figure_names = ("statistic", "df", "unadjusted_p", "p_value")
    screens = True

    def __init__(self, params: GrowthParams, candidates: SplitCandidates) -> None:
        super().__init__(params, candidates)
        self.alpha = params.alpha
        self.first_choice = -1

    @classmethod
    def reason(cls, verdict: int, params: GrowthParams, needed: float, penalty: float) -> str:
        if verdict == CHOSEN:
            return "chosen: least p-value of those that can be cut"
        if verdict == NOT_SIGNIFICANT:
            return f"not significant at {params.alpha:g}"
        if verdict == TIED:
            return "a tie, which goes to the larger statistic, then the later column"
        return "higher p-value"

    @classmethod
    def why_no_choice(cls, params: GrowthParams, figures: Array) -> str:
        least = np.fmin.reduce(figures[:, ADJUSTED])
        if np.isnan(least):
            return "no column can be tested, since it or the target is constant on the rows with a value"
        if least >= params.alpha:
            return f"no column is significant at {params.alpha:g}; the best has {p_value_text(least)}"
        return "no cut of the significant columns, of which two are tried, gains within the limits on size"

    @classmethod
    def sort_key(cls, gain: float, figures: Array) -> tuple[float, ...]:
        if np.isnan(figures[ADJUSTED]):
            return (INFINITY,)
        return (max(figures[ADJUSTED], P_TIE), -figures[STATISTIC])

    def attach(self, problem: Problem, store: RowStore) -> None:
        self.store = store
        width = max(len(problem.inverse_class_weight), 2)
        self.sums: Array = np.empty(width)
        self.products: Array = np.empty(width)
        self.level_scores: Array = np.zeros(problem.features["n_levels"].sum() + 1)
        first = 0
        for feature, (role, n_levels) in enumerate(problem.features[["role", "n_levels"]].tolist()):
            if n_levels and role != GROUPED:
                np.asarray(self.level_scores)[first : first + n_levels] = problem.level_positions(feature)
            first += n_levels

    def test_column(self, source: ColumnSource, growing: GrowingTree, node: int, feature: int) -> int:
        self.start = growing.states[node].start
        self.end = self.start + growing.states[node].length
        for slot in range(source.criterion.n_present):
            self.sums[source.criterion.present[slot]] = 0.0
            self.products[source.criterion.present[slot]] = 0.0
        self.squares = 0.0
        self.target_squares = growing.nodes[node].impurity
        if source.criterion.regression and source.n_known < source.size:
            self.target_squares = self._known_target_squares(source, feature)
        if self.candidates.features[feature].role == GROUPED:
            source.fill_bins(source.n_known)
            self._test_levels(source.bins, feature)
            return 0
        self.lowest = self._score_of(feature, source.above(0))
        self.span = self._score_of(feature, source.below(source.n_known)) - self.lowest
        if self.candidates.features[feature].slot < 0:
            self._add_bins(cython.cast(RankedColumns, source), feature)
        else:
            self._add_rows(cython.cast(SortedColumns, source), feature)
        self._test_number(source.bins, feature)
        return 0

    def _score_of(self, feature: int, value: float) -> float:
        """Return the number that stands for a value. It is halved, so that no difference overflows."""
        if self.candidates.features[feature].n_levels:
            level = cython.cast(cython.Py_ssize_t, value)
            return self.level_scores[self.candidates.features[feature].first_level + level]
        return 0.5 * value

    def _scaled(self, feature: int, value: float) -> float:
        """Return the value's place from 0 to 1 at this node, so that units and offsets cannot matter."""
        return (self._score_of(feature, value) - self.lowest) / self.span if self.span > 0 else 0.0

    def _add_bins(self, source: RankedColumns, feature: int) -> None:
        for bin in range(source.n_values):
            value = self._scaled(feature, source.lows[source.line_of(bin)])
            self.squares += source.bins.weights[bin] * value * value
            for slot in range(source.criterion.n_present):
                k = source.criterion.present[slot]
                self.sums[k] += source.bins.sums[bin * source.bins.width + k]
                self.products[k] += source.bins.sums[bin * source.bins.width + k] * value

    def _add_rows(self, source: SortedColumns, feature: int) -> None:
        squares = 0.0
        for entry in range(self.start, self.end):
            value = source.values[self.store.rows[entry], feature]
            if value != value:
                continue
            value = self._scaled(feature, value)
            weight = self.store.weights[entry]
            squares += weight * value * value
            k = 0
            if source.criterion.regression:
                self.sums[1] += self.store.moments[entry]
                self.products[1] += self.store.moments[entry] * value
            else:
                k = cython.cast(cython.Py_ssize_t, self.store.targets[entry])
            self.sums[k] += weight
            self.products[k] += weight * value
        self.squares = squares

    def _is_known(self, source: ColumnSource, feature: int, row: int) -> bool:
        if self.candidates.features[feature].slot >= 0:
            value = cython.cast(SortedColumns, source).values[row, feature]
            return value == value
        return self._has_rank(cython.cast(RankedColumns, source), feature, row)

    def _has_rank(self, source: RankedColumns, feature: int, row: int) -> bool:
        missing_rank = source.offsets[feature + 1] - source.offsets[feature] - 1
        return source.ranks[feature * source.n_rows + row] != missing_rank

    def _known_target_squares(self, source: ColumnSource, feature: int) -> float:
        """Return the known rows' squared error, by West's updates, which give exactly 0 for a constant."""
        total = mean = squares = 0.0
        for entry in range(self.start, self.end):
            if self._is_known(source, feature, self.store.rows[entry]):
                weight = self.store.weights[entry]
                step = self.store.targets[entry] - mean
                share = weight / (total + weight)
                squares += total * share * step * step
                mean += share * step
                total += weight
        return squares

    def _test_number(self, bins: Bins, feature: int) -> None:
        n_groups = 1 if bins.criterion.regression else bins.criterion.n_present
        weight = total = 0.0
        for slot in range(n_groups):
            weight += self.sums[bins.criterion.present[slot]]
            total += self.products[bins.criterion.present[slot]]
        mean = total / weight
        squares = self.squares - mean * total
        if not squares > 0:
            return
        if bins.criterion.regression:
            if self.target_squares > 0:
                covariance = self.products[1] - mean * self.sums[1]
                self._record(feature, weight, covariance / squares * covariance / self.target_squares, 1)
            return
        between = 0.0
        n_classes = 0
        for slot in range(n_groups):
            k = bins.criterion.present[slot]
            if self.sums[k] > 0:
                excess = self.products[k] - mean * self.sums[k]
                between += excess * excess / self.sums[k]
                n_classes += 1
        self._record(feature, weight, between / squares, n_classes - 1)

    def _test_levels(self, bins: Bins, feature: int) -> None:
        weight = 0.0
        for bin in range(bins.count):
            weight += bins.weights[bin]
            for slot in range(bins.criterion.n_present):
                k = bins.criterion.present[slot]
                self.sums[k] += bins.sums[bin * bins.width + k]
        if bins.criterion.regression:
            if self.target_squares > 0:
                between = self._between_levels(bins, 1, weight)
                self._record(feature, weight, between / self.target_squares, bins.count - 1)
            return
        association = 0.0
        n_classes = 0
        for slot in range(bins.criterion.n_present):
            k = bins.criterion.present[slot]
            if self.sums[k] > 0:
                association += self._between_levels(bins, k, weight) / self.sums[k]
                n_classes += 1
        self._record(feature, weight, association, (bins.count - 1) * (n_classes - 1))

    def _between_levels(self, bins: Bins, k: int, weight: float) -> float:
        """Return the between-level squares of one of the sums."""
        mean = self.sums[k] / weight
        between = 0.0
        for bin in range(bins.count):
            excess = bins.sums[bin * bins.width + k] - mean * bins.weights[bin]
            between += excess * excess / bins.weights[bin]
        return between

    def _record(self, feature: int, weight: float, association: float, df: int) -> None:
        if df > 0 and weight > 1:
            self.candidates.figures[feature, STATISTIC] = (weight - 1) * association
            self.candidates.figures[feature, DF] = df
            self.candidates.figures[feature, UNADJUSTED] = chi_square_tail((weight - 1) * association, df)

    def choose(self, weight: float, tolerance: float) -> int:
        n_tested = 0
        for k in range(self.candidates.n_entered):
            if self.candidates.figures[self.candidates.entered[k], DF] > 0:
                n_tested += 1
        for k in range(self.candidates.n_entered):
            feature = self.candidates.entered[k]
            p_value = self.candidates.figures[feature, UNADJUSTED]
            if p_value < 1:
                p_value = -expm1(n_tested * log1p(-p_value))
            self.candidates.figures[feature, ADJUSTED] = p_value
            if self.candidates.best[feature].verdict == OUTSCORED and not p_value < self.alpha:
                self.candidates.best[feature].verdict = NOT_SIGNIFICANT if p_value == p_value else NO_GAIN
        self.first_choice = self._most_significant(-1)
        return self.first_choice

    def choose_next(self) -> int:
        tried = self.first_choice
        self.first_choice = -1
        return self._most_significant(tried) if tried >= 0 else -1

    def _most_significant(self, left_out: int) -> int:
        least = INFINITY
        for k in range(self.candidates.n_entered):
            feature = self.candidates.entered[k]
            if feature != left_out and self.candidates.figures[feature, ADJUSTED] < least:
                least = self.candidates.figures[feature, ADJUSTED]
        chosen = -1
        best_statistic = 0.0
        for k in range(self.candidates.n_entered):
            feature = self.candidates.entered[k]
            p_value = self.candidates.figures[feature, ADJUSTED]
            if feature != left_out and p_value < self.alpha and p_value <= least * (1 + RELATIVE_TIE) + P_TIE:
                if self.candidates.best[feature].verdict == OUTSCORED:
                    self.candidates.best[feature].verdict = TIED
                if self.candidates.figures[feature, STATISTIC] >= best_statistic * (1 - RELATIVE_TIE):
                    chosen = feature
                    best_statistic = max(best_statistic, self.candidates.figures[feature, STATISTIC])
        if chosen >= 0 and self.candidates.best[chosen].verdict == TIED:
            self.candidates.best[chosen].verdict = OUTSCORED
        return chosen

"""Finds each column's best test at a node, by the learner's policies, from any source of columns.

Terms
    candidate    a column's best test. Its *verdict* says why there is none, or is OUTSCORED for now.
    known        of a row that has a value in the column.
    penalty      the bits that it takes to name a test, which come off its gain.
    split info   the entropy of the branches' weights, by which a gain ratio divides.

Steps for one node
    1. `open` takes the node's sums.
    2. Each column is searched for a threshold or a test on its levels, with or without its missing values.
    3. The test is written among the candidates, and the selector chooses one.

If the selector screens, step 2 only has it test each column. The search waits until a column is chosen.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.params import GrowthParams
from gainwood.engine.selectors import SELECTORS
from gainwood.engine.split._levels import as_struct
from gainwood.engine.tolerances import WEIGHT_SLACK

if not cython.compiled:
    from math import inf as INFINITY
    from math import log2
    from math import nan as NAN

    from numpy import rint

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._source import ColumnSource
    from gainwood.engine.criteria._criterion import Criterion
    from gainwood.engine.params import (
        CHOSEN,
        CONSTANT,
        CUT_BITS,
        CUT_OR_GAP_BITS,
        GROUPED,
        LEARNED_SIDE,
        MULTIWAY,
        NO_GAIN,
        NO_PENALTY,
        ORDERED_CUT,
        OUTSCORED,
        OWN_BRANCH,
        PENALISED,
        THRESHOLD,
        TOO_FEW,
        TOO_WIDE,
    )
    from gainwood.engine.split._candidates import SplitCandidates
    from gainwood.engine.split._levels import Bins
    from gainwood.engine.split._subsets import least_branch_at
    from gainwood.model.tree import AS_MISSING

# A penalised threshold leaves each side this share of the weight for each class, up to so many cases.
SIDE_SHARE = 0.1
MAX_SIDE = 25.0
MIN_BRANCH = 0.5  # a lighter level does not count toward the cap on leaves


class Splitter:
    """Each thread has one. Methods that score a column return its verdict.

    A column that has a slot in the row store is `scanned`, and any other `counted`.

    Unless the candidates are exhaustive, a splitter leaves blank a test that it can tell will lose. It is
    `racing` where gain alone decides between two-way tests: a column then has to beat the `best` before it.
    """

    def __init__(
        self, params: GrowthParams, candidates: SplitCandidates, counted: ColumnSource, scanned: ColumnSource
    ) -> None:
        self.params: GrowthParams = as_struct(params)
        self.least_branch = params.least_branch
        self.min_branch_share = params.min_branch_share
        self.candidates = candidates
        self.counted = counted
        self.scanned = scanned
        self.bins: Bins = self.counted.bins
        self.criterion: Criterion = self.counted.criterion
        selector = SELECTORS[params.policies.selector]
        self.selector = selector(params, candidates)
        self.screens = selector.screens
        self.by_gain_alone = selector.by_gain_alone
        candidates.figures = np.full((len(candidates.entries), len(selector.figure_names)), np.nan)
        self.scores_missing = self.params.missing in (LEARNED_SIDE, OWN_BRANCH)
        self.node_sums: Array = np.empty(self.criterion.width)

    def tolerance_at(self, growing: GrowingTree, node: int) -> float:
        """Return by how much one gain must exceed another not to be a tie."""
        if self.criterion.regression:
            return self.params.policies.tie * growing.nodes[node].impurity
        return self.params.policies.tie * growing.nodes[node].weight

    def open(self, growing: GrowingTree, node: int) -> int:
        self.weight = growing.nodes[node].weight
        self.impurity = growing.nodes[node].impurity
        if self.min_branch_share > 0:
            self.least_branch = least_branch_at(self.weight, self.min_branch_share, self.params.least_branch)
        self.criterion.tolerance = self.tolerance = self.tolerance_at(growing, node)
        self.best = -self.impurity - 4 * self.tolerance
        self.thorough = self.candidates.exhaustive or (
            self.params.first_split >= 0 and growing.states[node].depth == 0
        )
        self.racing = (
            not self.thorough
            and self.by_gain_alone
            and self.params.policies.penalty == NO_PENALTY
            and self.params.missing != OWN_BRANCH
        )
        self.bins.needs_split_terms = not self.racing
        self.criterion.whole = growing.states[node].whole and self.weight < self.criterion.terms.shape[0]
        self.criterion.lower = growing.states[node].lower
        self.criterion.upper = growing.states[node].upper
        if self.criterion.regression:
            self.criterion.mean = growing.states[node].value
            self.node_sums[0] = self.weight
            self.node_sums[1] = growing.states[node].residue
        else:
            self.criterion.n_present = 0
            for k in range(growing.width):
                self.node_sums[k] = growing.sums[node * growing.width + k]
                if self.node_sums[k] > 0:
                    self.criterion.present[self.criterion.n_present] = k
                    self.criterion.n_present += 1
        self.partial = True
        self.criterion.impurity = self.impurity
        self._count_all()
        self.counted.open(growing, node)
        return self.scanned.open(growing, node)

    def score_columns(self, growing: GrowingTree, node: int, first: int, end: int) -> None:
        with cython.nogil:
            self.open(growing, node)
            self.score(growing, node, first, end)

    def score(self, growing: GrowingTree, node: int, first: int, end: int) -> int:
        """Score some of the columns that are entered."""
        if self.counted.batches:
            for k in range(first, end):
                if self.candidates.features[self.candidates.entered[k]].slot < 0:
                    self.counted.expect(self.candidates.entered[k])
            self.counted.count_expected()
        for k in range(first, end):
            feature = self.candidates.entered[k]
            self.candidates.best[feature].n_children = 0
            self.candidates.best[feature].verdict = OUTSCORED
            if self.best + self.tolerance >= self.impurity:
                continue  # nothing beats a perfect test
            if self.screens:
                self._screen(growing, node, feature)
            if self.thorough or not self.screens:
                self._score_column(feature)
        return self.criterion.raise_failure()

    def settle(self, growing: GrowingTree, node: int) -> bool:
        """Give a scored node the chosen test, and say if there is one."""
        while self.candidates.draw_another():
            self.open(growing, node)
            self.score(growing, node, 0, 1)
        self.candidates.needed = 0.0
        feature = self.selector.choose(self.weight, self.tolerance)
        while feature >= 0 and not self._has_test(growing, node, feature):
            feature = self.selector.choose_next()
        if self.params.first_split >= 0 and growing.states[node].depth == 0:
            feature = (
                self.params.first_split if self.candidates.best[self.params.first_split].n_children else -1
            )
        if feature < 0:
            return False
        self.candidates.best[feature].verdict = CHOSEN
        n_figures = self.candidates.figures.shape[1]
        if n_figures:
            growing.states[node].estimate = self.candidates.figures[feature, n_figures - 1]
        self.write_test(growing, node, feature)
        return True

    def _screen(self, growing: GrowingTree, node: int, feature: int) -> int:
        """Have the selector test a column. One without two values gets no figures."""
        for k in range(self.candidates.figures.shape[1]):
            self.candidates.figures[feature, k] = NAN
        if self.candidates.features[feature].slot < 0:
            return self._screen_in(self.counted, growing, node, feature)
        return self._screen_in(self.scanned, growing, node, feature)

    def _screen_in(self, source: ColumnSource, growing: GrowingTree, node: int, feature: int) -> int:
        self._select(source, feature)
        if source.differs:
            self.selector.test_column(source, growing, node, feature)
        return 0

    def _has_test(self, growing: GrowingTree, node: int, feature: int) -> bool:
        """Say if a chosen column has a test. One that has only been screened is searched now."""
        if not self.screens:
            return self.candidates.best[feature].n_children > 0
        if not self.thorough:
            self.open_column(growing, node, feature)
            self._score_column(feature)
            self.criterion.raise_failure()
        if self.candidates.best[feature].verdict != OUTSCORED:
            return False
        if self.candidates.net_gain(feature) < self.candidates.least_gain(self.tolerance):
            self.candidates.best[feature].verdict = NO_GAIN
            return False
        return True

    def write_test(self, growing: GrowingTree, node: int, feature: int) -> int:
        """Give a node a column's test. This splitter must have the node open."""
        if self.candidates.features[feature].slot >= 0 and self.candidates.best[feature].n_levels == 0:
            self.scanned.select(feature)  # only now, since its values lie far apart in memory
            self._note_values(self.scanned, feature)
        return self.candidates.write_test(growing, node, feature)

    def _note_values(self, source: ColumnSource, feature: int) -> None:
        self.candidates.best[feature].below = source.below(self.candidates.best[feature].cut)
        self.candidates.best[feature].above = source.above(self.candidates.best[feature].cut)

    def _select(self, source: ColumnSource, feature: int) -> None:
        """Select a column, and note whether it is constant from this node down."""
        source.select(feature)
        if source.differs or source.varies(True):
            self.candidates.any_varies = True
        else:
            self.candidates.constant_from[feature] = min(
                self.candidates.constant_from[feature], self.candidates.next_node
            )

    def _score_column(self, feature: int) -> int:
        if self.candidates.features[feature].slot < 0:
            return self._score_in(self.counted, feature)
        return self._score_in(self.scanned, feature)

    def _score_in(self, source: ColumnSource, feature: int) -> int:
        self._select(source, feature)
        self.candidates.best[feature].verdict = self._search(source, feature)
        if self.candidates.best[feature].n_children:
            if self.candidates.features[feature].slot < 0 and self.candidates.best[feature].n_levels == 0:
                self._note_values(source, feature)
                self.candidates.best[feature].cut = source.rank_below(self.candidates.best[feature].cut)
            if self.racing and self.candidates.best[feature].gain > self.best + self.tolerance:
                self.best = self.candidates.best[feature].gain
        return 0

    def _search(self, source: ColumnSource, feature: int) -> int:
        self.criterion.direction = self.candidates.features[feature].direction
        if not (source.differs or source.varies(self.scores_missing)):
            return CONSTANT
        if self.candidates.features[feature].role in (MULTIWAY, GROUPED):
            return self._level_test(source, feature)
        if self.params.policies.penalty != NO_PENALTY:
            return self._penalised_cut(source, feature)
        if self.params.missing == OWN_BRANCH:
            return self._cut_beside_missing(source, feature)
        return self._two_way_cut(source, feature)

    def open_column(self, growing: GrowingTree, node: int, feature: int) -> int:
        """Open a node to search one column alone."""
        self.open(growing, node)
        if self.candidates.features[feature].slot < 0:
            self.counted.expect(feature)
            self.counted.count_expected()
        return 0

    def gain_at(self, feature: int, cut: int) -> float:
        """Return the gain of one cut of a column at the open node, among the rows that have a value."""
        source = self.counted if self.candidates.features[feature].slot < 0 else self.scanned
        source.select(feature)
        self._count(source, source.n_known)
        source.line_up(source.n_known, False, 0.0)
        self.criterion.direction = 0
        self.criterion.first_cut = self.criterion.last_cut = cut
        source.best_cut(self.best, -INFINITY)
        self.criterion.raise_failure()
        return max(self.criterion.best_gain, 0.0)

    def _count_all(self) -> None:
        """Make the criterion's total that of all the node's rows."""
        if self.partial:
            for slot in range(self.criterion.n_present):
                self.criterion.total[self.criterion.present[slot]] = self.node_sums[
                    self.criterion.present[slot]
                ]
            self.criterion.settle_total()
            self.partial = False

    def _count(self, source: ColumnSource, count: int) -> float:
        """Make it that of the first `count` rows. Return the others' weight, with their sums in `left`."""
        if count == source.size:
            self._count_all()
            return 0.0
        source.sum_missing()
        for slot in range(self.criterion.n_present):
            k = self.criterion.present[slot]
            self.criterion.total[k] = self.node_sums[k] - self.criterion.left[k]
        self.criterion.settle_total()
        self.partial = True
        return self.criterion.left_weight()

    def _limit_rows(self, count: int) -> bool:
        """Of the cuts lined up, admit those that leave enough rows each side. Say if there may be any."""
        self.criterion.first_cut = max(self.criterion.first_cut, self.params.min_leaf_rows)
        self.criterion.last_cut = min(self.criterion.last_cut, count - self.params.min_leaf_rows)
        return self.criterion.first_cut <= self.criterion.last_cut

    def _record_cut(self, feature: int, cut: int, missing: int) -> None:
        self.candidates.best[feature].n_children = 2
        self.candidates.best[feature].width = 3
        self.candidates.best[feature].n_levels = 0
        self.candidates.best[feature].cut = cut
        self.candidates.best[feature].missing = missing
        self.candidates.best[feature].gain = self.criterion.best_gain
        self.candidates.best[feature].penalty = 0.0
        if not self.racing:
            self.candidates.best[feature].split_info = (
                self.criterion.term(self.weight)
                - self.criterion.term(self.criterion.low_weight)
                - self.criterion.term(self.criterion.weight - self.criterion.low_weight)
                - self.criterion.term(self.weight - self.criterion.weight)
            )

    def _two_way_cut(self, source: ColumnSource, feature: int) -> int:
        """Missing values are left out, or tried on the high side and on the low."""
        count = source.size if self.scores_missing else source.n_known
        self._count(source, count)
        self._try_side(source, feature, count, 1)
        if count > source.n_known:
            self._try_side(source, feature, count, 0)
        return OUTSCORED if self.racing or self.candidates.best[feature].n_children else TOO_FEW

    def _try_side(self, source: ColumnSource, feature: int, count: int, side: int) -> int:
        """Search with missing values low (side 0), or high and perhaps alone. The first tried wins a tie."""
        n_missing = count - source.n_known
        n_before = 0 if side else n_missing
        source.line_up(count, side == 0, self.least_branch)
        self.criterion.first_cut = max(self.criterion.first_cut, n_before + 1)
        if self._limit_rows(count):
            offered = self.candidates.best[feature].n_children
            source.best_cut(self.candidates.best[feature].gain if offered else self.best, -INFINITY)
            if self.criterion.cut:
                self._record_cut(feature, self.criterion.cut - n_before, side if n_missing else AS_MISSING)
        return 0

    def _cut_beside_missing(self, source: ColumnSource, feature: int) -> int:
        """Missing values have a branch of their own; if the rest cannot be cut, that is the whole test."""
        n_known = source.n_known
        unknown = self._count(source, n_known)
        parting = self.impurity - self.criterion.base - self.criterion.left_entropy() if unknown > 0 else 0.0
        source.line_up(n_known, False, self.least_branch)
        self._limit_rows(n_known)
        source.best_cut(0.0 if unknown > 0 else self.best, -INFINITY)
        if n_known == source.size:
            if self.criterion.cut == 0:
                return TOO_FEW
            self._record_cut(feature, self.criterion.cut, AS_MISSING)
        elif self.criterion.cut == 0:
            self.criterion.best_gain = 0.0
            self.criterion.low_weight = self.criterion.weight
            self._record_cut(feature, n_known, 1)
        else:
            self._record_cut(feature, self.criterion.cut, 2)
            self.candidates.best[feature].n_children = 3
        self.candidates.best[feature].gain += parting
        return OUTSCORED

    def _penalised_cut(self, source: ColumnSource, feature: int) -> int:
        """Charge a threshold the bits that it takes to name it."""
        n_known = source.n_known
        self._count(source, n_known)
        least = 0.0
        if self.candidates.features[feature].role != ORDERED_CUT:
            least = min(MAX_SIDE, SIDE_SHARE * self.criterion.weight / self.criterion.width)
            least = (
                least * (1 - WEIGHT_SLACK) if self.params.policies.relative_slack else least - WEIGHT_SLACK
            )
        source.line_up(n_known, False, max(least, self.least_branch))
        n_cuts = source.count_cuts() if self._limit_rows(n_known) else 0
        if n_cuts == 0:
            return TOO_FEW
        penalty = log2(n_cuts)
        if self.params.policies.penalty == CUT_BITS:
            source.best_cut(0.0, -INFINITY if self.thorough else penalty)
        else:
            source.best_cut(self.best, -INFINITY)
        if self.criterion.cut == 0 and self.thorough:
            source.best_cut(self.best, -INFINITY)
        if self.criterion.cut == 0:
            return PENALISED
        self._record_cut(feature, self.criterion.cut, AS_MISSING)
        if (
            self.params.policies.penalty == CUT_OR_GAP_BITS
            and self.candidates.features[feature].role == THRESHOLD
        ):
            gap = source.above(self.criterion.cut) - source.below(self.criterion.cut)
            span = source.below(n_known) - source.above(0)
            if span < gap * n_cuts:
                penalty = log2(span / gap)
        self.candidates.best[feature].penalty = penalty
        return PENALISED if self.criterion.best_gain - penalty < self.tolerance else OUTSCORED

    def _level_test(self, source: ColumnSource, feature: int) -> int:
        count = source.size if self.scores_missing else source.n_known
        unknown = self._count(source, count)
        source.fill_bins(count)
        n_declared = self.candidates.features[feature].n_levels
        if self.candidates.features[feature].role == MULTIWAY:
            n_large = n_branches = 0
            for bin in range(self.bins.count):
                n_large += self.bins.weights[bin] >= self.least_branch
                n_branches += self.bins.weights[bin] > MIN_BRANCH
            if n_large < 2:
                return TOO_FEW
            self.bins.keep_apart()
            self.candidates.best[feature].width = n_declared + 1
        else:
            verdict = self.bins.group(self.weight)
            if self.criterion.sorts_targets:
                verdict = self._median_subset(source, count)
            if verdict != OUTSCORED:
                return verdict
            n_listed = 0
            for bin in range(self.bins.count):
                n_listed += self.bins.branches[bin] >= 0
            n_branches = self.bins.n_children + (n_listed < n_declared)
            self.candidates.best[feature].width = n_branches
        if n_branches > 2 and n_branches > rint(self.params.leaves_per_weight * self.weight) + 1:
            return TOO_WIDE
        if not self.racing:
            split_info = (
                self.criterion.term(self.weight) - self.bins.split_terms - self.criterion.term(unknown)
            )
            self.candidates.best[feature].split_info = split_info
        if not self.racing or self.bins.gain > self.best + self.tolerance:
            self.candidates.list_levels(feature, self.bins)
        return OUTSCORED

    def _median_subset(self, source: ColumnSource, count: int) -> int:
        """Medians need rows: lay the levels' rows out in the order of the bins, and find the best cut."""
        source.line_up_bins(self.least_branch)
        self._limit_rows(count)
        source.best_cut(-self.impurity - 4 * self.tolerance, -INFINITY)
        self.bins.gain = self.criterion.best_gain
        self.bins.n_children = 2
        length = 0
        for k in range(self.bins.count):
            self.bins.branches[self.bins.order[k]] = length >= self.criterion.cut
            length += self.bins.rows[self.bins.order[k]]
        return OUTSCORED if self.criterion.cut else TOO_FEW

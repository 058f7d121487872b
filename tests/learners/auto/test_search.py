"""The search's kernels, beside trying every tree."""

from functools import cache

import numpy as np
import pytest

from gainwood.engine import params as engine
from gainwood.engine.columns._histograms import NodeHistograms, RowTargets
from gainwood.engine.criteria import Gini, SquaredError
from gainwood.engine.split._levels import Bins
from gainwood.learners.auto import _split_finder
from gainwood.learners.auto._search import Search

N_ROWS, N_COLUMNS, BUDGET, BRIER_PART, MIN_ROWS = 40, 3, 4, 0.3, 2


@pytest.mark.parametrize("seed", range(6))
def test_looking_ahead_beats_greedy_growth_and_never_claims_less_than_the_least_loss(seed):
    """A column of two bins has one test, so the best test of each column is all that there are."""
    rng, n_classes = np.random.default_rng(seed), 2 + seed % 2
    codes = rng.integers(2, size=(N_ROWS, N_COLUMNS), dtype=np.uint8)
    weights = rng.uniform(0.5, 2, N_ROWS)
    rates, costs = rng.dirichlet(np.full(n_classes, 0.3), N_ROWS), rng.random((n_classes, n_classes))
    kept = rates[:, 1:] if n_classes == 2 else rates

    def leaf_loss(rows):
        squares = (weights[rows] @ kept[rows]) ** 2 / weights[rows].sum()
        return (weights[rows] @ rates[rows] @ costs).min() - BRIER_PART * squares.sum()

    @cache
    def least(rows, size):
        rows, losses = np.array(rows), [np.inf]
        if size == 1:
            return leaf_loss(rows)
        for column in codes[rows].T:
            low, high = rows[column == 0], rows[column == 1]
            if min(len(low), len(high)) >= MIN_ROWS:
                losses += [least(tuple(low), k) + least(tuple(high), size - k) for k in range(1, size)]
        return min(losses)

    def sides_of(rows):
        for column in codes[rows].T:
            low, high = rows[column == 0], rows[column == 1]
            if min(len(low), len(high)) >= MIN_ROWS:
                yield low, high

    def squares(rows):
        return ((weights[rows] @ kept[rows]) ** 2).sum() / weights[rows].sum()

    def stump_loss(rows, is_greedy):
        options = list(sides_of(rows))
        if is_greedy and options:
            options = [max(options, key=lambda sides: sum(map(squares, sides)))]
        return min([leaf_loss(rows), *(sum(map(leaf_loss, sides)) for sides in options)])

    def two_deep_losses(rows, greedy_below):
        for sides in sides_of(np.array(rows)):
            yield sum(stump_loss(side, greedy_below) for side in sides)

    n_sums = kept.shape[1]
    labels = np.tile(np.arange(n_sums, dtype=np.int16), (N_ROWS, 1))
    rows = RowTargets(weights, labels, np.ascontiguousarray(kept), n_sums)
    histograms = NodeHistograms(rows, codes, 3 * np.arange(N_COLUMNS + 1), 2 * BUDGET + 2)
    features = np.zeros(N_COLUMNS, engine.FEATURE)
    features["role"] = engine.THRESHOLD, engine.GROUPED, engine.THRESHOLD
    criterion = Gini(n_classes) if n_classes > 2 else SquaredError(0)
    bins = Bins(criterion, engine.GrowthParams(engine.Policies()), 4)
    finder = _split_finder.SplitFinder(histograms, features, bins, costs, BRIER_PART, MIN_ROWS)
    search = Search(finder, BUDGET, BUDGET, -1, lambda: None)
    everything = tuple(range(N_ROWS))
    best = np.array([least(everything, size) for size in range(1, BUDGET + 1)])
    greedy = search.run(1, 0.0, 0.0)[0]
    losses = search.run(2 * N_COLUMNS, 0.0, 0.0)[0]
    assert losses[:2] == pytest.approx(best[:2])
    assert (best - 1e-9 <= losses).all() and (losses <= greedy + 1e-9).all()

    # At depth 2 it does at least as well as any root with greedy tests under it.
    two_deep = Search(finder, BUDGET, 2, -1, lambda: None).run(2 * N_COLUMNS, 0.0, 0.0)[0]
    assert two_deep.min() <= min(two_deep_losses(everything, greedy_below=True)) + 1e-9
    assert two_deep.min() >= min(two_deep_losses(everything, greedy_below=False)) - 1e-9

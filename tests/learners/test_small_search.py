"""The search's kernels, beside trying every tree."""

from functools import cache

import numpy as np
import pytest

from gainwood.engine import params as engine
from gainwood.engine.split._criterion import Criterion
from gainwood.engine.split._levels import Bins
from gainwood.learners.small import _tests
from gainwood.learners.small._histograms import Histograms
from gainwood.learners.small._search import Search

N_ROWS, N_COLUMNS, BUDGET, BRIER_PART, LEAST_ROWS = 40, 3, 4, 0.3, 2


@pytest.mark.parametrize("seed", range(6))
def test_with_every_test_on_the_shortlist_each_size_has_the_least_loss(seed):
    """A column of two bins has one test, so the best test of each column is all that there are."""
    rng, n_classes = np.random.default_rng(seed), 2 + seed % 2
    codes = rng.integers(2, size=(N_ROWS, N_COLUMNS), dtype=np.uint8)
    weights, is_real = rng.uniform(0.5, 2, N_ROWS), rng.random(N_ROWS) < 0.8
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
            if min(is_real[low].sum(), is_real[high].sum()) >= LEAST_ROWS:
                losses += [least(tuple(low), k) + least(tuple(high), size - k) for k in range(1, size)]
        return min(losses)

    n_sums = kept.shape[1]
    amounts = np.column_stack([is_real, weights, weights * (kept**2).sum(axis=1), kept * weights[:, None]])
    labels = np.tile(np.arange(n_sums, dtype=np.uint8), (N_ROWS, 1))
    counts = Histograms(codes, 3 * np.arange(N_COLUMNS + 1), amounts, labels, n_sums, 2 * BUDGET + 2)
    features = np.zeros(N_COLUMNS, engine.FEATURE)
    features["role"] = engine.THRESHOLD, engine.GROUPED, engine.THRESHOLD
    bins = Bins(Criterion(engine.GINI, n_sums, np.empty(0)), engine.GrowthParams(engine.Policies()), 4)
    finder = _tests.TestFinder(counts, features, bins, costs, BRIER_PART, LEAST_ROWS)
    losses, _ = Search(finder, BUDGET, BUDGET, -1, lambda: None).run([2 * N_COLUMNS] * BUDGET, 0.0)
    assert losses == pytest.approx([least(tuple(range(N_ROWS)), size) for size in range(1, BUDGET + 1)])

"""The scan that skips blocks of rows, against scoring every cut."""

import numpy as np
import pytest
from naive.c45 import NaiveC45
from naive.id3 import fit_id3
from naive.trees import EPSILON, all_cuts, assert_same, first_best, information
from tables import data_of, random_data

from gainwood.data import as_target
from gainwood.engine.trace import FitTrace
from gainwood.learners import C45, CART, ID3


def check_stumps(data):
    rows = data.shuffled_cells(0, 10)
    assert_same(data.fit(ID3(max_depth=1)), fit_id3(data, max_depth=1), rows)
    settings = {"max_depth": 1, "prune": False}
    assert_same(data.fit(C45(**settings)), NaiveC45(data, **settings).fit(), rows)


@pytest.mark.parametrize("n_rows", [*range(20, 70, 3), 127, 128, 129, 1000])
@pytest.mark.parametrize("kind", "nt")
def test_the_best_cut_at_sizes_around_a_block(kind, n_rows):
    check_stumps(random_data(n_rows, n_rows, kind))


@pytest.mark.parametrize("start", range(0, 300, 23))
def test_a_short_run_of_one_class_is_not_skipped(start):
    x = np.arange(300)
    check_stumps(data_of([x], [0], ((x >= start) & (x < start + 3)).astype(int)))


@pytest.mark.slow
@pytest.mark.parametrize("weights", ["unit", "whole", "fractional"])
@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_the_best_cut_of_200_000_rows(n_classes, weights):
    check_stumps(random_data(n_classes, 200_000, "n", n_classes, weights=weights))


@pytest.mark.slow
def test_the_first_best_cut_wins_when_later_ones_are_within_the_tolerance():
    n_rows, n_telling = 200_000, 0
    for seed in range(6):
        rng = np.random.default_rng(seed)
        x = rng.random(n_rows)
        data = data_of([x], [0], (rng.random(n_rows) < 0.45 + 0.1 * x).astype(int))
        check_stumps(data)
        sides = all_cuts(data, np.arange(n_rows), data.weights, 0)[2]
        gains = (information(sides[0].sum(axis=0)) - information(sides).sum(axis=1)) / n_rows
        assert np.count_nonzero(gains > gains.max() - EPSILON) > 1
        n_telling += first_best(gains.tolist()) != gains.argmax()
    assert n_telling >= 2


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("seed", range(6))
def test_skipping_columns_that_cannot_win_gives_the_regression_tree_that_scoring_them_all_does(seed, offset):
    data = random_data(seed, 60, "ntnc", weights="unit")
    noise = np.random.default_rng(seed).normal(size=60).round(seed % 3)
    target = as_target(offset + data.labels + noise, "regression")
    learner = CART(min_samples_leaf=1 + seed % 2)
    skipping = learner.fit(data.table, target).predictor
    scored = learner.fit(data.table, target, trace=FitTrace()).predictor
    np.testing.assert_array_equal(skipping.tests, scored.tests)

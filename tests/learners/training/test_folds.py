"""What is held out together, and what a fold learns from."""

from dataclasses import replace

import numpy as np
import pytest
from tables import random_data

from gainwood.engine.pool import WorkerPool
from gainwood.learners import C45, CART, Forest
from gainwood.learners.training.folds import Fold, HoldOut, for_each_fold, separates

LEARNERS = [C45(max_depth=3), CART(max_depth=3), Forest(n_estimators=2, max_depth=2, random_state=0)]


def training_set_of(data, learner):
    return learner.training_set(data.table, data.target, data.weights, WorkerPool())


@pytest.mark.parametrize("projection", [None, "pca", "lda"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.name)
def test_a_refit_on_a_resample_is_a_fit_with_its_weights(learner, class_weight, projection):
    learner = replace(learner, class_weight=class_weight, projection=projection)
    data = random_data(3, 80, "nnnc", n_classes=3, gaps=0.0)
    whole = training_set_of(data, learner)
    draws = np.random.default_rng(0).poisson(size=80)
    fold = Fold(whole.row_weights * draws, whole.row_weights * (draws == 0))
    refitted = learner.refit(whole, fold, WorkerPool())
    fitted = learner.fit(data.table, data.target, fold.train)
    assert refitted.used_features
    np.testing.assert_allclose(refitted.predict_proba(data.table), fitted.predict_proba(data.table))


@pytest.mark.parametrize("weights_are", ["relative", "counts"])
def test_folds_keep_groups_whole_and_test_each_weight_once(weights_are):
    rng = np.random.default_rng(0)
    groups = rng.integers(12, size=60)
    weights = rng.integers(4, size=60) * 1.0
    whole = replace(training_set_of(random_data(0, 60), CART()), groups=groups, row_weights=weights)
    folds = HoldOut(whole, weights_are).folds(4)
    assert len(folds) == 4
    assert not separates(folds, groups)
    np.testing.assert_array_equal(sum(fold.test for fold in folds), weights)


@pytest.mark.parametrize("side_by_side", [False, True])
def test_the_outcomes_of_folds_come_in_the_order_of_the_folds(side_by_side):
    folds = [Fold(np.full(1, number), np.ones(1)) for number in range(7)]
    with WorkerPool(3) as pool:
        assert for_each_fold(folds, lambda fold, _: fold.train[0], pool, side_by_side) == list(range(7))

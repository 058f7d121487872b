"""Only whole numbers can be counts of rows."""

from functools import partial

import numpy as np
import pytest
from everyone import LABELS, blocks, every_classifier
from numpy.testing import assert_allclose
from sklearn.ensemble import AdaBoostClassifier

from gainwood import (
    C45Classifier,
    C50Classifier,
    CARTClassifier,
    GainwoodError,
    ID3Classifier,
    evaluate,
    leaf_table,
    validate,
)

COUNTING = pytest.mark.parametrize("kind", [C45Classifier, C50Classifier])


def noisy_rows(n_rows=150):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 3))
    return X, X.sum(axis=1) + rng.normal(size=n_rows) / 2 > 0


def assert_same(one, other, X):
    assert one.get_n_leaves() == other.get_n_leaves() > 1
    assert_allclose(one.predict_proba(X), other.predict_proba(X), atol=1e-9)


@every_classifier
def test_small_equal_weights_give_the_unweighted_model(make):
    X, y = noisy_rows(60)
    assert_same(make().fit(X, y, sample_weight=np.full(60, 0.005)), make().fit(X, y), X)


@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier, C50Classifier])
def test_survey_weights_are_scaled_to_mean_one(kind):
    X, y = noisy_rows()
    weights = np.random.default_rng(1).uniform(500, 1500, len(y)).round(1) * (np.arange(len(y)) > 9)
    scaled = weights[10:] / weights[10:].mean()
    assert_same(kind().fit(X, y, weights), kind().fit(X[10:], y[10:], scaled), X)


@COUNTING
def test_fractional_class_weights_are_relative_too(kind):
    X, y = noisy_rows()
    by_class = kind(class_weight={False: 0.001, True: 0.003}).fit(X, y)
    assert_same(by_class, kind().fit(X, y, np.where(y, 0.003, 0.001)), X)


@COUNTING
def test_weights_are_overrides_either_reading(kind):
    X, y = noisy_rows()
    assert_same(kind(weights_are="relative").fit(X, y, np.full(len(y), 1000)), kind().fit(X, y), X)
    assert kind(weights_are="counts").fit(blocks(1, 2), LABELS, [0.05] * 20).get_n_leaves() == 1
    with pytest.raises(GainwoodError, match="weights_are must be one of"):
        kind(weights_are="shares").fit(X, y)


@COUNTING
@pytest.mark.slow
def test_adaboost_learns_as_it_does_over_cart(kind):
    X, y = noisy_rows(400)
    ours, carts = (
        AdaBoostClassifier(stump(max_depth=1), n_estimators=30).fit(X, y).score(X, y)
        for stump in (kind, CARTClassifier)
    )
    assert ours > carts - 0.04 > 0.8


@every_classifier
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("scale", [1e-45, 1e45])
def test_the_unit_of_the_weights_changes_nothing(make, scale):
    X, y = noisy_rows(60)
    weights = np.random.default_rng(1).uniform(0.5, 2, len(y))
    scaled = make().fit(X, y, sample_weight=weights * scale)
    assert_same(scaled, make().fit(X, y, sample_weight=weights), X)


@every_classifier
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("weight", [1e-300, 1e300])
def test_weights_beyond_the_range_of_arithmetic_are_refused(make, weight):
    X, weights = blocks(1, 2), np.full(20, weight)
    fitted = make().fit(X, LABELS)
    for action in (
        make().fit,
        fitted.score,
        partial(evaluate, make()),
        partial(validate, fitted),
        partial(leaf_table, fitted),
    ):
        with pytest.raises(GainwoodError, match=r"to compute with.*divide them"):
            action(X, LABELS, sample_weight=weights)
    for setting in ("class_weight", "costs"):
        with pytest.raises(GainwoodError, match="too extreme"):
            make().set_params(**{setting: {"p": weight}}).fit(X, LABELS)

"""CART against scikit-learn's trees, on data that float32 holds exactly."""

import numpy as np
import pytest
from naive import cart as naive
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from gainwood import CARTClassifier, CARTRegressor

CLASS_CRITERIA = ["gini", "entropy"]
each_criterion = pytest.mark.parametrize(
    "criterion", [*CLASS_CRITERIA, "squared_error", "absolute_error", "poisson"]
)
with_and_without_gaps = pytest.mark.parametrize("gaps", [0, 0.15])


def problem(seed, criterion, gaps, weighted=True, n_classes=3, n_rows=120):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3)).astype(np.float32).astype(float)
    X[:, 2] = np.round(X[:, 2] * 4) / 4
    y = X[:, 0] - X[:, 1] + np.sin(3 * X[:, 2]) + rng.normal(size=n_rows)
    if criterion in CLASS_CRITERIA:
        y = np.digitize(y, [0, 1.2][: n_classes - 1])
    elif criterion == "poisson":
        y = np.exp(y / 2)
    X[rng.random(X.shape) < gaps] = np.nan
    # Sums of these weights are exact. With others, rounding can make scikit-learn split a pure node.
    return X, y, rng.integers(1 << 12, 1 << 16, n_rows) / (1 << 14) if weighted else np.ones(n_rows)


def pair(criterion, **settings):
    kinds = (
        (CARTClassifier, DecisionTreeClassifier)
        if criterion in CLASS_CRITERIA
        else (CARTRegressor, DecisionTreeRegressor)
    )
    return [kind(criterion=criterion, random_state=0, **settings) for kind in kinds]


def answers(estimator, X):
    return getattr(estimator, "predict_proba", estimator.predict)(X)


@each_criterion
@with_and_without_gaps
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("min_samples_leaf", [1, 4])
def test_each_of_its_splits_attains_our_best_gain(criterion, gaps, weighted, min_samples_leaf):
    X, y, w = problem(min_samples_leaf, criterion, gaps, weighted)
    stump, theirs = pair(criterion, min_samples_leaf=min_samples_leaf)
    passes = theirs.fit(X, y, w).decision_path(X).toarray().T > 0
    inner = np.flatnonzero(theirs.tree_.children_left > 0)
    assert len(inner) > 10
    for node in inner:
        rows, low = passes[node], passes[theirs.tree_.children_left[node]]
        tests = stump.set_params(max_depth=1).fit(X[rows], y[rows], w[rows]).model_.predictor.tests
        assert tests["gain"].sum() == pytest.approx(
            naive.gain(criterion, y[rows], w[rows], low[rows]), abs=1e-9
        )


@each_criterion
@with_and_without_gaps
@pytest.mark.parametrize(
    "settings",
    [
        {"max_depth": 3},
        {"min_samples_leaf": 9},
        {"min_samples_leaf": 0.07},
        {"min_samples_split": 30},
        {"min_samples_split": 0.3},
        {"min_weight_fraction_leaf": 0.08},
        {"max_leaf_nodes": 7},
        {"min_impurity_decrease": 0.02},
        {"ccp_alpha": 0.02, "min_samples_leaf": 5},
        {"monotonic_cst": [1, -1, 0], "min_samples_leaf": 6},
        {"monotonic_cst": [-1, 0, 1], "max_leaf_nodes": 6},
    ],
    ids=str,
)
def test_trees_without_ties_are_equal(criterion, gaps, settings):
    X, y, w = problem(2, criterion, gaps, n_classes=2 if "monotonic_cst" in settings else 3)
    ours, theirs = (estimator.fit(X, y, w) for estimator in pair(criterion, **settings))
    assert (ours.get_n_leaves(), ours.get_depth()) == (theirs.get_n_leaves(), theirs.get_depth())
    np.testing.assert_allclose(answers(ours, X), answers(theirs, X), atol=1e-9)


@each_criterion
@with_and_without_gaps
def test_new_rows_and_importances_are_equal(criterion, gaps):
    ours, theirs = (tree.fit(*problem(3, criterion, gaps)) for tree in pair(criterion, min_samples_leaf=10))
    rows = problem(4, criterion, 0.2)[0]
    np.testing.assert_allclose(answers(ours, rows), answers(theirs, rows), atol=1e-9)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    np.testing.assert_array_equal(
        ours.decision_path(rows).sum(axis=1), theirs.decision_path(rows).sum(axis=1)
    )


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3, 1: 1, 2: 0.5}])
def test_class_weights_mean_the_same(class_weight):
    X, y, w = problem(5, "gini", 0)
    ours, theirs = (
        tree.fit(X, y, w) for tree in pair("gini", class_weight=class_weight, min_weight_fraction_leaf=0.06)
    )
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)


@each_criterion
@with_and_without_gaps
def test_pruning_paths_are_equal(criterion, gaps):
    trees = pair(criterion, min_samples_leaf=5)
    ours, theirs = (tree.cost_complexity_pruning_path(*problem(6, criterion, gaps)) for tree in trees)
    assert len(ours.ccp_alphas) > 5
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas, atol=1e-9)
    np.testing.assert_allclose(ours.impurities, theirs.impurities, atol=1e-9)


@pytest.mark.parametrize("max_features", [None, "sqrt", "log2", 2, 0.7])
def test_the_defaults_and_attributes_are_its_own(max_features):
    for criterion in ("gini", "squared_error"):
        ours, theirs = pair(criterion, max_features=max_features)
        assert type(theirs)().get_params().items() <= type(ours)().get_params().items()
        X, y, _ = problem(0, criterion, 0, n_rows=30)
        ours.fit(X, y), theirs.fit(X, y)
        for name in ("max_features_", "n_outputs_", "n_classes_", "n_features_in_"):
            assert getattr(ours, name, None) == getattr(theirs, name, None)

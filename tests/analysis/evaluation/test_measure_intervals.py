"""The 95% intervals of the measures: against slow twins, and how often they hold."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from naive import intervals as naive
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold

import gainwood as gw
from gainwood.analysis.evaluation.holding_out import FOLD_INFLATION
from gainwood.model.targets.scores import figure_text


def draw(rng, n_rows, group_size=1, cuts=(0.8,)):
    """A group's rows share most of their columns, and most of their noise."""
    groups = np.arange(n_rows) // group_size
    values = 0.9 * rng.normal(size=(n_rows, 4))[groups] + 0.44 * rng.normal(size=(n_rows, 4))
    number = values[:, 0] + 0.5 * values[:, 1] + values[:, 3]
    return values[:, :3], np.digitize(number, cuts), number, groups


def trees(**settings):
    settings = {"max_depth": 3, "min_samples_leaf": 5} | settings
    return gw.CARTClassifier(**settings), gw.CARTRegressor(**settings)


def assert_same(intervals, expected):
    assert intervals.keys() == expected.keys()
    for name, ends in expected.items():
        assert intervals[name] == pytest.approx(tuple(ends), abs=1e-6), name


@pytest.mark.parametrize("cuts", [(0.8,), (-0.5, 0.8)])
@pytest.mark.parametrize("group_size", [1, 4])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_validation_intervals_equal_their_twins(cuts, group_size, is_weighted):
    rng = np.random.default_rng(group_size)
    X, labels, number, _ = draw(rng, 100, cuts=cuts)
    classifier, regressor = trees()
    classifier.fit(X, labels)
    regressor.fit(X, number)
    X, labels, number, units = draw(rng, 80, group_size, cuts)
    weights = rng.uniform(0.2, 3, 80) if is_weighted else np.ones(80)
    given = {"sample_weight": weights, "groups": units if group_size > 1 else None}
    probabilities = classifier.predict_proba(X)
    expected = {
        "accuracy": naive.accuracy_interval(classifier.predict(X) == labels, weights, units),
        "auc": naive.auc_interval(lambda own: naive.auc(own, labels, probabilities), labels, weights, units),
    }
    assert_same(gw.validate(classifier, X, labels, **given).intervals, expected)
    expected = naive.regression_intervals(number, regressor.predict(X), weights, units)
    assert_same(gw.validate(regressor, X, number, **given).intervals, expected)


@pytest.mark.parametrize("group_size", [1, 3])
def test_cross_validation_intervals_equal_their_twins(group_size):
    rng = np.random.default_rng(0)
    X, labels, _, units = draw(rng, 90, group_size)
    weights = rng.uniform(0.2, 3, 90)
    splits = list(GroupKFold(3).split(X, groups=units))
    tree = trees()[0]
    probabilities = np.zeros((90, 2))
    predicted = np.zeros(90)
    for train, test in splits:
        fitted = clone(tree).fit(X[train], labels[train], sample_weight=weights[train])
        probabilities[test] = fitted.predict_proba(X[test])
        predicted[test] = fitted.predict(X[test])

    def area_of(own):
        return np.mean([naive.auc(own[test], labels[test], probabilities[test]) for _, test in splits])

    expected = {
        "accuracy": naive.accuracy_interval(predicted == labels, weights, units, FOLD_INFLATION),
        "auc": naive.auc_interval(area_of, labels, weights, units, FOLD_INFLATION),
    }
    groups = units if group_size > 1 else None
    assert_same(
        gw.evaluate(tree, X, labels, splits, sample_weight=weights, groups=groups).intervals, expected
    )


def test_plain_rows_get_wilsons_interval_and_it_is_printed_and_saved():
    X, labels, _, _ = draw(np.random.default_rng(0), 200)
    tree = trees()[0].fit(X[:100], labels[:100])
    result = gw.validate(tree, X[100:], labels[100:])
    low, high = binomtest(round(100 * result.accuracy), 100).proportion_ci(method="wilson")
    assert result.intervals["accuracy"] == pytest.approx((low, high))
    assert f"{low:.1%} to {high:.1%}" in str(result)
    assert json.loads(json.dumps(result.to_dict()))["intervals"]["accuracy"] == pytest.approx([low, high])
    assert (
        gw.evaluate(tree, X[:100], labels[:100], test=(X[100:], labels[100:])).intervals == result.intervals
    )


def test_counts_give_the_intervals_of_the_expanded_table_and_survey_weights_have_no_scale():
    rng = np.random.default_rng(0)
    X, labels, number, _ = draw(rng, 100)
    counts = rng.integers(0, 5, 100)
    rows = np.repeat(np.arange(100), counts)
    for tree, y in zip(trees(), (labels, number), strict=True):
        tree.fit(X, y)
        expanded = gw.validate(tree, X[rows], y[rows]).intervals
        assert_same(gw.validate(tree, X, y, sample_weight=counts).intervals, expanded)
        survey = gw.validate(tree, X, y, sample_weight=counts * 0.01).intervals
        assert_same(gw.validate(tree, X, y, sample_weight=counts * 1000).intervals, survey)
        assert all(np.ptp(survey[name]) > np.ptp(expanded[name]) for name in survey)


def test_testing_a_row_twice_does_not_narrow_the_intervals():
    X, _, number, _ = draw(np.random.default_rng(0), 60)
    splits = list(KFold(3).split(X))
    once = gw.evaluate(trees()[1], X, number, splits).intervals
    assert_same(gw.evaluate(trees()[1], X, number, splits * 2).intervals, once)


def test_validation_takes_the_groups_that_the_model_remembers():
    X, labels, _, groups = draw(np.random.default_rng(0), 60, 4)
    frame = pd.DataFrame(X, columns=list("abc"))
    tree = gw.AutoTreeClassifier(max_leaves=2).fit(frame, labels, groups=pd.Series(groups, name="customer"))
    remembered = gw.validate(tree, frame.assign(customer=groups), labels)
    assert remembered.intervals == gw.validate(tree, frame, labels, groups=groups).intervals
    without = gw.validate(tree, frame, labels)
    assert np.ptp(remembered.intervals["accuracy"]) > np.ptp(without.intervals["accuracy"])
    assert "no column customer" in str(without)
    assert "no column customer" not in str(remembered)
    assert gw.validate(tree, frame.assign(customer=1), labels).intervals == {}
    with pytest.raises(gw.GainwoodError, match="groups has 2 values for 60 rows"):
        gw.validate(tree, frame, labels, groups=[1, 2])


def test_a_perfect_score_on_few_rows_is_not_certain():
    X = np.arange(20.0)[:, None]
    labels = X[:, 0] > 9
    intervals = gw.validate(gw.CARTClassifier().fit(X, labels), X, labels).intervals
    assert intervals["accuracy"] == pytest.approx((20 / 23.84146, 1))
    assert intervals["auc"] == pytest.approx((0.5 + 0.5 * 10 / 13.84146, 1))


@pytest.mark.parametrize(
    ("name", "figure", "text"),
    [
        ("accuracy", 0.9996, "99.96%"),
        ("accuracy", 0.0004, "0.04%"),
        ("accuracy", 1.0, "100.0%"),
        ("auc", 0.99996, "0.99996"),
        ("r2", 0.9996, "0.9996"),
        ("r2", 1.0, "1.000"),
    ],
)
def test_only_a_perfect_score_prints_as_one(name, figure, text):
    assert figure_text(name, figure) == text


def holding(result, truth):
    return [name for name, (low, high) in result.intervals.items() if low <= getattr(truth, name) <= high]


@pytest.mark.slow
@pytest.mark.parametrize(("n_rows", "group_size", "spread"), [(200, 1, 0), (400, 1, 0.8), (400, 8, 0)])
def test_validation_intervals_hold_about_95_percent(n_rows, group_size, spread):
    rng = np.random.default_rng(0)
    held = Counter()
    for target, tree in enumerate(trees(), start=1):
        training = draw(rng, 500)
        tree.fit(training[0], training[target])
        population = draw(rng, 200_000)
        truth = gw.validate(tree, population[0], population[target])
        for _ in range(400):
            rows = draw(rng, n_rows, group_size)
            weights = rng.lognormal(0, spread, n_rows)
            groups = rows[3] if group_size > 1 else None
            result = gw.validate(tree, rows[0], rows[target], sample_weight=weights, groups=groups)
            held.update(holding(result, truth))
    assert len(held) == 5
    assert all(0.92 <= count / 400 <= 0.98 for count in held.values()), held


@pytest.mark.slow
def test_the_interval_of_the_auc_holds_with_about_ten_events():
    rng = np.random.default_rng(1)
    tree = trees()[0].fit(*draw(rng, 3000, cuts=(2.4,))[:2])
    truth = gw.validate(tree, *draw(rng, 200_000, cuts=(2.4,))[:2])
    results = [gw.validate(tree, *draw(rng, 200, cuts=(2.4,))[:2]) for _ in range(500)]
    assert 0.92 <= np.mean(["auc" in holding(result, truth) for result in results]) <= 0.99


@pytest.mark.slow
@pytest.mark.parametrize("group_size", [1, 5])
def test_cross_validation_intervals_hold_the_score_of_the_fitted_tree(group_size):
    rng = np.random.default_rng(0)
    population = draw(rng, 5000)
    held = Counter()
    for target, tree in enumerate(trees(), start=1):
        for _ in range(150):
            rows = draw(rng, 300, group_size)
            result = gw.evaluate(tree, rows[0], rows[target], groups=rows[3] if group_size > 1 else None)
            truth = gw.validate(tree.fit(rows[0], rows[target]), population[0], population[target])
            held.update(holding(result, truth))
    assert len(held) == 5
    assert min(held.values()) / 150 >= 0.92, held
    assert held.total() / (5 * 150) <= 0.985, held

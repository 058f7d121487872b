import math
import pickle

import numpy as np
import pytest
from model.trees import (
    AGE,
    JOB,
    NUMBER,
    by_level,
    cut,
    every_feature,
    leaf,
    model_of,
    naive_estimate,
    random_model,
    random_rows,
    rows,
    split,
)

from gainwood import GainwoodError
from gainwood.data.schema import Column
from gainwood.model.predict.predictor import cheapest_class


@pytest.mark.parametrize("seed", range(16))
def test_cached_answers_match_a_naive_walk(seed):
    model, table = random_model(seed), random_rows(seed)
    expected = np.array([naive_estimate(model.predictor, row) for row in table.values])
    if not model.target.has_levels:
        np.testing.assert_allclose(model.predict(table), expected[:, 0], atol=1e-12)
        return
    np.testing.assert_allclose(model.predict_proba(table), expected)
    costs = 1 - np.eye(2) if model.costs is None else model.costs
    labels = model.classes[(expected @ costs).round(10).argmin(axis=1)]
    np.testing.assert_array_equal(model.predict(table), labels)


def test_a_gap_blends_the_branches_rather_than_taking_the_heavier():
    model = model_of(split(cut(AGE, 1), leaf(7, 5), leaf(0, 8)))
    table = rows(age=[1, math.nan])
    np.testing.assert_allclose(model.predict_proba(table)[:, 0], [7 / 12, 0.35])
    assert model.predict(table).tolist() == ["bad", "good"]


def test_smoothing_adds_one_row_of_the_roots_rates():
    model = model_of(split(cut(AGE, 1), leaf(4, 0), leaf(0, 16)), smoothed=True)
    size = 0.2 * 4 + 0.8 * 16
    expected = [4.2 / 5, 0.2 / 17, (size * 0.2 + 0.2) / (size + 1)]
    np.testing.assert_allclose(model.predict_proba(rows(age=[1, 2, math.nan]))[:, 0], expected)


def test_a_smoothed_empty_leaf_answers_as_its_parent():
    inner = split(by_level(JOB, {0: 0, 1: 1}), leaf(4, 0), leaf(0, 0))
    model = model_of(split(cut(AGE, 1), inner, leaf(0, 16)), smoothed=True)
    assert model.predict_proba(rows(age=[0], job=[1]))[0, 0] == pytest.approx(4.2 / 5)


def test_costs_change_the_label_but_not_the_probabilities():
    model = model_of(leaf(3, 7), costs=[[0, 5], [1, 0]])
    assert model.predict(rows(age=[1])).tolist() == ["bad"]
    assert model.predict_proba(rows(age=[1])).tolist() == [[0.3, 0.7]]


@pytest.mark.parametrize("costs", [None, np.array([[0, 1e-12], [1e-12, 0]])])
def test_rounding_does_not_break_a_tie(costs):
    probabilities = np.array([[0.5 - 1e-15, 0.5 + 1e-15], [0.5 - 1e-7, 0.5 + 1e-7]])
    assert cheapest_class(probabilities, costs).tolist() == [0, 1]


def test_changing_a_result_does_not_change_the_model():
    model = model_of(leaf(3, 7))
    model.predict_proba(rows(age=[1]))[:] = 0
    assert model.predict_proba(rows(age=[1])).tolist() == [[0.3, 0.7]]


@pytest.mark.parametrize("levels", [("a", "b"), (1, 2), (False, True), (0.5, 1.5), (1, "x")])
def test_labels_keep_their_type(levels):
    (label,) = model_of(leaf(3, 1), Column("y", "category", levels)).predict(rows(age=[1])).tolist()
    assert (label, type(label)) == (levels[0], type(levels[0]))


def test_a_regression_model_has_no_probabilities():
    with pytest.raises(GainwoodError, match="predicts a number"):
        model_of(leaf(3, value=1.5), NUMBER).predict_proba(rows(age=[1]))


def test_a_tree_gives_its_size_and_importances():
    model = model_of(
        split(cut(AGE, 1), split(by_level(JOB, {0: 0, 1: 1}), leaf(4, 0), leaf(0, 1)), leaf(0, 10))
    )
    assert (model.n_leaves, model.n_rules, model.depth) == (3, 3, 2)
    assert model.importances.tolist() == [0.75, 0.25, 0, 0]
    assert repr(model) == "<hand model of status: 3 leaves, depth 2>"
    assert model_of(leaf(1, 1)).importances.tolist() == [0, 0, 0, 0]


def test_a_model_that_has_predicted_pickles():
    model, table = every_feature(), random_rows(0)
    expected = model.predict_proba(table)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(table), expected)


@pytest.mark.parametrize(
    ("array", "field", "value"),
    [
        ("nodes", "first_child", 0),
        ("nodes", "first_child", 2**31 - 1),
        ("nodes", "n_children", -1),
        ("nodes", "first_test", -1),
        ("nodes", "first_test", 1),
        ("nodes", "n_tests", 0),
        ("nodes", "missing", -3),
        ("nodes", "weight", math.nan),
        ("tests", "feature", 4),
        ("tests", "feature", -1),
        ("tests", "first_level", 99),
        ("tests", "n_levels", -2),
        ("tests", "unlisted", -1),
        ("levels", "level", 1),
        ("levels", "branch", 4),
    ],
)
def test_unpickling_checks_the_tree(array, field, value):
    model = every_feature()
    getattr(model.predictor, array)[field][0] = value
    with pytest.raises(GainwoodError):
        pickle.loads(pickle.dumps(model))

"""A criterion that the library lacks is one class in plain Python, and a line that registers it."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from tables import random_data

import gainwood
from gainwood.analysis.inputs import Training
from gainwood.analysis.working.tree import working_of
from gainwood.data import as_target
from gainwood.engine.criteria import CRITERIA
from gainwood.engine.criteria._plain import PlainCriterion
from gainwood.learners import CART


class Misclassification(PlainCriterion):
    name = "misclassification"
    title = "error rate"

    def impurity_of(self, class_weights):
        return class_weights.sum() - class_weights.max()


class PlainGini(PlainCriterion):
    name = "plain_gini"

    def impurity_of(self, class_weights):
        return class_weights.sum() - (class_weights**2).sum() / class_weights.sum()


class ShrunkMean(PlainCriterion):
    """Splits as squared error does, but a leaf counts three more rows at the root's mean."""

    name = "shrunk_mean"
    title = "squared error"
    value_name = "shrunk mean"
    own_score = "variance between the unshrunk means"
    for_numbers = True

    def start_tree(self, params, targets, weights):
        self.prior = np.average(targets, weights=weights)

    def value_of(self, weight, mean):
        return (weight * mean + 3 * self.prior) / (weight + 3)

    def loss_of(self, target, value):
        return (target - value) ** 2

    def gain_of(self, left, right):
        return left[0] * right[0] / (left[0] + right[0]) * (left[1] / left[0] - right[1] / right[0]) ** 2


class Broken(Misclassification):
    name = "broken"

    def gain_of(self, left, right):
        raise ZeroDivisionError("in the gain")


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    for criterion in (Misclassification, PlainGini, ShrunkMean, Broken):
        monkeypatch.setitem(CRITERIA, criterion.name, criterion)


def cart_by(name, **settings):
    @dataclass(frozen=True, kw_only=True)
    class Learner(CART):
        def growth_params(self, training_set):
            return replace(super().growth_params(training_set), criterion=name)

    return Learner(**settings)


def assert_same_tests(tree, expected):
    for field in ("feature", "threshold", "n_levels"):
        np.testing.assert_array_equal(tree.tests[field], expected.tests[field])
    np.testing.assert_allclose(tree.tests["gain"], expected.tests["gain"], atol=1e-9)


def test_a_new_criterion_grows_prints_shows_its_working_and_saves(tmp_path):
    data = random_data(0, 80, "ntc", n_classes=3, gaps=0.1, weights="unit")
    learner = cart_by("misclassification", max_depth=2)
    model = data.fit(learner)
    working = working_of(Training(learner, data.table, data.target))
    root = working.nodes[0]

    errors = [branch.weight - max(branch.class_weights) for branch in root.winner.branches]
    assert root.impurity == pytest.approx(1 - max(root.counts) / 80)
    assert root.winner.gain == pytest.approx(root.impurity - sum(errors) / 80)
    assert root.winner.gain == max(candidate.gain for candidate in root.candidates) > 0
    assert f"error rate = {root.impurity:.4f}" in str(working)
    assert root.winner.test in str(model) == str(working.model)

    model.save(tmp_path / "model.json")
    assert str(gainwood.load(tmp_path / "model.json")) == str(model)


@pytest.mark.parametrize("seed", range(4))
def test_gini_without_its_tuned_scans_grows_the_same_tree(seed):
    data = random_data(seed, 70, "ntc", n_classes=2 + seed % 2)
    plain = data.fit(cart_by("plain_gini", max_depth=3)).predictor
    assert_same_tests(plain, data.fit(CART(max_depth=3)).predictor)


@pytest.mark.parametrize("seed", range(3))
def test_a_new_criterion_for_numbers_gives_its_own_leaf_values_and_loss(seed):
    data = random_data(seed, 70, "ntc", weights="unit")
    numbers = data.labels + np.random.default_rng(seed).normal(size=70)
    rows = data.table, as_target(numbers, "regression")
    learner = cart_by("shrunk_mean", max_depth=2)
    tree = learner.fit(*rows).predictor
    unshrunk = CART(max_depth=2).fit(*rows).predictor

    assert_same_tests(tree, unshrunk)
    weights = unshrunk.nodes["weight"]
    means = unshrunk.values[:, 0]
    values = (weights * means + 3 * numbers.mean()) / (weights + 3)
    np.testing.assert_allclose(tree.values[:, 0], values)
    losses = unshrunk.nodes["impurity"] + weights * (values - means) ** 2
    np.testing.assert_allclose(tree.nodes["impurity"], losses)
    text = str(working_of(Training(learner, *rows)))
    assert "with shrunk mean" in text
    assert f"gain = variance between the unshrunk means = {tree.tests['gain'][0] / 70:.4f}" in text


def test_an_exception_in_a_plain_criterion_stops_the_fit():
    with pytest.raises(ZeroDivisionError, match="in the gain"):
        random_data(0, 40, "nc").fit(cart_by("broken"))

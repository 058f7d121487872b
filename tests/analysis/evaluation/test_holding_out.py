"""No held-out figure may have seen its own rows or labels."""

from itertools import product

import numpy as np
import pytest
from sklearn.model_selection import KFold

import gainwood as gw
from gainwood import C45Classifier, CARTClassifier, ForestClassifier, GainwoodError, GainwoodWarning, evaluate
from gainwood.analysis.inputs import training_of
from gainwood.engine.pool import WorkerPool
from gainwood.learners.training.duplicates import copy_groups
from gainwood.learners.training.folds import HoldOut

pytestmark = pytest.mark.slow


def noise(n_rows, n_columns, copies=1, seed=0):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n_rows, n_columns)), rng.permutation(n_rows) % 2
    order = rng.permutation(np.arange(n_rows).repeat(copies))
    return X[order], y[order]


def passengers():
    """Twelve rows that count about 2,000 people."""
    cells = np.array(list(product(range(3), range(2), range(2))))
    return cells[:, :2], cells[:, 2], np.array([120, 60, 5, 140, 160, 25, 15, 90, 900, 190, 110, 185])


def sample_of(X, y, weights=None):
    training = training_of(CARTClassifier(), X, y, weights)
    return training.learner.training_set(training.table, training.target, training.weights, WorkerPool())


def says(result, words):
    return any(words in warning for warning in result.warnings)


@pytest.mark.parametrize(
    "estimator", [CARTClassifier(), C45Classifier(), gw.C50Classifier(), gw.ID3Classifier()]
)
def test_counts_give_the_figures_of_the_expanded_table(estimator):
    X, y, counts = passengers()
    expanded = evaluate(estimator, X.repeat(counts, axis=0), y.repeat(counts))
    result = evaluate(estimator, X, y, sample_weight=counts, weights_are="counts")
    for name in ("accuracy", "auc", "cross_entropy"):
        assert getattr(result, name) == pytest.approx(getattr(expanded, name), abs=0.015)
    assert result.n_rows == expanded.n_rows == 2000
    assert not says(result, "copies")
    assert not says(result, "count the table's rows")
    assert not says(expanded, "copies")


@pytest.mark.parametrize("scale", [1, 1.01, 10**12])
def test_every_count_is_tested_once_in_even_folds(scale):
    X, y, counts = passengers()
    tested = np.array([fold.test for fold in HoldOut(sample_of(X, y, counts * scale), "counts").folds(7)])
    assert tested.sum(axis=0) == pytest.approx(counts * scale, rel=1e-15)
    assert tested.sum(axis=1) == pytest.approx(2000 * scale / 7, rel=0.01)


def test_large_whole_weights_must_be_explained():
    X, y, counts = passengers()
    with pytest.raises(GainwoodError, match=r"weights_are='counts'.*weights_are='relative'"):
        evaluate(CARTClassifier(), X, y, sample_weight=counts)
    with pytest.raises(GainwoodError, match="weights_are='counts'"):
        gw.report(CARTClassifier(), X, y, sample_weight=counts)
    assert evaluate(CARTClassifier(), X, y, sample_weight=counts, weights_are="relative").n_rows == 12
    assert evaluate(CARTClassifier(), X, y, sample_weight=counts + 0.5).n_rows == 12
    assert evaluate(C45Classifier(weights_are="counts"), X, y, sample_weight=counts).n_rows == 2000
    assert says(
        evaluate(CARTClassifier(), X, y, KFold(3), sample_weight=counts, weights_are="counts"), "whole"
    )


def test_a_learner_that_counts_rows_is_pointed_out():
    X, y, counts = passengers()
    result = evaluate(CARTClassifier.rpart(), X, y, sample_weight=counts, weights_are="counts")
    assert says(result, "count the table's rows")


def test_a_doubt_about_the_table_is_given_once():
    with pytest.warns(GainwoodWarning, match="identifier") as given:
        evaluate(C45Classifier(), [[f"row {k}"] for k in range(60)], [0, 1] * 30)
    assert len(given) == 1


def test_relative_weights_are_relative_for_the_learner_too():
    X, y = noise(100, 3)
    result = evaluate(C45Classifier(), X, y, sample_weight=1000, weights_are="relative")
    assert result.n_leaves == evaluate(C45Classifier(), X, y).n_leaves


@pytest.mark.parametrize(
    ("estimator", "weight", "stated", "message"),
    [
        (CARTClassifier(), 1, "people", "must be one of"),
        (C45Classifier(weights_are="counts"), 2, "relative", "state it once"),
    ],
)
def test_what_cannot_be_said_of_weights(estimator, weight, stated, message):
    with pytest.raises(GainwoodError, match=message):
        evaluate(estimator, *noise(20, 2), sample_weight=weight, weights_are=stated)


@pytest.mark.parametrize(("n_columns", "copies"), [(1, 3), (5, 3), (5, 12)])
def test_copies_share_a_fold(n_columns, copies):
    result = evaluate(CARTClassifier(), *noise(200, n_columns, copies))
    assert result.accuracy < 0.6
    assert says(result, f"{200 * (copies - 1):,} are copies of others")


def test_copies_with_gaps_or_given_as_counts_share_a_fold():
    X, y = noise(200, 5)
    X[::3, 0] = np.nan
    assert evaluate(CARTClassifier(), X.repeat(3, axis=0), y.repeat(3)).accuracy < 0.6
    assert evaluate(CARTClassifier(), X, y, sample_weight=3, weights_are="counts").accuracy < 0.6


def test_splits_that_part_copies_are_said_to_flatter():
    X, y = noise(100, 4)
    X, y = X.repeat(3, axis=0), y.repeat(3)
    assert says(evaluate(CARTClassifier(), X, y, KFold(4, shuffle=True, random_state=0)), "too optimistic")
    assert not says(evaluate(CARTClassifier(), X, y, KFold(4)), "too optimistic")


def test_an_oversampled_class_is_copies():
    X, y = noise(300, 4)
    rows = np.append(np.flatnonzero(y == 0), np.flatnonzero(y == 1)[:15].repeat(10))
    assert len(np.unique(copy_groups(sample_of(X[rows], y[rows])))) == 165


@pytest.mark.parametrize("n_rows", [200, 3000])
def test_rows_that_are_equal_by_chance_are_not_copies(n_rows):
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(n_rows, 5))
    for X in (
        codes,
        np.eye(4)[codes].reshape(n_rows, -1),
        rng.zipf(1.5, size=(n_rows, 1)),
        rng.normal(size=(n_rows, 2)).round(1),
        rng.normal(size=(n_rows, 6)) * (rng.random((n_rows, 1)) < 0.7),
    ):
        assert copy_groups(sample_of(X, X[:, 0] > np.median(X[:, 0]))) is None


@pytest.mark.parametrize(("table", "projection"), [(noise(150, 5, 3), None), (noise(120, 80, seed=1), "lda")])
def test_cross_validation_inside_a_fit_finds_nothing_in_noise(table, projection):
    pruned = CARTClassifier(cp_rule="min", projection=projection).fit(*table)
    assert min(pruned.model_.findings["cp_table"]["xerror"]) > 0.75
    auto = gw.AutoTreeClassifier(projection=projection).fit(*table)
    assert min(tried["cost"] for tried in auto.model_.findings["tried"]) > 0.36


def test_refitted_components_still_find_a_diagonal():
    X = noise(400, 4)[0]
    tree = CARTClassifier(cp_rule="1se", projection="lda").fit(X, X.sum(axis=1) > 0)
    assert min(tree.model_.findings["cp_table"]["xerror"]) < 0.1


def test_out_of_bag_scores_see_neither_copies_nor_components():
    with pytest.warns(GainwoodWarning, match="copies"):
        forest = ForestClassifier(oob_score=True, random_state=0).fit(*noise(200, 5, 3))
    assert forest.oob_score_ < 0.6
    with pytest.raises(GainwoodError, match="drop the copies"):
        ForestClassifier(n_estimators=10, oob_score=True, random_state=0).fit(*noise(50, 5, 10))
    with pytest.raises(GainwoodError, match="oob_score would be too optimistic"):
        ForestClassifier(oob_score=True, projection="lda").fit(*noise(120, 80))


def test_a_test_table_from_the_training_table_flatters():
    def flatters(X, y, test, **options):
        return says(evaluate(CARTClassifier(), X, y, test=test, **options), "also in the training table")

    X, y = noise(200, 4)
    assert flatters(X[:190], y[:190], (X[100:], y[100:]))
    assert not flatters(X[:110], y[:110], (X[100:], y[100:]))
    X, y = noise(100, 4, 3)
    assert flatters(X[:240], y[:240], (X[240:], y[240:]))
    X, y, counts = passengers()
    assert not flatters(X, y, (X, y), sample_weight=counts)
    assert not flatters(X.repeat(counts, axis=0), y.repeat(counts), (X, y))


def test_a_model_that_only_ranks_is_said_to():
    rng = np.random.default_rng(0)
    event = rng.random(3000) < 0.05
    X, y = rng.normal(size=(3000, 1)) + 0.8 * event[:, None], np.where(event, "fraud", "fine")
    estimator = CARTClassifier(max_depth=3, min_samples_leaf=150)
    result = evaluate(estimator, X, y)
    assert result.accuracy == result.baseline["accuracy"]
    assert says(result, "ranks better than chance")
    assert says(result, "never predicts fraud")
    assert not says(result, "does not beat")
    assert says(evaluate(estimator, X, rng.permutation(y)), "does not beat")

import pickle

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import random_data

import gainwood
from gainwood import ForestClassifier, ForestRegressor, GainwoodError
from gainwood.learners import CART, Forest
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.storage.file import from_json, to_json

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", range(6))
def test_a_forest_is_the_mean_of_its_trees_on_any_threads(seed):
    data = random_data(seed, 150)
    model, rows = data.fit(Forest(n_estimators=7)), data.shuffled_cells(seed)
    trees = [
        TreePredictor(tree.widened(), model.schema, model.target, None) for tree in model.predictor.members
    ]
    mean = np.mean([tree.estimate(rows.values, 1) for tree in trees], axis=0)
    for copy in (model, from_json(to_json(model)), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(copy.predict_proba(rows), mean)
    assert to_json(data.fit(Forest(n_estimators=7), n_threads=3)) == to_json(model)
    assert to_json(data.fit(Forest(n_estimators=7, random_state=1))) != to_json(model)


def test_without_randomness_each_tree_is_carts_with_levels_weighed_by_evidence():
    data = random_data(3, 150)
    forest = data.fit(Forest(n_estimators=2, bootstrap=False, max_features=None))
    rows = data.shuffled_cells(0)
    tree = data.fit(CART(level_noise=1.0))
    np.testing.assert_allclose(forest.predict_proba(rows), tree.predict_proba(rows))


def test_the_out_of_bag_score_foretells_the_test_score():
    X, y = make_classification(3000, n_informative=6, flip_y=0.1, random_state=0)
    forest = ForestClassifier(n_estimators=60, oob_score=True, random_state=0).fit(X[:1500], y[:1500])
    assert forest.oob_score_ == pytest.approx(forest.score(X[1500:], y[1500:]), abs=0.03)
    assert forest.oob_score_ == np.mean(forest.oob_decision_function_.argmax(axis=1) == y[:1500])
    assert list(forest.model_.findings) == ["oob_score", "training"]
    X, y = make_friedman1(1600, noise=1, random_state=0)
    forest = ForestRegressor(n_estimators=40, oob_score=True, random_state=0).fit(X[:800], y[:800])
    assert forest.oob_score_ == pytest.approx(forest.score(X[800:], y[800:]), abs=0.04)
    assert forest.oob_prediction_.shape == (800,)


@pytest.mark.parametrize(
    "estimator",
    [
        gainwood.ID3Classifier(
            max_depth=4
        ),  # grown in full, any tree has pure leaves that no weight can move
        gainwood.CARTClassifier(max_depth=4),
        gainwood.CARTClassifier.rpart(),
        gainwood.C45Classifier(),
        gainwood.C50Classifier(),
        gainwood.OptimalTreeClassifier(max_depth=2),
        gainwood.AutoTreeClassifier(max_leaves=8),
        ForestClassifier(n_estimators=40, random_state=0),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_balancing_raises_the_recall_of_a_rare_class(estimator):
    rng = np.random.default_rng(0)
    y = (rng.random(24_000) < 0.02).astype(int)
    X = rng.normal(size=(len(y), 3)) + y[:, None]

    def recall(class_weight):
        estimator.set_params(class_weight=class_weight).fit(X[:4000], y[:4000])
        return estimator.predict(X[4000:][y[4000:] == 1]).mean()

    assert recall("balanced") > recall(None) + 0.08


@pytest.mark.parametrize(
    "settings",
    [
        {"n_estimators": 0},
        {"oob_score": True, "bootstrap": False},
        {"warm_start": True},
        {"max_samples": 0.0},
    ],
)
def test_bad_settings_of_a_forest_are_named(settings):
    with pytest.raises(GainwoodError, match=next(iter(settings))):
        ForestClassifier(**settings).fit([[0], [1]], [0, 1])


def bootstraps_count_rows(_):
    reason = "a bootstrap draws rows, so a row of weight 2 is not two rows"
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}


@parametrize_with_checks(
    [ForestClassifier(n_estimators=5), ForestRegressor(n_estimators=5)],
    expected_failed_checks=bootstraps_count_rows,
)
def test_a_forest_passes_scikit_learns_checks(estimator, check):
    check(estimator)


def test_balanced_subsample_is_balanced():
    data = random_data(0, 60, "nc")
    subsample, balanced, plain = (
        data.fit(Forest(n_estimators=3, class_weight=word, random_state=0)).predict_proba(data.table).tolist()
        for word in ("balanced_subsample", "balanced", None)
    )
    assert subsample == balanced != plain

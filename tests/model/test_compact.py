"""A forest's trees rest in compact form, and widen to just what was grown."""

import gc
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gainwood import C45Classifier, CARTClassifier, CARTRegressor, ForestClassifier, ForestRegressor, load
from gainwood.learners.cart import learner
from gainwood.model.compact import CompactTree, at_rest
from gainwood.model.predict.resting import RestingRouter, RestingTree
from gainwood.model.storage import packing
from gainwood.model.storage.file import to_json
from gainwood.model.tree import SHARE, Tree


def table(seed, size=120):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, size))
    levels = random.integers(6, size=size)
    X = pd.DataFrame({"a": a, "b": b.round(1), "c": pd.Categorical(levels)})
    return X.mask(random.random(X.shape) < 0.1), a + b + levels % 2 + random.normal(size=size)


def arrays_of(tree):
    return [
        getattr(tree, name).tobytes() for name in ("nodes", "tests", "levels", "weights", "counts", "values")
    ]


@pytest.mark.parametrize("scale", [1, 1000, 0.37])
@pytest.mark.parametrize(
    "settings", [{}, {"monotonic_cst": {"a": 1}}, {"ccp_alpha": 0.01}, {"ccp_alpha": 99}]
)
@pytest.mark.parametrize("kind", [CARTClassifier, CARTRegressor])
def test_a_compact_tree_widens_to_the_same_bits(kind, settings, scale):
    X, y = table(0)
    tree = (
        kind(**settings)
        .fit(X, y if kind is CARTRegressor else y > 0, np.full(len(y), scale))
        .model_.predictor
    )
    compact = at_rest(tree)
    assert isinstance(compact, CompactTree)
    assert arrays_of(compact.widened()) == arrays_of(tree)
    assert (compact.n_leaves, compact.walker.depth()) == (tree.n_leaves, tree.depths.max())


@pytest.mark.parametrize(
    ("part", "field", "value"),
    [
        ("nodes", "missing", SHARE),
        ("nodes", "first_child", 3),
        ("nodes", "n_tests", 2),
        ("nodes", "n_children", 0),
        ("tests", "soft_high", 1e9),
        ("tests", "low_branch", 1),
        ("tests", "agreement", 0.5),
        ("tests", "unlisted", 0),
        ("levels", "branch", 2),
    ],
)
def test_a_tree_that_would_lose_something_stays_as_it_is(part, field, value):
    tree = CARTRegressor().fit(*table(1)).model_.predictor
    changed = getattr(tree, part).copy()
    changed[field][0] = value
    tree = replace(tree, **{part: changed})
    assert at_rest(tree) is tree


@pytest.mark.parametrize("kind", [ForestClassifier, ForestRegressor])
def test_a_forest_keeps_no_wide_tree_after_use(kind):
    def n_wide_trees():
        gc.collect()
        return sum(type(each) is Tree for each in gc.get_objects())

    X, y = table(5)
    before = n_wide_trees()
    fitted = kind(n_estimators=3, random_state=0).fit(X, y > 0)
    for use in (fitted.predict, fitted.apply, fitted.decision_path):
        use(X)
    assert str(fitted.model_)
    assert pickle.dumps(fitted)
    assert n_wide_trees() <= before


@pytest.mark.parametrize("kind", [CARTClassifier, CARTRegressor])
def test_a_compact_tree_sends_rows_beside_its_thresholds_as_a_wide_one(kind):
    X, y = table(6)
    model = kind().fit(X, y if kind is CARTRegressor else y > 0).model_
    random = np.random.default_rng(0)
    values = model.reader.read(X).values.copy()
    tests = model.predictor.tests
    for feature in (0, 1):
        thresholds = tests["threshold"][(tests["feature"] == feature) & np.isfinite(tests["threshold"])]
        values[:, feature] = random.choice([*thresholds, np.nan], len(X)) + random.choice(
            [-1e-12, 0, 1e-12], len(X)
        )
    resting = RestingRouter(RestingTree(at_rest(model.predictor)))
    np.testing.assert_array_equal(resting.apply(values), model.answers.router.apply(values))


def test_a_tree_that_shares_rows_stays_as_it_is():
    X, y = table(2)
    assert isinstance(at_rest(C45Classifier().fit(X, y > 0).model_.predictor), Tree)


@pytest.mark.parametrize("weight", [1, 1000])
@pytest.mark.parametrize("settings", [{}, {"max_leaf_nodes": 9}, {"bootstrap": False}])
@pytest.mark.parametrize("kind", [ForestClassifier, ForestRegressor])
def test_a_tree_written_straight_in_compact_form_is_the_finished_tree(kind, settings, weight, monkeypatch):
    X, y = table(7, 70)

    def members():
        fitted = kind(n_estimators=2, random_state=0, **settings)
        fitted.fit(X, y if kind is ForestRegressor else np.digitize(y, [0, 1]), np.full(len(y), weight))
        return [arrays_of(member.widened()) for member in fitted.model_.predictor.members]

    straight = members()
    monkeypatch.setattr(learner, "has_whole_sums", lambda growing: False)
    assert straight == members()


@pytest.mark.slow
@pytest.mark.parametrize("kind", [ForestClassifier, ForestRegressor])
def test_a_compact_forest_answers_prints_and_saves_as_a_wide_one(kind, monkeypatch, tmp_path):
    X, y = table(3)
    y = y if kind is ForestRegressor else np.digitize(y, [0, 1])
    compact = kind(n_estimators=3, random_state=0).fit(X, y)
    monkeypatch.setattr(learner, "has_whole_sums", lambda growing: False)
    monkeypatch.setattr(learner, "at_rest", lambda tree: tree)
    wide = kind(n_estimators=3, random_state=0).fit(X, y)
    rows = table(4)[0]
    for method in {"predict", "predict_proba", "apply"} & set(dir(wide)):
        np.testing.assert_array_equal(getattr(compact, method)(rows), getattr(wide, method)(rows))
    np.testing.assert_array_equal(compact.feature_importances_, wide.feature_importances_)
    assert compact.model_.depth == wide.model_.depth
    assert str(compact.model_) == str(wide.model_)
    assert to_json(compact.model_) == to_json(wide.model_)

    monkeypatch.setattr(packing, "MAX_READABLE_NODES", 0)
    wide.model_.save(tmp_path / "model.json")
    for model in (compact.model_, load(tmp_path / "model.json"), pickle.loads(pickle.dumps(wide)).model_):
        assert all(isinstance(member, CompactTree) for member in model.predictor.members)

"""The ONNX export, run in onnxruntime."""

import json
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from model import trees
from sklearn.ensemble import RandomForestClassifier
from tables import random_data

import gainwood
from gainwood import GainwoodError
from gainwood.data import Column, Table, Target, conform
from gainwood.exporters.onnx.running import run_in_onnxruntime
from gainwood.learners import C45, C50, CART, ID3, RPART, Auto, Forest, Optimal
from gainwood.model.ensemble import Ensemble
from gainwood.model.usage import members_of

pytestmark = pytest.mark.slow

LEARNERS = {
    "id3": ID3(),
    "c45": C45(),
    "c45 with costs": C45(costs={"c0": 3}),
    "c50": C50(),
    "c50 with costs": C50(costs={"c1": 4}, group_levels=False),
    "cart": CART(),
    "surrogates": CART(missing="surrogate"),
    "rpart": CART(**RPART),
    "optimal": Optimal(max_depth=2),
    "auto": Auto(cv=2, max_leaves=6),
    "forest": Forest(n_estimators=7, random_state=0),
    "forest with costs": Forest(n_estimators=4, min_samples_leaf=3, costs={"c0": 3}, random_state=0),
    "forest of one": Forest(n_estimators=1, random_state=0),
}


def probing_rows(data, model, seed):
    """Shuffled cells with gaps and unseen levels, many of them on or beside a threshold."""
    rng = np.random.default_rng(seed)
    tests = np.concatenate([member.tests for member in members_of(model.predictor)])
    values = data.shuffled_cells(seed, 200 + 12 * len(tests)).values
    unseen = {}
    for feature, n_levels in enumerate(data.n_levels):
        cuts = tests["threshold"][tests["feature"] == feature]
        if n_levels:
            gaps = np.flatnonzero(np.isnan(values[:, feature]))
            unseen[feature] = dict.fromkeys(gaps[::2].tolist(), "never seen")
        else:
            probes = np.concatenate([cuts, np.nextafter(cuts, -np.inf), np.nextafter(cuts, np.inf)] * 2)
            values[rng.choice(len(values), len(probes), replace=False), feature] = probes
    return conform(Table(data.table.schema, values, unseen), model.schema)


def assert_exact(model, table):
    answers, probabilities = run_in_onnxruntime(model, table)
    if model.target.has_levels:
        assert answers == model.predict(table).tolist()
        np.testing.assert_allclose(probabilities, model.predict_proba(table), rtol=0, atol=1e-9)
    else:
        np.testing.assert_allclose(answers, model.predict(table), rtol=1e-12, atol=1e-12)


def session_of(model):
    data = gainwood.export(model, "onnx")
    onnx.checker.check_model(data, full_check=True)
    return onnxruntime.InferenceSession(data)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", LEARNERS)
def test_onnx_gives_the_answers_of_every_learner(name, seed):
    data = random_data(seed, 60 if name == "auto" else 150, gaps=[0, 0.05, 0.25, 0.15][seed])
    model = data.fit(LEARNERS[name])
    if model.schema.formulas:  # the automatic choice may project
        with pytest.raises(GainwoodError, match="projected columns"):
            gainwood.export(model, "onnx")
    else:
        assert_exact(model, probing_rows(data, model, seed))


@pytest.mark.parametrize("learner", [CART(), CART(missing="surrogate"), LEARNERS["forest"]])
@pytest.mark.parametrize("seed", range(3))
def test_onnx_gives_the_numbers_of_a_regression_tree(learner, seed):
    data = random_data(seed, 120, gaps=0.15)
    target = Target(Column("y"), data.labels + np.random.default_rng(seed).normal(size=120))
    model = learner.fit(data.table, target, data.weights)
    assert_exact(model, probing_rows(data, model, seed))


@pytest.mark.parametrize("seed", range(40))
def test_any_mixture_of_routes(seed):
    model = trees.random_model(seed)
    tests = model.predictor.tests.copy()
    tests["soft_low"] = tests["soft_high"] = tests["threshold"]
    model = replace(model, predictor=replace(model.predictor, tests=tests))
    assert_exact(model, trees.random_rows(seed, 200))


def test_costs_that_tie_but_for_rounding_give_the_first_class():
    model = trees.model_of(trees.leaf(1, 9), costs=[[0, 0.9 * 3], [0.3, 0]])
    for costs in (model.costs, model.costs * [[1, 1 - 1e-12], [1, 1]]):
        assert run_in_onnxruntime(replace(model, costs=costs), trees.rows(age=[1]))[0] == ["bad"]


@pytest.mark.parametrize("n_levels", [3, 30, 400])
@pytest.mark.parametrize("ordered", [False, True])
def test_a_forest_on_many_levels(n_levels, ordered):
    rng = np.random.default_rng(n_levels)
    levels = [f"level {number}" for number in range(n_levels)]
    codes = rng.integers(-1, n_levels, (2, 800))
    X = pd.DataFrame(
        {name: pd.Categorical.from_codes(own, levels, ordered) for name, own in zip("ab", codes, strict=True)}
    )
    forest = gainwood.ForestRegressor(n_estimators=3, random_state=0).fit(X[:600], rng.normal(size=600))
    feed = {name: X[name].astype(object).fillna("").str.upper().to_numpy(object) for name in X}
    np.testing.assert_array_equal(session_of(forest).run(None, feed)[0], forest.predict(X))


def test_a_forest_parts_what_float32_cannot():
    X = pd.DataFrame({"seconds": 1.7e9 + np.arange(200)})
    forest = gainwood.ForestClassifier(n_estimators=5, random_state=0).fit(X, np.arange(200) // 3 % 2)
    assert_exact(forest.model_, conform(X, forest.model_.schema))


def test_a_forest_of_leaves_and_one_from_scikit_learn():
    X = np.array([[1.0], [2.0], [np.nan]] * 5)
    leaves = gainwood.ForestRegressor(n_estimators=2).fit(X, [3.0] * 15).model_
    theirs = RandomForestClassifier(5, random_state=0).fit(X, list("ppq") * 5)
    for model in (leaves, gainwood.from_sklearn(theirs)):
        assert_exact(model, conform(X, model.schema))
        assert_exact(model, conform(X[:0], model.schema))


def test_a_forest_whose_trees_share_rows_is_refused():
    model = gainwood.C45Classifier().fit([[1]] * 5 + [[2]] * 5, list("pppppqqqqq")).model_
    with pytest.raises(GainwoodError, match="one of two branches; export"):
        gainwood.export(replace(model, predictor=Ensemble((model.predictor,) * 2, "mean")), "onnx")


def test_onnx_answers_an_empty_batch():
    model = trees.model_of(trees.split(trees.cut(trees.AGE, 1), trees.leaf(1, 2), trees.leaf(2, 1)))
    assert_exact(model, trees.rows(age=[]))
    words = gainwood.CARTClassifier().fit(pd.DataFrame({"x": ["a", "b"]}), ["p", "q"])
    assert session_of(words).run(None, {"x": np.array([], object)})[0].tolist() == []


def test_inputs_are_named_and_typed():
    X = pd.DataFrame(
        {
            "t1": [0.5] * 8,
            "prediction": ["a", "b"] * 4,
            "day": pd.to_datetime(["2024-01-01"] * 4 + ["2024-06-01"] * 4),
            "flag": [True, True, False, False] * 2,
            "code": pd.Categorical([7, 9] * 4),
        }
    )
    y = np.arange(8) * 10
    session = session_of(gainwood.ID3Classifier().fit(X, y))
    assert [(each.name, each.type[7:-1]) for each in session.get_inputs()] == [
        *(("t1", "double"), ("prediction_", "string"), ("day", "double")),
        *(("flag", "double"), ("code", "double")),
    ]
    feed = {name: X[name].to_numpy(float) for name in ("t1", "flag", "code")}
    feed["prediction_"] = X["prediction"].to_numpy(object)
    feed["day"] = X["day"].to_numpy("datetime64[s]").astype(float)
    assert session.run(["prediction"], feed)[0].tolist() == y.tolist()
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == y.tolist()


@pytest.mark.parametrize("classes", [(False, True), (1.0, 2.0), (-3, 2**60), ("a\n'b", "é")])
def test_labels_keep_their_type(classes):
    model = gainwood.CARTClassifier().fit([[0], [1]], list(classes))
    labels = session_of(model).run(["prediction"], {"x0": np.array([0.0, 1.0])})[0].tolist()
    assert [(type(each), each) for each in labels] == [
        (type(each), each) for each in model.model_.classes.tolist()
    ]


@pytest.mark.parametrize(
    ("estimator", "why"),
    [
        (gainwood.C50Classifier(soft_thresholds=True), "soft thresholds"),
        (gainwood.C50Classifier(rules=True), "rules or boosted trees"),
        (gainwood.C50Classifier(trials=3), "rules or boosted trees"),
        (gainwood.ForestClassifier(n_estimators=2, projection="lda"), "projected columns"),
        (gainwood.CARTClassifier(projection="lda"), "projected columns"),
        (gainwood.CARTRegressor(leaf="linear", max_depth=1), "linear leaves"),
    ],
)
def test_the_rest_is_refused_with_the_reason(estimator, why):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    estimator.fit(X, (X.sum(axis=1) + 0.3 * rng.normal(size=200) > 0).astype(int))
    with pytest.raises(GainwoodError, match=why):
        gainwood.export(estimator, "onnx")


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    for name in ("onnx", "onnx.graph", "onnx.forest"):
        monkeypatch.delitem(sys.modules, f"gainwood.exporters.{name}")
    with pytest.raises(GainwoodError, match=r"pip install .\.\[onnx\]"):
        gainwood.export(trees.random_model(0), "onnx")

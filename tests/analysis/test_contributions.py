import json

import numpy as np
import pandas as pd
import pytest
from naive.shapley import shapley_values
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from tables import random_data

import gainwood as gw

LEARNERS = {
    "id3": gw.ID3Classifier(max_depth=4),
    "c45": gw.C45Classifier(max_depth=4),
    "c50": gw.C50Classifier(max_depth=4),
    "soft": gw.C50Classifier(max_depth=4, soft_thresholds=True),
    "cart": gw.CARTClassifier(max_depth=5, class_weight="balanced"),
    "surrogates": gw.CARTClassifier(max_depth=4, missing="surrogate"),
    "optimal": gw.OptimalTreeClassifier(max_depth=2),
    "auto": pytest.param(gw.AutoTreeClassifier(max_leaves=8, cv=2), marks=pytest.mark.slow),
    "forest": gw.ForestClassifier(n_estimators=3, max_depth=4, random_state=0),
    "number": gw.CARTRegressor(max_depth=5),
    "number forest": gw.ForestRegressor(n_estimators=2, max_depth=3, random_state=0),
}


def answers_of(model, X):
    return model.predict_proba(X) if len(model.classes) else model.predict(X)


def assert_adds_up(found, model, X):
    np.testing.assert_allclose(found.base_values + found.values.sum(axis=1), answers_of(model, X), 0, 1e-9)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("estimator", LEARNERS.values(), ids=LEARNERS)
def test_they_are_the_shapley_values(estimator, seed):
    data = random_data(seed, 70, "ntcc", 2 + seed % 2)
    y = data.labels if is_classifier(estimator) else data.labels + np.nan_to_num(data.values[:, 0])
    model, rows = clone(estimator).fit(data.table, y, data.weights).model_, data.shuffled_cells(seed, 8)
    found = gw.contributions(model, rows)

    assert_adds_up(found, model, rows)
    for place, row in enumerate(model.reader.read(rows).values):
        games = [shapley_values(each.tree, each.node_estimates, row) for each in model.answers.trees]
        base, values = (np.mean(each, axis=0).squeeze() for each in zip(*games, strict=True))
        # C5.0 smooths a shared row after blending its leaves, which only the columns that shared it answer
        # for.
        is_smoothed = model.learner == "c50" and model.answers.only_tree.router.end_nodes(row[None])[0] < 0
        unshared = (
            ~np.isnan(row)
            & (
                (model.predictor.tests["soft_low"] == model.predictor.tests["soft_high"]).all()
                | (np.arange(4) > 1)
            )
            if is_smoothed
            else slice(None)
        )
        np.testing.assert_allclose(found.base_values[place], base, 0, 1e-8)
        np.testing.assert_allclose(found.values[place][unshared], values[unshared], 0, 1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [ensemble.RandomForestClassifier, ensemble.ExtraTreesRegressor])
def test_they_are_shaps_on_a_converted_forest(kind):
    shap = pytest.importorskip("shap", reason="shap is not installed")
    data = random_data(0, 400, "nnttnn", 3, gaps=0.05)
    theirs = kind(8, max_depth=10, random_state=0).fit(data.values, data.labels)
    found, expected = (
        gw.contributions(gw.from_sklearn(theirs), data.values[:50]),
        shap.TreeExplainer(theirs)(data.values[:50]),
    )

    np.testing.assert_allclose(found.values, expected.values, 0, 1e-8)
    np.testing.assert_allclose(found.base_values, expected.base_values, 0, 1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("n_columns", [2, 45])
def test_they_add_up_at_depth_40_on_any_number_of_threads(n_columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, n_columns))
    y = np.argsort(np.argsort(X[:, 0])) % 2  # by turns, so that a test can only peel off a few rows
    X[:, 1:] = X[:, :1] + 1e-3 * X[:, 1:]
    model = gw.CARTClassifier(max_depth=40, max_features=1, random_state=0).fit(X, y).model_
    found = gw.contributions(model, X[:60])

    assert model.depth == 40
    assert_adds_up(found, model, X[:60])
    np.testing.assert_array_equal(gw.contributions(model, X[:60], n_threads=3).values, found.values)


@pytest.fixture
def shirts():
    X = pd.DataFrame({"size": np.arange(30.0), "colour": ["red", "blue", "green"] * 10, "unused": 0})
    return X, np.where((X["size"] > 14) & (X["colour"] != "red"), "sold", "kept")


def test_the_result_is_in_the_users_columns_and_prints(shirts):
    found = gw.contributions(gw.CARTClassifier().fit(*shirts), shirts[0])

    assert (found.feature_names, found.values.shape) == (["size", "colour", "unused"], (30, 3, 2))
    assert not found.values[:, 2].any()
    assert "colour" in repr(found)
    assert json.loads(json.dumps(found.to_dict()))["base_values"][0] == pytest.approx([2 / 3, 1 / 3])


def test_no_rows_give_an_empty_result_that_prints(shirts):
    found = gw.contributions(gw.CARTClassifier().fit(*shirts), shirts[0][:0])

    assert found.values.shape == (0, 3, 2)
    assert "0 rows" in repr(found)


@pytest.mark.parametrize("n_threads", [-1, 0, 2.5])
def test_a_bad_number_of_threads_is_refused(shirts, n_threads):
    with pytest.raises(gw.GainwoodError, match="n_threads must be"):
        gw.contributions(gw.CARTClassifier().fit(*shirts), shirts[0], n_threads=n_threads)


@pytest.mark.slow
def test_shaps_plots_take_the_contributions(shirts):
    shap = pytest.importorskip("shap", reason="shap is not installed")
    import matplotlib.pyplot as plt

    explanation = gw.contributions(gw.CARTClassifier().fit(*shirts), shirts[0]).to_shap()[:, :, 1]
    for draw in (shap.plots.bar, shap.plots.beeswarm):
        assert "colour" in [label.get_text() for label in draw(explanation, show=False).get_yticklabels()]
        plt.close("all")
    labels = shap.plots.waterfall(explanation[1], show=False).figure.axes[0].get_yticklabels()
    plt.close("all")
    assert any("blue" in label.get_text() for label in labels)
    gap = gw.contributions(gw.CARTClassifier().fit(*shirts), shirts[0].assign(colour=None)).to_shap()
    labels = shap.plots.bar(gap[0, :, 1], show=False).get_yticklabels()
    plt.close("all")
    assert "nan = colour" in [label.get_text() for label in labels]


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (gw.C50Classifier(rules=True), "vote"),
        (gw.C50Classifier(trials=3, early_stopping=False), "vote"),
        (gw.CARTRegressor(leaf="linear"), "formulas"),
        (gw.CARTClassifier(projection="lda"), "combinations of columns"),
    ],
)
def test_a_model_with_no_exact_form_is_refused_with_the_reason(estimator, reason):
    X = np.random.default_rng(0).normal(size=(60, 2))
    with pytest.raises(gw.GainwoodError, match=f"no exact contributions, since .*{reason}"):
        gw.contributions(estimator.fit(X, 1 * (X.sum(axis=1) > 0.2 * np.sin(99 * X[:, 0]))), X)


def test_the_command_adds_columns_that_sum_to_the_probability(run):
    run("fit penguins.csv -t species -a cart --max-depth 2 --no-prune -o model.json")
    run("predict model.json penguins.csv --proba --contributions --positive Gentoo -o out.csv")
    out = pd.read_csv("out.csv")

    total = out["base_value"] + out.filter(like="contribution_").sum(axis=1)
    np.testing.assert_allclose(total, out.filter(like="Gentoo").iloc[:, 0], atol=1e-5)

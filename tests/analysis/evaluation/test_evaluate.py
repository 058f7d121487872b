import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold, cross_val_predict
from tables import random_data

from gainwood import C45Classifier, C50Classifier, CARTClassifier, CARTRegressor, GainwoodError, evaluate

pytestmark = pytest.mark.slow
CV = KFold(4, shuffle=True, random_state=0)


def refitted(estimator, X, y, weights):
    """The slow twin: a new estimator for each fold, on a copy of its rows."""
    for train, test in CV.split(X):
        yield clone(estimator).fit(X[train], y[train], sample_weight=weights[train]), test


@pytest.mark.parametrize("weights", ["unit", "fractional"])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        C50Classifier(),
        C50Classifier(trials=3),
        C45Classifier(class_weight="balanced"),
        CARTClassifier(max_depth=3, class_weight="balanced"),
        CARTClassifier(max_depth=3, class_weight={0: 0, 1: 2, 2: 1}),
        CARTClassifier(max_depth=3, projection="lda"),
    ],
    ids=str,
)
def test_classes_are_measured_as_scikit_learn_does_on_refitted_folds(estimator, n_classes, weights):
    data = random_data(1, 200, "nnt", n_classes, 0.05, weights)
    X, y, w = data.values, data.labels, data.weights
    predicted, chances, areas, accuracies = np.zeros_like(y), np.zeros((len(y), n_classes)), [], []
    for fitted, test in refitted(estimator, X, y, w):
        predicted[test], chances[test] = fitted.predict(X[test]), fitted.predict_proba(X[test])
        scores = chances[test, 1] if n_classes == 2 else chances[test]
        areas.append(metrics.roc_auc_score(y[test], scores, sample_weight=w[test], multi_class="ovr"))
        accuracies.append(fitted.score(X[test], y[test], w[test]))
    result = evaluate(estimator, X, y, CV, sample_weight=w)
    assert result.accuracy == pytest.approx(metrics.accuracy_score(y, predicted, sample_weight=w))
    assert result.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(y, predicted, sample_weight=w)
    )
    assert result.confusion == pytest.approx(metrics.confusion_matrix(y, predicted, sample_weight=w))
    assert result.auc == pytest.approx(np.mean(areas), abs=2e-3)  # rounding can part tied leaves
    assert result.spread["accuracy"] == pytest.approx(np.std(accuracies, ddof=1))
    if impossible := np.count_nonzero(chances[np.arange(len(y)), y] == 0):
        assert result.cross_entropy == np.inf
        assert any(f"infinite: in {impossible} row" in warning for warning in result.warnings)
    else:
        assert result.cross_entropy == pytest.approx(metrics.log_loss(y, chances, sample_weight=w))
    assert result.rmse is None
    assert not hasattr(estimator, "model_")


def test_numbers_are_measured_as_scikit_learn_does():
    data = random_data(2, 200, "nnt", gaps=0, weights="fractional")
    X, y, w = data.values[:, 1:], data.values[:, 0] + data.values[:, 1], data.weights
    estimator, predicted, means = CARTRegressor(max_depth=2), np.zeros(len(y)), np.zeros(len(y))
    for fitted, test in refitted(estimator, X, y, w):
        predicted[test] = fitted.predict(X[test])
        means[test] = np.average(np.delete(y, test), weights=np.delete(w, test))
    result = evaluate(estimator, X, y, CV, sample_weight=w)
    assert result.rmse == pytest.approx(metrics.mean_squared_error(y, predicted, sample_weight=w) ** 0.5)
    assert result.mae == pytest.approx(metrics.mean_absolute_error(y, predicted, sample_weight=w))
    assert result.r2 == pytest.approx(metrics.r2_score(y, predicted, sample_weight=w))
    assert result.baseline["r2"] == pytest.approx(metrics.r2_score(y, means, sample_weight=w))
    assert result.accuracy is result.confusion is None


def test_noise_is_called_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 8)), (rng.random(200) < 0.12).astype(int)
    result = evaluate(CARTClassifier(), X, y, CV)
    prior = cross_val_predict(DummyClassifier(), X, y, cv=CV, method="predict_proba")
    assert result.baseline["cross_entropy"] == pytest.approx(metrics.log_loss(y, prior))
    assert result.baseline["auc"] == pytest.approx(0.5)
    for words in ("does not beat the baseline", "One class dominates", "root changes", "is infinite"):
        assert words in str(result)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["cross_entropy"] == "Infinity"


def test_a_clear_pattern_gets_no_warning_and_one_sort(sorts):
    result = evaluate(
        CARTClassifier(class_weight="balanced"), [[0]] * 10 + [[1]] * 10, ["p"] * 10 + ["q"] * 10
    )
    assert (result.accuracy, result.cross_entropy, result.n_leaves, result.warnings) == (1, 0, 2, [])
    assert len(sorts) == 1


def test_costs_shape_the_baseline_too():
    result = evaluate(CARTClassifier(costs={"bad": 5}), [[0]] * 20, ["bad"] * 6 + ["good"] * 14, 2)
    assert result.cost == result.baseline["cost"] == pytest.approx(0.7)
    assert "cost per row is 0.700 against 0.700" in result.warnings[0]


def test_a_test_table_may_have_a_new_class_and_gaps():
    X, y = [[0]] * 5 + [[1]] * 5, ["p"] * 5 + ["<q>"] * 5
    result = evaluate(CARTClassifier(), X, y, test=([[0], [1], [1], [0]], ["p", "<q>", "new", None]))
    assert (result.n_rows, result.n_folds, result.spread) == (3, 0, {})
    assert result.classes == ("<q>", "p", "new")
    assert result.confusion.tolist() == [[1, 0, 0], [0, 1, 0], [1, 0, 0]]
    assert "1 row whose class is unseen" in str(result)
    page = replace(result, warnings=["<i>"])._repr_html_()
    assert "&lt;q&gt;" in page
    assert "<q>" not in page
    assert "<i>" not in page


@pytest.mark.parametrize(
    ("n_rows", "options", "message"),
    [
        (4, {"cv": 1}, "at least 2"),
        (1, {}, "too few rows"),
        (4, {"test": [[0]]}, "must be a pair"),
        (4, {"test": ([[0]], [0, 1])}, "1 rows but 2 targets"),
    ],
)
def test_evaluate_refuses_bad_input_and_names_the_cause(n_rows, options, message):
    with pytest.raises(GainwoodError, match=message):
        evaluate(CARTClassifier(), np.zeros((n_rows, 1)), np.arange(n_rows) % 2, **options)

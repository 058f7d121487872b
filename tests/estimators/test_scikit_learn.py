import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from gainwood import C45Classifier, C50Classifier, GainwoodError, ID3Classifier, load

CLASSIFIERS = [ID3Classifier, C45Classifier, C50Classifier]


@pytest.fixture(params=CLASSIFIERS)
def estimator(request):
    return request.param()


@pytest.fixture
def loans():
    """Text and gaps. A loan is good if the job is fixed or the income high."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"job": rng.choice(["fixed", "freelance", "none"], 120), "income": rng.integers(9, size=120)}
    )
    y = np.where((X["job"] == "fixed") | (X["income"] > 5), "good", "bad")
    return X.mask(rng.random(X.shape) < 0.05), pd.Series(y, name="status")


@pytest.mark.slow
@parametrize_with_checks([classifier() for classifier in CLASSIFIERS])
def test_the_classifiers_pass_scikit_learns_checks(estimator, check):
    check(estimator)


def test_an_estimator_works_in_scikit_learns_cross_validation(estimator, loans):
    assert cross_val_score(estimator, *loans, cv=3, scoring="roc_auc", error_score="raise").mean() > 0.85


def test_grid_search_over_a_pipeline(estimator, loans):
    scale = make_column_transformer((StandardScaler(), ["income"]), remainder="passthrough")
    pipeline = make_pipeline(scale.set_output(transform="pandas"), estimator)
    depth = f"{pipeline.steps[-1][0]}__max_depth"
    search = GridSearchCV(pipeline, {depth: np.array([1, 3])}, cv=3, error_score="raise").fit(*loans)
    assert search.best_params_ == {depth: 3}
    assert search.score(*loans) > 0.9


def test_a_fit_sets_scikit_learns_attributes(estimator, loans):
    estimator.fit(*loans)
    assert estimator.classes_.tolist() == ["bad", "good"]
    assert estimator.feature_names_in_.tolist() == ["job", "income"]
    assert estimator.feature_importances_.sum() == pytest.approx(1)
    assert estimator.get_n_leaves() > estimator.get_depth() >= 2
    estimator.fit([[1], [2]] * 4, [0, 1] * 4)
    assert estimator.n_features_in_ == 1
    assert not hasattr(estimator, "feature_names_in_")


def test_columns_match_by_name_in_any_kind_of_frame(estimator, loans):
    X, y = loans
    expected = estimator.fit(X, y).predict_proba(X)
    shuffled = X.assign(extra=1)[["income", "extra", "job"]]
    np.testing.assert_array_equal(estimator.predict_proba(shuffled), expected)
    np.testing.assert_array_equal(estimator.predict_proba(pl.from_pandas(shuffled)), expected)
    with pytest.raises(GainwoodError, match="income"):
        estimator.predict(X[["job"]])


def test_settings_from_numpy_save(estimator, loans, tmp_path):
    X, y = loans
    weights = {np.bool_(True): np.float32(2)}
    estimator.set_params(max_depth=np.int64(2), class_weight=weights, costs={False: {True: np.int64(3)}})
    estimator.fit(X, y == "good").model_.save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.settings["max_depth"] == 2
    np.testing.assert_array_equal(model.predict(X), estimator.predict(X))


def test_numeric_codes_can_be_categories(estimator):
    estimator.set_params(categorical_features=[0]).fit(np.array([[1], [2], [3]] * 5), [0, 1, 0] * 5)
    assert estimator.get_depth() == 1
    assert estimator.predict([[1], [2], [3]]).tolist() == [0, 1, 0]


def test_apply_and_decision_path_with_a_shared_row():
    tree = C45Classifier().fit([[1]] * 4 + [[2]] * 6, [0] * 4 + [1] * 6)
    X = [[1], [np.nan], [2], [np.nan]]
    assert tree.apply(X).tolist() == [1, 2, 2, 2]
    assert tree.decision_path(X).toarray().tolist() == [[1, 1, 0], [1, 1, 1], [1, 0, 1], [1, 1, 1]]


def test_apply_gives_a_node_on_the_path_with_no_child_on_it(estimator, loans):
    X, y = loans
    ends, paths = estimator.fit(X, y).apply(X), estimator.decision_path(X).toarray()
    tree = estimator.model_.predictor
    assert all(
        path[end] and not path[tree.children(end)].any() for end, path in zip(ends, paths, strict=True)
    )


@pytest.mark.parametrize("method", ["apply", "decision_path", "predict_log_proba"])
def test_an_unfitted_estimator_says_so(estimator, method):
    with pytest.raises(NotFittedError):
        getattr(estimator, method)([[1]])
    assert not hasattr(estimator, "classes_")


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_a_bad_n_jobs_is_named(estimator, loans, n_jobs):
    with pytest.raises(GainwoodError, match="n_jobs"):
        estimator.set_params(n_jobs=n_jobs).fit(*loans)


def test_all_cores_give_the_same_tree(estimator, loans):
    assert str(estimator.fit(*loans).model_) == str(estimator.set_params(n_jobs=-1).fit(*loans).model_)


def test_every_parameter_is_documented(estimator):
    assert all(f"\n{name} : " in inspect.getdoc(type(estimator)) for name in estimator.get_params())

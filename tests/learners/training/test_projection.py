import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

import gainwood
from gainwood import C45Classifier, C50Classifier, CARTClassifier, CARTRegressor
from gainwood.data import as_table, as_target, conform
from gainwood.errors import GainwoodError
from gainwood.learners import C45
from gainwood.model.text.conditions import quote

pytestmark = pytest.mark.slow
each_method = pytest.mark.parametrize("method", ["pca", "lda"])


def diagonal(n_rows, seed=0):
    X = np.random.default_rng(seed).normal(size=(n_rows, 5))
    return X, X.sum(axis=1) > 0


def correlated(n_rows=200):
    rng = np.random.default_rng(1)
    y = rng.integers(3, size=n_rows)
    X = rng.normal(size=(n_rows, 4)) @ rng.normal(size=(4, 4)) + rng.normal(size=(3, 4))[y]
    return X * [1, 100, 0.01, 5] + [0, 2000, 0, -7], y


def messy():
    X, y = diagonal(300)
    frame = pd.DataFrame({"a": X[:, 0], "b": 100 * X[:, 1] + 500, "c": X[:, 2], "flat": 0.1, "rare": X[:, 3]})
    frame["job"] = np.where(X[:, 4] > 0, "fixed", "freelance")
    frame.loc[::20, "a"] = frame.loc[::2, "rare"] = np.nan
    return frame, y


def projected(X, y, method, weights=None):
    return C45(projection=method).projected(as_table(X), as_target(y, "classification"), weights)


@pytest.mark.parametrize(
    "tree", [CARTClassifier(max_leaf_nodes=4), C45Classifier(max_depth=2), C50Classifier(max_depth=2)]
)
def test_a_diagonal_needs_few_leaves(tree):
    train, test = diagonal(2000), diagonal(2000, seed=1)
    assert tree.set_params(projection=None).fit(*train).score(*test) < 0.8
    assert tree.set_params(projection="lda").fit(*train).score(*test) >= 0.97
    assert tree.get_n_leaves() <= 4


@pytest.mark.parametrize(("method", "twin"), [("pca", PCA()), ("lda", LinearDiscriminantAnalysis())])
def test_components_are_those_of_scikit_learn(method, twin):
    X, y = correlated()
    expected = twin.fit_transform((X - X.mean(axis=0)) / X.std(axis=0), y)
    found = projected(X, y, method).values[:, 4:]
    assert found.shape == expected.shape
    assert all(abs(np.corrcoef(*pair)[0, 1]) > 0.999 for pair in zip(found.T, expected.T, strict=True))
    assert np.abs(found.mean(axis=0)).max() < 0.01


@each_method
def test_a_projection_takes_weights_as_repeated_rows(method):
    X, y = correlated()
    counts = np.random.default_rng(2).integers(3, size=len(y))
    X[counts == 0] = 1e9
    repeated = projected(X.repeat(counts, axis=0), y.repeat(counts), method)
    assert repeated.schema.formulas
    assert projected(X, y, method, counts.astype(float)).schema == repeated.schema


@each_method
def test_values_are_the_terms_added_in_order(method):
    X, y = correlated()
    table = projected(X, y, method)
    for index, formula in enumerate(table.schema.formulas, 4):
        totals = [0.0] * len(X)
        for feature, coefficient, _ in formula.terms:
            totals = [
                total + coefficient * row[feature] for total, row in zip(totals, X.tolist(), strict=True)
            ]
        assert table.values[:, index].tolist() == [total + formula.intercept for total in totals]
        assert formula.terms[0].loading > 0
    assert np.array_equal(conform(X, table.schema).values, table.values)
    assert np.array_equal(conform(X[:1], table.schema).values, table.values[:1])


@each_method
def test_text_and_gaps_pass_through(method):
    frame, y = messy()
    table = projected(frame, y, method)
    assert table.schema.inputs == as_table(frame).schema
    assert {term.feature for term in table.schema.formulas[0].terms} == {0, 1, 2}
    assert np.array_equal(np.isnan(table.values[:, 6]), frame["a"].isna())
    name = table.schema.names[6]
    assert name.startswith(f"{method}1 (") and name.endswith(" + ...)") and quote(name) == name


def test_a_short_formula_is_named_in_full_and_never_as_a_column():
    frame, y = pd.DataFrame({"a": [0.0, 2, 0, 2, 0, 2], "b": [0.0, 0, 0, 20, 20, 20]}), [0, 1] * 3
    name = "pca1 (0.7071*a + 0.07071*b - 1.41)"
    assert projected(frame, y, "pca").schema.names[2] == name
    assert projected(frame.assign(**{name: "text"}), y, "pca").schema.names[3] == name + "'"


NOISE = np.random.default_rng(3).normal(size=(12, 40))
AWKWARD = {
    "constant": np.ones((12, 3)),
    "collinear": NOISE[:, :1] * [1, 2, -3],
    "wide": NOISE,
    "empty columns": np.full((12, 3), np.nan),
    "gappy": np.where(NOISE > 1, np.nan, NOISE),
    "extreme": NOISE[:, :4] * [1e300, 1e-320, 1e-200, 1],
    "text": [["a", "b"], ["c", "d"]] * 6,
    "one row": NOISE[:1],
}


@each_method
@pytest.mark.filterwarnings("ignore:the model is a single leaf")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_classes", [1, 3])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_tables_are_fitted_with_a_projection(method, n_classes, case):
    X = AWKWARD[case]
    y = np.arange(len(X)) % n_classes
    tree = CARTClassifier(projection=method).fit(X, y)
    assert len(tree.model_.schema.formulas) <= 4
    assert pickle.loads(pickle.dumps(tree)).score(X, y) >= CARTClassifier().fit(X, y).score(X, y)


@each_method
@pytest.mark.parametrize("settings", [{}, {"rules": True}, {"trials": 3}])
def test_a_saved_model_reads_only_the_users_columns(method, settings, tmp_path):
    frame, y = messy()
    model = C50Classifier(projection=method, **settings).fit(frame, y).model_
    model.save(tmp_path / "model.json")
    frame.iloc[:, ::-1].to_csv(tmp_path / "rows.csv", index=False)
    for copy in gainwood.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert (copy.schema, str(copy)) == (model.schema, str(model))
        rows = gainwood.read_table(tmp_path / "rows.csv", schema=copy.schema)
        assert np.array_equal(copy.predict_proba(rows), model.predict_proba(frame))
    assert C50Classifier(projection=method, **settings).fit(rows, y).model_.schema == model.schema
    with pytest.raises(GainwoodError, match="needs the column 'b', which"):
        model.predict(frame.drop(columns="b"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda columns, terms: terms.clear(),
        lambda columns, terms: terms.append(terms[0]),
        lambda columns, terms: terms[0].update(column="absent"),
        lambda columns, terms: terms[0].update(column="job"),
        lambda columns, terms: terms[0].update(column=columns[-1]["name"]),
        lambda columns, terms: terms[0].update(coefficient="nan"),
        lambda columns, terms: terms[0].update(loading=0),
        lambda columns, terms: columns[-1].update(kind="date"),
        lambda columns, terms: columns[-1]["formula"].pop("intercept"),
        lambda columns, terms: columns.reverse(),
    ],
)
def test_a_damaged_formula_is_refused(damage, tmp_path):
    path = tmp_path / "model.json"
    C45Classifier(projection="lda", max_depth=1).fit(*messy()).model_.save(path)
    saved = json.loads(path.read_text())
    damage(saved["columns"], saved["columns"][-1]["formula"]["terms"])
    path.write_text(json.dumps(saved))
    with pytest.raises(GainwoodError, match=r"damaged.*formula"):
        gainwood.load(path)


def test_results_are_in_terms_of_the_users_columns():
    X, y = diagonal(1000)
    frame = pd.DataFrame(X * [1, 10, 100, 1, 1], columns=list("abcde")).assign(flat=1.0)
    tree = C50Classifier(projection="lda", winnow=True, max_depth=1).fit(frame, y)
    assert (tree.n_features_in_, list(tree.feature_names_in_)) == (6, list(frame))
    assert tree.feature_importances_ == pytest.approx([0.2] * 5 + [0], abs=0.03)
    assert tree.column_usage_.tolist() == [1] * 5 + [0]
    assert tree.winnowed_features_.tolist() == ["flat"]


def test_evaluation_fits_components_on_each_training_fold():
    X, y = diagonal(120)
    X = np.hstack([X, np.random.default_rng(4).normal(size=(120, 30))])
    tree, splits = CARTClassifier(projection="lda", max_depth=1), list(KFold(4).split(X))
    expected = np.mean(cross_val_predict(tree, X, y, cv=splits) == y)
    assert gainwood.evaluate(tree, X, y, cv=splits).accuracy == pytest.approx(expected)
    assert 0.75 < expected < tree.fit(X, y).score(X, y)


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (CARTRegressor(projection="lda"), "needs classes"),
        (CARTRegressor(projection="ica"), "projection must be one of"),
        (CARTRegressor(projection="pca", monotonic_cst=[1, 0, 0, 0, 0]), "cannot be used with projection"),
        (CARTRegressor(projection="pca", first_split=5), "no column 5 among the 5"),
    ],
)
def test_settings_that_cannot_apply_are_refused(tree, message):
    X, _ = diagonal(20)
    with pytest.raises(GainwoodError, match=message):
        tree.fit(X, X[:, 0])


@parametrize_with_checks([C45Classifier(projection="lda"), CARTRegressor(projection="pca")])
def test_a_projection_keeps_to_scikit_learns_conventions(estimator, check):
    check(estimator)

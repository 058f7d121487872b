"""A result that was asked for, but probably not meant, gets one warning that names the way out."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from everyone import LABELS, blocks, every_classifier, sorted_rows
from scipy import sparse

import gainwood
from gainwood import C45Classifier, C50Classifier, CARTClassifier, CARTRegressor, ForestClassifier


def said(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        action()
    assert all(each.filename == __file__ for each in caught)
    return [str(each.message) for each in caught]


def said_once(action):
    (message,) = said(action)
    return message


@every_classifier
def test_a_clean_table_gives_no_warning(make):
    X = blocks("a", "b").assign(year=np.arange(2000, 2020), z=pd.Categorical(["1", "2"] * 10))
    assert said(lambda: make().fit(X, pd.Series(LABELS)).predict(X)) == []


@every_classifier
def test_one_leaf_for_want_of_gain(make):
    assert "no test on one column has any gain" in said_once(lambda: make().fit(blocks(1, 1), LABELS))
    assert said(lambda: make().fit(blocks(1, 2), ["p"] * 20)) == []


@pytest.mark.parametrize(
    ("estimator", "setting"),
    [
        (C45Classifier(min_cases=11), "min_cases"),
        (C50Classifier(min_cases=11), "min_cases"),
        (CARTClassifier(min_samples_leaf=11), "min_samples_leaf"),
        (CARTClassifier(min_impurity_decrease=0.6), "min_impurity_decrease"),
        (ForestClassifier(n_estimators=2, min_samples_split=21), "min_samples_split"),
    ],
)
def test_one_leaf_by_the_limits(estimator, setting):
    assert said_once(lambda: estimator.fit(blocks(1, 2), LABELS)).endswith(f"lower {setting}")


@pytest.mark.parametrize("estimator", [C45Classifier(), C50Classifier(), CARTClassifier.rpart()])
def test_a_tree_pruned_to_one_leaf_warns(estimator):
    X, y = (
        blocks(1, 2).iloc[np.arange(100) // 5],
        ["q" if row in (0, 1, 2, 99) else "p" for row in range(100)],
    )
    message = said_once(lambda: estimator.fit(X, y))
    assert "pruned away" in message
    assert "class_weight" in message


def test_one_linear_leaf_is_no_mistake():
    assert said(lambda: CARTRegressor(leaf="linear").fit(np.arange(20.0)[:, None], np.arange(20.0))) == []


@pytest.mark.parametrize("kind", [C45Classifier, C50Classifier])
def test_weights_and_min_cases_count_rows(kind):
    X, weights = blocks(1, 2), [990, 1010] * 10
    assert "weights_are='relative'" in said_once(lambda: kind().fit(X, LABELS, weights))
    assert said(lambda: kind(weights_are="counts").fit(X, LABELS, weights)) == []
    assert "count of rows, not a share" in said_once(lambda: kind(min_cases=0.02).fit(X, LABELS))


@pytest.mark.slow
def test_a_column_with_too_many_levels_warns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=2000), "shop": [f"s{k}" for k in rng.integers(500, size=2000)]})
    y = X["x"].to_numpy() + rng.normal(size=2000) > 0
    assert "'shop' has too many levels" in said_once(lambda: CARTClassifier().fit(X, y))
    assert said(lambda: CARTClassifier(max_depth=1).fit(X, X["x"].to_numpy() > 0)) == []


@pytest.mark.parametrize(
    ("name", "values", "is_identifier"),
    [
        ("id", np.arange(1, 101), True),
        ("PassengerId", np.arange(100) * 37 + 1000, True),
        ("row_number", np.arange(100), True),
        ("email", [f"user{k}@example.org" for k in range(100)], True),
        ("year", np.arange(1900, 2000), False),
        ("x", np.arange(100), False),
        ("paid", np.arange(100), False),
        ("price_index", np.arange(100) * 7, False),
        ("shop_id", np.arange(100) // 10, False),
    ],
)
def test_an_estimator_keeps_an_identifier_and_warns(name, values, is_identifier):
    X, y = sorted_rows()
    tree = CARTClassifier()
    messages = said(lambda: tree.fit(X.assign(**{name: values}), y))
    assert [f"'{name}' looks like an identifier" in message for message in messages] == [True] * is_identifier
    assert tree.feature_importances_.tolist() == [0, 1]


def test_predicting_mostly_unseen_levels_warns():
    tree = CARTClassifier().fit(blocks("a", "b").assign(unused=["u", "v"] * 10), LABELS)
    rows = pd.DataFrame({"x": ["c", "d", "d", "a"], "unused": "w"})
    for action in (tree.predict, tree.predict_proba, tree.apply, lambda X: gainwood.explain(tree, X)):
        assert "'x' has a level unseen in training in 3 of 4 rows, most often 'd', 'c'" in said_once(
            lambda: action(rows)  # noqa: B023
        )
    assert said(lambda: tree.predict(rows[2:])) == []


def test_the_same_index_in_another_order():
    X, y = blocks(1, 2), pd.Series(LABELS)
    assert "paired by position" in said_once(lambda: CARTClassifier().fit(X, y[::-1]))
    assert said(lambda: CARTClassifier().fit(X.set_index(X.index + 100), y)) == []


def test_a_column_of_numbers_as_text_warns():
    X = blocks("1.5", "20")
    assert "'x' holds numbers as text" in said_once(lambda: CARTClassifier().fit(X, LABELS))
    assert said(lambda: CARTClassifier(categorical_features=["x"]).fit(X, LABELS)) == []


def test_a_bare_array_after_a_frame():
    tree = CARTClassifier().fit(blocks(1, 2), LABELS)
    assert "does not have valid feature names" in said_once(lambda: tree.predict(np.ones((1, 1))))


@every_classifier
def test_a_model_holds_no_level_of_a_column_that_it_does_not_use(make, tmp_path):
    X = blocks(1, 2).assign(
        email=[f"{name}@example.org" for name in "ab" * 10],
        clinic=pd.Categorical(["north"] * 20, ["north", "secret"]),
    )
    tree = make().fit(X, LABELS)
    tree.model_.save(tmp_path / "m.json")
    outputs = [(tmp_path / "m.json").read_text(), str(pickle.dumps(tree)), str(gainwood.explain(tree, X))]
    outputs += [gainwood.export(tree, format) for format in ("text", "rules", "sql", "python")]
    assert not [text for text in outputs if "example.org" in text or "secret" in text]
    assert gainwood.load(tmp_path / "m.json").predict(X).tolist() == LABELS


@every_classifier
@pytest.mark.parametrize("labels", [["p", "q"], [0, 1], [3, 7], [False, True]])
def test_a_column_that_equals_the_classes_is_named(make, labels):
    X = pd.DataFrame({"size": np.arange(100) % 7, "status": np.tile(labels, 50)})
    assert "'status' equals the target" in said_once(lambda: make().fit(X, X["status"].to_numpy()))


@pytest.mark.parametrize("convert", [pd.DataFrame, np.array, sparse.csr_array])
def test_a_column_that_equals_a_numeric_target_is_named(convert):
    X = np.random.default_rng(0).normal(size=(100, 3))
    y = X[:, 2].copy()
    assert "2' equals the target" in said_once(lambda: CARTRegressor().fit(convert(X), y))
    y[51] += 1
    assert said(lambda: CARTRegressor().fit(convert(X), y)) == []


@every_classifier
def test_a_first_split_that_cannot_be_made_is_refused_with_its_cause(make):
    with pytest.raises(gainwood.GainwoodError, match="the same in all these rows"):
        make().set_params(first_split="k").fit(blocks(1, 2).assign(k=1), LABELS)
    with pytest.raises(gainwood.GainwoodError, match="all have the same target"):
        make().set_params(first_split="x").fit(blocks(1, 2), ["p"] * 20)


@pytest.mark.parametrize(
    "kind", [CARTClassifier, CARTRegressor, ForestClassifier, gainwood.AutoTreeClassifier]
)
def test_a_first_split_against_its_monotonic_constraint_is_refused_for_that(kind):
    X, y = blocks(1, 2), [0] * 10 + [1] * 10
    with pytest.raises(gainwood.GainwoodError, match="against its monotonic constraint"):
        kind(first_split="x", monotonic_cst={"x": -1}).fit(X, y)
    with pytest.raises(gainwood.GainwoodError, match="within the size limits"):
        kind(first_split="x", monotonic_cst={"x": 1}, min_samples_leaf=15).fit(X, y)


def test_groups_in_another_order_than_the_rows_get_the_warning_that_y_gets():
    X = blocks(1, 2)
    groups = pd.Series(np.arange(20) % 10).iloc[::-1]
    message = said_once(lambda: gainwood.report(CARTClassifier(), X, LABELS, groups=groups, cv=2))
    assert "X and groups have the same index in different orders" in message

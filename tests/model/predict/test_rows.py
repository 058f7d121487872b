"""A table with names needs only the columns that the model uses."""

import numpy as np
import pandas as pd
import pytest
from everyone import LABELS, blocks, every_classifier

import gainwood
from gainwood import GainwoodError

WHOLE = blocks(0.1, 0.3).assign(word="same", number=1.5)[["word", "x", "number"]]
USED = WHOLE[["x"]]


@every_classifier
def test_the_used_columns_give_the_answers_of_the_whole_table(make):
    estimator = make().fit(WHOLE, LABELS)
    for X in (
        USED,
        USED.astype(np.float32),
        USED.assign(other=1),
        USED.to_dict("list"),
        USED.to_dict("records"),
    ):
        np.testing.assert_array_equal(estimator.predict_proba(X), estimator.predict_proba(WHOLE))
        np.testing.assert_array_equal(estimator.model_.predict(X), estimator.predict(WHOLE))
    assert estimator.score(USED, LABELS) == estimator.score(WHOLE, LABELS)
    assert list(map(str, gainwood.explain(estimator, USED))) == list(
        map(str, gainwood.explain(estimator, WHOLE))
    )
    assert str(gainwood.validate(estimator, USED, LABELS)) == str(gainwood.validate(estimator, WHOLE, LABELS))


def test_paths_contributions_and_edits_need_only_the_used_columns():
    tree = gainwood.CARTClassifier().fit(WHOLE, LABELS)
    np.testing.assert_array_equal(tree.apply(USED), tree.apply(WHOLE))
    assert (tree.decision_path(USED) != tree.decision_path(WHOLE)).nnz == 0
    assert gainwood.contributions(tree, USED).to_dict() == gainwood.contributions(tree, WHOLE).to_dict()
    assert str(gainwood.leaf_table(tree, USED)) == str(gainwood.leaf_table(tree, WHOLE))


def test_only_the_used_columns_that_are_absent_are_named():
    tree = gainwood.CARTClassifier().fit(WHOLE, LABELS)
    with pytest.raises(GainwoodError, match="needs the column 'x', which"):
        tree.predict(WHOLE[["number"]])
    with pytest.raises(GainwoodError, match="expecting 3 features"):
        tree.predict(USED.to_numpy())


@pytest.mark.parametrize("settings", [{"leaf": "linear"}, {"missing": "surrogate"}, {"projection": "pca"}])
def test_the_columns_of_formulas_and_surrogates_count_as_used(settings):
    a = np.arange(80.0)
    X = pd.DataFrame({"word": "same", "a": a, "b": a + a % 7})
    tree = gainwood.CARTRegressor(max_depth=3, **settings).fit(X, X["a"] + 3 * X["b"])
    np.testing.assert_array_equal(tree.predict(X[["b", "a"]]), tree.predict(X))
    for name in ("a", "b"):
        with pytest.raises(GainwoodError, match=f"needs the column '{name}'"):
            tree.predict(X.drop(columns=name))


def test_a_dask_frame_needs_only_the_used_columns():
    dd = pytest.importorskip("dask.dataframe")
    model = gainwood.CARTClassifier().fit(WHOLE, LABELS).model_
    assert model.predict(dd.from_pandas(USED, npartitions=2)).compute(scheduler="sync").tolist() == LABELS


@pytest.mark.parametrize(
    "command",
    [
        "validate m.json {}",
        "leaves m.json {}",
        "edit m.json {} -o e.json",
        "plot m.json --data {} -o p.svg",
        "plot m.json --data {} --row 1 -o p.svg",
    ],
)
def test_commands_need_only_the_used_columns(run, command):
    gainwood.CARTClassifier().fit(WHOLE, pd.Series(LABELS, name="y")).model_.save("m.json")
    WHOLE.assign(y=LABELS).to_csv("whole.csv", index=False)
    USED.assign(y=LABELS).to_csv("used.csv", index=False)
    assert run(command.format("used.csv")) == run(command.format("whole.csv"))

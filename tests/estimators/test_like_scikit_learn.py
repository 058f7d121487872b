"""What scikit-learn's trees and forests offer, ours offer too, or the manual says why not."""

import gzip
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn import ensemble, tree
from tables import random_data

import gainwood as gw

MANUAL = Path(__file__).parents[2] / "docs" / "scikit-learn.md"
FOREST = {"n_estimators": 12, "oob_score": True, "random_state": 0, "max_depth": 3}
PAIRS = [
    (gw.CARTClassifier(), tree.DecisionTreeClassifier()),
    (gw.CARTRegressor(), tree.DecisionTreeRegressor()),
    (gw.ForestClassifier(**FOREST), ensemble.RandomForestClassifier(**FOREST)),
    (gw.ForestRegressor(**FOREST), ensemble.RandomForestRegressor(**FOREST)),
]
DATA = random_data(0, 60, "nnt", 3, gaps=0, weights="whole")


def public_names(estimator):
    return {name for name in dir(estimator) if name[0] != "_" and hasattr(estimator, name)} | set(
        estimator.get_params()
    )


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB scores")
@pytest.mark.parametrize(("ours", "theirs"), PAIRS, ids=lambda each: type(each).__name__)
def test_each_of_their_names_is_ours_or_in_the_table_of_differences(ours, theirs):
    table = MANUAL.read_text("utf-8").partition("## Differences")[2]
    listed = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\|([^|]*)\|", table))))
    ours.fit(DATA.values, DATA.labels)
    theirs.fit(DATA.values, DATA.labels)

    assert public_names(theirs) - public_names(ours) - listed == set()


@pytest.mark.parametrize("kind", [gw.ForestClassifier, gw.ForestRegressor])
def test_a_forest_is_its_trees_on_their_rows(kind):
    fitted = kind(n_estimators=4, max_depth=3, random_state=0).fit(DATA.values, DATA.labels, DATA.weights)
    forest, X = pickle.loads(pickle.dumps(fitted)), DATA.values
    trees, answer = forest.estimators_, "predict_proba" if kind is gw.ForestClassifier else "predict"
    paths, starts = forest.decision_path(X)

    np.testing.assert_allclose(
        np.mean([getattr(each, answer)(X) for each in trees], axis=0), getattr(forest, answer)(X)
    )
    np.testing.assert_array_equal(forest.apply(X), np.column_stack([each.apply(X) for each in trees]))
    for number, (each, rows) in enumerate(zip(trees, forest.estimators_samples_, strict=True)):
        own = each.model_.predictor
        assert (paths[:, starts[number] : starts[number + 1]] != each.decision_path(X)).nnz == 0
        weights = np.bincount(each.apply(X[rows]), DATA.weights[rows], len(own.nodes))
        np.testing.assert_allclose(weights, own.nodes["weight"] * (own.nodes["n_children"] == 0))


def test_a_forests_trees_keep_the_parameters_that_they_were_fitted_with():
    forest = gw.ForestClassifier(n_estimators=2, max_depth=2).fit(DATA.values, DATA.labels)

    assert [each.max_depth for each in forest.set_params(max_depth=9).estimators_] == [2, 2]


def test_a_forest_from_an_older_pickle_has_its_trees_and_says_why_it_lacks_their_rows():
    saved = gzip.decompress((Path(__file__).parents[1] / "model" / "version-1.pickles.gz").read_bytes())
    forest = pickle.loads(pickle.loads(saved)["forest"]["estimator"])

    assert [each.max_depth for each in forest.estimators_] == [2, 2, 2]
    with pytest.raises(AttributeError, match="fit it again"):
        _ = forest.estimators_samples_

import inspect

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier, BaggingRegressor
from sklearn.inspection import permutation_importance
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.utils.estimator_checks import parametrize_with_checks
from small_fits import branches, two_blocks

from gainwood import (
    CARTClassifier,
    CARTRegressor,
    GainwoodError,
)

KINDS = [CARTClassifier, CARTRegressor]


each_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture
def rows():
    """The target follows the sum of the first two of three columns."""
    X = np.random.default_rng(0).normal(size=(160, 3))
    return X, (X[:, 0] + X[:, 1] > 0).astype(int)


def expected_failures(estimator):
    if estimator.min_samples_leaf == 1:
        return {}
    reason = "min_samples_split and min_samples_leaf count rows, so a weight of 2 is not the row twice"
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}


@pytest.mark.slow
@parametrize_with_checks(
    [estimator for kind in KINDS for estimator in (kind(), kind.rpart(), kind(cp_rule="1se"))],
    expected_failed_checks=expected_failures,
)
def test_cart_and_forests_pass_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ensemble", "kind"),
    [
        (BaggingClassifier, CARTClassifier),
        (AdaBoostClassifier, CARTClassifier),
        (BaggingRegressor, CARTRegressor),
        (AdaBoostRegressor, CARTRegressor),
    ],
)
def test_an_ensemble_beats_one_tree(ensemble, kind, rows):
    tree = kind(max_depth=1)
    assert ensemble(tree, n_estimators=20, random_state=0).fit(*rows).score(*rows) > tree.fit(*rows).score(
        *rows
    )


@each_kind
def test_an_estimator_works_in_permutation_importance(kind, rows):
    means = permutation_importance(kind(max_depth=3).fit(*rows), *rows, random_state=0).importances_mean
    assert min(means[:2]) > 0.1 > means[2]


@each_kind
def test_the_preset_takes_overrides(kind):
    tree = kind.rpart(cp=0.1, n_jobs=2)
    assert (type(tree), tree.cp, tree.n_jobs, tree.min_samples_leaf) == (kind, 0.1, 2, 7)


@each_kind
def test_the_cp_table_follows_the_last_fit(kind, rows):
    tree = kind.rpart().fit(*rows)
    assert tree.cp_table_.dtype.names == ("cp", "nsplit", "rel_error")
    assert tree.cp_table_["nsplit"][-1] == tree.get_n_leaves() - 1
    assert tree.set_params(cp_rule="min", cv=2).fit(*rows).cp_table_.dtype.names[3:] == ("xerror", "xstd")
    assert not hasattr(tree.set_params(cp=None, cp_rule=None).fit(*rows), "cp_table_")


@pytest.mark.parametrize("splitter", [KFold(3), StratifiedKFold(3)])
def test_a_splitter_gives_what_its_splits_give(splitter, rows):
    trees = [CARTClassifier.rpart(cp_rule="min", cv=cv) for cv in (splitter, list(splitter.split(*rows)))]
    np.testing.assert_array_equal(*(tree.fit(*rows).cp_table_ for tree in trees))


@each_kind
def test_only_max_features_uses_the_seed(kind, rows):
    def text(**settings):
        return str(kind(max_depth=3, **settings).fit(*rows).model_)

    assert text(random_state=0) == text(random_state=1)
    assert text(max_features=1, random_state=0) == text(max_features=1, random_state=0)
    assert text(max_features=1, random_state=0) != text(max_features=1, random_state=1)


@each_kind
def test_sparse_input_gives_the_same_tree(kind, rows):
    X, y = np.maximum(rows[0], 0), rows[1]
    assert str(kind().fit(csr_matrix(X), y).model_) == str(kind().fit(X, y).model_)


@each_kind
def test_what_is_left_out_says_so(kind, rows):
    X, y = rows
    with pytest.raises(GainwoodError, match="several outputs"):
        kind().fit(X, np.column_stack([y, y]))
    with pytest.raises(GainwoodError, match="splitter='random'"):
        kind(splitter="random").fit(X, y)
    with pytest.raises(AttributeError, match="model_"):
        _ = kind(max_depth=1).fit(X, y).tree_


@each_kind
def test_every_parameter_is_documented(kind):
    assert all(f"\n{name} : " in inspect.getdoc(kind) for name in kind().get_params())


def test_cart_tests_whether_a_value_is_missing():
    X, y = pd.DataFrame({"x": [None] * 10 + list(range(1, 11))}), ["p"] * 10 + ["q"] * 10
    tree = CARTClassifier().fit(X, y)
    assert tree.score(X, y) == 1
    assert "x is missing -> p" in branches(tree)


@pytest.mark.parametrize("label", ["p", "q"])
def test_cart_learns_the_side_for_gaps(label):
    tree = CARTClassifier().fit([[1]] * 10 + [[2]] * 10 + [[None]] * 5, ["p"] * 10 + ["q"] * 10 + [label] * 5)
    assert (tree.get_n_leaves(), tree.predict([[None]]).tolist()) == (2, [label])


def test_cross_validation_prunes_flipped_labels_away():
    x = np.arange(100)
    tree = CARTClassifier(cp_rule="1se").fit(x[:, None], (x < 50) ^ np.isin(x, [10, 30, 70]))
    assert tree.get_n_leaves() == 2
    assert tree.cp_table_["nsplit"].tolist() == [0, 1, 7]
    assert tree.cp_table_["xerror"].argmin() == 1


@pytest.mark.parametrize(("costs", "decisions"), [(None, ["p", "p"]), ({"q": 3}, ["p", "q"])])
def test_cart_keeps_a_split_that_changes_only_the_probabilities(costs, decisions):
    tree = CARTClassifier(costs=costs).fit([[0]] * 10 + [[1]] * 10, list("pppppppppq" + "ppppppqqqq"))
    np.testing.assert_allclose(tree.predict_proba([[0], [1]])[:, 0], [0.9, 0.6])
    assert tree.predict([[0], [1]]).tolist() == decisions


def test_cart_does_not_smooth_a_leaf():
    assert CARTClassifier().fit([[0]] * 4, list("pppq")).predict_proba([[0]]).tolist() == [[0.75, 0.25]]


@pytest.mark.parametrize(("side", "label"), [("left", "p"), ("right", "q")])
def test_cart_sends_a_value_on_the_threshold_as_told(side, label):
    tree = CARTClassifier(at_threshold=side).fit(*two_blocks(1, 2))
    assert tree.predict(pd.DataFrame({"x": [1.5]})).tolist() == [label]

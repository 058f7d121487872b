"""`alternatives` against its slow twin, and on sources whose truth is known."""

import numpy as np
import pytest
import scipy.sparse
from naive import stability as naive
from resampled import noisy, one_strong_column, subject_of
from sklearn.base import clone

import gainwood as gw


@pytest.mark.slow
@pytest.mark.parametrize("is_grouped", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2])
def test_each_price_and_tree_equal_those_of_separate_fits(n_classes, is_grouped):
    X, y = noisy(1, n_classes=n_classes)
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.5, 2, len(y))
    groups = rng.integers(25, size=len(y)) if is_grouped else np.arange(len(y))
    given = {"sample_weight": weights, "groups": groups if is_grouped else None}
    tree = (gw.CARTClassifier if n_classes else gw.CARTRegressor)(max_depth=2, min_samples_leaf=8)

    found = gw.alternatives(tree, X, y, n=10, **given)

    folds = subject_of(tree, X, y, **given).hold_out.folds(5)
    own, plain = naive.held_out_errors(tree, X, y, folds)
    assert found.skill == pytest.approx(1 - weights @ own / (weights @ plain))
    tested = {node.feature for node in clone(tree).fit(X, y, weights).model_.nodes} - {None}
    assert {each.change for each in found} >= {f"without {name}" for name in tested}
    assert len(found) == len(tested) + 2
    assert [each.difference for each in found] == sorted((each.difference for each in found), reverse=True)
    for each in found:
        name = each.change.split()[-1]
        other = clone(tree)
        columns = X
        if each.change.startswith("without"):
            columns = X.drop(columns=name)
        else:
            other.set_params(first_split=name)
        gains = (own - naive.held_out_errors(other, columns, y, folds)[0]) / np.average(
            plain, weights=weights
        )
        difference = np.average(gains, weights=weights)
        by_group = np.bincount(groups, weights * (gains - difference)) / weights.sum()
        assert each.difference == pytest.approx(difference)
        assert each.standard_error == pytest.approx(np.sqrt(by_group @ by_group))
        assert each.as_good == (difference >= -2 * np.sqrt(by_group @ by_group))
        assert each.model.predict(columns) == pytest.approx(other.fit(columns, y, weights).predict(columns))


@pytest.mark.slow
@pytest.mark.parametrize("tree", [gw.AutoTreeClassifier(), gw.CARTClassifier(max_depth=1)])
def test_a_strong_column_must_stay_but_either_of_two_near_copies_can_go(tree):
    def without_the_root(X, y):
        fitted = clone(tree).fit(X, y)
        root = fitted.model_.nodes[0].feature
        return root, next(each for each in gw.alternatives(fitted, X, y) if each.change == f"without {root}")

    alone = without_the_root(*one_strong_column(0))[1]
    shared = [without_the_root(*one_strong_column(seed, copies="ab")) for seed in range(10)]

    assert not alone.as_good
    assert alone.difference < -0.5
    assert {root for root, each in shared if each.as_good} == {"a", "b"}
    assert sum(each.as_good for _, each in shared) >= 8
    assert all({root, each.model.nodes[0].feature} == {"a", "b"} for root, each in shared)


@pytest.mark.slow
@pytest.mark.parametrize(
    "tree",
    [gw.AutoTreeClassifier(), gw.CARTClassifier.rpart(), gw.CARTClassifier(max_depth=2, projection="pca")],
)
def test_an_alternative_is_a_whole_model_that_never_reads_the_dropped_column(tree, tmp_path):
    X, y = noisy(2, 300)

    for each in gw.alternatives(tree, X, y, n=10):
        each.model.save(tmp_path / "model.json")
        model = gw.load(tmp_path / "model.json")
        name = each.change.split()[-1]
        assert gw.validate(model, X, y).accuracy > 0.5
        assert "<html" in gw.report(model, X, y)
        if each.change.startswith("without"):
            assert np.array_equal(model.predict_proba(X.drop(columns=name)), each.model.predict_proba(X))
        else:
            assert model.nodes[0].feature == name


def test_every_price_is_printed_though_only_the_best_get_a_tree():
    found = gw.alternatives(gw.CARTClassifier(max_depth=2), *noisy(1), n=1)

    assert [each.change for each in found] == [found.tried[0].change]
    assert len(found.tried) > 2
    assert all(each.change in str(found) for each in found.tried)


@pytest.mark.slow
def test_a_sparse_table_gives_what_a_dense_one_does():
    X, y = noisy(1)
    X = X.to_numpy().clip(0)
    tree = gw.CARTClassifier(max_depth=2)

    for analysis in gw.alternatives, gw.stability:
        sparse = scipy.sparse.csr_array(X)
        expected = analysis(tree, X, y).to_dict()
        assert analysis(tree, sparse, y).to_dict() == expected
        assert analysis(clone(tree).fit(sparse, y), sparse, y).to_dict() == expected

"""Every way of searching grows the tree that the presorted scan does."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from tables import random_data

from gainwood import C45Classifier, CARTClassifier, CARTRegressor, ForestRegressor
from gainwood.data import as_target
from gainwood.data.sparse import SparseTable
from gainwood.engine.columns import presort
from gainwood.engine.growth import from_rows, subtrees, ways
from gainwood.learners import C45, C50, CART, ID3, Forest
from gainwood.model.compact import in_full

FOR_BOTH = {
    "cart": CART(),
    "limited": CART(min_samples_leaf=4, min_weight_fraction_leaf=0.01, min_impurity_decrease=1e-4),
    "drawn": CART(max_features=2, random_state=1),
    "best first": CART(max_leaf_nodes=12),
    "no surrogates": CART(missing="surrogate", max_surrogates=0, cp=0.0),
    "forest": Forest(n_estimators=2, random_state=0),
}
FOR_CLASSES = FOR_BOTH | {
    "entropy": CART(criterion="entropy"),
    "id3": ID3(),
    "c45": C45(),
    "c50": C50(),
    "boosted": C50(trials=2, early_stopping=False),
}
FOR_NUMBERS = FOR_BOTH | {"poisson": CART(criterion="poisson")}
COUNTED = {
    "counted": lambda n: np.ones(n, bool),
    "mixed": lambda n: np.arange(n) % 2 == 0,
    "scanned": lambda n: np.zeros(n, bool),
}
SIZES = [
    pytest.param(0, 130, marks=pytest.mark.slow),
    (1, 130),
    (2, 130),
    *(pytest.param(seed, 2500, marks=pytest.mark.slow) for seed in range(3, 15)),
]


def trees_of(model):
    return [in_full(tree) for tree in getattr(model.predictor, "members", [model.predictor])]


def assert_one_tree(model, expected):
    for tree, other in zip(trees_of(model), trees_of(expected), strict=True):
        np.testing.assert_array_equal(tree.levels, other.levels)
        for name in ("feature", "n_levels", "unlisted", "threshold", "below", "above"):
            np.testing.assert_array_equal(tree.tests[name], other.tests[name], name)
        for name in ("n_children", "missing", "saw_missing"):
            np.testing.assert_array_equal(tree.nodes[name], other.nodes[name], name)
        for name in ("weights", "counts", "values"):
            np.testing.assert_allclose(getattr(tree, name), getattr(other, name), 1e-9, 1e-9, err_msg=name)
        np.testing.assert_allclose(tree.tests["gain"], other.tests["gain"], 1e-6, 1e-8)


def assert_every_way_agrees(monkeypatch, fit):
    def forced(way, twig_rows):
        with monkeypatch.context() as patch:
            patch.setattr(ways, "worth_counting", lambda problem: COUNTED[way](len(problem.features)))
            patch.setattr(presort, "MIN_HASHED_ROWS", 4 if way == "counted" else 1 << 30)
            if not twig_rows:
                patch.setattr(ways, "twig_rows", lambda _: 0)
            return fit()

    expected = forced("scanned", False)
    for way in COUNTED:
        assert_one_tree(forced(way, True), expected)
        assert_one_tree(forced(way, False), expected)


def with_numbers(data, seed, offset=0.0):
    """Targets of few values, so that gains and the means of levels often tie."""
    noise = np.random.default_rng(seed).integers(0, 3, len(data.table)) * [1, 0.1, 0][seed % 3]
    return data.table, as_target(offset + data.target.values + noise, "regression"), data.weights


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("seed", "n_rows"), SIZES)
@pytest.mark.parametrize("name", FOR_CLASSES)
def test_every_way_of_searching_grows_one_tree_of_classes(monkeypatch, name, seed, n_rows):
    data = random_data(seed, n_rows, "tcntc", n_classes=[2, 2, 3, 9][seed % 4])
    assert_every_way_agrees(monkeypatch, lambda: data.fit(FOR_CLASSES[name]))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("seed", "n_rows"), SIZES)
@pytest.mark.parametrize("name", FOR_NUMBERS)
def test_every_way_of_searching_grows_one_tree_of_numbers(monkeypatch, name, seed, n_rows):
    rows = with_numbers(random_data(seed, n_rows, "tcntc"), seed, 1e9 * (seed % 5 == 1 and name != "poisson"))
    assert_every_way_agrees(monkeypatch, lambda: FOR_NUMBERS[name].fit(*rows))


@pytest.mark.parametrize("seed", range(3))
def test_every_way_of_searching_keeps_a_monotonic_constraint(monkeypatch, seed):
    rows = with_numbers(random_data(seed, 200, "tnt"), seed)
    assert_every_way_agrees(monkeypatch, lambda: CART(monotonic_cst=[1, 0, -1]).fit(*rows))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_an_outlier_does_not_blur_the_counts_of_the_rows_that_it_leaves(monkeypatch, seed):
    table, target, _ = with_numbers(random_data(seed, 3000, "tttc"), 1)
    target = replace(target, values=target.values + 1e13 * (np.arange(3000) % 997 == seed))
    assert_every_way_agrees(monkeypatch, lambda: CART().fit(table, target))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_regression_tree_has_the_same_bytes_whoever_grows_each_subtree(monkeypatch, seed):
    monkeypatch.setattr(from_rows, "MAX_SUBTREE_WORDS", 40_000)
    monkeypatch.setattr(subtrees, "CELLS_A_TURN", 1000)
    rows = with_numbers(random_data(seed, 20_000, "tctnc", weights="whole"), 1)
    alone, shared = (CART().fit(*rows, n_threads).predictor for n_threads in (1, 4))
    for name in ("nodes", "tests", "levels", "values"):
        assert getattr(alone, name).tobytes() == getattr(shared, name).tobytes()


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize(
    "estimator",
    [
        CARTClassifier(),
        CARTRegressor(),
        CARTRegressor.rpart(),
        C45Classifier(),
        ForestRegressor(n_estimators=2, random_state=0),
    ],
)
def test_a_sparse_matrix_gives_the_tree_of_its_dense_form(estimator, kind):
    rng = np.random.default_rng(0)
    X = (
        rng.normal(size=(90, 7)).round(1) * 3 * (rng.random((90, 7)) < [1, 0, 0.1, 0.1, 0.3, 0.3, 0.5])
    ).astype(kind)
    X[X[:, 0] == 0, 0] = 1
    if kind != np.int64:
        X[::9, 4] = np.nan
    y = 1 * (X[:, 0] > 0) + (X[:, 6] != 0) * rng.integers(0, 2, 90)
    expected = estimator.fit(X, y).model_
    assert_one_tree(estimator.fit(sparse.csr_array(X), y).model_, expected)
    assert estimator.model_.schema == expected.schema


def test_a_sparse_matrix_stays_sparse_in_a_fit_of_cart(monkeypatch):
    monkeypatch.setattr(SparseTable, "values", None)
    monkeypatch.setattr(presort.Presort, "values", None)
    X = sparse.csr_array(np.eye(6)[np.arange(60) % 6])
    assert CARTClassifier().fit(X, np.arange(60) % 6).get_n_leaves() == 6

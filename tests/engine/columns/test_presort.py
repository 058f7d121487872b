import numpy as np
import pytest

from gainwood import C50Classifier, CARTClassifier
from gainwood.engine.columns import presort as presort_module
from gainwood.engine.columns.presort import Presort
from gainwood.engine.params import ENTRY_MASK, MISSING_RANK, RANK_SHIFT
from gainwood.engine.pool import WorkerPool

LARGEST = np.finfo(float).max
COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "tied": lambda rng, n: rng.integers(-3, 4, n) / 10,
    "whole": lambda rng, n: rng.integers(-40, 40, n).astype(float),
    "whole and far from 0": lambda rng, n: 2.0**52 + rng.integers(-40, 40, n),
    "whole but for one": lambda rng, n: np.append(rng.integers(0, 9, n - 1), 4 + 2.0**-50),
    "constant": lambda rng, n: np.full(n, 7.0),
    "skewed": lambda rng, n: np.exp(rng.normal(size=n) * 40),
    "one outlier": lambda rng, n: np.append(rng.random(n - 1), 1e300),
    "close pairs": lambda rng, n: rng.integers(0, n, n) + rng.integers(0, 3, n) * 1e-11,
    "huge offset": lambda rng, n: 1e15 + rng.integers(0, 400, n) / 8,
    "neighbouring floats": lambda rng, n: 1 + rng.integers(0, 50, n) * 2.0**-52,
    "signed zeros": lambda rng, n: rng.choice([-0.0, 0.0, -1.0, 1.0], n),
    "only zeros": lambda rng, n: rng.choice([-0.0, 0.0], n),
    "subnormal": lambda rng, n: rng.integers(-20, 20, n) * 5e-324,
    "whole range": lambda rng, n: rng.choice([-LARGEST, -1, 0, 1e-300, LARGEST], n),
    "descending": lambda rng, n: np.append(1e18, -np.arange(n - 1.0)),
}


def assert_sorted(presort, index, column):
    order, known = np.argsort(column, kind="stable"), ~np.isnan(column)
    distinct, inverse = np.unique(column[known], return_inverse=True)
    ranks = np.full(len(column), MISSING_RANK)
    ranks[known] = column[known] if presort.coded[index] else inverse
    lines = presort.arranged(np.ones(len(presort.coded), bool), WorkerPool())
    np.testing.assert_array_equal(presort.ranks[index], np.minimum(ranks, presort.n_values[index]))
    np.testing.assert_array_equal(lines.values[lines.offsets[index] + presort.ranks[index]], column)
    presort.arranged(np.zeros(len(presort.coded), bool), WorkerPool())
    np.testing.assert_array_equal(presort.words[index] & ENTRY_MASK, order)
    np.testing.assert_array_equal(presort.words[index] >> RANK_SHIFT, ranks[order])
    assert presort.has_ties[index] == (presort.coded[index] or len(distinct) < known.sum())
    assert presort.has_missing[index] == (not known.all())


@pytest.fixture(autouse=True, params=["hashed", "sorted"])
def way_to_ranks(request, monkeypatch):
    monkeypatch.setattr(presort_module, "MIN_HASHED_ROWS", 4 if request.param == "hashed" else 1 << 30)


@pytest.mark.parametrize("gaps", [0, 0.3, 1])
@pytest.mark.parametrize("n_rows", [1, 2, 700])
@pytest.mark.parametrize("name", COLUMNS)
def test_the_order_is_a_stable_argsort(name, n_rows, gaps):
    rng = np.random.default_rng(n_rows)
    column = COLUMNS[name](rng, n_rows)
    column[rng.random(n_rows) < gaps] = np.nan
    assert_sorted(Presort(column[:, None], np.array([False]), WorkerPool()), 0, column)


@pytest.mark.parametrize("layout", ["C", "F"])
def test_many_columns_on_threads_with_levels_as_ranks(layout):
    rng = np.random.default_rng(0)
    columns = [rng.choice([0, 2, 5, np.nan], 300), *(make(rng, 300) for make in COLUMNS.values())]
    values = np.array(np.column_stack(columns), order=layout)
    values.flags.writeable = False
    with WorkerPool(3) as pool:
        presort = Presort(values, np.arange(len(columns)) == 0, pool)
    for index, column in enumerate(columns):
        assert_sorted(presort, index, column)


def test_snapping_passes_over_unused_rows():
    presort = Presort(np.array([[5, 1, 3, np.nan, 4, 2] * 5]).T, np.array([False]), WorkerPool())
    below, above = presort.snap(0, np.array([1.0, 3.5]), np.array([1, 1, 0, 1, 0, 1] * 5, bool))
    assert (below.tolist(), above.tolist()) == ([1, 2], [2, 5])


@pytest.mark.slow
@pytest.mark.parametrize(
    "estimator",
    [CARTClassifier(cp_rule="1se", cv=4), C50Classifier(trials=4, early_stopping=False)],
    ids=["folds", "trials"],
)
def test_every_tree_of_a_fit_shares_one_sort(sorts, estimator):
    X = np.random.default_rng(0).normal(size=(200, 4))
    estimator.fit(X, X.sum(axis=1) > 0)
    assert len(sorts) == 1

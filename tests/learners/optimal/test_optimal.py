import itertools

import numpy as np
import pytest
from naive.optimal import least_loss
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import data_of, random_data

from gainwood import GainwoodError, OptimalTreeClassifier
from gainwood.engine.growth.reopening import OpenTree
from gainwood.engine.pool import WorkerPool
from gainwood.learners import CART, Optimal
from gainwood.learners.optimal.solver import Solver
from gainwood.model.storage.file import from_json, to_json


def loss_of(model, data, costs):
    labels = np.searchsorted(model.classes, model.predict(data.table))
    return data.weights @ costs[data.labels, labels]


def small_table(seed, n_rows):
    """Tied numbers with gaps, and three levels, which can only be divided into one and the rest."""
    rng = np.random.default_rng(seed)
    numbers = rng.integers(0, rng.choice([3, 6]), (2, n_rows)).astype(float)
    numbers[rng.random(numbers.shape) < rng.choice([0, 0.2])] = np.nan
    weights = [None, rng.integers(0, 4, n_rows) + np.eye(n_rows)[0], rng.uniform(0.1, 3, n_rows)][seed % 3]
    labels = np.append(rng.integers(0, 3, n_rows - 3), [0, 1, 2])
    return data_of([*numbers, rng.integers(0, 3, n_rows)], [0, 0, 3], labels, weights)


@pytest.mark.parametrize(
    ("seed", "depth"),
    [(seed, 1 + seed % 2) for seed in range(8)]
    + [pytest.param(seed, 2 + seed % 2, marks=pytest.mark.slow) for seed in range(8, 32)],
)
def test_an_optimal_tree_has_the_loss_that_brute_force_finds(seed, depth):
    data, costs, setting = small_table(seed, 24), 1 - np.eye(3), None
    if seed % 4 == 1:
        costs[1] *= 4
        setting = {"c1": 4}
    elif seed % 4 == 2:
        costs[0, 2], costs[2, 1] = 3, 0.25
        setting = {"c0": {"c2": 3}, "c2": {"c1": 0.25}}
    model = data.fit(Optimal(max_depth=depth, costs=setting))
    assert model.findings["proven_optimal"]
    assert model.depth <= depth
    assert loss_of(model, data, costs) == pytest.approx(least_loss(data, depth, costs))
    assert model.findings["training_loss"] == pytest.approx(loss_of(model, data, costs))


def multiplexer(bits, n_address):
    address = bits[:, :n_address] @ 2 ** np.arange(n_address)
    return bits[np.arange(len(bits)), n_address + address]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n_bits", "depth", "rule"),
    [
        (2, 2, lambda bits: bits.sum(axis=1) % 2),
        (3, 3, lambda bits: bits.sum(axis=1) % 2),
        (6, 3, lambda bits: multiplexer(bits, 2)),
        (11, 4, lambda bits: multiplexer(bits, 3)),
    ],
    ids=["xor", "parity", "6-multiplexer", "11-multiplexer"],
)
def test_learns_what_greedy_search_misses(n_bits, depth, rule):
    table = np.array(list(itertools.product([0, 1], repeat=3 + n_bits)))  # the first three are irrelevant
    y = rule(table[:, 3:])
    tree = OptimalTreeClassifier(max_depth=depth).fit(table, y)
    assert tree.proven_optimal_
    assert tree.score(table, y) == 1
    assert not tree.feature_importances_[:3].any()


def test_a_shallower_tree_wins_a_tie():
    X = np.array(list(itertools.product([0, 1], repeat=4)))
    tree = OptimalTreeClassifier(max_depth=3).fit(X, X[:, 2] ^ X[:, 3])
    assert (tree.get_depth(), tree.get_n_leaves()) == (2, 4)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_is_never_worse_than_greedy_and_the_same_on_any_threads(seed):
    data = random_data(seed, 90)
    costs = 1 - np.eye(data.n_classes)
    model = data.fit(Optimal())
    assert loss_of(model, data, costs) <= loss_of(data.fit(CART(max_depth=3)), data, costs) + 1e-9
    assert to_json(data.fit(Optimal(), n_threads=3)) == to_json(model)
    assert str(from_json(to_json(model))) == str(model)


@pytest.mark.slow
@pytest.mark.parametrize("limit", [0, 0.3])
def test_at_the_time_limit_it_gives_its_best_tree_unproven(limit):
    data = random_data(1, 3000, "n" * 12, 4, 0, "unit")
    costs = 1 - np.eye(4)
    model = data.fit(Optimal(max_depth=6, time_limit=limit), n_threads=2)
    assert not model.findings["proven_optimal"]
    assert loss_of(model, data, costs) <= loss_of(data.fit(CART(max_depth=6)), data, costs)


def test_an_optimal_tree_keeps_the_first_split():
    data = small_table(0, 24)
    assert data.fit(Optimal(max_depth=2, first_split="x1")).predictor.tests["feature"][0] == 1


@pytest.mark.parametrize("settings", [{"max_depth": None}, {"max_depth": 11}, {"time_limit": -1}])
def test_bad_settings_of_an_optimal_tree_are_named(settings):
    with pytest.raises(GainwoodError, match=next(iter(settings))):
        Optimal(**settings)


@pytest.mark.slow
@parametrize_with_checks(
    [OptimalTreeClassifier(max_depth=2)],
    expected_failed_checks=lambda _: {
        "check_class_weight_classifiers": "with no least leaf weight, a leaf of only light rows is optimal"
    },
)
def test_an_optimal_tree_passes_scikit_learns_checks(estimator, check):
    check(estimator)


def test_no_view_is_searched_once_the_search_is_stopped():
    data = random_data(0, 60, "n" * 30, 2, 0)
    training_set = Optimal().training_set(data.table, data.target, None, WorkerPool())
    solver = Solver(training_set, 2, WorkerPool())
    search, searched = solver._searches[0], []

    class StoppedAtOnce:
        def __getattr__(self, name):
            return getattr(search, name)

        def search_view(self, view, *rest):
            solver.stop[0] = True
            searched.append(view)
            return search.search_view(view, *rest)

    solver._searches = [StoppedAtOnce()]
    tree = OpenTree(
        data.fit(CART(max_depth=1)).predictor, CART().task(training_set), training_set.class_weights
    )
    tree.cut(0)
    solver.improve(tree, 0, {0: np.arange(60)}, 2)
    assert len(searched) == 1

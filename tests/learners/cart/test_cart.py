"""CART's searches and pruning against their naive twins."""

from dataclasses import replace

import numpy as np
import pytest
from naive import cart as naive
from tables import data_of, random_data

from gainwood import GainwoodError, load
from gainwood.data import Column, Target
from gainwood.learners import CART, RPART
from gainwood.model.predict.routing import Router

NUMBER_CRITERIA = ["squared_error", "absolute_error", "poisson"]


def numbers_of(data):
    """A positive numeric target that follows the classes."""
    return Target(Column("y"), data.labels + np.random.default_rng(0).uniform(0.1, 2, len(data.labels)))


def fit(learner, data, **options):
    target = numbers_of(data) if learner.criterion in NUMBER_CRITERIA else data.target
    return learner.fit(data.table, target, data.weights, **options)


def root_gain(learner, data):
    return fit(replace(learner, max_depth=1), data).predictor.tests["gain"][0]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize(
    ("criterion", "n_classes"),
    [("gini", 2), ("entropy", 2), ("gini", 4), ("entropy", 4), ("squared_error", 3), ("poisson", 3)],
)
def test_the_best_subset_of_levels_is_found(criterion, n_classes, gaps, seed):
    data = random_data(seed, 80, "c", n_classes, gaps, "fractional")
    y = numbers_of(data).values if criterion in NUMBER_CRITERIA else data.labels
    best = naive.best_subset_gain(criterion, data.values[:, 0], y, data.weights)
    assert root_gain(CART(criterion=criterion), data) == pytest.approx(best, abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_the_bounded_search_nearly_always_finds_the_best_subset(criterion):
    shares = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        n_levels, n_classes = rng.integers(13, 17), rng.integers(3, 11)
        x, rates = rng.integers(n_levels, size=500), rng.dirichlet(np.ones(n_classes), n_levels)
        data = data_of([x], [n_levels], rng.multinomial(1, rates[x]).argmax(axis=1))
        best = root_gain(CART(criterion=criterion, max_exhaustive_levels=16), data)
        shares.append(root_gain(CART(criterion=criterion), data) / best)
    assert 0.98 < min(shares) <= max(shares) < 1 + 1e-9
    assert np.isclose(shares, 1).sum() >= 58


def test_ordered_levels_are_only_cut():
    data = data_of([[0, 1, 2] * 4], [3], [0, 1, 0] * 4)
    ordered = replace(data.table.schema, columns=(replace(data.table.schema.columns[0], kind="ordered"),))
    assert data.fit(CART()).n_leaves == 2
    assert CART().fit(replace(data.table, schema=ordered), data.target).n_leaves == 3


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("settings", [{}, {"class_weight": {"c0": 3}, "costs": {"c1": 4}}])
def test_surrogates_and_their_importance_match_the_naive_ones(seed, settings):
    rng = np.random.default_rng(seed)
    noisy = rng.normal(size=60) + rng.normal(size=(7, 60)) * 0.7  # so that every column mimics the others
    columns = [noisy[0], -noisy[1], noisy[2].round(), *(np.digitize(noisy[3:6], [-1, 0, 1]) * 3 % 4)]
    data = data_of(columns, [0, 0, 0, 4, 4, 4], (noisy[6] > 0).astype(int), rng.uniform(0.1, 3, 60))
    data.values[rng.random(data.values.shape) < 0.15] = np.nan
    model = data.fit(
        CART(missing="surrogate", max_depth=1, max_surrogates=3, min_samples_leaf=15, **settings)
    )
    primary, *found = model.predictor.tests
    low = Router(model.predictor).end_nodes(data.values) == 1
    expected = naive.surrogates(data.values, data.n_levels, data.weights, primary["feature"], low)[:3]
    assert expected
    np.testing.assert_allclose(
        [(test["feature"], test["agreement"], test["gain"] / primary["gain"]) for test in found], expected
    )


def test_a_row_follows_a_perfect_surrogate_and_then_the_majority():
    data = data_of([[0] * 4 + [1] * 6, [1] * 4 + [0] * 6], [0, 2], [0] * 4 + [1] * 6)
    rows = replace(data.table, values=np.array([[np.nan, 1], [np.nan, 0], [np.nan, np.nan]]))
    assert data.fit(CART(missing="surrogate")).predict(rows).tolist() == ["c0", "c1", "c1"]
    assert data.fit(CART(missing="surrogate", max_surrogates=0)).predict(rows).tolist() == ["c1"] * 3


def rated(learner, data, target, weights, alpha=None):
    """Grow without pruning, and rate the splits naively. Alpha is by default the learner's."""
    model = replace(learner, cp=None, cp_rule=None).fit(data.table, target, weights)
    tree = model.predictor
    risks = tree.nodes["impurity"] if not target.column.levels else (tree.weights @ losses(model)).min(axis=1)
    return tree, naive.rate(tree, risks, learner.cp * risks[0] if alpha is None else alpha)


def losses(model):
    return 1 - np.eye(len(model.classes)) if model.costs is None else model.costs


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("cp", [0.0, 0.02])
@pytest.mark.parametrize("settings", [{}, {"costs": {"c0": 3}}, {"criterion": "squared_error"}])
def test_complexities_follow_rparts_rule(seed, cp, settings):
    data, learner = random_data(seed, 90, weights="fractional"), CART(cp=cp, min_samples_leaf=2, **settings)
    root = rated(learner, data, numbers_of(data) if learner.criterion else data.target, data.weights)[1]
    model, steps = fit(learner, data), naive.steps(root)
    table, prunings = model.findings["cp_table"], [root.leaves(step) for step in steps]
    np.testing.assert_allclose(table["cp"], steps / root.risk, atol=1e-9)
    assert table["nsplit"] == [len(leaves) - 1 for leaves in prunings]
    risks = [sum(leaf.risk for leaf in leaves) / root.risk for leaves in prunings]
    np.testing.assert_allclose(table["rel_error"], risks, atol=1e-9)
    assert model.n_leaves == len(prunings[-1])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("settings", [{}, {"costs": {"c0": 3}}, {"criterion": "squared_error"}])
def test_the_cp_tables_errors_are_those_of_trees_grown_in_each_fold(seed, settings):
    data, fold_of = random_data(seed, 90, "nt", 3, 0, "fractional"), np.arange(90) % 3
    splits = [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(3)]
    learner = CART(cp=0.01, cp_rule="1se", cv=splits, min_samples_leaf=3, **settings)
    target, w, model = (
        numbers_of(data) if learner.criterion else data.target,
        data.weights,
        fit(learner, data),
    )
    root = rated(learner, data, target, w)[1]
    steps = naive.steps(root)
    prices = [10 * steps[0], *np.sqrt(steps[1:] * steps[:-1])]

    def error(values, y):
        return (
            (y - values[0]) ** 2
            if learner.criterion
            else losses(model)[int(y), (values @ losses(model)).argmin()]
        )

    errors = np.zeros((len(steps), 90))
    for fold, (train, test) in enumerate(splits):
        share = w[train].sum() / w.sum()
        tree, top = rated(learner, data, target, w * (fold_of != fold), learner.cp * root.risk * share)
        for row in test:
            answers = (naive.answer(tree, top, price * share, data.values[row]) for price in prices)
            errors[:, row] = [error(values, target.values[row]) for values in answers]
    xerror, xstd = errors @ w, np.sqrt((errors**2 @ w - (errors @ w) ** 2 / w.sum()) * w[w > 0].mean())
    table, best = model.findings["cp_table"], xerror.round(9).argmin()
    np.testing.assert_allclose([table["xerror"], table["xstd"]], np.array([xerror, xstd]) / root.risk)
    assert model.n_leaves == len(root.leaves(steps[np.argmax(xerror <= xerror[best] + xstd[best])]))
    assert fit(replace(learner, cp_rule="min"), data).n_leaves == len(root.leaves(steps[best]))


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
@pytest.mark.parametrize("settings", [{"max_depth": 5}, RPART])
def test_a_large_offset_changes_no_split(criterion, settings):
    data, learner = (
        random_data(0, 150, "nct", gaps=0.05, weights="unit"),
        CART(criterion=criterion, **settings),
    )
    shifted = 1e9 + np.random.default_rng(1).normal(size=150)
    far, near = (learner.fit(data.table, Target(Column("y"), y)).predictor for y in (shifted, shifted - 1e9))
    assert far.n_leaves > 3
    for field in ("feature", "threshold"):
        np.testing.assert_array_equal(far.tests[field], near.tests[field])
    np.testing.assert_array_equal(far.levels, near.levels)


def test_a_fold_that_cannot_make_the_forced_split_does_not_stop_the_fit():
    data = data_of([[1] + [0] * 11, range(12)], [0, 0], [0] * 6 + [1] * 6)
    model = data.fit(CART(first_split="x0", cp_rule="min", cv=3))
    assert model.predictor.tests["feature"].tolist() == [0, 1]


KINDS = [
    {},
    {"criterion": "entropy", "max_leaf_nodes": 12},
    {"max_features": 2, "random_state": 3},
    {"ccp_alpha": 0.002, "class_weight": "balanced", "first_split": "x1"},
    {"monotonic_cst": {"x0": 1}, "costs": {"c0": 3}},
    {**RPART, "cp": 0.001},
    {**RPART, "cp_rule": "min", "cv": 3, "costs": {"c1": 2}, "first_split": 2},
    *({"criterion": criterion} for criterion in NUMBER_CRITERIA),
    *({"criterion": criterion, **RPART, "cp_rule": "1se", "cv": 2} for criterion in NUMBER_CRITERIA),
    {"criterion": "squared_error", "monotonic_cst": {"x2": -1}},
]


@pytest.mark.slow
@pytest.mark.parametrize("settings", KINDS, ids=str)
def test_any_number_of_threads_gives_the_same_model(settings, tmp_path):
    data = random_data(5, 9000, "nctnct", 2 if "monotonic_cst" in settings else 4, 0.05, "fractional")
    for n_threads in (1, 2, 5):
        fit(CART(**settings), data, n_threads=n_threads).save(tmp_path / f"{n_threads}.json")
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize("seed", [0, 1, 3])
@pytest.mark.parametrize("settings", KINDS, ids=str)
def test_every_kind_of_model_survives_saving(settings, seed, tmp_path):
    data = random_data(seed, 70, "nct", 2, 0.2)
    model, rows = fit(CART(**settings), data), data.shuffled_cells(seed)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert (str(loaded), loaded.findings, loaded.settings) == (str(model), model.findings, model.settings)
    np.testing.assert_array_equal(loaded.predict(rows), model.predict(rows))
    np.testing.assert_array_equal(loaded.predictor.values, model.predictor.values)
    np.testing.assert_array_equal(loaded.importances, model.importances)


@pytest.mark.parametrize(
    "settings",
    [
        {"criterion": "twoing"},
        {"splitter": "random"},
        {"min_samples_split": 1},
        {"min_samples_leaf": 1.5},
        {"max_features": "half"},
        {"max_leaf_nodes": 1},
        {"cp": -1},
        {"ccp_alpha": 0.1, "cp": 0.1},
        {"cv": 1, "cp_rule": "min"},
        {"cv": [([0, 99], [1])], "cp_rule": "min"},
        {"cv": [0, 1, 0, 1], "cp_rule": "min"},
        {"monotonic_cst": [1]},
        {"monotonic_cst": [0, 1]},
        {"max_exhaustive_levels": 40},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(GainwoodError, match=next(iter(settings))):
        random_data(0, 20, "nc", 2).fit(CART(**settings))


@pytest.mark.slow
@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
@pytest.mark.parametrize("weight", [0.005, 1043.7])
def test_the_scale_of_fractional_weights_does_not_move_the_pruning(criterion, weight):
    data, learner = random_data(3, 1000, "nnc", 2, 0), CART(criterion=criterion, cp_rule="1se")
    plain, scaled = (fit(learner, replace(data, weights=np.full(1000, each))) for each in (1.0, weight))
    assert scaled.n_leaves == plain.n_leaves > 1
    assert scaled.findings["cp_table"]["xstd"][0] == pytest.approx(plain.findings["cp_table"]["xstd"][0])


def test_surrogates_are_refused_where_they_could_break_a_monotonic_constraint():
    data = random_data(0, 40, "nn", 2, 0.2)
    with pytest.raises(GainwoodError, match="monotonic_cst: use missing='learn'"):
        fit(CART(missing="surrogate", monotonic_cst=[1, 0]), data)
    assert fit(CART(missing="surrogate", monotonic_cst=[0, 0]), data).n_leaves > 1

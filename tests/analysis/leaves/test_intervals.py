"""A leaf's interval holds the truth about as often as it says, whichever rows it is made from."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from everyone import CLASSIFIERS
from scipy import sparse, stats

import gainwood as gw

SINGLE = {name: make for name, make in CLASSIFIERS.items() if name not in ("boosted", "forest")} | {
    "soft": lambda: gw.C50Classifier(soft_thresholds=True),
    "costly": lambda: gw.CARTClassifier(max_depth=3, costs={1: 3}, class_weight="balanced"),
    "projected": lambda: gw.CARTClassifier(max_depth=3, projection="pca"),
    "number": lambda: gw.CARTRegressor(max_depth=3, min_samples_leaf=5),
    "medians": lambda: gw.CARTRegressor(max_depth=2, min_samples_leaf=5, criterion="absolute_error"),
    "rising": lambda: gw.CARTRegressor(max_depth=2, min_samples_leaf=5, monotonic_cst={"a": 1}),
    "auto number": lambda: gw.AutoTreeRegressor(cv=2, max_leaves=3),
}
every_single_model = pytest.mark.parametrize("make", SINGLE.values(), ids=SINGLE)


def population(seed, n_rows, strength=1.0, is_number=False):
    """Two useful columns, three of noise and a category of noise."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 5)), columns=list("abcde"))
    X["f"] = pd.Categorical.from_codes(rng.integers(8, size=n_rows), list("stuvwxyz"))
    score = strength * (X.a + X.b / 2).to_numpy() + rng.logistic(size=n_rows)
    return X, score if is_number else (score > 1).astype(int)


def figures(table):
    """Each leaf's low end, figure and high end, by its number."""
    name = "mean" if table.positive is None else "rate"
    leaves = table.to_arrow().to_pandas().set_index("node").sort_index()
    return leaves[[f"{name}_low", name, f"{name}_high"]].set_axis(["low", "own", "high"], axis=1)


@pytest.mark.slow
@pytest.mark.parametrize("n_rows", [300, 2000])
@pytest.mark.parametrize(
    ("estimator", "strength"),
    [
        (gw.CARTClassifier(max_leaf_nodes=8), 0),
        (gw.CARTClassifier(max_leaf_nodes=8), 1),
        (gw.CARTRegressor(max_leaf_nodes=8), 0),
        (gw.CARTRegressor(max_leaf_nodes=8), 1),
        (gw.AutoTreeClassifier(max_leaves=8, cv=2), 2),
        (gw.AutoTreeRegressor(max_leaves=8, cv=2), 2),
        (gw.C45Classifier(min_cases=10), 1),
        (gw.C50Classifier(rules=True), 1),
    ],
    ids=str,
)
def test_intervals_from_training_rows_hold_the_figures_of_other_rows(estimator, strength, n_rows):
    is_number = isinstance(estimator, gw.CARTRegressor | gw.AutoTreeRegressor)
    others = population(1000, 30_000, strength, is_number)
    held = []
    seed = 0
    while len(held) < 100:
        estimator.fit(*population(seed, n_rows, strength, is_number))
        trained = figures(gw.leaf_table(estimator))
        truth = figures(gw.leaf_table(estimator, *others)).own
        known = trained.assign(truth=truth).dropna()
        held += known.truth.between(known.low, known.high).tolist()
        assert known.own.between(known.low, known.high).all()
        seed += 1
    assert np.mean(held) >= 0.9


def widths_over_wilsons(tree):
    leaves = gw.leaf_table(tree).to_dict()["leaves"]
    plain = (stats.binomtest(leaf["events"], leaf["rows"]).proportion_ci(method="wilson") for leaf in leaves)
    return [
        (leaf["rate_high"] - leaf["rate_low"]) / (ends.high - ends.low)
        for leaf, ends in zip(leaves, plain, strict=True)
    ]


def test_an_interval_widens_only_with_the_tests_that_were_tried():
    X, y = population(0, 2000)
    X = X.assign(flag=(X.a > 0).astype(int))
    stump = gw.CARTClassifier(max_depth=1)
    assert widths_over_wilsons(stump.fit(X[["flag"]], y)) == pytest.approx([1, 1])
    one_column = widths_over_wilsons(stump.fit(X[["a"]], y))
    all_columns = widths_over_wilsons(stump.fit(X.drop(columns="flag"), y))
    assert 1 < np.mean(one_column) < np.mean(all_columns) < 1.25
    assert widths_over_wilsons(stump.set_params(first_split="flag").fit(X, y)) == pytest.approx([1, 1])


@pytest.mark.slow
@every_single_model
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_training_table_gives_the_intervals_of_the_model_alone(make, is_weighted, tmp_path):
    X, y = population(0, 200, 3)
    weights = np.random.default_rng(0).lognormal(size=len(y)) if is_weighted else None
    make().fit(X, y, sample_weight=weights).model_.save(tmp_path / "model.json")
    model = gw.load(tmp_path / "model.json")
    order = np.random.default_rng(1).permutation(len(y))
    given = gw.leaf_table(
        model, X.iloc[order], y[order], sample_weight=weights[order] if is_weighted else None
    )
    assert given.heading.endswith("on the training rows")
    alone = figures(gw.leaf_table(model))
    assert alone.low.notna().any()
    if not model.settings.get("soft_thresholds"):  # under which `apply` can take the other side
        pd.testing.assert_frame_equal(figures(given), alone, atol=1e-6)


@pytest.mark.slow
@every_single_model
def test_the_training_table_is_told_from_others_of_its_size(make):
    X, y = population(0, 400, 3)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    fitted = make().fit(X, y)
    assert gw.leaf_table(fitted, X, y).heading.endswith("on the training rows")
    assert gw.leaf_table(fitted, X).heading.endswith("on the training rows")
    assert gw.leaf_table(fitted, population(1, 400)[0], y).heading.endswith("on 400 new rows")
    assert gw.leaf_table(fitted, X, 1 - y).heading.endswith("on 400 new rows")


@pytest.mark.slow
@pytest.mark.parametrize(
    "scale", [np.asarray, lambda weights: np.ceil(weights * 500)], ids=["parts", "whole"]
)
def test_intervals_under_skewed_survey_weights_hold_the_true_rate(scale):
    rng = np.random.default_rng(0)
    X, rates = np.repeat([[0], [1]], 300, axis=0), np.array([0.2, 0.6])
    held = []
    for _ in range(150):
        y = rng.random(600) < rates[X[:, 0]]
        tree = gw.CARTClassifier().fit(X, y, sample_weight=scale(rng.lognormal(0, 1.5, 600)))
        leaves = figures(gw.leaf_table(tree, positive=True))
        held += ((leaves.low <= rates) & (rates <= leaves.high)).tolist()
    assert 0.92 <= np.mean(held) <= 0.99


def test_small_whole_weights_count_as_rows_with_or_without_the_table():
    X, y, weights = np.zeros((5, 1)), [100, 110, 120, 130, 400], [1, 1, 1, 1, 30]
    tree = gw.CARTRegressor().fit(X, y, sample_weight=weights)
    repeated = np.repeat(y, weights)
    expected = [repeated.std(ddof=1), *stats.t.interval(0.95, 33, repeated.mean(), stats.sem(repeated))]
    assert expected[0] == pytest.approx(93, abs=0.5)
    other = gw.CARTRegressor().fit(X[:3], y[:3])
    for table in (
        gw.leaf_table(tree),
        *(gw.leaf_table(each, X, y, sample_weight=weights) for each in (tree, other)),
    ):
        (leaf,) = table.to_dict()["leaves"]
        assert [leaf["std"], leaf["mean_low"], leaf["mean_high"]] == pytest.approx(expected)


def test_one_heavy_survey_weight_does_not_blow_up_an_interval():
    tree = gw.CARTRegressor().fit(np.zeros((5, 1)), [100, 110, 120, 130, 400], [1.5, 1, 1, 1, 30])
    leaf = figures(gw.leaf_table(tree)).iloc[0]
    assert 300 < leaf.high - leaf.own < 3000


def test_only_a_fit_that_needs_them_records_its_rows_worth():
    X, y = population(0, 100)
    for weights in (None, np.full(100, 0.25)):
        findings = gw.CARTClassifier().fit(X, y, sample_weight=weights).model_.findings
        assert not {"design_effects", "means", "variances"} & set(findings["training"])


def test_a_sparse_table_and_an_edit_record_the_same_worth():
    X, y = population(0, 100)
    X, weights = X.drop(columns="f").to_numpy(), np.random.default_rng(0).lognormal(size=100)
    dense, other = (gw.CARTClassifier(max_depth=2).fit(each, y, weights) for each in (X, sparse.csr_array(X)))
    for model in (other, gw.edit(dense, X, y, sample_weight=weights).model):
        pd.testing.assert_frame_equal(figures(gw.leaf_table(model)), figures(gw.leaf_table(dense)))


@pytest.mark.parametrize("name", ["cart", "rules", "number"])
def test_a_weighted_model_that_does_not_record_its_rows_worth_gives_no_interval(name):
    X, y = population(0, 100, 3)
    weights = np.random.default_rng(0).lognormal(size=100)
    model = replace(SINGLE[name]().fit(X, y, sample_weight=weights).model_, findings={"training": {}})
    table = gw.leaf_table(model)
    assert figures(table).low.isna().all()
    assert "give rows with their targets" in table.notes[-1]
    assert figures(gw.leaf_table(model, X, y, sample_weight=weights)).low.notna().any()

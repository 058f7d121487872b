"""The automatic tree is one that a person can read and defend."""

import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold

import gainwood
from gainwood import AutoTreeClassifier, AutoTreeRegressor, GainwoodError, GainwoodWarning
from gainwood.learners.auto.smoothing import tempered
from gainwood.model.predict.predictor import cheapest_class

pytestmark = pytest.mark.slow

LOANS = Path(__file__).parents[3] / "examples" / "loans.csv"


def noise(seed, n_rows):
    """An estimator and a table with nothing to find: classes for an even seed, and otherwise a number."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 7))).add_prefix("x")
    X["kind"] = rng.choice(list("abcdef"), n_rows)
    if seed % 2:
        return AutoTreeRegressor(), X, rng.normal(size=n_rows)
    return AutoTreeClassifier(), X, rng.choice(["p", "q", "r"][: 2 + seed % 4 // 2], n_rows)


def customers(seed=0):
    """120 customers of 8 rows. Three columns are a customer's own, and the class is random."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(120), 8)
    X = np.column_stack([rng.normal(size=(120, 3))[who], rng.normal(size=960)])
    return X, rng.integers(2, size=120)[who], who


def leaves_of(nodes):
    return [node for node in nodes if not node.children]


def test_few_of_200_tables_of_noise_get_a_split():
    sizes = [100, 150, 200, 300] * 48 + [1000, 1000, 1000, 2000, 2000, 2000, 5000, 5000]
    n_split = 0
    for seed, n_rows in enumerate(sizes):
        estimator, X, y = noise(seed // 4 + seed, n_rows)
        n_split += estimator.fit(X, y).get_n_leaves() > 1
    assert n_split <= 10


@pytest.mark.parametrize("seed", [0, 1])
def test_a_single_leaf_says_that_nothing_predicts_the_target(seed):
    estimator, X, y = noise(seed, 300)
    with pytest.warns(GainwoodWarning, match="single leaf.*nothing predicts 'target'"):
        estimator.fit(X, y)
    assert "forest" not in estimator.model_.findings and "larger" not in estimator.model_.findings


def test_survey_weights_are_no_evidence():
    n_split = 0
    for seed in range(10):
        estimator, X, y = noise(seed, 300)
        weights = np.random.default_rng(seed).integers(500, 1500, 300)
        n_split += estimator.fit(X, y, weights).get_n_leaves() > 1
    assert n_split <= 1


def test_a_table_of_stated_counts_gets_the_tree_of_its_cases():
    cells = list(product(range(2), range(2), ["no", "yes"]))
    counts = [900, 100, 600, 400, 300, 700, 50, 950]
    X = np.array([cell[:2] for cell in cells])
    fitted = AutoTreeClassifier(weights_are="counts").fit(X, [cell[2] for cell in cells], counts)
    assert fitted.predict_proba(X[::2])[:, 1] == pytest.approx([0.1, 0.4, 0.7, 0.95], abs=0.005)


def test_the_default_stops_at_32_leaves_and_says_what_more_would_gain():
    X = np.random.default_rng(0).random((4000, 2))
    y = np.sin(14 * X[:, 0]) * np.cos(11 * X[:, 1]) + X[:, 0]
    fitted = AutoTreeRegressor().fit(X, y)
    findings = fitted.model_.findings
    assert 24 < fitted.get_n_leaves() <= 32
    assert findings["larger"]["r2"] > findings["tried"][findings["chosen"]]["r2"] + 0.1
    larger = AutoTreeRegressor(max_leaves=findings["larger"]["max_leaves"]).fit(X, y)
    assert larger.get_n_leaves() > 100
    assert larger.score(X, y) > findings["larger"]["r2"]


def test_a_forest_that_does_no_better_is_not_offered():
    rng = np.random.default_rng(0)
    X = rng.random((1000, 6))
    y = (X[:, 0] > 0.5) + rng.normal(size=1000)
    assert "forest" not in AutoTreeRegressor().fit(X, y).model_.findings


@pytest.mark.parametrize("settings", [{}, {"max_leaves": 200}, {"costs": {"bad": 5}, "max_leaves": 64}])
def test_no_leaf_of_the_loans_decides_against_its_own_rows(settings):
    table = gainwood.read_table(LOANS, ignore=["applicant"])
    model = AutoTreeClassifier(**settings).fit(table.drop("status"), table["status"]).model_
    tree = model.predictor
    costs = 1 - np.eye(2) if model.costs is None else model.costs
    own_costs = tree.counts @ costs
    decisions = cheapest_class(tree.values, model.costs)
    assert own_costs[np.arange(len(decisions)), decisions] == pytest.approx(own_costs.min(axis=1))
    is_pure = (tree.counts.min(axis=1) == 0) & (tree.counts.sum(axis=1) >= 8)
    assert (tree.values[is_pure].max(axis=1) >= 0.75).all()


@pytest.mark.parametrize("seed", range(5))
def test_tempering_never_changes_a_decision(seed):
    rng = np.random.default_rng(seed)
    weights = rng.integers(4, size=(500, 3)) * rng.random((500, 1)) * [3, 1, 1] + [1e-3, 0, 2e-3]
    costs = rng.random((3, 3)) * (1 - np.eye(3)) if seed % 2 else None
    rates = tempered(weights, np.ones(500, bool), costs)
    assert (cheapest_class(rates, costs) == cheapest_class(weights, costs)).all()
    assert rates.min() > 0 and rates.sum(axis=1) == pytest.approx(1)


def test_a_regression_leaf_answers_its_mean_and_holds_three_rows():
    rng = np.random.default_rng(0)
    X = rng.random((32, 3))
    y = np.exp(4 * X[:, 0]) + rng.normal(size=32)
    fitted = AutoTreeRegressor().fit(X, y)
    by_leaf = pd.Series(y).groupby(fitted.apply(X))
    assert fitted.get_n_leaves() > 1 and by_leaf.size().min() >= 3
    assert fitted.predict(X) == pytest.approx(by_leaf.transform("mean").to_numpy())


@pytest.mark.parametrize("wild", [99999, -1e12])
def test_one_wild_target_hides_no_split_and_is_named(wild):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(100 * rng.random((600, 3)), columns=list("abc"))
    y = np.where(X["a"] > 50, 200, 100) + rng.normal(0, 10, 600)
    y[41] = wild
    with pytest.warns(GainwoodWarning, match="in row 42, far beyond"):
        fitted = AutoTreeRegressor().fit(X, y)
    assert fitted.get_n_leaves() == 2 and fitted.feature_importances_.tolist() == [1, 0, 0]
    assert fitted.predict(X).mean() == pytest.approx(y.mean())


def test_a_skewed_target_with_many_zeros_is_not_clipped():
    rng = np.random.default_rng(0)
    X = rng.random((2000, 2))
    y = (rng.random(2000) < 0.2 * (X[:, 0] > 0.9)) * rng.gamma(4, 1000, 2000)
    with warnings.catch_warnings(action="error"):
        AutoTreeRegressor().fit(X, y)


def test_groups_keep_the_tree_from_learning_customers_by_heart():
    X, y, who = customers()
    assert AutoTreeClassifier().fit(X, y).get_n_leaves() > 20
    assert AutoTreeClassifier().fit(X, y, groups=who).get_n_leaves() <= 2
    assert AutoTreeClassifier(cv=GroupKFold(4)).fit(X, y, groups=who).get_n_leaves() <= 2


def test_times_keep_the_tree_from_learning_days_by_heart():
    X, y, day = customers(1)
    fitted = AutoTreeClassifier().fit(X, y, time=pd.Series(day, name="day"))
    assert fitted.get_n_leaves() <= 3 and fitted.model_.roles.time == "day"


@pytest.mark.parametrize("key", ["groups", "time"])
def test_evaluate_and_report_pass_their_keys_to_the_folds_that_choose_the_size(key):
    X, y, who = customers()
    assert gainwood.evaluate(AutoTreeClassifier(), X, y, cv=3, **{key: who}).n_leaves < 4
    assert "tree of 1 leaf" in gainwood.report(AutoTreeClassifier(), X, y, cv=None, **{key: who})


def test_the_editor_grows_by_the_groups_that_the_model_remembers():
    X, y, who = customers()
    frame = pd.DataFrame(X).add_prefix("x").assign(customer=who)
    fitted = AutoTreeClassifier().fit(frame.drop(columns="customer"), y, groups=frame["customer"])
    editor = gainwood.edit(fitted, frame, y)
    editor.grow(0)
    assert editor.model.n_leaves <= 2


@pytest.mark.parametrize(
    ("settings", "keys", "message"),
    [
        ({}, {"groups": np.arange(5)}, "groups has 5 values for 960 rows"),
        ({}, {"groups": "customer"}, "groups needs a value for each row"),
        ({}, {"groups": np.zeros(960)}, "all the rows are of one group"),
        ({}, {"time": ["early", "late"] * 480}, "text with no order"),
        ({}, {"groups": np.arange(960), "time": np.arange(960)}, "groups cannot be used with time"),
        ({"cv": KFold(3)}, {"time": np.arange(960)}, "cv must be a number"),
        ({"cv": KFold(7)}, {"groups": np.arange(960) // 8}, "separate the rows of a group"),
    ],
)
def test_keys_that_cannot_make_folds_are_refused(settings, keys, message):
    with pytest.raises(GainwoodError, match=message):
        AutoTreeClassifier(**settings).fit(*customers()[:2], **keys)


def test_groups_in_another_order_than_the_rows_get_a_warning():
    X, y, who = customers()
    shuffled = pd.Series(who).sample(frac=1, random_state=0)
    with pytest.warns(GainwoodWarning, match="groups"):
        AutoTreeClassifier(max_leaves=2).fit(pd.DataFrame(X), y, groups=shuffled)
    with pytest.warns(GainwoodWarning, match="groups"):
        gainwood.evaluate(gainwood.CARTClassifier(max_depth=1), pd.DataFrame(X), y, groups=shuffled)


@pytest.mark.parametrize("max_leaves", [None, 64])
def test_no_test_lists_tickets_that_a_few_rows_share(max_leaves):
    rng = np.random.default_rng(0)
    ticket = np.repeat(np.arange(450), rng.integers(1, 4, 450))
    X = pd.DataFrame({"fare": rng.random(len(ticket)), "ticket": [f"T{each}" for each in ticket]})
    y = 2 * X["fare"] + rng.normal(size=450)[ticket] > 1
    fitted = AutoTreeClassifier(max_leaves=max_leaves).fit(X, y)
    assert fitted.feature_importances_.tolist() == [1, 0]


def test_common_levels_are_still_tested_among_many_rare_ones():
    job = ["nurse"] * 200 + ["clerk"] * 200 + [f"job {number}" for number in range(200)]
    model = AutoTreeClassifier().fit(pd.DataFrame({"job": job}), [each == "nurse" for each in job]).model_
    assert "job = nurse -> True (200 of 200" in str(model)


def test_leaves_in_the_wrong_order_are_pooled_and_the_others_keep_their_rates():
    X = pd.DataFrame({"a": np.repeat([1, 2, 3], [699, 30, 400])})
    y = np.repeat([1, 0, 1, 0, 1, 0], [83, 616, 5, 25, 20, 380])
    editor = gainwood.edit(AutoTreeClassifier(monotonic_cst=[-1]), X, y)
    editor.split(0, "a", 2.5)
    editor.split(1, "a", 1.5)
    rates = editor.model.predict_proba(pd.DataFrame({"a": [1, 2, 3]}))[:, 1]
    assert rates[0] == rates[1]
    assert rates == pytest.approx([0.121, 0.121, 0.05], abs=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_pooling_makes_any_tree_monotonic_and_leaves_the_mean(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(6, size=(600, 3)).astype(float), columns=list("abc"))
    X = X.assign(d=rng.choice(list("pqrs"), 600)).mask(rng.random((600, 4)) < 0.05)
    y = rng.normal(size=600) + 0.2 * X["a"].fillna(0)
    editor = gainwood.edit(AutoTreeRegressor(monotonic_cst=[1, -1, 0, 0]), X, y)
    for _ in range(25):
        leaf = max(leaves_of(editor.nodes.values()), key=lambda node: node.rows)
        with warnings.catch_warnings(action="ignore"):
            for column in rng.permutation(list("abcd")):
                try:
                    editor.split(leaf.number, str(column))
                    break
                except GainwoodError:
                    continue
    assert editor.model.n_leaves > 15
    answers = editor.model.predict(X)
    assert answers.mean() == pytest.approx(y.mean())
    assert (editor.model.predict(X.assign(a=X["a"] + 1)) >= answers - 1e-12).all()
    assert (editor.model.predict(X.assign(b=X["b"] + 1)) <= answers + 1e-12).all()

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import data_of, random_data

import gainwood
from gainwood import AutoTreeClassifier, AutoTreeRegressor, GainwoodError
from gainwood.engine.pool import WorkerPool
from gainwood.learners import Auto
from gainwood.learners.auto import learner
from gainwood.model.storage.file import to_json

pytestmark = pytest.mark.slow


def loans(n_rows, seed=0):
    """The rate of "bad" is 0.3 above 0.5 in the first column, and 0.05 below. The second is noise."""
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 2))
    return X, np.where(rng.random(n_rows) < np.where(X[:, 0] > 0.5, 0.3, 0.05), "bad", "good")


def random_draws(_):
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": "a forest draws rows"
        for kind in ("dense", "sparse")
    }


@parametrize_with_checks(
    [AutoTreeClassifier(max_leaves=4, cv=2), AutoTreeRegressor(max_leaves=8, cv=2)],
    expected_failed_checks=random_draws,
)
def test_the_automatic_tree_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(12))
def test_the_tree_keeps_to_its_limits_and_counts_the_real_rows(seed):
    data, most, least = random_data(seed, 240), 3 + seed, (1, 12, 0.1)[seed % 3]
    model = data.fit(Auto(max_leaves=most, max_depth=3, min_samples_leaf=least, cv=2))
    tree, used = model.predictor, data.weights > 0
    ends = model.answers.router.end_nodes(data.values[used])
    leaves = np.flatnonzero(tree.nodes["n_children"] == 0)
    assert model.n_leaves <= most and model.depth <= 3
    assert set(ends) == set(leaves)  # so no row is shared, and no leaf is empty
    for leaf in leaves:
        assert (
            tree.counts[leaf].tolist()
            == np.bincount(data.labels[used][ends == leaf], None, data.n_classes).tolist()
        )
    assert tree.counts[leaves].sum(axis=1).min() >= (least if least >= 1 else least * used.sum())


def test_a_forced_column_is_at_the_root():
    rng = np.random.default_rng(0)
    level, number = rng.integers(6, size=150), rng.random(150)
    data = data_of([number, level], [0, 6], (number > 0.5).astype(int))
    tree = data.fit(Auto(max_leaves=4, first_split="x1", cv=3)).predictor
    assert tree.tests["feature"][tree.nodes["first_test"][0]] == 1
    assert tree.n_leaves == 4


@pytest.mark.parametrize("max_leaves", [None, 8])
def test_noise_gives_an_unsure_tree(max_leaves):
    rng = np.random.default_rng(0)
    X = rng.random((300, 3))
    fitted = AutoTreeClassifier(max_leaves=max_leaves).fit(X, rng.integers(2, size=300))
    assert np.abs(fitted.predict_proba(X) - 0.5).mean() < 0.08


def test_xor_is_found_among_irrelevant_columns():
    X = np.random.default_rng(0).integers(2, size=(200, 10))
    y = X[:, 3] ^ X[:, 7]
    assert AutoTreeClassifier(max_leaves=4, cv=3).fit(X, y).score(X, y) == 1


def test_the_search_passes_over_a_root_that_only_gains_at_once():
    X = np.random.default_rng(0).integers(2, size=(400, 3))
    y = X[:, 1] ^ X[:, 2]
    X[:60, 0] = y[:60]
    assert gainwood.CARTClassifier(max_leaf_nodes=4).fit(X, y).score(X, y) < 0.9
    steps = gainwood.working(AutoTreeClassifier(), X, y)
    assert steps.model.n_leaves == 4 and (steps.model.predict(X) == y).all()
    passed_over, *others = steps.nodes[0].candidates
    assert passed_over.gain > steps.nodes[0].winner.gain and steps.nodes[0].winner in others
    assert "the search found a better whole tree" in passed_over.reason


@pytest.mark.parametrize("seed", range(4))
def test_the_working_is_of_the_fitted_tree_and_its_sums_add_up(seed):
    data = random_data(seed, 200, gaps=0.1, weights="unit")
    estimator = AutoTreeClassifier(max_leaves=6, cv=2, first_split=0)  # so that there is a split
    steps = gainwood.working(estimator, data.table, data.labels)
    assert len(steps.nodes) == len(steps.model.predictor.nodes) > 1
    for node in steps.nodes:
        for candidate in filter(lambda each: each.branches, node.candidates):
            assert candidate.gain == pytest.approx(
                candidate.impurity_before - candidate.impurity_after, abs=1e-9
            )
        if node.children:
            sizes = [steps.nodes[child].rows for child in node.children]
            assert [branch.weight for branch in node.winner.branches] == sizes


def test_only_decisions_drop_a_difference_in_rates_that_changes_no_label():
    X, y = loans(1500)
    sizes = {
        objective: AutoTreeClassifier(objective=objective).fit(X, y).get_n_leaves()
        for objective in ("auto", "probabilities", "decisions")
    }
    assert sizes == {"auto": 2, "probabilities": 2, "decisions": 1}


def test_costs_move_the_decisions_and_leave_the_probabilities_true():
    X, y = loans(1500)
    fitted = AutoTreeClassifier(max_leaves=6, costs={"bad": 5}, cv=3).fit(X, y)
    rows = [[0.25, 0.5], [0.75, 0.5]]
    assert fitted.predict(rows).tolist() == ["good", "bad"]
    assert fitted.predict_proba(rows)[:, 0] == pytest.approx([0.05, 0.3], abs=0.05)
    assert fitted.predict_proba(X)[:, 0].mean() == pytest.approx(np.mean(y == "bad"), abs=0.01)


def test_balanced_classes_raise_recall():
    X, y = loans(600)
    plain, balanced = (AutoTreeClassifier(class_weight=how, cv=3).fit(X, y) for how in (None, "balanced"))
    assert balanced.score(X[y == "bad"], y[y == "bad"]) > plain.score(X[y == "bad"], y[y == "bad"]) + 0.4


@pytest.mark.parametrize("seed", range(6))
def test_a_monotonic_column_moves_the_answer_one_way(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((400, 3))
    y = np.sin(9 * X[:, 0]) + 2 * X[:, 0] - X[:, 1] + X[:, 2] + rng.normal(size=400) / 3
    X[rng.random(X.shape) < 0.05] = np.nan
    settings = {"monotonic_cst": [1, -1, 0], "max_leaves": (12, 60)[seed % 3 == 0], "cv": 2}
    if seed % 2:
        answer = AutoTreeRegressor(**settings).fit(X, y).predict
    else:
        fitted = AutoTreeClassifier(**settings).fit(X, y > 1)
        answer = lambda rows: fitted.predict_proba(rows)[:, 1]  # noqa: E731
    changes = np.array([answer(X + step) - answer(X) for step in ([0.1, 0, 0], [0, -0.1, 0])])
    assert changes.min() >= 0 and changes.max() > 0


@pytest.mark.parametrize(
    ("low", "high", "printed"),
    [
        ([3.17, 23.47], [26.1, 90.0], "x <= 25"),
        ([0.0112, 0.0187], [0.0213, 0.05], "x <= 0.02"),
        ([-5300.0, -4100.0], [-2900.0, 0.0], "x <= -4000"),
        (
            pd.to_datetime(["2024-01-03 08:15", "2024-03-01 09:30"]),
            pd.to_datetime(["2024-03-02 17:00"] * 2),
            "x <= 2024-03-02",
        ),
    ],
)
def test_a_threshold_is_the_roundest_that_parts_the_same_rows(low, high, printed):
    X = pd.DataFrame({"x": [*low, *high] * 10})
    assert f"{printed} -> a" in str(AutoTreeClassifier().fit(X, list("aabb") * 10).model_)


def test_gaps_that_tell_the_class_get_a_test_of_their_own():
    X = np.random.default_rng(0).random((200, 1))
    X[::3] = np.nan
    text = str(AutoTreeClassifier().fit(X, np.isnan(X[:, 0])).model_)
    assert "x0 is not missing -> False" in text and "x0 is missing -> True" in text


def test_a_column_of_random_levels_is_not_used():
    X, y = loans(1000)
    X = pd.DataFrame(X).assign(shop=np.random.default_rng(1).integers(250, size=1000).astype(str))
    X.columns = ["income", "noise", "shop"]
    assert AutoTreeClassifier(max_leaves=8).fit(X, y).feature_importances_[2] == 0


def test_many_classes_get_a_leaf_each():
    y = np.arange(700) % 70
    fitted = AutoTreeClassifier(cv=2).fit(y[:, None], y)
    assert fitted.score(y[:, None], y) == 1


def test_a_number_gets_the_leaves_that_it_needs():
    rng = np.random.default_rng(0)
    X = rng.random((900, 4))
    fitted = AutoTreeRegressor().fit(
        X, 1e6 + 5 * (X[:, 0] > 0.3) + 3 * (X[:, 1] > 0.6) + rng.normal(size=900)
    )
    assert fitted.get_n_leaves() == 4
    assert fitted.predict([[0.1, 0.1, 0, 0], [0.9, 0.9, 0, 0]]) - 1e6 == pytest.approx([0, 8], abs=0.3)


def test_the_reported_figures_are_those_of_the_same_tree_fitted_without_the_test_rows():
    data = random_data(4, 300, kinds="cct", n_classes=3, gaps=0.1, weights="whole")
    data = replace(data, values=data.values.round())  # so that rounding a threshold moves no test row
    train, test, costs = np.arange(200), data.take(np.arange(200, 300)), {"c1": 3}
    reported = data.fit(Auto(max_leaves=2, cv=[(train, np.arange(200, 300))], costs=costs)).findings["tried"][
        1
    ]
    model = replace(data, weights=data.weights * (np.arange(300) < 200)).fit(Auto(max_leaves=2, costs=costs))
    labels = np.searchsorted(model.classes, model.predict(test.table))
    of_truth = model.predict_proba(test.table)[np.arange(100), test.labels]
    assert reported["cost"] == pytest.approx(
        np.average(model.costs[test.labels, labels], weights=test.weights)
    )
    assert reported["cross_entropy"] == pytest.approx(-np.average(np.log(of_truth), weights=test.weights))


def test_a_leaf_counts_more_rows_at_the_overall_rates_the_less_the_tree_explains():
    X = np.repeat([[0], [1]], [30, 70], axis=0)
    y = np.repeat(["a", "b", "a", "b"], [27, 3, 7, 63])
    rates = AutoTreeClassifier().fit(X, y).predict_proba([[0], [1]])[:, 0]
    added = 1 + 4 * 0.9 * 0.1 / (0.34 * 0.66)
    assert rates == pytest.approx([(27 + added * 0.34) / (30 + added), (7 + added * 0.34) / (70 + added)])
    assert AutoTreeClassifier().fit(X, X[:, 0] == 0).predict_proba([[0]])[0, 1] == pytest.approx(30.3 / 31)


def test_a_saved_model_is_the_same_and_so_is_one_from_more_threads(tmp_path):
    data = random_data(6, 200, gaps=0.1)
    model = data.fit(Auto(cv=3))
    model.save(tmp_path / "model.json")
    for other in (gainwood.load(tmp_path / "model.json"), data.fit(Auto(cv=3), n_threads=3)):
        assert to_json(other) == to_json(model)


def test_a_large_table_uses_only_some_of_the_folds(monkeypatch):
    monkeypatch.setattr(learner, "ENOUGH_TEST_ROWS", 45)
    data = random_data(0, 100, weights="unit")
    training_set = Auto().training_set(data.table, data.target, None, WorkerPool())
    assert [fold.test.sum() for fold in Auto()._folds(training_set)[0]] == [20, 20, 20]


def test_cv_results_have_an_entry_a_size():
    results = AutoTreeClassifier(max_leaves=7, cv=3).fit(*loans(200)).cv_results_
    assert {"description", "leaves", "cost", "cross_entropy", "chosen"} < results.keys()
    assert results["max_leaves"].tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert results["chosen"].sum() == 1


@pytest.mark.parametrize(
    "setting",
    [
        {"max_leaves": 1},
        {"cv": "five"},
        {"objective": "both"},
        {"monotonic_cst": [1]},
        {"min_samples_leaf": 0},
    ],
)
def test_bad_settings_of_the_automatic_tree_are_named(setting):
    with pytest.raises(GainwoodError, match=next(iter(setting))):
        AutoTreeClassifier(**setting).fit(*loans(30))

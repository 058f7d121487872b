"""What C5.0 promises in any of its forms."""

import pickle
import tracemalloc
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from tables import data_of, random_data

from gainwood import GainwoodError, GainwoodWarning
from gainwood.data import Table
from gainwood.learners import C50
from gainwood.model.ensemble import Ensemble
from gainwood.model.predict.routing import Router
from gainwood.model.rule_set import RuleSet
from gainwood.model.storage.file import from_json, to_json
from gainwood.model.tree import Tree

OPTIONS = {"rules": True, "trials": 4, "costs": {"c0": 3}, "winnow": True, "soft_thresholds": True}
COMBINATIONS = [
    {name: OPTIONS[name] for name, on in zip(OPTIONS, switches, strict=True) if on}
    for switches in product([False, True], repeat=len(OPTIONS))
]
MAX_BYTES = 300e6  # a table of levels against levels, or of rows against branches, takes far more


def named(settings):
    return "+".join(settings) or "plain"


def noisy_step(n_rows=300):
    """The class changes around x = 0, with much overlap."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, n_rows)
    return data_of([x], [0], (x + rng.normal(size=n_rows) > 0).astype(int))


def fit_in_bounded_memory(data, **settings):
    tracemalloc.start()
    try:
        model = data.fit(C50(**settings))
        assert tracemalloc.get_traced_memory()[1] < MAX_BYTES
    finally:
        tracemalloc.stop()
    return model


def accuracy(model, data):
    return np.mean(model.predict(data.table) == model.classes[data.labels])


def test_a_soft_threshold_changes_the_probability_gradually():
    data = noisy_step()
    models = [data.fit(C50(max_depth=1, soft_thresholds=on)) for on in (False, True)]
    (test,) = models[1].predictor.tests
    across = np.linspace(test["soft_low"] - 0.01, test["soft_high"] + 0.01, 2000)
    hard, soft = (model.predict_proba(Table(data.table.schema, across[:, None]))[:, 1] for model in models)
    assert len(np.unique(hard)) == 2
    assert soft[[0, -1]] == pytest.approx(hard[[0, -1]])
    assert np.diff(soft).min() >= 0
    assert np.diff(soft).max() < 0.1 * np.diff(hard).max()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_with_costs_a_trees_probabilities_are_the_true_class_rates(n_classes):
    data = random_data(1, 150, "ntc", n_classes, gaps=0, weights="unit")
    model = data.fit(C50(costs={"c0": 5}))
    ends = Router(model.predictor).end_nodes(data.values)
    overall = np.bincount(data.labels) / len(ends)
    counts = np.array([np.bincount(data.labels[ends == end], minlength=n_classes) for end in ends])
    expected = (counts + overall) / (counts.sum(axis=1, keepdims=True) + 1)
    assert model.n_leaves > 1
    np.testing.assert_allclose(model.predict_proba(data.table), expected)
    np.testing.assert_array_equal(
        model.predict(data.table), model.classes[(expected @ model.costs).argmin(axis=1)]
    )


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"rules": True}, {"trials": 3}, {"group_levels": False}], ids=named)
def test_an_identifier_gives_a_warning_and_fits(settings):
    rng = np.random.default_rng(0)
    x = rng.normal(size=50_000)
    data = data_of(
        [rng.permutation(len(x)), x], [len(x), 0], (x + 0.3 * rng.normal(size=len(x)) > 0).astype(int)
    )
    with pytest.warns(GainwoodWarning, match="'x0' looks like an identifier"):
        model = fit_in_bounded_memory(data, **settings)
    assert accuracy(model, data) > 0.88


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"rules": True}, {"trials": 3}], ids=named)
@pytest.mark.parametrize("n_classes", [2, 5])
def test_5000_levels_of_20_rows_are_grouped(n_classes, settings):
    rng = np.random.default_rng(0)
    levels = np.arange(100_000) % 5000
    labels = np.where(
        rng.random(len(levels)) < 0.8, levels % n_classes, rng.integers(n_classes, size=len(levels))
    )
    data = data_of([levels, rng.normal(size=len(levels))], [5000, 0], labels)
    model = fit_in_bounded_memory(data, **settings)
    assert accuracy(model, data) > 0.8
    assert model.n_leaves < 1000


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"rules": True}, {"soft_thresholds": True}], ids=named)
def test_a_table_that_is_mostly_missing_fits(settings):
    rng = np.random.default_rng(0)
    values = np.vstack([rng.normal(size=(6, 20_000)), rng.integers(10, size=(6, 20_000))])
    labels = values[:3].sum(axis=0) + (values[6:9] % 2).sum(axis=0) > 1.5
    values[rng.random(values.shape) < 0.6] = np.nan
    data = data_of(list(values), [0] * 6 + [10] * 6, labels.astype(int))
    assert accuracy(fit_in_bounded_memory(data, **settings), data) > 0.62


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "settings", [{}, {"group_levels": False}, {"soft_thresholds": True}, {"costs": {"c0": 3}}], ids=named
)
def test_c50_takes_whole_weights_as_counts(seed, settings):
    data = random_data(seed, 60, weights="whole")
    repeated = data.take(np.repeat(np.arange(60), data.weights.astype(int)))
    repeated = replace(repeated, weights=np.ones(len(repeated.labels)))
    ours, theirs, table = data.fit(C50(**settings)), repeated.fit(C50(**settings)), data.shuffled_cells(seed)
    assert ours.n_leaves == theirs.n_leaves
    np.testing.assert_allclose(ours.predict_proba(table), theirs.predict_proba(table), atol=1e-9)
    assert ours.findings["usage"] == pytest.approx(theirs.findings["usage"])


@pytest.mark.slow
@pytest.mark.parametrize("settings", COMBINATIONS, ids=named)
def test_a_row_of_weight_0_is_no_row(settings):
    data = random_data(COMBINATIONS.index(settings), 200, weights="whole")
    table, without = data.shuffled_cells(0), data.take(data.weights > 0)
    expected = without.fit(C50(**settings)).predict_proba(table)
    np.testing.assert_allclose(data.fit(C50(**settings)).predict_proba(table), expected, atol=1e-9)


@pytest.mark.parametrize("repeat", [0, *(pytest.param(k, marks=pytest.mark.slow) for k in (1, 2, 3))])
@pytest.mark.parametrize("settings", COMBINATIONS, ids=named)
def test_every_combination_survives_saving_and_pickling(settings, repeat):
    seed = 100 * repeat + COMBINATIONS.index(settings)
    data = random_data(seed, 40 + 100 * repeat)
    model, table = data.fit(C50(**settings)), data.shuffled_cells(seed)
    members = model.predictor.members if isinstance(model.predictor, Ensemble) else [model.predictor]
    assert len(members) == model.findings.get("trials", 1)
    assert all(isinstance(member, RuleSet if "rules" in settings else Tree) for member in members)
    np.testing.assert_allclose(model.predict_proba(table).sum(axis=1), 1)
    for copy in (from_json(to_json(model)), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(table), model.predict_proba(table))
        np.testing.assert_array_equal(copy.predict(table), model.predict(table))
        assert (str(copy), copy.findings) == (str(model), model.findings)
    assert "{}" not in str(model)  # a branch or rule that no value meets


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings", [{}, {"rules": True}, {"trials": 4, "soft_thresholds": True}, OPTIONS], ids=named
)
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_any_thread_count_gives_the_same_model(settings, gaps):
    data = random_data(5, 12_000, "nntcc", 3, gaps=gaps, weights="fractional")
    learner = C50(min_cases=8, **settings)
    alone, *others = (to_json(data.fit(learner, n_threads=n_threads)) for n_threads in (1, 2, 5))
    assert [other == alone for other in others] == [True, True]


def test_usage_and_winnowing_name_the_columns():
    first, second = np.arange(80) // 2 % 2, np.arange(80) // 4 % 2
    data = data_of([first, second, np.arange(80) // 8 % 2], [2, 2, 2], first & second)
    findings = data.fit(C50(winnow=True)).findings
    assert findings["winnowed"] == ["x2"]
    assert sorted(findings["usage"].values()) == [0, 0.5, 1]


def test_boosting_says_why_it_stopped():
    data = data_of([np.arange(40)], [0], np.arange(40) // 20)
    stopped, full = (data.fit(C50(trials=5, early_stopping=on)) for on in (True, False))
    assert isinstance(stopped.predictor, Tree)
    assert stopped.findings["trials"] == 1 and "no errors" in stopped.findings["stopped"]
    assert full.findings["trials"] == 5 and "stopped" not in full.findings


@pytest.mark.parametrize(
    ("name", "value"), [("trials", 0), ("trials", 2.5), ("confidence", 2), ("min_cases", 0), ("rules", "yes")]
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(GainwoodError, match=name):
        C50(**{name: value})

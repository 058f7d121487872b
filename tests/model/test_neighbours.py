"""A model keeps no training value that its printed tests and its answers can do without."""

import pickle
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from everyone import CLASSIFIERS, LABELS, blocks
from naive import neighbours as naive_neighbours

import gainwood
from gainwood.data import Column, Schema
from gainwood.learners.training import columns
from gainwood.model.neighbours import withhold_neighbours
from gainwood.model.storage import packing
from gainwood.model.storage.file import to_json
from gainwood.model.text.conditions import Cut
from gainwood.model.tree import TEST

LOW, HIGH = 60234.56, 187654.32
SALARIES = blocks(LOW, HIGH).rename(columns={"x": "salary"})
MAKERS = CLASSIFIERS | {
    "regression": gainwood.CARTRegressor,
    "regression forest": lambda: gainwood.ForestRegressor(n_estimators=3, random_state=0),
    "auto regression": lambda: gainwood.AutoTreeRegressor(cv=2, max_leaves=3),
    "linear": lambda: gainwood.CARTRegressor(leaf="linear"),
}


def holds(data, value):
    forms = (repr(value).encode(), f"{value:,}".encode(), struct.pack("<d", value), struct.pack(">d", value))
    return any(form in data for form in forms)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", MAKERS)
def test_a_salary_is_stored_only_if_it_is_printed(name, packed, monkeypatch):
    if packed:
        monkeypatch.setattr(packing, "MAX_READABLE_NODES", 0)
    estimator = MAKERS[name]()
    y = LABELS if hasattr(estimator, "predict_proba") else np.repeat([1.0, 5.0], 10)
    model = estimator.fit(SALARIES, y).model_
    assert model.used_features == [0]
    for salary in (LOW, HIGH):
        if salary == HIGH or repr(salary) not in str(model):
            assert not holds(to_json(model), salary)
            assert not holds(pickle.dumps(estimator), salary)


def test_surrogates_and_edits_store_no_salary():
    X = SALARIES.assign(bonus=SALARIES["salary"])
    model = gainwood.CARTClassifier(missing="surrogate").fit(X, LABELS).model_
    assert len(model.predictor.tests) == 2
    editor = gainwood.edit(model, X, LABELS)
    editor.split(0, "salary", threshold=100000)
    for each in (model, editor.model):
        assert not any(holds(to_json(each), salary) for salary in (LOW, HIGH))


@pytest.mark.parametrize("algorithm", ["auto", "cart", "optimal"])
def test_a_report_shows_no_salary(run, algorithm):
    pd.concat([SALARIES.assign(y=LABELS)] * 3).to_csv("s.csv", index=False)
    run(f"report s.csv -t y -a {algorithm} -o r.html --no-evaluation")
    assert not any(holds(Path("r.html").read_bytes(), salary) for salary in (LOW, HIGH))


@pytest.mark.parametrize("seed", range(4))
def test_a_threshold_prints_as_it_did_with_both_neighbours(seed):
    random = np.random.default_rng(seed)
    kinds = [Column("a"), Column("b", step=0.01), Column("c", step=1.0), Column("d", "date", step=86400.0)]
    schema = Schema((*kinds, Column("e", "date")))
    tests = np.zeros(1500, TEST)
    for test in tests:
        test["feature"] = random.integers(len(schema.columns))
        step = schema.columns[test["feature"]].step
        if step:
            below = float(random.integers(-(10**5), 10**5)) * step  # which may be a hair off its decimal
            above = below + float(random.integers(1, 4)) * step
        else:
            below = random.normal() * 10.0 ** random.integers(-25, 12)
            above = below + abs(below) * 10 ** random.uniform(-12, 1)
        choices = [below, below / 2 + above / 2, float(f"{below / 2 + above / 2:.3g}"), 0.0]
        test["threshold"] = random.choice([each for each in choices if below <= each < above])
        test["below"], test["above"] = below, above

    def texts():
        cuts = tests[["feature", "threshold", "below", "above"]].tolist()
        return [Cut(*cut).text(schema.columns[feature]) for feature, *cut in cuts]

    before, true_above = texts(), tests["above"].copy()
    withhold_neighbours(tests, schema)
    assert texts() == before
    with np.errstate(over="ignore"):  # a value may happen to be the last that rounds to its float16
        is_edge = np.nextafter(true_above, np.inf).astype(np.float16) != true_above.astype(np.float16)
    kept = tests[(tests["above"] == true_above) & ~is_edge]
    assert (
        np.abs(kept["above"] - kept["threshold"]) <= np.maximum(1e-6 * np.abs(kept["threshold"]), 1)
    ).all()


@pytest.mark.parametrize("width", [np.float16, np.float32])
@pytest.mark.parametrize("seed", range(3))
def test_sides_are_withheld_as_numpys_own_rounding_would_have_it(seed, width):
    random = np.random.default_rng(seed)
    schema = Schema((Column("a"), Column("b", step=0.01), Column("c", step=1.0), Column("d", "date")))
    size = 2000
    digits = random.choice([0, 1, 1, 1.25, 1.999, *random.uniform(1, 2, 3)], size) * random.choice(
        [-1, 1], size
    )
    centres = (digits * 2.0 ** random.integers(np.finfo(width).minexp - 12, 15, size)).astype(width)
    # Quarters of the narrow spacing meet its ties, on both sides of a power of two.
    quarters = np.abs(np.spacing(centres).astype(np.float64)) / 4
    tests = np.zeros(size, TEST)
    tests["feature"] = random.integers(len(schema.columns), size=size)
    tests["threshold"] = centres + quarters * random.integers(-3, 4, size)
    tests["below"] = tests["threshold"] - quarters * random.choice([0, 0.5, 1, 2, 3, 5, 1e4], size)
    tests["above"] = tests["threshold"] + quarters * random.choice([0.5, 1, 2, 3, 5, 1e4], size)
    expected = tests.copy()
    naive_neighbours.withhold_neighbours(expected, schema)
    withhold_neighbours(tests, schema)
    np.testing.assert_array_equal(tests, expected)


@pytest.mark.parametrize("width", [np.float64, np.float32])
@pytest.mark.parametrize("name", ["c45", "cart", "rules", "auto"])
def test_a_model_prints_and_answers_as_one_that_keeps_its_neighbours(name, width, monkeypatch):
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=(3, 150))
    X = pd.DataFrame({"a": a, "b": b.round(2), "c": (1000 + c / 500).round(4)}).astype(width)
    y = a + b + c + random.normal(size=150) > 0
    model = CLASSIFIERS[name]().fit(X, y).model_
    monkeypatch.setattr(columns, "withhold_neighbours", lambda tests, schema: None)
    twin = CLASSIFIERS[name]().fit(X, y).model_
    assert str(model) == str(twin)
    for rows in (X.astype(np.float64), X.astype(np.float32), X.astype({"a": np.float16, "b": np.float16})):
        np.testing.assert_array_equal(model.predict_proba(rows), twin.predict_proba(rows))


def test_a_recount_on_coarser_rows_does_not_round_a_threshold_in_print():
    model = gainwood.CARTClassifier().fit(blocks(21.25, 22.25), LABELS).model_
    assert "x <= 21.75" in str(gainwood.edit(model, blocks(20, 23), [*LABELS[:-1], "p"]).model)

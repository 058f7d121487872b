import json
import pickle

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from gainwood import CARTRegressor, GainwoodError, load
from gainwood.data import Column, Schema, Table, Target, as_table
from gainwood.learners import CART
from gainwood.learners.cart.design import MAX_INPUTS
from gainwood.learners.cart.ridge import Moments, Ridge
from gainwood.model.formulas import CONSTANT, NUMBER
from gainwood.model.predict.routing import Router

pytestmark = pytest.mark.slow

DAY = 86400
MIXED = Schema((Column("size"), Column("age"), Column("kind", "category", ("a", "b", "c"))))


def fit(X, y, weights=None, **settings):
    table = X if isinstance(X, Table) else as_table(X)
    return CART(leaf="linear", **settings).fit(table, Target(Column("y"), y), weights)


def line(seed, n_columns=1):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 10, (200, n_columns))
    return X, 3 * X[:, 0] + rng.normal(size=200)


def mixed(seed=0, n_rows=400):
    """Two regimes, a level effect, and gaps in every column."""
    rng = np.random.default_rng(seed)
    values = np.column_stack([rng.uniform(0, 10, (n_rows, 2)), rng.integers(3, size=n_rows)])
    size, age, kind = values.T
    y = np.where(size < 5, 2 * age, 60 - 3 * age) + 6 * (kind == 1) + rng.normal(size=n_rows)
    values[rng.random(values.shape) < 0.03] = np.nan
    return Table(MIXED, values), y


@pytest.mark.parametrize("seed", range(6))
def test_a_plain_line_is_one_leaf_that_extrapolates(seed):
    model = fit(*line(seed))
    assert model.n_leaves == 1
    assert model.predict([[20.0]])[0] == pytest.approx(60, rel=0.05)


def test_an_exact_line_prints_without_idle_columns():
    X = line(0, 4)[0]
    model = fit(X, 3 * X[:, 0])
    assert "every row -> 0 + 3 * x0 (200 rows)" in str(model)
    assert model.importances.tolist() == [1, 0, 0, 0]


def test_a_two_piece_line_gets_two_formulas():
    X, y = line(1)
    model = fit(X, np.where(X[:, 0] < 4, y, y + 50 - 5 * X[:, 0]))
    assert model.n_leaves == 2
    assert model.predict([[-5.0], [15.0]]) == pytest.approx([-15, 20], abs=1.5)


def test_a_bend_gets_two_formulas():
    X, y = line(2)
    model = fit(X, 6 * np.abs(X[:, 0] - 5) + y - 3 * X[:, 0])
    assert (model.n_leaves, model.findings["grown_on"]) == (2, "bend")
    assert model.predict([[-2.0], [1.0], [9.0], [12.0]]) == pytest.approx([42, 24, 24, 42], rel=0.1)


def test_a_gap_counts_as_the_stated_value():
    X, y = line(3, 2)
    X[::10, 1] = np.nan
    model = fit(X, y + 2 * np.nan_to_num(X[:, 1], nan=5), max_depth=1, min_samples_leaf=101)
    stated = float(str(model).rpartition("x1 = ")[2].rstrip("."))
    assert stated == pytest.approx(np.nanmean(X[:, 1]), abs=0.1)
    assert model.predict([[1, np.nan]]) == model.predict([[1, stated]])


def test_levels_dates_and_large_numbers_print_in_their_own_units():
    steps = np.arange(201.0)
    columns = (Column("when", "date"), Column("a - b"), Column("shop", "category", ("n", "s", "w")))
    values = np.column_stack([steps * DAY, 1e9 + steps * 7 % 201, steps % 3])
    y = 0.5 * steps - 2 * (values[:, 1] - 1e9) + 4 * (values[:, 2] == 1)
    formula = '-150 + 0.5 * (days from 1970-04-11 to when) - 2 * ("a - b" - 1000000100) + 4 * [shop = s] ('
    assert formula in str(fit(Table(Schema(columns), values), y))


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
def test_prediction_equals_a_sum_of_one_term_at_a_time(missing):
    model, table = fit(*mixed(), missing=missing), mixed(1)[0]
    tree, expected = model.predictor, []
    for row, node in zip(table.values, Router(tree).end_nodes(table.values), strict=True):
        total = 0.0
        for _, feature, level, coefficient, origin, _ in tree.formulas.of(node).tolist():
            if feature == CONSTANT:
                total += coefficient
            elif level == NUMBER:
                cell = tree.formulas.stand_ins[feature] if np.isnan(row[feature]) else row[feature]
                total += coefficient * (cell - origin)
            elif row[feature] == level:
                total += coefficient
        expected.append(total)
    assert model.n_leaves > 1
    assert model.predict(table).tolist() == expected


def test_a_fit_from_sums_equals_ridge_regression_on_the_rows():
    X, y = line(4, 3)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    rows = np.column_stack([np.ones(len(y)), X, y]) * np.sqrt(weights)[:, None]
    parent = Ridge.fit(Moments.of(rows.T @ rows, len(y)), None)
    rows = rows[:30] * [1, 1, 1, 1, 1.2]
    child = Ridge.fit(Moments.of(rows.T @ rows, 30), parent)
    pull = np.sqrt(child.penalty) * np.column_stack([np.zeros(3), np.eye(3), parent.slopes])
    stacked = np.vstack([rows, pull])
    expected = np.linalg.lstsq(stacked[:, :-1], stacked[:, -1], rcond=None)[0]
    assert child.moments.coefficients(child.slopes) == pytest.approx(expected)
    assert child.squares == pytest.approx(np.sum((rows[:, :-1] @ expected - rows[:, -1]) ** 2))


def test_nodes_keep_the_mean_of_the_target():
    X, y = line(5, 2)
    y = 10 * y + 30 * (X[:, 1] > 5)  # the trend hides the step from a tree grown on the target
    tree = fit(X, y, max_depth=1).predictor
    low = X[:, 1] <= tree.tests["threshold"][0]
    assert tree.tests["feature"].tolist() == [1]
    assert tree.values[:, 0] == pytest.approx([y.mean(), y[low].mean(), y[~low].mean()])
    assert tree.nodes["impurity"][0] == pytest.approx(len(y) * y.var())


def test_weights_count_but_their_unit_does_not():
    X, y = line(6)
    X, y, weights = np.vstack([X, X]), np.append(y, -y), np.repeat([3.0, 1.0], len(y))
    model = fit(X, y, weights)
    assert model.predict([[20.0]])[0] == pytest.approx(30, rel=0.1)
    assert fit(X, y, weights / 1000).predict(X) == pytest.approx(model.predict(X))
    assert str(fit(X, y, weights - 1)) == str(fit(X[:200], y[:200]))


def test_limits_on_growth_hold_with_linear_leaves():
    assert fit(*mixed(), max_leaf_nodes=2).n_leaves == 2
    assert fit(*line(0, 2), first_split="x1").predictor.tests["feature"][0] == 1


def test_a_wide_table_keeps_its_telling_columns():
    X, y = line(7, MAX_INPUTS + 20)
    assert fit(X[:, ::-1], y, max_depth=1).importances[-1] > 0.9


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1.0]], [5.0]),
        ([[1.0]] * 12, [4.0, 6.0] * 6),
        ([[np.nan, k * 1e300] for k in range(12)], [5.0] * 12),
    ],
)
def test_tables_without_a_trend_give_the_mean(X, y):
    assert fit(np.array(X), np.array(y)).predict(X) == pytest.approx(5)


@pytest.mark.parametrize(
    "setting",
    [{"criterion": "poisson"}, {"monotonic_cst": [1]}, {"ccp_alpha": 0.1}, {"cp": 0.0}, {"cp_rule": "min"}],
)
def test_settings_that_cannot_work_are_refused_by_name(setting):
    with pytest.raises(GainwoodError, match=f"leaf='linear'.* {next(iter(setting))}"):
        CART(leaf="linear", **setting)


def test_linear_leaves_refuse_classes():
    with pytest.raises(GainwoodError, match="'y' has classes"):
        CART(leaf="linear").fit(as_table(np.eye(2)), Target(Column("y", "category", (0, 1)), np.arange(2.0)))


def test_saving_and_pickling_change_nothing(tmp_path):
    table, y = mixed()
    model = fit(table, y)
    model.save(tmp_path / "model.json")
    for copy in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert copy.predict(table).tolist() == model.predict(table).tolist()
        assert (str(copy), copy.importances.tolist()) == (str(model), model.importances.tolist())


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda tree, term: term.update(column="gone"), "gone"),
        (lambda tree, term: term.update(column="kind", level="z"), "no level z"),
        (lambda tree, term: tree.pop("stand_ins"), "stand-in"),
        (lambda tree, term: tree["nodes"][0].update(missing="share"), "share"),
    ],
)
def test_a_damaged_file_is_refused(damage, problem, tmp_path):
    path = tmp_path / "model.json"
    fit(*mixed()).save(path)
    record = json.loads(path.read_text())
    tree = record["predictor"]
    damage(tree, next(term for node in tree["nodes"] for term in node.get("formula", {}).get("terms", ())))
    path.write_text(json.dumps(record))
    with pytest.raises(GainwoodError, match=problem):
        load(path)


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        ({"column": "gone"}, "gone"),
        ({"column": "kind", "level": "z"}, "no level z"),
        ({"origin": np.inf}, "formula|origin"),
    ],
)
def test_a_damaged_pickle_is_refused(damage, problem):
    model = fit(*mixed())
    state = model.__getstate__()
    nodes = state["record"]["predictor"]["nodes"]
    terms = [term for node in nodes if node.get("formula") for term in node["formula"]["terms"]]
    terms[0].update(damage)
    with pytest.raises(GainwoodError, match=problem):
        object.__new__(type(model)).__setstate__(state)


@parametrize_with_checks([CARTRegressor(leaf="linear")])
def test_linear_leaves_pass_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("everywhere", [True, False])
def test_a_column_that_varies_only_by_rounding_is_constant(everywhere):
    rng = np.random.default_rng(0)
    x, odd = rng.uniform(-1, 1, 400), rng.random(400) < 0.5
    rounded = np.where(everywhere | (x < 0), np.where(odd, 0.3, 0.1 + 0.2), rng.random(400))
    X = np.column_stack([x, rounded])
    y = 4 * np.abs(x) + 0.1 * odd + rng.normal(0, 0.1, 400)
    tree = CARTRegressor(leaf="linear").fit(X, y)
    assert np.abs(tree.predict(X + np.array([0, 0.01])) - tree.predict(X)).mean() < 0.02
    assert not everywhere or tree.feature_importances_[1] == 0

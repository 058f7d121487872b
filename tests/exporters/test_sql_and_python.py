"""The SQL and Python exports give the model's own answers, when really run."""

import math
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
from exporters.engines import DIALECTS, ENGINES, answers, assert_agrees, module_of, run_sql
from tables import random_data

import gainwood as gw
from gainwood.exporters.sql import engines, to_sql
from gainwood.model.compact import in_full
from gainwood.model.tree import SHARE
from gainwood.model.usage import members_of

pytestmark = pytest.mark.slow
everywhere = pytest.mark.parametrize("target", [*DIALECTS, "python"])
in_sql = pytest.mark.parametrize("dialect", DIALECTS)

EPOCH = datetime(1970, 1, 1)
COSTS = {"c0": {"c1": 4}, "c2": {"c0": 2.5}}
LEARNERS = {
    "id3": gw.ID3Classifier(),
    "c45": gw.C45Classifier(costs=COSTS),
    "c50": gw.C50Classifier(),
    "soft": gw.C50Classifier(soft_thresholds=True),
    "rules": gw.C50Classifier(rules=True),
    "boosted": gw.C50Classifier(trials=3, early_stopping=False, soft_thresholds=True),
    "boosted rules with costs": gw.C50Classifier(rules=True, trials=3, early_stopping=False, costs=COSTS),
    "boosted costs": gw.C50Classifier(trials=3, early_stopping=False, costs=COSTS),
    "boosted rules": gw.C50Classifier(trials=3, early_stopping=False, rules=True),
    "cart": gw.CARTClassifier(costs=COSTS),
    "surrogates": gw.CARTClassifier(missing="surrogate", at_threshold="right", max_depth=4),
    "projected": gw.CARTClassifier(projection="lda", max_depth=4),
    "ctree": gw.CTreeClassifier(alpha=0.5),
    "optimal": gw.OptimalTreeClassifier(max_depth=2),
    "forest": gw.ForestClassifier(n_estimators=4, max_depth=4, random_state=0),
    "regression": gw.CARTRegressor(max_depth=4),
    "linear": gw.CARTRegressor(leaf="linear", max_depth=2, min_samples_leaf=30),
    "regression forest": gw.ForestRegressor(n_estimators=3, max_depth=3, random_state=0),
}


@cache
def fitted(name, seed):
    """A model of a random mixed table, and new rows for it."""
    data = random_data(seed, 240, "ntnccc", 3, gaps=[0.1, 0][seed % 2])
    spellings = {
        "x": float,
        "tied": float,
        "when": lambda cell: datetime(2020, 1, 1) + timedelta(days=30 * cell),
        "word": lambda cell: f"v{cell:.0f}",
        "other": lambda cell: f"w{cell:.0f}",
        "flag": lambda cell: cell % 2 == 1,
    }
    frame = {
        column: [None if math.isnan(cell) else spell(cell) for cell in cells]
        for (column, spell), cells in zip(spellings.items(), data.values.T.tolist(), strict=True)
    }
    y = np.array([f"c{label}" for label in data.labels])
    if not hasattr(LEARNERS[name], "predict_proba"):
        y = data.labels + np.nan_to_num(data.values[:, :4]).sum(axis=1)
    model = LEARNERS[name].fit(pa.table(frame), y).model_
    return model, probes(model, frame, np.random.default_rng(seed))


def probes(model, frame, rng):
    """Training rows with one cell on or beside a threshold, and rows of gaps and unseen levels."""
    changes = []
    for tests in (in_full(member).tests for member in members_of(model.predictor)):
        for feature, *cuts in tests[["feature", "threshold", "soft_low", "soft_high"]].tolist():
            column = model.schema.columns[feature]
            for cut in sorted(set(cuts)) if column.name in frame and not column.has_levels else ():
                if math.isfinite(cut) and column.kind == "date":
                    changes += [(column.name, EPOCH + timedelta(0, cut, step)) for step in (-1, 0, 1)]
                elif math.isfinite(cut):
                    changes += [(column.name, math.nextafter(cut, to)) for to in (-math.inf, cut, math.inf)]
    changes += [("word", "unseen"), ("other", "unseen"), ("x", math.nan), ("tied", None)] * 15
    picks = rng.integers(len(frame["x"]), size=len(changes))
    rows = {
        name: [None if rng.random() < 0.1 else cells[row] for row in picks] for name, cells in frame.items()
    }
    for row, (name, cell) in enumerate(changes):
        rows[name][row] = cell
    return rows


@everywhere
@pytest.mark.parametrize("name", LEARNERS)
def test_sql_and_python_give_the_answers_of_every_learner(name, target):
    for seed in range(2):
        assert_agrees(target, *fitted(name, seed))


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgresql", "mysql"])
@pytest.mark.parametrize("name", LEARNERS)
def test_past_an_engines_limits_a_table_of_steps_gives_the_same_columns(name, dialect, monkeypatch):
    model, frame = fitted(name, 0)
    is_single = len(members_of(model.predictor)) == 1
    options = {"dialect": dialect, "reason": is_single, "node": is_single and name != "rules"}
    frame = frame | {"id": list(range(len(next(iter(frame.values())))))}
    names, rows = run_sql(dialect, to_sql(model, keys=["id"], **options), frame)
    monkeypatch.setitem(engines.DIALECTS, dialect, replace(engines.DIALECTS[dialect], max_nodes=-1))
    query = to_sql(model, keys=["id"], **options)
    assert "RECURSIVE" in query or len(model.predictor.nodes) == 1
    walked_names, walked = run_sql(dialect, query, frame)
    assert (walked_names, sorted(walked)) == (names, [pytest.approx(row, abs=1e-9) for row in sorted(rows)])
    assert_agrees(dialect, model, frame)


@pytest.mark.parametrize(("dialect", "max_leaves"), [("duckdb", 250), ("sqlite", 75)])
@pytest.mark.parametrize(
    ("excess", "shares", "recurses"), [(0, True, False), (1, True, True), (1, False, False)]
)
def test_a_large_tree_gets_no_column_for_each_edge(dialect, max_leaves, excess, shares, recurses):
    x = np.arange(float(max_leaves + excess))
    model = gw.CARTRegressor().fit(x[:, None], x).model_
    query = to_sql(sharing(model) if shares else model, dialect=dialect)
    assert ("RECURSIVE" in query) == recurses


def sharing(model):
    nodes = model.predictor.nodes.copy()
    nodes["missing"] = SHARE
    return replace(model, predictor=replace(model.predictor, nodes=nodes))


def test_past_the_limits_of_an_engine_that_cannot_recurse(monkeypatch):
    monkeypatch.setitem(engines.DIALECTS, "spark", replace(engines.DIALECTS["spark"], max_columns=9))
    with pytest.raises(gw.GainwoodError, match="too large, since Spark allows 9 columns"):
        to_sql(fitted("c50", 0)[0], dialect="spark")


@everywhere
def test_a_test_that_lists_few_of_many_levels(target):
    words = [f"w{k % 40}" for k in range(400)]
    model = gw.CARTRegressor().fit(pa.table({"x": words}), [int(word[1:]) ** 2 for word in words]).model_
    assert_agrees(target, model, {"x": [*words[:40], "unseen", None]})


@pytest.mark.parametrize("dialect", ENGINES)
def test_doubles_are_read_back_exactly(dialect):
    rng = np.random.default_rng(0)
    values = [5e-324, 1.7976931348623157e308, 0.1, 2.0**70]
    values += (rng.normal(size=500) * 10.0 ** rng.integers(-300, 300, 500)).tolist()
    values += [round(value, 8 + k % 10) for k, value in enumerate(rng.normal(size=3000).tolist())]
    around, separator = engines.DIALECTS[dialect].values
    query = around.format(separator.join(map(engines.DIALECTS[dialect].double, values)))
    assert [value for (value,) in run_sql(dialect, query, {"x": [0]})[1]] == values


@pytest.mark.parametrize(
    ("target", "deep"), [("python", True), ("sqlite", True), ("duckdb", False), ("postgresql", False)]
)
def test_2400_leaves_with_and_without_shares(target, deep):
    x = np.arange(2400.0)
    model = (gw.CARTClassifier() if deep else gw.CARTRegressor()).fit(x[:, None], x % 2 if deep else x).model_
    assert (model.n_leaves, model.depth == 2399) == (2400, deep)
    for each in (model, sharing(model)):
        assert_agrees(target, each, {"x0": [0.0, 1.0, 1200.5, 2398.0, 2399.0, None]})


@everywhere
@pytest.mark.parametrize("kind", [gw.CARTClassifier, gw.C45Classifier])
def test_hostile_text_stays_text(target, kind):
    words = ['R&D <"net">', "'; DROP TABLE data; --", "back\\", "a\nb", '"""+str(1/0)+"""', "{0}%s?é"]
    if target == "bigquery":
        pytest.skip("its names cannot hold such text, which is refused")
    for name in words[:2] + words[4:5]:
        frame = {name: words * 4}
        model = kind().fit(pa.table(frame), words[::-1] * 4).model_
        assert answers(target, model, {name: words})[0] == words[::-1]
    if target != "python":
        query = to_sql(model, dialect=target, table=words[1], keys=[name], reason=True)
        assert run_sql(target, query, frame, words[1])[0] == [
            name,
            "prediction",
            *(f"p_{word}" for word in sorted(words)),
            "reason",
        ]


@everywhere
def test_sql_and_python_agree_at_a_threshold_and_on_tiny_models(target):
    def answer(estimator, x, y, new):
        return answers(target, estimator.fit(pa.table({"x": x}), list(y)).model_, {"x": new})

    model = gw.CARTClassifier().fit(pa.table({"x": [0.1, 0.3]}), ["p", "q"]).model_
    cut = float(model.predictor.tests["threshold"][0])
    assert answers(target, model, {"x": [cut, math.nextafter(cut, 1)]})[0] == ["p", "q"]
    for label in "pq":
        x, y = [1.0] * 10 + [2.0] * 10 + [None] * 5, "p" * 10 + "q" * 10 + label * 5
        assert answer(gw.CARTClassifier(), x, y, [None, 1.0])[0] == [label, "p"]
    labels, rates = answer(
        gw.C45Classifier(prune=False), [1.0] * 12 + [2.0] * 8, "p" * 7 + "q" * 13, [None, 1.0]
    )
    assert labels == ["q", "p"]
    assert rates[0][0] == pytest.approx(0.35)
    assert answer(gw.CARTClassifier(), [1.0] * 4, "pppq", [1.0])[1][0][0] == 0.75
    assert answer(gw.C45Classifier(), [1.0] * 4, [True] * 3 + [False], [1.0])[0] == [True]


@in_sql
@pytest.mark.parametrize(
    ("estimator", "of_missing"),
    [
        (gw.CARTClassifier(), "x <= 1; x is missing"),
        (gw.C45Classifier(), "shared, most of all to x <= 1; x is missing"),
        (gw.C50Classifier(rules=True), "no rule applies; x is missing"),
    ],
)
def test_a_sql_reason_gives_the_path_and_the_missing_values(dialect, estimator, of_missing):
    model = estimator.fit(pa.table({"x": [1.0] * 12 + [2.0] * 8}), ["p"] * 12 + ["q"] * 8).model_
    rows = run_sql(dialect, to_sql(model, dialect=dialect, reason=True), {"x": [2.0, None]})[1]
    assert rows[0][-1].startswith("x > 1")
    assert rows[1][-1] == of_missing


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a\0b", {}, r"cannot hold the name 'a\\x00b'"),
        ("é" * 32, {"dialect": "postgresql"}, "over 63 bytes"),
        ("x", {"dialect": "oracle"}, "dialect must be one of"),
        ("x", {"keys": ["Prediction"]}, "cannot tell the columns 'Prediction' and 'prediction' apart"),
    ],
)
def test_what_sql_cannot_hold_is_refused(name, options, message):
    model = gw.CARTClassifier().fit(pa.table({name: [1.0, 2.0]}), ["p", "q"]).model_
    with pytest.raises(gw.GainwoodError, match=message):
        to_sql(model, **options)
    assert module_of(model)["predict"]({name: 2}) == "q"

"""The leaf table, against a groupby on `apply`."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from everyone import CLASSIFIERS, LABELS, blocks
from scipy import stats
from sklearn.model_selection import GridSearchCV

import gainwood as gw
from gainwood import GainwoodError

OLD_FILES = Path(__file__).parents[2] / "model"
TREES = {name: make for name, make in CLASSIFIERS.items() if name not in ("rules", "boosted", "forest")} | {
    "balanced": lambda: gw.CARTClassifier(max_depth=3, class_weight="balanced"),
    "costly": lambda: gw.C50Classifier(costs={"yes": 4}),
    "soft": lambda: gw.C50Classifier(soft_thresholds=True),
}
REGRESSORS = {
    "cart": lambda: gw.CARTRegressor(max_depth=2, min_samples_leaf=8),
    "surrogates": lambda: gw.CARTRegressor(max_depth=2, min_samples_leaf=8, missing="surrogate"),
    "medians": lambda: gw.CARTRegressor(max_depth=2, criterion="absolute_error"),
    "poisson": lambda: gw.CARTRegressor(max_depth=2, criterion="poisson"),
    "rising": lambda: gw.CARTRegressor(max_depth=2, monotonic_cst={"a": 1}),
    "linear": lambda: gw.CARTRegressor(max_depth=2, leaf="linear"),
    "auto": lambda: gw.AutoTreeRegressor(cv=2, max_leaves=3),
}


def each_of(makers):
    slow = ("auto", "optimal")
    cases = [
        pytest.param(make, id=name, marks=[pytest.mark.slow] * (name in slow))
        for name, make in makers.items()
    ]
    return pytest.mark.parametrize("make", cases)


def sample(seed, n_rows=150, gaps=0.1):
    """Return the columns, a class, a number and weights."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.integers(8, size=n_rows), "b": rng.integers(5, size=n_rows) / 2})
    X["c"] = rng.choice(list("uvwx"), n_rows)
    number = 10 + X.a / 2 + 2 * (X.c == "u") + X.b * (X.a > 3) + rng.normal(size=n_rows) * 0.7
    labels = np.where(number > 13.5, "yes", "no")
    is_missing = rng.random(X.shape) < gaps
    is_missing[is_missing.all(axis=1), 0] = (
        False  # as in rpart, a tree with surrogates learns nothing from a blank row
    )
    return X.mask(is_missing), labels, number.to_numpy(), rng.uniform(0.2, 3, n_rows)


def frame(table):
    return table.to_arrow().to_pandas().set_index("node")


def by_node(model, X, y, weights=None):
    rows = pd.DataFrame({"node": model.apply(X), "y": y, "w": 1.0 if weights is None else weights})
    return rows.groupby("node")


def saved(estimator, folder):
    estimator.model_.save(folder / "model.json")
    return gw.load(folder / "model.json")


def worth(weights):
    return weights.sum() ** 2 / (weights**2).sum()


def wilson(rate, n):
    """The two rates from which this one is 1.96 standard errors away."""
    pull = stats.norm.ppf(0.975) ** 2 / n
    return sorted(np.roots([1 + pull, -2 * rate - pull, rate**2]))


@each_of(TREES)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_classes_on_new_rows_equal_a_groupby(make, is_weighted, tmp_path):
    model, (X, y, _, weights) = saved(make().fit(*sample(0)[:2]), tmp_path), sample(1, gaps=0.2)
    given = weights if is_weighted else None
    weights = weights if is_weighted else np.ones(len(y))
    table, groups = (
        frame(gw.leaf_table(model, X, y, sample_weight=given)),
        by_node(model, X, y == "yes", weights),
    )
    assert model.n_leaves > 1
    assert set(table.index[table.rows > 0]) == set(groups.groups)
    assert table.train_rate.dropna().is_monotonic_decreasing
    for node, own in groups:
        rate, so_far = np.average(own.y, weights=own.w), np.isin(model.apply(X), table.loc[:node].index)
        expected = {
            "rows": len(own),
            "events": own.y.sum(),
            "share": own.w.sum() / weights.sum(),
            "rate": rate,
            **dict(zip(("rate_low", "rate_high"), wilson(rate, worth(own.w)), strict=True)),
            "lift": rate / np.average(y == "yes", weights=weights),
            "cumulative_share": np.average(so_far, weights=weights),
            "cumulative_events": np.average(so_far, weights=weights * (y == "yes")),
        }
        assert table.loc[node, list(expected)].to_dict() == pytest.approx(expected, abs=1e-9)
        assert table.prediction[node] == model.nodes[node].prediction
    assert (table.note[table.rows == 0] == "no new rows").all()


@each_of({name: make for name, make in TREES.items() if name != "soft"})
@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_saved_model_alone_knows_its_training_rates(make, is_weighted, tmp_path):
    X, y, _, weights = sample(2, gaps=0)
    weights = weights if is_weighted else None
    model = saved(make().fit(X, y, sample_weight=weights), tmp_path)
    table, groups = frame(gw.leaf_table(model)), by_node(model, X, y == "yes", weights)
    assert set(table.index[table.rows > 0]) == set(groups.groups)
    for node, own in groups:
        expected = [
            len(own),
            own.y.sum(),
            np.average(own.y, weights=own.w),
            own.w.sum() / groups.w.sum().sum(),
        ]
        assert table.loc[node, ["rows", "events", "rate", "share"]].tolist() == pytest.approx(expected, 1e-5)


@each_of(TREES)
def test_training_rows_with_gaps_are_all_counted(make):
    X, y, *_ = sample(3)
    table = frame(gw.leaf_table(make().fit(X, y)))
    assert [table.rows.sum(), table.events.sum(), table.share.sum()] == pytest.approx(
        [150, sum(y == "yes"), 1]
    )


@each_of(REGRESSORS)
@pytest.mark.parametrize("kind", ["plain", "counts", "survey"])
def test_numbers_on_new_rows_equal_a_groupby(make, kind):
    X, _, y, _ = sample(4)
    model, (X, _, y, weights) = make().fit(X, y).model_, sample(5)
    weights = {"plain": None, "counts": np.ceil(weights), "survey": np.ceil(weights) * 100}[kind]
    table = frame(gw.leaf_table(model, X, y, sample_weight=weights))
    for node, own in by_node(model, X, y, weights):
        mean, n = np.average(own.y, weights=own.w), own.w.sum() if kind == "counts" else worth(own.w)
        assert table.loc[node, ["rows", "mean"]].tolist() == pytest.approx([len(own), mean])
        if len(own) > 1:
            std = np.sqrt(np.cov(own.y, **{"fweights" if kind == "counts" else "aweights": own.w}))
            ends = stats.t.interval(0.95, max(n - 1, 1), mean, std / np.sqrt(n))
            assert table.loc[node, ["std", "mean_low", "mean_high"]].tolist() == pytest.approx([std, *ends])
        method = "linear" if kind == "plain" else "inverted_cdf"
        quantiles = np.quantile(np.repeat(own.y, own.w.astype(int)), [0.05, 0.5, 0.95], method=method)
        assert table.loc[node, ["q05", "median", "q95"]].tolist() == pytest.approx(quantiles)


@each_of(REGRESSORS)
def test_a_model_of_a_number_alone_is_right_or_says_that_it_cannot_tell(make, tmp_path):
    X, _, y, _ = sample(6)
    model = saved(make().fit(X, y), tmp_path)
    result = gw.leaf_table(model)
    table, groups = frame(result).sort_index(), by_node(model, X, y).y
    assert table.rows.to_dict() == groups.size().to_dict()
    for name in ("mean", "std", "median"):
        known = table[name].dropna()
        assert known.to_dict() == pytest.approx(groups.agg(name)[known.index].to_dict(), 1e-5)
        assert (name in result.notes[-1].replace(",", " ").split()) == (len(known) < len(table))


def test_rows_without_a_target_give_only_sizes():
    model, X = gw.CARTClassifier(max_depth=2).fit(*sample(0)[:2]).model_, sample(1)[0]
    result = gw.leaf_table(model, X)
    table = frame(result)
    assert table.rows.to_dict() == pd.Series(model.apply(X)).value_counts().to_dict()
    assert table.train_rate.equals(frame(gw.leaf_table(model)).rate)
    assert table[["events", "rate", "lift", "cumulative_events"]].isna().all(axis=None)
    assert "only their numbers and shares" in str(result)
    assert "nan" not in str(result) + json.dumps(result.to_dict(), allow_nan=False)


def test_a_row_without_a_target_or_a_weight_is_left_out():
    tree, (X, y, *_) = gw.CARTClassifier(max_depth=2).fit(*sample(0)[:2]), sample(1)
    result = gw.leaf_table(tree, X, [None] * 5 + [*y[5:]], sample_weight=np.arange(150) < 140)
    pd.testing.assert_frame_equal(frame(result), frame(gw.leaf_table(tree, X[5:140], y[5:140])))
    assert "Left out 5 rows" in str(result)


def test_a_fitted_search_stands_for_its_best_tree():
    search = GridSearchCV(gw.CARTClassifier(), {"max_depth": [1, 2]}, cv=2).fit(blocks(0, 1), LABELS)
    assert gw.leaf_table(search).to_dict() == gw.leaf_table(search.best_estimator_).to_dict()


@pytest.mark.parametrize("last", ["q", "r", None, pd.NA])
def test_labels_are_read_alike_from_any_container(last):
    X, labels = blocks(0, 1), [*LABELS[:-1], last]
    tree = gw.CARTClassifier().fit(X, LABELS)
    masked = np.ma.array([*LABELS[:-1], last if isinstance(last, str) else "q"], mask=pd.isna(labels))
    for y in (np.array(labels, object), pd.Series(labels, dtype=object), pd.Categorical(labels), masked):
        assert gw.leaf_table(tree, X, y).to_dict() == gw.leaf_table(tree, X, labels).to_dict()


def test_small_leaves_and_those_out_of_line_are_marked():
    X = pd.DataFrame({"x": np.repeat([0, 1, 2, 3], [100, 100, 100, 10])})

    def labels(*events):
        return np.concatenate([np.arange(n) < k for n, k in zip([100, 100, 100, 10], events, strict=True)])

    tree = gw.CARTClassifier().fit(X, labels(70, 40, 10, 0))
    table = frame(gw.leaf_table(tree, X, labels(30, 45, 50, 0)))
    assert table.note.tolist() == ["below training", "", "above training", "few rows"]


def test_a_rule_shows_which_condition_a_gap_passes():
    X = pd.DataFrame({"a": [0, None, 0, None, 1, 1] * 5, "b": [0, 0, 5, 5, 0, 5] * 5})
    table = frame(gw.leaf_table(gw.CARTClassifier(first_split="a").fit(X, list("ppqqrr") * 5)))
    assert table.rule[table.prediction == "p"].item() == "(a = 0 or missing) and b <= 2"


def test_a_rule_set_has_a_row_for_each_rule(tmp_path):
    X, y, *_ = sample(0, gaps=0)
    model = saved(gw.C50Classifier(rules=True).fit(X, y), tmp_path)
    alone, again = frame(gw.leaf_table(model)), frame(gw.leaf_table(model, X, y))
    assert sorted(alone.index) == list(range(1, model.n_rules + 1))
    for name in ("rows", "events", "share", "rate", "lift"):
        assert alone[name].tolist() == pytest.approx(again[name].tolist())
    X, y, *_ = sample(1)
    so_far = np.zeros(len(y), bool)
    for row in frame(gw.leaf_table(model, X, y)).itertuples():
        code = row.rule.replace(" = ", " == ").replace("{", "[").replace("}", "]")
        applies = X.eval(code, resolvers=[{level: level for level in "uvwx"}], engine="python").to_numpy()
        so_far |= applies
        assert (row.rows, row.events) == (applies.sum(), (y[applies] == "yes").sum())
        assert [row.cumulative_share, row.cumulative_events] == pytest.approx(
            [so_far.mean(), so_far[y == "yes"].mean()]
        )


@pytest.mark.parametrize("kind", ["forest", "boosted"])
def test_an_ensemble_has_no_leaf_table(kind):
    with pytest.raises(GainwoodError, match="needs a single tree or rule set, and this model has 2"):
        gw.leaf_table(gw.load(OLD_FILES / f"version-1-{kind}.json"))


@pytest.mark.parametrize(("kind", "n_rows"), [("", 43), ("-linear", 60), ("-projected", 60), ("-rules", 27)])
def test_a_file_of_the_first_format_has_a_table(kind, n_rows):
    result = gw.leaf_table(gw.load(OLD_FILES / f"version-1{kind}.json"))
    assert frame(result).rows.sum() == pytest.approx(n_rows)
    assert "nan" not in str(result) + json.dumps(result.to_dict(), allow_nan=False)


def test_bad_input_gets_an_error_or_a_stated_gap():
    X = blocks(0, 1)
    tree = gw.CARTClassifier().fit(X, LABELS)
    for given, message in [
        ((X[:0], []), "no rows"),
        ((X, ["r", "s"] * 10), "classes are 'p', 'q'"),
        ((X, LABELS[:3]), "20 rows but 3"),
        ((X.rename(columns={"x": "z"}), LABELS), "'x'"),
        ((None, LABELS), "need X"),
    ]:
        with pytest.raises(GainwoodError, match=message):
            gw.leaf_table(tree, *given)
    with pytest.raises(GainwoodError, match="no class 'r'"):
        gw.leaf_table(tree, positive="r")
    assert "No row is an event" in str(gw.leaf_table(tree, X, ["p"] * 20))
    assert "In 1 row the class is unseen" in str(gw.leaf_table(tree, X, ["r", *LABELS[1:]]))


@pytest.fixture
def risky():
    """A table whose names and levels look like formulas or tags, with a long group of levels."""
    levels = [f"level {k}" for k in range(40)]
    X, y = pd.DataFrame({"=A1": levels * 2}), ["=1+1", "<b>"] * 40
    return gw.leaf_table(gw.CARTClassifier().fit(X, y), positive="=1+1")


def test_a_csv_file_holds_every_figure_and_level(risky, tmp_path):
    risky.save(tmp_path / "leaves.csv")
    written = pd.read_csv(tmp_path / "leaves.csv", index_col="node", keep_default_na=False)
    expected = frame(risky).assign(prediction=["'=1+1", "<b>"])  # a spreadsheet would run it otherwise
    pd.testing.assert_frame_equal(written, expected, check_dtype=False)
    assert written.rule.str.count("level").tolist() == [20, 20]


def test_a_workbook_keeps_text_as_text(risky, tmp_path):
    risky.save(tmp_path / "leaves.xlsx")
    book = openpyxl.load_workbook(tmp_path / "leaves.xlsx")
    header, *rows = book["Leaves"].rows
    first = {title.value: cell for title, cell in zip(header, rows[0], strict=True)}
    assert {name: cell.value for name, cell in first.items()} | {"note": ""} == pytest.approx(
        risky.to_dict()["leaves"][0]
    )
    assert (first["prediction"].value, first["rate"].number_format) == ("=1+1", "0.0%")
    assert "f" not in {cell.data_type for sheet in book for row in sheet.rows for cell in row}


def test_a_notebook_gets_escaped_html(risky):
    assert "&lt;b&gt;" in risky._repr_html_()
    assert "<b>" not in risky._repr_html_()


def test_a_rare_rate_keeps_its_digits_everywhere(tmp_path):
    X = pd.DataFrame({"x": np.repeat([0, 1], 20_000)})
    y = np.concatenate([np.arange(20_000) < 7, np.arange(20_000) < 1])
    tree = gw.CARTClassifier().fit(X, y)
    table = gw.leaf_table(tree)
    gw.plot(tree, tmp_path / "tree.svg", positive=True)
    gw.report(tree.model_, X, y, tmp_path / "report.html")
    pages = [(tmp_path / name).read_text() for name in ("tree.svg", "report.html")]
    for text in (str(table), table._repr_html_(), *pages):
        assert "0.035%" in text
        assert "0.005%" in text
    assert " 0.0%" not in str(table)
    table.save(tmp_path / "leaves.xlsx")
    header, first, _ = openpyxl.load_workbook(tmp_path / "leaves.xlsx")["Leaves"].rows
    formats = {title.value: cell.number_format for title, cell in zip(header, first, strict=True)}
    assert (formats["rate"], formats["share"]) == ("0.000%", "0.0%")

"""On a cluster of separate processes."""

import os
import pickle
import re
import signal
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from naive.trees import assert_equal_trees
from sklearn import config_context
from sklearn.base import clone

import gainwood
from gainwood import CARTClassifier, CARTRegressor, GainwoodError
from gainwood.cli import main
from gainwood.distributed import DaskCARTClassifier, DaskCARTRegressor
from gainwood.distributed.cluster import ClusterCounter

pytestmark = pytest.mark.slow

COLUMNS = ["age", "town", "size", "day", "member"]


@pytest.fixture(scope="module")
def frame():
    """The last rows alone have one of the towns and one of the classes; the first have no town at all."""
    rng, n = np.random.default_rng(0), 1200
    frame = pd.DataFrame(
        {
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.integers(18, 80, n)),
            "town": rng.choice(np.array(["Ayr", "Bath", "Cork", None], object), n),
            "size": pd.Categorical.from_codes(rng.integers(3, size=n), ["S", "M", "L"], ordered=True),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(90, size=n), "D"),
            "member": rng.random(n) < 0.5,
            "weight": rng.integers(0, 4, n) / 2,
        }
    )
    frame["amount"] = (
        frame.age.fillna(90) / 20 + (frame.town == "Bath") + frame["size"].cat.codes + rng.normal(size=n)
    )
    frame["label"] = np.where(frame.amount > 4, "high", "low")
    frame.loc[n - 40 :, ["town", "label"]] = "Aberdeen", "rare"
    frame.loc[:19, "town"] = None
    return frame


def partitioned(frame, cuts):
    bounds = [0, *cuts, len(frame)]
    parts = [frame.iloc[start:end] for start, end in zip(bounds, bounds[1:], strict=False)]  # noqa: RUF007
    return dd.from_map(lambda part: part, parts, meta=frame.iloc[:0])


@pytest.mark.parametrize("cuts", [[], [0, 20, 20, 500, 1160, 1200], list(range(100, 1200, 100))])
@pytest.mark.parametrize(
    ("local", "remote", "target", "settings"),
    [
        (CARTClassifier, DaskCARTClassifier, "label", {}),
        (
            CARTClassifier,
            DaskCARTClassifier,
            "label",
            {"class_weight": "balanced", "costs": {"low": 2}, "cp": 0.01},
        ),
        (CARTRegressor, DaskCARTRegressor, "amount", {"max_leaf_nodes": 20, "categorical_features": ["age"]}),
    ],
)
def test_the_tree_is_the_single_machines_however_the_rows_are_partitioned(
    client, frame, cuts, local, remote, target, settings
):
    lazy, weighted = partitioned(frame, cuts), bool(settings)
    whole = local(**settings).fit(frame[COLUMNS], frame[target], frame.weight if weighted else None)
    fitted = remote(**settings).fit(lazy[COLUMNS], lazy[target], lazy.weight if weighted else None)
    assert fitted.model_.schema == whole.model_.schema
    assert_equal_trees(fitted.model_, whole.model_)


def test_binning_costs_little_accuracy_and_keeps_the_training_rows_where_they_were_counted(client):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40_000, 4))
    y = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=len(X)) / 2 > 0
    train, test = slice(30_000), slice(30_000, None)
    fitted = DaskCARTClassifier(max_depth=6).fit(
        da.from_array(X[train], (7000, 3)), da.from_array(y[train], 7000)
    )
    exact = CARTClassifier(max_depth=6).fit(X[train], y[train])
    assert fitted.model_.findings["binned"] == ["x0", "x1", "x2", "x3"]
    assert fitted.score(X[test], y[test]) > exact.score(X[test], y[test]) - 0.01
    tree = fitted.model_.predictor
    reached = np.bincount(fitted.apply(X[train]), minlength=len(tree.nodes))
    np.testing.assert_array_equal(reached, tree.counts.sum(axis=1) * (tree.nodes["n_children"] == 0))


@pytest.mark.parametrize(
    ("estimator", "target"), [(DaskCARTClassifier, "label"), (DaskCARTRegressor, "amount")]
)
def test_a_killed_worker_changes_nothing(own_client, frame, monkeypatch, estimator, target):
    lazy = partitioned(frame, range(100, 1200, 100))
    undisturbed = estimator(max_depth=6).fit(lazy[COLUMNS], lazy[target])
    partition, killed = ClusterCounter.partition, []

    def partition_and_kill(counter, splits):
        partition(counter, splits)
        if len(splits.features) == 4 and not killed:
            holder = own_client.who_has(counter._blocks)[counter._blocks[0].key][0]
            killed.append(own_client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], signal.SIGKILL)

    monkeypatch.setattr(ClusterCounter, "partition", partition_and_kill)
    disturbed = estimator(max_depth=6).fit(lazy[COLUMNS], lazy[target])
    assert killed
    assert killed[0] not in own_client.run(os.getpid).values()
    assert str(disturbed.model_) == str(undisturbed.model_)
    np.testing.assert_array_equal(disturbed.model_.predictor.values, undisturbed.model_.predictor.values)


@pytest.mark.parametrize(
    "settings",
    [
        {"max_features": 1},
        {"cp_rule": "1se"},
        {"missing": "surrogate"},
        {"projection": "pca"},
        {"leaf": "linear"},
        {"criterion": "absolute_error"},
        {"max_bins": 1},
        {"client": "localhost"},
    ],
)
def test_what_cannot_work_is_refused_by_name(settings):
    with pytest.raises(GainwoodError, match=next(iter(settings))):
        DaskCARTRegressor(**settings).fit([[1], [2]], [1, 2])


def test_bad_input_to_a_cluster_is_explained(client, frame):
    lazy, tree = partitioned(frame, [600]), DaskCARTClassifier()
    for X, y, message in [
        (lazy[COLUMNS], frame.label, "X has 2 partitions and y has 1"),
        (lazy[COLUMNS], partitioned(frame, [500]).label, "partition them alike"),
        (lazy[COLUMNS], lazy.amount, "continuous"),
        (partitioned(np.log(frame[["weight"]].shift(600) + 1) ** -1, [600]), lazy.label, "^partition 1: "),
        (partitioned(pd.DataFrame({"x": range(3000)}), [1500]), da.arange(3000, chunks=1500), "3,000 class"),
        (lazy[lazy.age < 0][COLUMNS], lazy[lazy.age < 0].label, "every partition is empty"),
        (lazy[COLUMNS], lazy.label.where(lazy.age < 0), "no row has both"),
        (pd.DataFrame({"id": np.arange(70_000).astype(str)}), np.zeros(70_000), "limit on a cluster"),
    ]:
        with pytest.raises(GainwoodError, match=message):
            tree.fit(X, y)
    with pytest.raises(GainwoodError, match=r"gainwood\.distributed"):
        CARTClassifier().fit(lazy[COLUMNS], lazy.label)


@pytest.mark.parametrize(
    ("limit", "message"),
    [("learner.MAX_ROWS", "more than 50 rows"), ("cluster.MAX_NODE_BYTES", "limit is 50")],
)
def test_a_table_past_a_limit_is_refused(client, frame, monkeypatch, limit, message):
    monkeypatch.setattr(f"gainwood.distributed.{limit}", 50)
    lazy = partitioned(frame, [600])
    with pytest.raises(GainwoodError, match=message):
        DaskCARTClassifier().fit(lazy[COLUMNS], lazy.label)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("estimator", "target"), [(DaskCARTClassifier, "label"), (DaskCARTRegressor, "amount")]
)
def test_the_score_is_scikit_learns(client, frame, estimator, target, weighted):
    early, lazy = frame[:1000], partitioned(frame, [0, 20, 700])  # the last rows have an unseen class
    fitted = estimator(client=client, max_depth=3).fit(early[COLUMNS], early[target])
    expected = fitted.score(frame, frame[target], frame.weight if weighted else None)
    assert fitted.score(lazy, lazy[target], lazy.weight if weighted else None) == pytest.approx(expected)


def test_the_score_takes_unknown_chunks_gaps_and_a_constant_target(client):
    lazy = partitioned(pd.DataFrame({"x": range(9), "y": [np.nan] + [0.1] * 8}), [0, 4])
    X, y = lazy[["x"]].to_dask_array(), lazy.y.to_dask_array()
    fitted = DaskCARTRegressor().fit(X, y * 0)
    assert (fitted.score(X, y * 0), fitted.score(X, y)) == (1, 0)
    with pytest.raises(GainwoodError, match="no row to score"):
        fitted.score(X, y, 0)


@pytest.mark.parametrize("dtype", [float, int, bool])
def test_classes_keep_their_type_on_a_cluster(client, frame, dtype):
    y = frame.member.astype(dtype)
    fitted = DaskCARTClassifier(max_depth=1).fit(partitioned(frame[["age"]], [9]), partitioned(y, [9]))
    assert fitted.classes_.dtype == dtype


def test_the_estimator_clones_and_pickles_and_its_model_saves(client, frame, tmp_path):
    fitted = clone(DaskCARTClassifier(client=client, max_depth=2)).fit(frame[COLUMNS], frame.label)
    assert fitted.client is client
    fitted.model_.save(tmp_path / "m.json")
    for copy in (pickle.loads(pickle.dumps(fitted)), gainwood.load(tmp_path / "m.json")):
        np.testing.assert_array_equal(copy.predict(frame), fitted.predict(frame))


@pytest.mark.parametrize(
    "estimator",
    [gainwood.C50Classifier(rules=True), gainwood.C45Classifier(projection="pca"), CARTRegressor()],
)
def test_any_model_predicts_lazily(client, frame, estimator):
    is_classifier = hasattr(estimator, "predict_proba")
    estimator.fit(frame[[*COLUMNS, "weight"]], frame.label if is_classifier else frame.amount)
    lazy = partitioned(frame.set_index(frame.index + 7), [0, 20, 700])
    predictions = estimator.predict(lazy)
    assert isinstance(predictions, dd.Series)
    assert predictions.compute().to_dict() == dict(enumerate(estimator.predict(frame).tolist(), 7))
    if is_classifier:
        chances = estimator.model_.predict_proba(lazy).compute()
        assert chances.columns.tolist() == ["high", "low", "rare"]
        np.testing.assert_array_equal(chances, estimator.predict_proba(frame))
    with pytest.raises(GainwoodError, match="'age'"):
        estimator.predict(lazy.drop(columns="age"))


def test_a_lazy_array_gives_a_lazy_array(client):
    X = np.random.default_rng(0).random((50, 3))
    tree, lazy = CARTClassifier().fit(X, np.where(X[:, 0] > 0.5, "yes", "no")), da.from_array(X, (20, 2))
    np.testing.assert_array_equal(tree.predict(lazy).compute(), tree.predict(X))
    np.testing.assert_array_equal(tree.predict_proba(lazy).compute(), tree.predict_proba(X))


@pytest.fixture
def run(frame, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "empty").mkdir()
    frame.to_parquet("whole.parquet")
    frame.to_csv("text.csv")
    for start in range(0, len(frame), 500):
        frame[start : start + 500].to_parquet(f"data/part-{start:04}.parquet", index=False)

    def run(command, status=0):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run


@pytest.mark.parametrize(
    "options",
    [
        "-t label --ignore amount --weight weight --cost low=2",
        "-t amount --ignore label",
        "-t weight --task classification --ignore amount",
    ],
)
def test_the_command_gives_the_single_machines_tree_and_notes(run, cluster, options):
    alone = run(f"fit whole.parquet {options} -a cart --max-depth 4")
    assert run(f"fit data/*.parquet {options} --max-depth 4 --scheduler {cluster.scheduler_address}") == alone


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.set_index("age"),
        lambda rows: rows.sample(frac=1, random_state=0),
        lambda rows: rows.assign(y=[Decimal(f"{amount:.1f}") for amount in rows.y]),
        lambda rows: rows.assign(y=rows.y.round() % 3),
        lambda rows: rows[:8].assign(y=[1, 2, 3, 4, 5, 1, 2, 3]),
    ],
    ids=["named index", "row labels", "decimal target", "few whole values", "too few rows for classes"],
)
def test_the_command_types_the_columns_as_one_machine_does(run, cluster, frame, change):
    change(frame[["age", "member"]].assign(y=frame.amount)).to_parquet("own.parquet")
    command = "fit own.parquet -t y -a cart --max-depth 2"
    alone, spread = run(command), run(f"{command} --scheduler {cluster.scheduler_address}")
    assert spread.out == alone.out
    assert sorted(spread.err.splitlines()) == sorted(alone.err.splitlines())  # Dask puts an index first


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop(columns="age"), "same columns.*age"),
        (lambda rows: rows.assign(age="old"), "'age' is category in some partitions and number in others"),
        (lambda rows: rows.assign(label=1), "both text and numbers"),
    ],
)
def test_a_file_unlike_the_others_is_refused(run, cluster, frame, change, message):
    change(frame).to_parquet("data/part-9999.parquet")
    printed = run(f"fit data -t label --max-depth 2 --scheduler {cluster.scheduler_address}", 1)
    assert re.fullmatch(f"error: data: .*{message}.*\n", printed.err)


def test_an_option_is_refused_before_the_rows_are_surveyed(run, cluster, frame):
    frame.assign(age=np.inf).to_parquet("data/part-9999.parquet")
    assert "--cp-rule" in run(f"fit data -t label --cv 3 --scheduler {cluster.scheduler_address}", 1).err


def test_the_command_starts_its_own_cluster(run):
    printed = run("fit data -t label --scheduler local --max-bins 16 -o m.json")
    assert "--max-depth 10" in printed.err
    assert "limited to 16 bins" in printed.err
    assert run("show m.json").out == printed.out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("data/*.parquet -t lable", "did you mean 'label'"),
        ("data/*.parquet -t label -a c50", "only cart"),
        ("data/*.parquet -t label --cp-rule min", "--cp-rule min is not"),
        ("data/*.parquet -t label -o data/part-0000.parquet", "would replace an input"),
        ("data/*.pq -t label", "no Parquet"),
        ("empty -t label", "no Parquet"),
        ("text.csv -t label", "reads Parquet"),
        ("nothing.parquet -t label", "no Parquet"),
    ],
)
def test_the_commands_mistakes_give_one_line(run, cluster, command, message):
    printed = run(f"fit {command} --max-depth 2 --scheduler {cluster.scheduler_address}", 1)
    assert message in printed.err
    assert printed.err.count("\n") == 1


def test_a_clone_keeps_its_metadata_requests(client):
    with config_context(enable_metadata_routing=True):
        tree = DaskCARTClassifier(client=client).set_fit_request(sample_weight=True)
        twin = clone(tree)
        assert twin.get_metadata_routing().fit.requests == {"sample_weight": True}
    assert twin.client is tree.client is client


def test_the_score_takes_date_labels_with_gaps(client):
    days = pd.to_datetime(["2024-01-01"] * 4 + [None] + ["2024-06-01"] * 4)
    lazy = partitioned(pd.DataFrame({"x": range(9), "y": days}), [4, 5])
    assert DaskCARTClassifier().fit(lazy[["x"]], lazy.y).score(lazy[["x"]], lazy.y) == 1


def test_messages_count_a_partitions_rows_from_1(client):
    lazy = partitioned(pd.DataFrame({"x": range(4), "y": [0, 1, 0, 1], "w": [1, 1, -1, 1]}), [2])
    tree = DaskCARTClassifier().fit(lazy[["x"]], lazy.y)
    for method in (tree.fit, tree.score):
        with pytest.raises(GainwoodError, match=r"^partition 1: .* row 1 has -1"):
            method(lazy[["x"]], lazy.y, lazy.w)


def test_the_command_reads_dates_decimals_and_gaps_as_one_machine_does(run, cluster):
    days = pd.date_range("2024-01-01", periods=40)
    columns = {
        "day": days.date,
        "month": days.to_period("M"),
        "price": [Decimal(k % 7) / 2 for k in range(40)],
    }
    labels = ["?!" if k == 5 else "ab"[k > 20 or k % 7 > 4] for k in range(40)]
    pd.DataFrame(columns | {"y": labels}).to_parquet("own.parquet")
    command = "fit own.parquet -t y -a cart --max-depth 2 --na 0.5 --na ?! -o m.json"
    alone, schema = run(command), gainwood.load("m.json").schema
    assert run(f"{command} --scheduler {cluster.scheduler_address}") == alone
    assert gainwood.load("m.json").schema == schema


@pytest.mark.parametrize("value", [pd.Timestamp("2024-01-01").date(), Decimal("1.5")])
def test_values_that_dask_made_text_get_a_warning(client, value):
    lazy = dd.from_pandas(pd.DataFrame({"x": [value] * 4, "n": range(4), "y": list("aabb")}), 2)
    with pytest.warns(gainwood.GainwoodWarning, match="'x' holds numbers or dates as text"):
        DaskCARTClassifier().fit(lazy[["x", "n"]], lazy.y)


def assert_same_on_cluster(run, cluster, command):
    command += " -a cart --max-depth 3 -o m.json"
    alone, schema = run(command), gainwood.load("m.json").schema
    assert run(f"{command} --scheduler {cluster.scheduler_address}") == alone
    assert gainwood.load("m.json").schema == schema
    return alone.out, schema


def test_the_command_reads_int96_dates_as_one_machine_does(run, cluster):
    Path("spark").mkdir()
    for number, year in enumerate([2020, 2021, 9999]):
        ends = pa.array([datetime(year, 12, 31)] * 5, pa.timestamp("us"))
        rows = pa.table({"end": ends, "y": ["pqr"[number]] * 5})
        pq.write_table(rows, f"spark/{number}.parquet", use_deprecated_int96_timestamps=number > 0)
    assert "1816" not in assert_same_on_cluster(run, cluster, "fit spark -t y")[0]


def test_the_command_keeps_the_order_of_a_category_of_integers(run, cluster):
    Path("graded").mkdir()
    for number, grades in enumerate([[1, 2, 10], [2, 3], [10, 20]]):
        rows = pd.DataFrame({"grade": pd.Categorical(grades * 5, [1, 2, 3, 10, 20], ordered=True)})
        rows.assign(y=np.where(rows.grade >= 3, "q", "p")).to_parquet(f"graded/{number}.parquet")
    column = assert_same_on_cluster(run, cluster, "fit graded -t y")[1].columns[0]
    assert (column.kind, column.levels) == ("ordered", (1, 2, 3, 10, 20))


def test_the_command_takes_column_options_and_folders_as_one_machine_does(run, cluster, frame):
    rows = frame[["age", "member", "label"]].assign(size=[str(k % 9) for k in range(len(frame))])
    rows.assign(year=2020 + np.arange(len(rows)) % 3).to_parquet("keyed", partition_cols=["year"])
    command = "fit keyed -t LABEL --ignore AGE --numeric Size"
    assert assert_same_on_cluster(run, cluster, command)[1].names == ["member", "size", "year"]


def test_a_large_file_is_divided_between_its_row_groups(run, cluster, frame, monkeypatch):
    from gainwood.distributed import parquet

    frame.to_parquet("grouped.parquet", row_group_size=100)
    monkeypatch.setattr(parquet, "PART_BYTES", 10_000)
    assert len(parquet.parts_of("grouped.parquet")) > 2
    assert_same_on_cluster(run, cluster, "fit grouped.parquet -t label --ignore amount")


@pytest.mark.parametrize(
    ("other", "options"), [("RED A", ""), ("red  a", "--case keep"), ("RED A", "--case ignore")]
)
def test_a_level_spelt_otherwise_in_another_file_is_refused(run, cluster, other, options):
    Path("spelt").mkdir()
    for number, level in enumerate(["red a", other]):
        pd.DataFrame({"x": [level, "blue"] * 5, "y": ["p", "q"] * 5}).to_parquet(f"spelt/{number}.parquet")
    printed = run(f"fit spelt -t y {options} --scheduler {cluster.scheduler_address}", 1)
    assert "spell them alike" in printed.err


def test_an_exposure_is_refused_with_the_way_out():
    with pytest.raises(GainwoodError, match="give the exposure to CARTRegressor"):
        DaskCARTRegressor().fit(da.ones((4, 1)), da.ones(4), exposure=da.ones(4))

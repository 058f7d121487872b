"""leaves, validate, and the options for keys, folds, orders and the positive class."""

import io
import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import gainwood as gw


@pytest.fixture
def loans(run):
    """Fits model.json on old.csv, and gives the rows of new.csv."""
    pd.read_csv("loans.csv", dtype=str)[:150].to_csv("old.csv", index=False)
    pd.read_csv("loans-new.csv", dtype=str)[:100].to_csv("new.csv", index=False)
    run(
        "fit old.csv -t status --ignore applicant --ignore home --ignore marital -a cart"
        " --max-depth 2 -o model.json"
    )
    return pd.read_csv("new.csv")


def data_of(run, command):
    return json.loads(run(f"{command} --format json").out)


def test_leaves_and_validate_give_what_python_does(run, loans):
    model, weights = gw.load("model.json"), np.arange(100) % 3 + 0.5
    loans.assign(w=weights).to_csv("weighted.csv", index=False)
    loans.drop(columns="status").to_csv("bare.csv", index=False)
    assert data_of(run, "leaves model.json") == gw.leaf_table(model).to_dict()
    assert data_of(run, "leaves model.json bare.csv") == gw.leaf_table(model, loans).to_dict()
    for command, function in {"leaves": gw.leaf_table, "validate": gw.validate}.items():
        expected = function(model, loans, loans.status, positive="good", sample_weight=weights).to_dict()
        got = data_of(run, f"{command} model.json weighted.csv --weight w --positive good")
        assert json.dumps(got).replace("--cost", "costs") == json.dumps(expected)  # advice names the option
    assert "'status'" in run("validate model.json bare.csv", 1).err


@pytest.mark.parametrize("command", ["leaves", "validate"])
def test_bad_files_are_named(run, loans, command):
    for rows, message in [
        (loans[:0], "no rows"),
        (loans.assign(status="?!"), "classes are"),
        (loans[["status"]], "column"),
    ]:
        rows.to_csv("bad.csv", index=False)
        assert re.search(f"bad.csv.*{message}", run(f"{command} model.json bad.csv", 1).err)


def test_a_node_has_one_number_everywhere(run, loans):
    run("leaves model.json new.csv -o leaves.xlsx")
    table = pd.read_excel("leaves.xlsx", index_col="node", engine="openpyxl")
    scored = pd.read_csv(io.StringIO(run("predict model.json new.csv --node --reasons").out))
    assert scored.node.value_counts().to_dict() == table.rows[table.rows > 0].to_dict()
    model = gw.load("model.json")
    assert scored.node.tolist() == model.apply(loans).tolist()
    for k, node in scored.node.drop_duplicates().items():
        assert f"node {node}" in str(gw.explain(model, loans[k : k + 1])).lower()
        assert f"node {node}" in gw.export(model, "rules").lower()


def test_keys_are_copied_as_typed(run, loans):
    keys = ["007", "1.50", "=1+1", "NA", "", "12345678901234567890", "a,b", "1e3", "01/02/2024"]
    loans[:9].assign(id=keys, seniority="01").to_csv("keyed.csv", index=False)
    command = "predict model.json keyed.csv --key id --key seniority"
    scored = pd.read_csv(io.StringIO(run(command).out), dtype=str, keep_default_na=False)
    assert list(scored) == ["id", "seniority", "prediction"]
    assert scored.id.tolist() == [key.replace("=", "'=") for key in keys]  # CSV guards against formulas
    assert set(scored.seniority) == {"01"}
    run(f"{command} -o scored.xlsx")
    cells = openpyxl.load_workbook("scored.xlsx").active["A"][1:]
    assert [cell.value or "" for cell in cells] == keys
    assert {cell.data_type for cell in cells if cell.value} == {"s"}
    assert "'nobody'" in run("predict model.json keyed.csv --key nobody", 1).err


def test_the_positive_class_of_the_fit_is_kept(run, loans):
    assert data_of(run, "leaves model.json")["positive"] == "bad"
    run("fit old.csv -t status -a cart --max-depth 1 --positive good -o named.json")
    for command in ("leaves named.json", "validate named.json new.csv"):
        assert data_of(run, command)["positive"] == "good"
    assert "no class 'fine'" in run("leaves named.json --positive fine", 1).err


@pytest.mark.parametrize(("options", "n_leaves"), [("", 1), ("--positive good", 1), ("--positive bad", 2)])
def test_increasing_is_of_the_positive_class(run, options, n_leaves):
    Path("debts.csv").write_text("debt,status\n" + "1,good\n" * 10 + "5,bad\n" * 10)
    run(f"fit debts.csv -t status -a cart --increasing debt {options} -o model.json")
    assert gw.load("model.json").n_leaves == n_leaves


@pytest.mark.parametrize(
    ("option", "levels"),
    [("grade", ("A1", "A2", "A10", "B1")), ("grade=B1,A1,A10,A2", ("B1", "A1", "A10", "A2"))],
)
def test_a_column_is_given_an_order(run, option, levels):
    Path("grades.csv").write_text("grade,y\n" + "B1,p\nA10,p\nA2,q\nA1,q\n" * 5)
    run(f"fit grades.csv -t y -a cart --ordered {option} -o model.json")
    (column,) = gw.load("model.json").schema.columns
    assert (column.kind, column.levels) == ("ordered", levels)
    assert run("predict model.json grades.csv").out.split()[1:5] == list("ppqq")
    assert "leaves out" in run("fit grades.csv -t y --ordered grade=A1,A2", 1).err


def test_group_keeps_a_customer_together(run):
    rng, who = np.random.default_rng(0), np.arange(120) // 4
    rows = pd.DataFrame(
        {"who": who, "x": who + rng.random(120).round(3) / 8, "y": rng.choice(["p", "q"], 30)[who]}
    )
    rows.to_csv("visits.csv", index=False)
    expected = gw.evaluate(gw.CARTClassifier(max_depth=9), rows[["x"]], rows.y, cv=3, groups=who)
    got = data_of(run, "evaluate visits.csv -t y -a cart --max-depth 9 --folds 3 --group who")
    assert got["fold_scores"] == expected.to_dict()["fold_scores"]


def test_time_tests_later_rows_by_earlier_ones(run):
    """The link turns round halfway, so a tree that has seen no later row gets the third quarter all wrong."""
    days = np.random.default_rng(0).permutation(80)
    rows = pd.DataFrame({"day": np.datetime64("2024-01-01") + days, "x": days % 2})
    rows.assign(y=np.where((days % 2 == 0) == (days < 40), "p", "q")).to_csv("days.csv", index=False)
    command = "evaluate days.csv -t y -a cart --max-depth 2 --folds 2 --time"
    got = data_of(run, f"{command} day")
    assert (got["n_rows"], got["n_folds"], got["accuracy"]) == (40, 2, 0)
    assert "cannot be used with" in run(f"{command} day --group x", 2).err
    assert "no order" in run("evaluate weather.csv -t play --time outlook", 1).err

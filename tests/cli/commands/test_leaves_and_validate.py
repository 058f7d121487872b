"""gainwood leaves and gainwood validate, on a saved model and new rows."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from command_inputs import data_of

import gainwood as gw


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


@pytest.mark.parametrize("column", ["home", "records", "time", "status"])
def test_validate_by_a_column_gives_what_python_does(run, loans, column):
    expected = gw.validate(gw.load("model.json"), loans, loans.status, by=column).to_dict()["by"]
    got = data_of(run, f"validate model.json new.csv --by {column}")["by"]
    assert list(got) == list(expected)
    assert [own["rates"] for own in got.values()] == [own["rates"] for own in expected.values()]


def test_validate_by_keeps_labels_as_typed_and_names_an_absent_column(run, loans):
    loans.assign(branch=["007", "010", "", "007"] * 25).to_csv("branches.csv", index=False)
    by = data_of(run, "validate model.json branches.csv --by branch")["by"]
    assert {label: own["n_rows"] for label, own in by.items()} == {"007": 50, "010": 25, "(missing)": 25}
    assert "did you mean 'branch'" in run("validate model.json branches.csv --by brunch", 1).err


def test_intervals_use_the_column_of_groups_in_a_file(run, loans):
    loans = loans[["seniority", "status"]].assign(customer=np.arange(100) // 4)
    loans.to_csv("grouped.csv", index=False)
    options = "grouped.csv -t status --group customer -a cart --max-depth 1"
    run(f"fit {options} -o grouped.json")
    expected = gw.validate(gw.load("grouped.json"), loans, loans.status, groups=loans.customer).to_dict()
    assert data_of(run, "validate grouped.json grouped.csv")["intervals"] == expected["intervals"]
    assert data_of(run, f"evaluate {options} --test grouped.csv")["intervals"] == expected["intervals"]

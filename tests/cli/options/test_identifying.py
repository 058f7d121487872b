"""Columns that name rows or groups of rows, and the options that say how rows are held out."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_inputs import data_of

import gainwood
import gainwood as gw

pytestmark = pytest.mark.slow


def write_customers(name, labels, rows_each=8):
    """Each customer has a random class, and two columns of their own."""
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(len(labels)), rows_each)
    table = pd.DataFrame(rng.normal(size=(len(labels), 2)).round(3)[who], columns=["height", "weight"])
    table["spent"] = rng.random(len(who)).round(3)
    table[name] = np.array(labels)[who]
    table["ill"] = rng.choice(["no", "yes"], len(labels))[who]
    table.to_csv("customers.csv", index=False)


@pytest.mark.parametrize("option", ["--group", "--time"])
def test_a_key_reaches_the_folds_that_choose_the_size(run, option):
    write_customers("batch", range(120))
    table = "customers.csv -t ill"
    run(f"fit {table} --ignore batch -o naive.json")
    assert gainwood.load("naive.json").n_leaves > 16
    run(f"fit {table} {option} batch -o model.json")
    model = gainwood.load("model.json")
    assert model.n_leaves <= 2 and model.roles.columns == ["batch"] and "batch" not in model.schema.names
    assert json.loads(run(f"evaluate {table} {option} batch --folds 3 --format json").out)["n_leaves"] < 4
    run(f"report {table} {option} batch --no-evaluation -o report.html")
    assert f"tree of {model.n_leaves} lea" in Path("report.html").read_text()


def test_groups_reach_the_folds_that_prune_cart(run):
    write_customers("batch", range(120))
    run("fit customers.csv -t ill -a cart --group batch -o model.json")
    assert gainwood.load("model.json").n_leaves <= 4


def test_a_forest_has_no_out_of_bag_score_for_groups(run):
    write_customers("batch", range(120))
    assert "too optimistic" in run("fit customers.csv -t ill --oob-score --group batch", 1).err


@pytest.mark.parametrize(
    ("name", "labels", "rows_each"),
    [
        ("contact", [f"person{number}@example.org" for number in range(60)], 5),
        ("contact", [f"person{number}@example.org" for number in range(12)], 40),
        ("who", [f"Person {number}" for number in range(60)], 5),
        ("customer_id", range(1000, 1060), 30),
        ("Patient", [f"P{number}" for number in range(60)], 30),
    ],
)
def test_a_column_that_names_people_is_left_out_and_keeps_their_rows_together(run, name, labels, rows_each):
    write_customers(name, labels, rows_each)
    notes = run("fit customers.csv -t ill -o model.json").err
    assert f"left out the column '{name}'" in notes and "rows together" in notes
    model = gainwood.load("model.json")
    assert model.n_leaves <= 2 and model.roles.group == name
    assert "example.org" not in Path("model.json").read_text()
    assert "left out" not in run(f"fit customers.csv -t ill --keep {name} -a cart").err


@pytest.mark.parametrize(("name", "n_values"), [("store_id", 40), ("postcode", 300)])
def test_a_category_whose_rows_differ_stays_an_input(run, name, n_values):
    rng = np.random.default_rng(0)
    columns = {name: [f"S{each}" for each in rng.integers(n_values, size=1500)], "x": rng.random(1500)}
    pd.DataFrame(columns).assign(y=lambda table: table["x"] > 0.5).to_csv("sales.csv", index=False)
    assert "left out" not in run("fit sales.csv -t y -a cart").err


@pytest.mark.parametrize("name", ["atomic_number", "price_index"])
def test_scattered_whole_numbers_are_data_under_a_counters_name(run, name):
    numbers = np.sort(np.random.default_rng(0).choice(np.arange(1, 61), 40, replace=False))
    pd.DataFrame({name: numbers, "y": np.where(numbers > 30, "high", "low")}).to_csv("t.csv", index=False)
    printed = run("fit t.csv -t y")
    assert f"{name} <=" in printed.out and "identifier" not in printed.err


@pytest.mark.parametrize("is_number", [False, True])
def test_a_counter_that_the_target_follows_is_refused_and_another_is_left_out(run, is_number):
    rng = np.random.default_rng(0)
    wear = np.arange(200) / 50 + rng.normal(size=200)
    table = pd.DataFrame({"cycle_number": range(1, 201), "x": rng.random(200)})
    table["y"] = wear if is_number else wear > 2
    table.to_csv("t.csv", index=False)
    refusal = run("fit t.csv -t y", 1).err
    assert "--keep cycle_number" in refusal and "--ignore cycle_number" in refusal
    assert "cycle_number <=" in run("fit t.csv -t y --keep cycle_number").out
    table.assign(y=rng.permutation(table["y"])).to_csv("t.csv", index=False)
    assert "left out the column 'cycle_number'" in run("fit t.csv -t y").err


def test_an_identifier_is_mentioned_once(run):
    Path("t.csv").write_text("id,x,y\n" + "".join(f"r{n},{n},{'pq'[n % 2]}\n" for n in range(40)))
    notes = run("fit t.csv -t y").err
    assert notes.count("identifier") == notes.count("--keep id") == 1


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

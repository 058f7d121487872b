"""The options that set a learner's parameters."""

from pathlib import Path

import pytest
from command_inputs import FIT, rows

from gainwood.cli.options.params import parse_costs
from gainwood.data import Column
from gainwood.model.storage.file import load


def test_options_reach_the_learner(run):
    options = "--confidence 0.1 --min-cases 1 --no-prune --no-subtree-raising --first-split windy"
    run(f"{FIT} -a c45 {options} -o m.json")
    given = {"confidence": 0.1, "min_cases": 1, "prune": False, "subtree_raising": False}
    assert (given | {"first_split": "windy"}).items() <= load("m.json").settings.items()


def test_the_options_for_costs_and_balance_reach_the_model(run):
    Path("loans.csv").write_text("x,y\n" + "1,bad\n" * 3 + "1,good\n" * 7)

    def first_row(options):
        run(f"fit loans.csv -t y -o m.json {options}")
        row = rows(run("predict m.json loans.csv --proba").out)[0]
        return row["prediction"], round(float(row["p_bad"]), 6)

    assert first_row("") == ("good", 0.3)
    assert first_row("--cost bad=5") == first_row("--cost bad:good=5") == ("bad", 0.3)
    assert first_row("--balanced")[1] == 0.5


def test_costs_name_classes_by_value():
    assert parse_costs(["0=2", "0:1=5"], Column("y", "category", (0, 1, 2))) == {0: {1: 5, 2: 2}}
    target = Column("y", "category", ("<=5", "a:b"))
    assert parse_costs(["<=5=2", "a:b:<=5=3"], target) == {"<=5": 2, "a:b": {"<=5": 3}}


@pytest.mark.parametrize(
    ("algorithm", "given", "meant"),
    [("cart", "--max-leaves", "--max-leaf-nodes"), ("auto", "--max-leaf-nodes", "--max-leaves")],
)
def test_the_wrong_limit_on_leaves_points_to_the_right_one(run, algorithm, given, meant):
    assert f"use {meant}\n" in run(f"fit x.csv -t y -a {algorithm} {given} 5", status=1).err
    assert meant not in run(f"fit x.csv -t y -a c50 {given} 5", status=1).err

"""The options that set a learner's parameters."""

import json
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
    ("algorithm", "usual", "own"),
    [
        ("cart", "--max-leaves 4", "--max-leaf-nodes 4"),
        ("forest --trees 3", "--max-leaves 4", "--max-leaf-nodes 4"),
        ("c45", "--min-samples-leaf 20", "--min-cases 20"),
        ("c50", "--min-samples-leaf 20", "--min-cases 20"),
        ("c50", "--min-samples-leaf 0.1", "--min-cases 35"),
    ],
)
def test_the_usual_name_of_a_limit_works_with_each_algorithm(run, algorithm, usual, own):
    models = []
    for option in (usual, own, ""):
        run(f"fit penguins.csv -t species -a {algorithm} {option} -o m.json")
        models.append(json.loads(Path("m.json").read_text()))
    assert models[0] == models[1] != models[2]


def test_a_limit_is_given_once_and_an_error_names_it_as_typed(run):
    fit = "fit penguins.csv -t species -a cart"
    assert "give only one" in run(f"{fit} --max-leaves 4 --max-leaf-nodes 5", status=1).err
    assert "--max-leaves must be" in run(f"{fit} --max-leaves 1", status=1).err


def test_a_comparison_limits_every_algorithm_that_can_be(run):
    options = "--compare --folds 2 --trees 1 --max-leaves 3 --min-samples-leaf 2 --min-cases 60 --format json"
    results = json.loads(run(f"evaluate penguins.csv -t species {options}").out)
    sizes = {result["learner"]: result["n_leaves"] for result in results}
    assert max(sizes[name] for name in ("cart", "forest", "auto", "c45", "c50")) <= 3


def test_a_third_branch_under_the_least_size_is_told(run):
    rows = ["a,p"] * 20 + ["b,q"] * 20 + ["c,r"] * 5
    Path("t.csv").write_text("\n".join(["x,y", *rows]))
    assert "1 leaf has under 10 rows" in run("fit t.csv -t y -a c45 --min-samples-leaf 10").err
    assert "under 5 rows" not in run("fit t.csv -t y -a c45 --min-samples-leaf 5").err


@pytest.mark.parametrize(
    ("algorithm", "given", "meant"),
    [("cart", "--min-cases", "--min-samples-leaf"), ("auto", "--max-leaf-nodes", "--max-leaves")],
)
def test_another_algorithms_limit_points_to_the_usual_one(run, algorithm, given, meant):
    assert f"use {meant}\n" in run(f"fit x.csv -t y -a {algorithm} {given} 5", status=1).err
    assert meant not in run(f"fit x.csv -t y -a id3 {given} 5", status=1).err

"""Which algorithm the command takes when none is named, and what it says of the small tree."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gainwood

pytestmark = pytest.mark.slow


SPECIES, MASS = "penguins.csv -t species", "penguins.csv -t body_mass_g"


@pytest.mark.parametrize(
    ("options", "algorithm"),
    [
        (SPECIES, "auto"),
        (MASS, "auto"),
        (f"{MASS} --max-leaves 4 --min-samples-leaf 0.1 --increasing flipper_length_mm", "auto"),
        (f"{SPECIES} --objective probabilities --max-depth 2", "auto"),
        ("weather.csv -t play", "c50"),
        ("weather.csv -t play --max-leaves 3", "auto"),
        (f"{SPECIES} --rules", "c50"),
        (f"{SPECIES} --confidence 0.1", "c50"),
        (f"{SPECIES} --no-subtree-raising", "c45"),
        (f"{SPECIES} --max-leaf-nodes 4", "cart"),
        (f"{MASS} --leaf linear", "cart"),
        (f"{SPECIES} --trees 3", "forest"),
        (f"{SPECIES} --time-limit 1 --max-depth 1", "optimal"),
    ],
)
def test_an_option_implies_its_algorithm(run, options, algorithm):
    assert run(f"fit {options}").out.startswith(f"{algorithm} model of")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (f"{SPECIES} --rules --max-leaves 4", "no algorithm takes all these options"),
        (f"{MASS} --rules", "--rules is for classes"),
    ],
)
def test_options_that_do_not_go_together_are_named(run, options, message):
    assert message in run(f"fit {options}", 1).err


def test_quality_is_shown_against_size_with_what_a_forest_would_gain(run):
    notes = run("fit loans.csv -t status -o model.json").err
    model = gainwood.load("model.json")
    chosen = model.findings["tried"][model.findings["chosen"]]
    for text in (notes, run("show model.json --sizes").out):
        (line,) = (line for line in text.splitlines() if line.startswith("chosen"))
        assert line.split()[1:4] == [str(model.n_leaves), "leaves", f"{chosen['accuracy']:.1%}"]
        assert "baseline: 1 leaf" in text and "a forest" in text
    gain = f"from {chosen['accuracy']:.1%} to {model.findings['forest']['accuracy']:.1%}"
    assert f"a forest would raise the accuracy {gain}; give --algorithm forest" in notes
    run("plot model.json --curve pruning -o sizes.svg")
    assert "Quality against size" in Path("sizes.svg").read_text()


def test_the_note_gives_the_option_for_a_larger_tree_that_would_do_better(run):
    table = pd.DataFrame(np.random.default_rng(0).random((3000, 2)), columns=["a", "b"])
    table.assign(y=np.sin(14 * table["a"]) * table["b"]).to_csv("waves.csv", index=False)
    assert re.search(r"larger tree would raise the R² .*--max-leaves \d{3}", run("fit waves.csv -t y").err)


def test_a_number_gets_no_leaf_of_one_or_two_rows_in_a_tiny_table(run):
    table = pd.DataFrame(np.random.default_rng(0).random((32, 2)), columns=["a", "b"])
    table.assign(y=np.exp(5 * table["a"])).to_csv("cars.csv", index=False)
    run("fit cars.csv -t y -o model.json")
    model = gainwood.load("model.json")
    assert model.n_leaves > 1 and min(node.rows for node in model.nodes) >= 3


@pytest.mark.parametrize("algorithm", ["auto", "cart"])
def test_a_monotonic_constraint_is_on_the_class_that_other_commands_take_as_positive(run, algorithm):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.random(600)})
    table["status"] = np.where(rng.random(600) < 0.6 * table["a"], "bad", "good")
    table.to_csv("t.csv", index=False)
    notes = run(f"fit t.csv -t status -a {algorithm} --max-depth 2 --increasing a -o model.json").err
    assert "apply to the rate of bad" in notes
    low, high = gainwood.load("model.json").predict_proba([{"a": 0.1}, {"a": 0.9}])[:, 0]
    assert high > low + 0.15
    if algorithm == "auto":
        assert "keeps to the monotonic constraint" in run("fit t.csv -t status --decreasing a").err


def test_fit_prints_only_the_top_of_a_long_tree(run):
    pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=["x", "y"]).to_csv(
        "noise.csv", index=False
    )
    printed = run("fit noise.csv -t y --no-prune -o model.json")
    assert 10 < len(printed.out.splitlines()) < 45 and ") ..." in printed.out
    assert "gainwood show model.json" in printed.err
    assert len(run("show model.json").out.splitlines()) == 600

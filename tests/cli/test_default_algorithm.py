"""Which algorithm the command takes when none is named, and what it says of the small tree."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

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


def test_quality_is_shown_against_size_beside_the_baseline_and_a_forest(run):
    notes = run(f"fit {SPECIES} -o model.json").err
    findings = json.loads(Path("model.json").read_text())["findings"]
    chosen, table = findings["tried"][findings["chosen"]], run("show model.json --sizes").out
    for text in (notes, table):
        (line,) = (line for line in text.splitlines() if line.startswith("chosen"))
        assert line.split()[1:4] == [str(chosen["max_leaves"]), "leaves", f"{chosen['accuracy']:.1%}"]
        assert "baseline: 1 leaf" in text and "a forest" in text
    run("plot model.json --curve pruning -o sizes.svg")
    assert "Quality against size" in Path("sizes.svg").read_text()


def test_fit_prints_only_the_top_of_a_long_tree(run):
    pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=["x", "y"]).to_csv(
        "noise.csv", index=False
    )
    printed = run("fit noise.csv -t y --no-prune -o model.json")
    assert 10 < len(printed.out.splitlines()) < 45 and ") ..." in printed.out
    assert "gainwood show model.json" in printed.err
    assert len(run("show model.json").out.splitlines()) == 600

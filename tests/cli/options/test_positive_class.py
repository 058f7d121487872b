"""The class of interest, which the fit settles for later commands."""

from pathlib import Path

import pytest
from command_inputs import data_of

import gainwood as gw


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

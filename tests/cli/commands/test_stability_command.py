"""gainwood stability"""

import json
from pathlib import Path

import pandas as pd
import pytest

import gainwood as gw

COMMAND = "stability penguins.csv -t species -a cart --max-depth 2 --resamples 4"


@pytest.mark.slow
def test_it_prints_what_the_functions_give_for_the_tree_of_fit(run):
    run("fit penguins.csv -t species -a cart --max-depth 2 -o model.json")
    table = gw.read_table("penguins.csv")
    given = gw.load("model.json"), table, table["species"]

    printed = run(f"{COMMAND} --alternatives -o out.json")

    stability = gw.stability(*given, n_resamples=4)
    alternatives = gw.alternatives(*given)
    assert printed.out == f"{stability}\n\n{alternatives}\n"
    assert json.loads(Path("out.json").read_text()) == stability.to_dict() | alternatives.to_dict()


@pytest.mark.slow
def test_it_writes_a_page_with_both_pictures_or_the_tree_alone(run):
    run(f"{COMMAND} --alternatives -o out.html")
    run(f"{COMMAND} -o out.svg")

    page = Path("out.html").read_text("utf-8")
    assert page.count("<svg") == 2
    assert "Where the thresholds fall" in page
    assert "without " in page
    assert ": wins " in Path("out.svg").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    "option", ["--group body_mass_g", "--time body_mass_g", "--weight body_mass_g --weights-are relative"]
)
def test_groups_times_and_weights_change_the_figures(run, option):
    Path("whole.csv").write_text(pd.read_csv("penguins.csv").dropna().to_csv(index=False))
    command = f"{COMMAND} --alternatives --format json".replace("penguins", "whole")

    plain = json.loads(run(f"{command} --ignore body_mass_g").out)
    given = json.loads(run(f"{command} {option}").out)

    assert plain["columns"].keys() == given["columns"].keys()
    assert plain["skill"] != given["skill"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("stability penguins.csv -t species -a forest", "need a single tree"),
        ("stability weather.csv -t play", "too few rows to resample"),
        (f"{COMMAND} -o out.docx", "must end in .html"),
    ],
)
def test_a_refusal_is_one_line(run, command, message):
    assert message in run(command, status=1).err.splitlines()[-1]

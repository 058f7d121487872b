"""What a command says of the columns that it read."""

import numpy as np
import pandas as pd


def write(n_numbers, **others):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"n{place}": rng.normal(size=600).round(2) for place in range(n_numbers)} | others)
    frame.assign(y=rng.choice(["p", "q"], 600)).to_csv("t.csv", index=False)


def test_a_dozen_columns_are_listed(run):
    write(12)
    lines = run("fit t.csv -t y -a id3").err.splitlines()
    assert lines[0] == "Read 600 rows:"
    assert [line.split()[0] for line in lines[1:14]] == [*(f"n{place}" for place in range(12)), "y"]


def test_of_more_only_those_that_need_a_look_are_named(run):
    write(
        10,
        colour=["red", "blue"] * 300,
        town=[f"town {place % 60}" for place in range(600)],
        gappy=[1.5, 2.5, None] * 200,
        one_gap=[None] + [1.5] * 599,
    )
    assert run("fit t.csv -t y -a id3").err.splitlines()[:4] == [
        "Read 600 rows, with 14 columns (12 numbers, 2 categories; 2 with gaps):",
        "  town   category, 60 levels",
        "  gappy  number, 200 missing",
        "  y      target, 2 classes",
    ]


def test_no_more_than_a_dozen_are_named(run):
    write(0, **{f"g{place}": [1.5, 2.5, None] * 200 for place in range(20)})
    assert "8 more with many gaps" in run("fit t.csv -t y -a id3").err.splitlines()[13]

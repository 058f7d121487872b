"""gainwood evaluate, and the rows that it holds out."""

import json
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow


def test_counts_are_dealt_out_once_they_are_stated(run):
    Path("t.csv").write_text("x,y,n\na,p,900\na,q,100\nb,p,200\nb,q,800\n")
    command = "evaluate t.csv -t y --weight n"
    assert "--weights-are counts" in run(command, status=1).err
    results = json.loads(run(f"{command} --weights-are counts --compare --format json").out)
    assert {each["n_rows"] for each in results} == {2000}
    assert results[2]["accuracy"] == pytest.approx(0.85)


def test_copies_and_a_test_file_of_training_rows_are_pointed_out(run):
    rng = np.random.default_rng(0)
    Path("t.csv").write_text(
        "a,b,y\n"
        + "".join(f"{rng.random()},{rng.random()},{rng.choice(['p', 'q'])}\n" * 3 for _ in range(80))
    )
    assert "160 are copies" in run("evaluate t.csv -t y").out
    assert "the scores are too optimistic" in run("evaluate t.csv -t y --test t.csv").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-t species -a forest --oob-score --projection lda", "--oob-score would be too optimistic"),
        ("-t body_mass_g --preset rpart --increasing bill_length_mm", "--missing learn"),
        ("-t species --cost Emperor=5", "no class 'Emperor'"),
    ],
)
def test_what_would_mislead_is_refused(run, options, message):
    assert message in run(f"fit penguins.csv {options}", status=1).err


EVALUATE = "evaluate penguins.csv --target species"


def test_compare_uses_the_same_folds(run):
    alone = json.loads(run(f"{EVALUATE} --folds 3 -a c45 --min-cases 5 --format json").out)
    together = json.loads(run(f"{EVALUATE} --folds 3 --compare --min-cases 5 --trees 3 --format json").out)
    assert alone["n_folds"] == 3
    assert alone in together
    assert all(each["baseline"] == alone["baseline"] for each in together)
    assert "c50" in run(f"{EVALUATE} --folds 2 --compare --trees 3").out


def test_a_test_file_is_matched_by_name(run):
    Path("train.csv").write_text("x,y,w\n" + "1,p,1\n2,q,1\n" * 5)
    Path("test.csv").write_text("y,w,x\np,3,1\nq,1,1\n,1,2\n")
    command = "evaluate train.csv -t y --weight w --test"
    assert json.loads(run(f"{command} test.csv --format json").out)["accuracy"] == 0.75
    assert "weather.csv: the model needs" in run(f"{command} weather.csv", 1).err
    assert "cannot be used with" in run(f"{command} test.csv --folds 3", 1).err

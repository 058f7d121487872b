import csv
import io
import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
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


def test_explain_and_predict_give_the_same_reasons(run):
    Path("train.csv").write_text("x,y\n" + "a,=1+1\nb,-q\n" * 5)
    run("fit train.csv -t y -o model.json")
    rows = list(csv.DictReader(io.StringIO(run("predict model.json train.csv --reasons").out)))
    assert rows[1] == {
        "prediction": "-q",
        "reason": "'-q: x = b (5 of 5 rows, 100%; probability 92%); node 2",
    }
    assert (
        run("explain model.json train.csv --row 2").out
        == "row 2 -> -q: x = b (5 of 5 rows, 100%; probability 92%); node 2\n"
    )
    assert json.loads(run("explain model.json train.csv --format json").out)[1]["conditions"] == ["x = b"]
    assert "has 10 rows" in run("explain model.json train.csv --row 11", 1).err

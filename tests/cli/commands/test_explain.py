"""gainwood explain"""

import csv
import io
import json
from pathlib import Path

import pytest

import gainwood as gw


@pytest.mark.slow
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


def test_top_gives_the_factors_that_python_does(run, loans):
    reasons = gw.explain(gw.load("model.json"), loans, top=2, positive="good")
    got = json.loads(run("explain model.json new.csv --top 2 --positive good --format json").out)
    assert [each["factors"] for each in got] == [reason.to_dict()["factors"] for reason in reasons]
    assert run("explain model.json new.csv --top 2 --positive good --row 3").out == f"row 3 -> {reasons[2]}\n"
    assert "--top must be" in run("explain model.json new.csv --top 0", 1).err

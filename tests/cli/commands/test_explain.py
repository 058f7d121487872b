"""gainwood explain"""

import csv
import io
import json
from pathlib import Path

import pytest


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

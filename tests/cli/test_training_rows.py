"""What the commands make of a training file's columns, and what its model remembers."""

import json
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from everyone import LABELS, blocks, sorted_rows

import gainwood


@pytest.mark.parametrize("values", [range(1, 101), [f"c{k}" for k in range(100)]])
def test_an_identifier_is_left_out_unless_kept(run, values):
    X, y = sorted_rows()
    X.assign(id=values, y=y).to_csv("t.csv", index=False)
    printed = run("fit t.csv -t y -a cart")
    assert (
        "left out the column 'id', which looks like an identifier; to use it, give --keep id" in printed.err
    )
    assert "id " not in printed.out
    assert json.loads(run("evaluate t.csv -t y -a id3 --folds 2 --format json").out)["accuracy"] < 0.7
    kept = run("fit t.csv -t y -a id3 --keep id")
    assert "\nid " in kept.out
    assert "identifier" not in kept.err
    assert "give --keep" in run("fit t.csv -t y --ignore size", 1).err


def test_warnings_name_flags(run):
    blocks(1, 2).assign(w=1000, y=LABELS).to_csv("t.csv", index=False)
    assert "--weights-are relative" in run("fit t.csv -t y --weight w").err
    assert "note:" not in run("fit t.csv -t y --weight w --weights-are relative").err
    assert "--min-cases is a count of rows" in run("fit t.csv -t y --min-cases 0.02").err
    assert "lower --min-cases" in run("fit t.csv -t y --min-cases 11").err


def test_a_fit_says_what_it_balanced(run):
    blocks(1, 2).assign(w=[1, 2] * 10, y=LABELS).to_csv("t.csv", index=False)
    assert "the classes by row count, before" in run("fit t.csv -t y --weight w --balanced -a cart").err
    assert "the classes by their total weights" in run("fit t.csv -t y --weight w --balanced -a c50").err


def test_a_report_takes_counted_rows(run):
    blocks(1, 2).assign(w=100, y=LABELS).to_csv("t.csv", index=False)
    assert "--weights-are counts" in run("report t.csv -t y --weight w -o r.html", 1).err
    run("report t.csv -t y --weight w --weights-are counts -o r.html")
    assert "2,000 rows" in Path("r.html").read_text()


def test_a_model_and_its_exports_remember_the_gap_codes(run):
    Path("t.csv").write_text("x,y\n" + "1,p\n" * 10 + "2,q\n" * 10 + "-999,q\nlost,q\n" * 3)
    run("fit t.csv -t y -a cart --no-prune --na -999 --na lost -o m.json")
    assert run("predict m.json t.csv").out.split()[-2:] == ["q", "q"]
    model, rows = gainwood.load("m.json"), [-999, -999.0, "-999", "lost", -998]
    assert [model.predict([{"x": x}])[0] for x in rows] == list("qqqqp")
    assert model.predict(np.array([[-999.0], [-998]])).tolist() == ["q", "p"]
    exec(gainwood.export(model, "python"), module := {})
    assert [module["predict"]({"x": x}) for x in rows] == list("qqqqp")
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE data (x)")
    database.executemany("INSERT INTO data VALUES (?)", zip(rows))
    assert [row[0] for row in database.execute(gainwood.export(model, "sql"))] == list("qqqqp")
    session = pytest.importorskip("onnxruntime").InferenceSession(gainwood.export(model, "onnx"))
    assert session.run(None, {"x": np.array([-999.0, -998])})[0].tolist() == ["q", "p"]


@pytest.mark.parametrize(
    ("low", "high", "option"),
    [("02/03/2024", "01/04/2024", "--date-order dmy"), ("1,500", "2,500", "--decimal ,")],
)
def test_a_model_remembers_what_settled_its_notation(run, low, high, option):
    blocks(low, high).assign(y=LABELS).to_csv("t.csv", index=False)
    run(f"fit t.csv -t y {option} -o m.json")
    assert run("predict m.json t.csv").out.split()[1:] == LABELS


@pytest.mark.parametrize("format", ["python", "onnx"])
def test_verify_gives_an_export_the_levels_as_the_file_spells_them(run, format):
    pytest.importorskip("onnxruntime")
    blocks("a", "b").assign(y=LABELS).to_csv("t.csv", index=False)
    run("fit t.csv -t y -o m.json")
    Path("new.csv").write_text('x,other\na,1\n"b ",1\nB,1\n')
    report = run(f"export m.json -f {format} --verify new.csv -o out").err
    assert "0 of 3 answers differ" in report

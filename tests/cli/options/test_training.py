"""What the commands make of a training file's columns, and what its model remembers."""

import json
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from command_inputs import write_steps
from everyone import LABELS, blocks, sorted_rows

import gainwood
import gainwood as gw
from gainwood.model.storage.file import load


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


@pytest.mark.parametrize(
    ("steps", "option", "n_classes", "noted"),
    [
        ((1, 2, 0), "", 2, True),
        ((1, 2, 0), "--task regression", 0, False),
        ((1, 2, 0), "--task classification", 2, False),
        ((0, 20, 1), "", 0, False),
        ((0, 20, 1), "--task classification", 22, False),
        ((0.5, 2, 0), "", 0, False),
        ((0.5, 2, 0), "--task classification", 2, False),
    ],
)
def test_a_few_whole_values_are_classes(run, steps, option, n_classes, noted):
    write_steps(*steps)
    assert (
        "taken as classes" in run(f"fit steps.csv -t y -a cart --max-depth 1 -o m.json {option}").err
    ) == noted
    assert len(load("m.json").classes) == n_classes


def test_weights_dropped_rows_and_warnings(run):
    Path("w.csv").write_text("x,w,y\na,5,0\nb,5,1\nb,0,0\na,1,\n")
    notes = run("fit w.csv -t y --weight w -o m.json").err
    assert "1 row with no 'y'" in notes
    assert "1 row of weight 0" in notes
    assert run("predict m.json w.csv").out == "prediction\n0\n1\n1\n0\n"
    Path("w.csv").write_text("x,w,y\n" + "a,0.05,p\nb,0.05,q\n" * 10)
    assert "2 leaves" in run("fit w.csv -t y --weight w").out


@pytest.mark.parametrize(
    ("option", "levels"),
    [("grade", ("A1", "A2", "A10", "B1")), ("grade=B1,A1,A10,A2", ("B1", "A1", "A10", "A2"))],
)
def test_a_column_is_given_an_order(run, option, levels):
    Path("grades.csv").write_text("grade,y\n" + "B1,p\nA10,p\nA2,q\nA1,q\n" * 5)
    run(f"fit grades.csv -t y -a cart --ordered {option} -o model.json")
    (column,) = gw.load("model.json").schema.columns
    assert (column.kind, column.levels) == ("ordered", levels)
    assert run("predict model.json grades.csv").out.split()[1:5] == list("ppqq")
    assert "leaves out" in run("fit grades.csv -t y --ordered grade=A1,A2", 1).err

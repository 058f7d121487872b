"""Which columns of a file are read, alone or for a model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from table_files import column_file, write

from gainwood.data import Column, Schema, as_table, conform
from gainwood.errors import GainwoodError, GainwoodWarning
from gainwood.io.files import read_table

NAN = np.nan


def test_the_row_labels_of_frames_put_end_to_end(read):
    frame = pd.DataFrame({"a": [5, 3, 8, 1, 9]})
    with pytest.warns(GainwoodWarning, match="row labels"):
        assert read(pd.concat([frame, frame]).to_csv()).schema.names == ["a"]


@pytest.mark.filterwarnings("error")
def test_old_row_labels_can_still_be_named(read):
    content = "Unnamed: 0,a\n0,p\n1,q\n"
    assert read(content, ignore=["Unnamed: 0"]).schema.names == ["a"]
    kept = read(content, categorical=["Unnamed: 0"])
    assert kept.schema.names == ["Unnamed: 0", "a"]
    assert_array_equal(read(content, schema=kept.schema).values, kept.values)


@pytest.mark.parametrize(
    ("name", "advice"),
    [("t.csv.zip", "unpack"), ("t.JSON.gz", "save the table as CSV"), ("t.xls", "rename it to .csv")],
)
def test_a_file_of_another_format_is_refused_as_such(tmp_path, name, advice):
    (tmp_path / name).write_text("a,b\n1,2\n")
    with pytest.raises(GainwoodError, match=advice):
        read_table(tmp_path / name)


@pytest.mark.parametrize(
    "options",
    [{"encoding": "klingon"}, {"encoding": "hex"}, {"decimal": ";"}, {"separator": "ab"}, {"not_na": ["NA"]}],
)
def test_bad_options_are_refused(read, options):
    with pytest.raises(GainwoodError, match=next(iter(options)).replace("_", "-")):
        read("a\n1\n", **options)


@pytest.mark.parametrize(
    ("column", "cells", "values"),
    [
        (Column("x", "category", ("007", "7", "a")), ["7"], [1]),
        (Column("x", "category", ("1.1", "1.10")), ["1.10", "1.1"], [1, 0]),
        (Column("x", "category", ("FR", "NA")), ["NA", ""], [1, NAN]),
        (Column("x", "category", (False, True)), ["TRUE"], [1]),
        (Column("x", "category", (1, 2)), ["2.0"], [1]),
        (Column("x", "date"), ["?"], [NAN]),
        (Column("x"), ["007"], [7]),
    ],
)
def test_a_file_follows_a_models_schema(read, column, cells, values):
    schema, content = Schema((column,)), column_file(cells)
    assert_array_equal(read(content, schema=schema).values[:, 0], values)
    table = pickle.loads(pickle.dumps(read(content)))
    assert_array_equal(conform(table, schema).values[:, 0], values)
    assert_array_equal(conform(table[::-1].drop("y")[:1], schema).values[:, 0], values[-1:])


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz"])
def test_a_truncated_file_is_refused(tmp_path, name):
    frame, path = pd.DataFrame({"a": range(500), "b": "p"}), tmp_path / name
    getattr(frame, {"t.xlsx": "to_excel", "t.parquet": "to_parquet"}.get(name, "to_csv"))(path, index=False)
    assert_array_equal(read_table(path).values, as_table(frame).values)
    whole = path.read_bytes()
    for length in (0, 10, len(whole) // 2, len(whole) - 10):
        path.write_bytes(whole[:length])
        with pytest.raises(GainwoodError, match=name):
            read_table(path)


def test_a_column_may_be_named_in_another_case(run):
    usual = run("fit penguins.csv -t species -a c50 --ignore year --first-split island").out
    assert run("fit penguins.csv -t Species -a c50 --ignore Year --first-split ISLAND").out == usual
    write("ab,AB,x / 1,2,3")
    assert "did you mean 'ab' or 'AB'" in run("fit t.csv -t Ab", 1).err


@pytest.mark.parametrize("algorithm", ["auto", "id3", "c45", "c50", "cart", "optimal"])
@pytest.mark.parametrize("name", ["new.csv", "new.parquet", "new.xlsx"])
def test_new_rows_need_only_the_columns_that_the_model_uses(run, algorithm, name):
    frame = pd.DataFrame({"n": 1.5, "x": range(60), "kind": "k", "y": ["p"] * 30 + ["q"] * 30})
    frame.to_csv("t.csv", index=False)
    run(f"fit t.csv -t y -a {algorithm} -o m.json")
    save = {"new.csv": "to_csv", "new.parquet": "to_parquet", "new.xlsx": "to_excel"}[name]
    commands = [
        "predict m.json {} --proba --reasons --node",
        "explain m.json {}",
        "export m.json -f sql --verify {}",
    ]
    for narrow in (frame[["x"]], frame.assign(n="not a number")):
        getattr(narrow, save)(name, index=False)
        for command in commands:
            assert run(command.format(name)).out == run(command.format("t.csv")).out
    getattr(frame[["n", "kind"]], save)(name, index=False)
    assert "needs the column 'x'" in run(f"predict m.json {name}", 1).err


def test_a_single_leaf_needs_no_column(run):
    run(f"fit {write('x,y / 1,p / 1,p / 1,q')} -t y -o m.json")
    assert run(f"predict m.json {write('other / 1 / 2')}").out.split()[1:] == ["p", "p"]

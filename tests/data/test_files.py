import os
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gainwood.data import Column, Schema, as_table, conform, read_table, write_atomically
from gainwood.errors import GainwoodError, GainwoodWarning

NAN = np.nan


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


def column_file(cells):
    return "x,y\n" + "".join(f"{cell},0\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "kind", "levels", "values"),
    [
        (["1", " +2.5 ", "-1e2", "", "?", "NA", "nan"], "number", (), [1, 2.5, -100, NAN, NAN, NAN, NAN]),
        (["yes", "no", '""'], "category", ("no", "yes"), [1, 0, NAN]),
        (["01000", "2000"], "category", ("01000", "2000"), [0, 1]),
        (["1", "2", "more", "more"], "category", ("1", "2", "more"), [0, 1, 2, 2]),
        (['"a,b"', "é", '"two\nlines"'], "category", ("a,b", "two\nlines", "é"), [0, 2, 1]),
        (["1970-01-02", "1970-01-01 00:01", ""], "date", (), [86400, 60, NAN]),
        (["1970-01-01T01:00:00+01:00", "1970-01-01T00:00:05Z"], "date", (), [0, 5]),
        ([1, 2, 3] * 20 + ["U"] * 2, "category", ("1", "2", "3", "U"), [0, 1, 2] * 20 + [3] * 2),
        (["", "NA"], "number", (), [NAN, NAN]),
    ],
)
def test_typing(read, cells, kind, levels, values):
    table = read(column_file(cells))
    assert table.schema.columns[0] == Column("x", kind, levels)
    assert_array_equal(table.values[:, 0], values)
    assert_array_equal(read(column_file(cells), schema=table.schema).values, table.values)


def test_numbers_are_read_as_python_reads_them(read):
    numbers = np.random.default_rng(0).lognormal(0, 30, 500).tolist()
    assert read(column_file(numbers)).values[:, 0].tolist() == numbers


def test_levels_that_look_alike_warn(read):
    with pytest.warns(GainwoodWarning, match="'Red' and 'red'"):
        read(column_file(["Red", "red"]))


def test_large_integers(read):
    content = column_file([2**60 + 1, 2**60])
    with pytest.warns(GainwoodWarning, match="tell apart"):
        read(content)
    assert read(content, categorical=["x"]).schema.columns[0].levels == (2**60, 2**60 + 1)


@pytest.mark.parametrize(("cells", "levels"), [([10, 9, ""], (9, 10)), (["1.1", "1.10"], ("1.1", "1.10"))])
def test_declared_categories(read, cells, levels):
    assert read(column_file(cells), categorical=["x"]).schema.columns[0].levels == levels


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffa,b\r\n1,p\r\n\r\n2,q",
        "a\tb\n1\tp\n2\tq\n",
        "a,b\n1,p\n  \n2,q\n",
        "a;b\r1;p\r2;q\r",
        "a, b,\n1, p,\n2, q,\n",
        '"a","b"\n"1","p"\n"2","q"\n',
    ],
)
def test_ways_to_save_one_table(read, content):
    table = read(content)
    assert table.schema == as_table({"a": [1, 2], "b": ["p", "q"]}).schema
    assert_array_equal(table.values, [[1, 0], [2, 1]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n1,2\n3\n", "2 column.*row 2 under it has 1"),
        ("a,a\n1,2\n", "named 'a'"),
        (b"a\n\xe9\n", "line 2 is not UTF-8"),
        (column_file([1, 2, "oops", 3]), "'x' has 'oops' in row 3.*--categorical"),
        (column_file([*range(60), "-", "-"]), "'-' in row 61"),
        (column_file([1, '"1,234"']), "'1,234' in row 2"),
        (column_file(["01/02/2024"]), "write dates"),
        (column_file(["1 Mar 2024"]), "write dates"),
        (column_file(["2024-02-30"]), "not a real date"),
    ],
)
def test_refusals_name_the_file(read, content, message):
    with pytest.raises(GainwoodError, match=f"data.csv: .*{message}"):
        read(content)


def test_an_ignored_column_may_hold_anything(read):
    assert read(column_file([1, 2, "oops", 3]), ignore=["x"]).schema.names == ["y"]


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


def test_parquet_keeps_its_types(tmp_path):
    size = pd.Categorical(["S", "L", "S"], ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"size": size, "code": ["1", "2", None], "n": [1, 2, 3]}, index=[9, 2, 4])
    frame.to_parquet(tmp_path / "data.parquet")
    expected = as_table(frame)
    for options in ({}, {"schema": expected.schema}):
        table = read_table(tmp_path / "data.parquet", **options)
        assert table.schema == expected.schema
        assert_array_equal(table.values, expected.values)


@pytest.mark.parametrize(
    ("fault", "raised"), [(OSError(28, "full"), GainwoodError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch, fault, raised):
    def fail(_):
        raise fault

    write_atomically(tmp_path / "out", b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_atomically(tmp_path / "out", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_write_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (b"new", 0o600, True)

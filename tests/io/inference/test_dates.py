"""Dates, months and times as people write them."""

from datetime import time

import pandas as pd
import pytest
from everyone import LABELS, blocks
from numpy.testing import assert_array_equal
from table_files import cells, column, column_file, write

import gainwood
from gainwood.data import Column, Schema
from gainwood.errors import GainwoodError
from gainwood.io.files import read_batches
from gainwood.io.formats import decoding
from gainwood.io.reading import Reading


@pytest.mark.parametrize(
    "text",
    [
        *("31/12/1999", "12/31/1999", "31.12.1999", "31-12-99", "31.12.99", "1999/12/31", "31 Dec 1999"),
        *("31-DEC-99", "31DEC1999", "December 31st, 1999", "Fri, 31 Dec 1999 00:00:00 GMT"),
        *("12/31/99 12:00 AM", "30/12/1999 23:00 -01:00", "1999-12-31 0:00"),
    ],
)
def test_ways_to_write_a_date(read, text):
    table, clean = read(column_file([f'"{text}"'])), read(column_file(["1999-12-31"]))
    assert (table.schema, table.values.tolist()) == (clean.schema, clean.values.tolist())
    assert_array_equal(read(column_file([f'"{text}"']), schema=clean.schema).values, clean.values)


@pytest.mark.parametrize(
    ("order", "day"), [("dmy", "2003-02-01"), ("mdy", "2003-01-02"), ("ymd", "2001-02-03")]
)
def test_the_order_of_a_date_can_be_given(read, order, day):
    assert_array_equal(
        read(column_file(["01/02/03"]), date_order=order).values, read(column_file([day])).values
    )


def test_blocks_keep_to_one_order_of_dates(tmp_path, monkeypatch):
    path = tmp_path / "data.csv"
    path.write_text(column_file(["13/01/2024"] * 9 + ["01/01/2024"] * 9 + ["01/13/2024"] * 9))
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 40)
    with pytest.raises(GainwoodError, match=r"line 20.*order dmy"):
        list(read_batches(path, Reading(), Schema((Column("x", "date"),))))


@pytest.mark.parametrize(
    ("low", "high", "test", "between"),
    [
        ("$950", "$2,450", "x <= 950", "$1,000"),
        ("9:05", "19:30", "x <= 09:05", "10:15"),
        ("7:30 AM", "7:30 PM", "x <= 07:30", "12:15:30"),
        ("2023-11", "2024-06", "x <= 2023-11", "2023-12"),
        ("Nov 2023", "Jun 2024", "x <= 2023-11", "2024-01"),
    ],
)
def test_money_times_and_months_are_ordered(run, low, high, test, between):
    assert f"\n{test} -> p" in run(f"fit {write(column([low] * 10 + [high] * 10))} -t y -o m.json").out
    write(column([low, between]))
    assert run("predict m.json t.csv").out.split()[1:] == ["p", "q"]
    run("export m.json -f python --verify t.csv")


def test_midpoints_of_times_and_months(run):
    for low, high, test in ("09:00", "09:05", "x <= 09:02 "), ("2024-01", "2024-06", "x <= 2024-03 "):
        assert test in run(f"fit {write(column([low] * 10 + [high] * 10))} -t y -a id3").out


def test_times_in_a_frame_and_an_export():
    tree = gainwood.C45Classifier().fit(blocks(time(9, 5), time(19, 30)), LABELS)
    exec(gainwood.export(tree, "python"), module := {})
    rows = [{"x": time(8)}, {"x": "9:05"}, {"x": "9:05:01"}, {"x": time(23)}]
    assert [tree.predict([row])[0] for row in rows] == list(map(module["predict"], rows)) == list("ppqq")


@pytest.mark.parametrize("form", ["%b-%y", "%b %y", "%B-%y", "%b'%y", "%y-%b"])
def test_months_with_short_years_need_the_century(run, form):
    months = pd.date_range("2023-01-01", "2024-12-01", freq="MS")
    write(column(list(months.strftime(form))))
    assert "--first-year 1970" in run("fit t.csv -t y", 1).err
    assert "x <= 2023-12 " in run("fit t.csv -t y -a c45 --first-year 1970 -o m.json").out
    assert run("predict m.json t.csv").out.split()[1:] == ["p"] * 12 + ["q"] * 12
    assert "category, 24 levels" in run("fit t.csv -t y -a id3 --categorical x").err


def test_a_word_among_months_is_refused(run):
    with pytest.raises(GainwoodError, match=r"'soon' in line 5, among dates"):
        cells(column(["Jan-23", "Feb-23", "Mar 2023", "soon"]), first_year=2000)

"""Which type a column of text gets, and which cells are missing."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from table_files import column, column_file, write

import gainwood
from gainwood.data import Column
from gainwood.errors import GainwoodError

NAN = np.nan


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
def test_a_column_of_text_is_typed_by_its_cells(read, cells, kind, levels, values):
    table = read(column_file(cells))
    assert table.schema.columns[0] == Column("x", kind, levels)
    assert_array_equal(table.values[:, 0], values)
    assert_array_equal(read(column_file(cells), schema=table.schema).values, table.values)


def test_a_number_that_means_a_gap_does_so_in_any_spelling(read):
    table = read(column_file(["-999.0", "-999", "", "1.5"]), na=iter([-999]))
    assert_array_equal(table.values[:, 0], [NAN, NAN, NAN, 1.5])


def test_gaps_can_be_added_and_taken_away(read):
    content = "country,n,kind\nNA,NA,None\nFR,-999,a\n,2,NA\n"
    table = read(content, na=["-999"], not_na={"country": ["NA"]})
    assert [column.levels for column in table.schema.columns] == [("FR", "NA"), (), ("None", "a")]
    assert_array_equal(table.values, [[1, NAN, 0], [0, NAN, 1], [NAN, 2, NAN]])
    assert_array_equal(read(content, na="-999", schema=table.schema).values, table.values)
    with pytest.raises(GainwoodError, match="did you mean 'country'"):
        read(content, not_na={"contry": ["NA"]})


@pytest.mark.parametrize(("cells", "levels"), [([10, 9, ""], (9, 10)), (["1.1", "1.10"], ("1.1", "1.10"))])
def test_a_column_declared_categorical_is_read_as_levels(read, cells, levels):
    assert read(column_file(cells), categorical=["x"]).schema.columns[0].levels == levels


def test_a_gap_text_need_not_be_valid_unicode(read):
    assert read("a,b\n1,2\n", na=["\udce9"]).values.tolist() == [[1, 2]]


def test_an_ignored_column_may_hold_anything(read):
    assert read(column_file([1, 2, "oops", 3]), ignore=["x"]).schema.names == ["y"]


@pytest.mark.parametrize(
    ("texts", "option", "order"),
    [
        (["€1.200", "€950"], "--decimal ,", "descending"),
        (["€1,200", "€950"], "--decimal .", "descending"),
        (["5%", "7", "12%"], "--categorical", None),
        (["24-01-15", "23-02-16"], "--date-order ymd", "descending"),
        (["24-01-15", "23-01-15", "22-01-15"], "--date-order ymd", "descending"),
        (["25/12/70", "25/12/65"], "--first-year 1930", "descending"),
        (["59:30", "1:02:03"], "--categorical", None),
        (["NA", "EU", "APAC"], "--na NA or --not-na x=NA", None),
    ],
)
def test_a_cell_of_two_readings_is_refused_with_its_option(run, texts, option, order):
    assert option.split()[0] in run(f"fit {write(column(texts))} -t y", 1).err
    if order:
        run(f"fit t.csv -t y -a id3 {option} -o m.json")
        values = gainwood.read_table("t.csv", schema=gainwood.load("m.json").schema).values[:, 0]
        assert (np.diff(values) < 0).all()


def test_numbers_with_an_error_are_not_taken_for_an_identifier(run):
    texts = [f"{k}.5" for k in range(60)] + ["#DIV/0!", "low", "high", "none", "some"]
    assert "a spreadsheet's error" in run(f"fit {write(column(texts))} -t y", 1).err

from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from gainwood.data import Column, Schema, as_table, conform
from gainwood.errors import GainwoodError, GainwoodWarning

NAN = np.nan
COLUMNS = {
    "n": [1.5, None, -2.0],
    "i": [3, 4, None],
    "s": ["b", None, "a"],
    "b": [True, None, True],
    "d": [date(1970, 1, 2), None, date(1969, 12, 31)],
    "t": [None, datetime(1970, 1, 1, 1, tzinfo=UTC), datetime(1970, 1, 1, 0, 0, 0, 500000, tzinfo=UTC)],
}
VALUES = [[1.5, 3, 1, 1, 86400, NAN], [NAN, 4, NAN, NAN, NAN, 3600], [-2, NAN, 0, 1, -86400, 0.5]]
KINDS = [("number", ())] * 2 + [("category", ("a", "b")), ("category", (False, True))] + [("date", ())] * 2
ROWS = [list(row) for row in zip(*COLUMNS.values(), strict=True)]
INPUTS = {
    "rows": ROWS,
    "objects": np.array(ROWS, dtype=object),
    "dict": COLUMNS,
    "records": [dict(zip(COLUMNS, row, strict=True)) for row in ROWS],
    "pandas": pd.DataFrame(COLUMNS),
    "pandas nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas on arrow": pa.table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame(COLUMNS),
    "arrow": pa.table(COLUMNS),
    "arrow slice": pa.concat_tables([pa.table(COLUMNS)] * 2).combine_chunks().slice(3),
    "arrow chunks": pa.concat_tables([pa.table(COLUMNS).slice(0, 1), pa.table(COLUMNS).slice(1)]),
}


def one_column(*levels):
    return Schema((Column("x", "category", levels),))


@pytest.mark.parametrize("name", INPUTS)
def test_every_input_gives_the_same_table(name):
    table = as_table(INPUTS[name])
    assert [(column.kind, column.levels) for column in table.schema.columns] == KINDS
    assert table.schema.named == (name not in ("rows", "objects"))
    assert_array_equal(table.values, VALUES)
    assert_array_equal(conform(INPUTS[name], as_table(COLUMNS).schema).values, VALUES)


def test_few_rows_conform_as_many_do():
    schema = as_table(COLUMNS).schema
    rows = [*ROWS, ["7", 1, " a", "TRUE", "2024-01-01", None], [0, 0, "new", 0, None, None]]
    one_by_one = [conform([row], schema).values[0] for row in rows]
    assert_array_equal(one_by_one, conform(rows, schema).values)


def test_float64_is_not_copied():
    array = np.random.default_rng(0).random((20, 3))
    for X in (array, array[::2], pd.DataFrame(array, columns=list("abc"), copy=False)):
        table = as_table(X)
        assert np.shares_memory(table.values, array)
        assert np.shares_memory(conform(X, table.schema).values, array)


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"x": pd.Categorical(["high", None, "low"], ["low", "mid", "high"], ordered=True)}),
        pl.DataFrame({"x": pl.Series(["high", None, "low"], dtype=pl.Enum(["low", "mid", "high"]))}),
        pa.table({"x": pa.DictionaryArray.from_arrays([2, None, 0], ["low", "mid", "high"], ordered=True)}),
    ],
)
def test_declared_levels_are_kept(X):
    table = as_table(X)
    assert table.schema.columns == (Column("x", "ordered", ("low", "mid", "high")),)
    assert_array_equal(table.values[:, 0], [2, NAN, 0])


@pytest.mark.parametrize(
    ("X", "levels", "values"),
    [
        (np.array([["z"], [""], [" "]]), ("z",), [0, NAN, NAN]),
        (np.array([[True], [True]]), (False, True), [1, 1]),
        ([["a"], [2], [NAN]], (2, "a"), [1, 0, NAN]),
        ([[Decimal("0.1")], [pd.NA], [np.int8(2)]], (), [0.1, NAN, 2]),
        (np.ma.masked_equal([[1], [2]], 2), (), [1, NAN]),
        (np.array([["1970-02"], ["NaT"]], dtype="datetime64[M]"), (), [31 * 86400, NAN]),
        (scipy.sparse.csr_array([[0], [2]]), (), [0, 2]),
        (pl.DataFrame({"x": ["b", "a"]}).cast(pl.Categorical), ("a", "b"), [1, 0]),
        (pl.DataFrame({"x": [None, None]}), (), [NAN, NAN]),
        (pd.DataFrame({"x": pd.cut([1, 3], [0, 2, 4])}), ("(0, 2]", "(2, 4]"), [0, 1]),
        (pd.DataFrame({"x": pd.to_timedelta(["1min", None])}), (), [60, NAN]),
        (pd.DataFrame({"x": pd.arrays.SparseArray([0.0, 2.0])}), (), [0, 2]),
        (pa.table({"x": [Decimal("0.3"), None]}), (), [0.3, NAN]),
    ],
)
def test_each_kind_of_cell_gives_its_kind_of_column(X, levels, values):
    table = as_table(X)
    assert table.schema.columns[0].levels == levels
    assert_array_equal(table.values[:, 0], values)


@pytest.mark.parametrize("choice", [["b"], "b", [1], np.array([1]), [False, True]])
def test_categories_are_chosen_by_name_position_or_mask(choice):
    X = pd.DataFrame({"a": [1.0, 2, 3], "b": [10, NAN, 9]})
    for table in (as_table(X, choice), as_table(as_table(X), choice)):
        assert table.schema.columns == (Column("a"), Column("b", "category", (9, 10)))
        assert_array_equal(table.values[:, 1], [1, NAN, 0])


def test_large_integers_warn_unless_they_are_levels():
    X = np.array([[2**60], [2**60 + 1]])
    with pytest.warns(GainwoodWarning, match="'x0'.*tell apart"):
        as_table(X)
    assert_array_equal(conform(X[::-1], as_table(X, [0]).schema).values, [[1], [0]])


@pytest.mark.parametrize(
    ("X", "choice", "message"),
    [
        ([1, 2], None, "Reshape your data"),
        ([[1, 2], [3]], None, "row 2 has 1"),
        (np.empty((0, 2)), None, "no rows"),
        (np.empty((2, 0)), None, "no columns"),
        (np.array([[1j]]), None, "Complex data not supported"),
        ([[{}]], None, "'x0' holds a dict"),
        ({"a": [1, np.inf]}, None, "'a' holds infinity in row 2"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), None, "named 'a'"),
        (pl.LazyFrame({"a": [1]}), None, "collect"),
        ("data.csv", None, "read_table"),
        (scipy.sparse.coo_array((10**6, 10**6)), None, "limit"),
        ({"age": [1]}, ["agee"], "did you mean 'age'"),
        ({"age": [1]}, [1], "position"),
        ({"age": [1]}, [True, False], "mask"),
    ],
)
def test_input_that_is_no_usable_table_is_refused(X, choice, message):
    with pytest.raises(GainwoodError, match=message):
        as_table(X, choice)


def test_columns_match_by_name_or_position():
    schema = as_table({"a": [1], "b": [2]}).schema
    assert_array_equal(conform({"junk": [{}], "b": [2], "a": [1]}, schema).values, [[1, 2]])
    assert_array_equal(conform(pd.DataFrame({"b": [2.0], "a": [1.0]}), schema).values, [[1, 2]])
    assert_array_equal(conform([[2, 1]], schema).values, [[2, 1]])
    with pytest.raises(GainwoodError, match="column 'b'"):
        conform({"a": [1]}, schema)
    with pytest.raises(GainwoodError, match="X has 1 features"):
        conform([[1]], schema)
    with pytest.raises(GainwoodError, match="'b' must hold numbers, but row 2 has 'tall'"):
        conform({"a": [1, 1], "b": [2, "tall"]}, schema)


@pytest.mark.parametrize(
    ("levels", "cell", "position"),
    [
        ((0, 1), 1.0, 1),
        ((0, 1), "1", 1),
        ((False, True), "true", 1),
        (("false", "true"), True, 1),
        (("007", "12"), 7, 0),
        (("007", "12"), "7", NAN),
        (("01", "1"), 1, NAN),
        (("FR", "NA"), "NA", 1),
    ],
)
def test_levels_match_by_value(levels, cell, position):
    assert_array_equal(conform({"x": [cell]}, one_column(*levels)).values, [[position]])


def test_unseen_levels_are_recorded_and_follow_their_rows():
    table = conform({"x": ["a", "c", None]}, one_column("a", "b"))
    assert_array_equal(table.values[:, 0], [0, NAN, NAN])
    assert table.unseen == {0: {1: "c"}}
    assert table.take([1, 0]).unseen == {0: {0: "c"}}
    assert_array_equal(conform(table, one_column("c", "a")).values[:, 0], [1, 0, NAN])


def test_a_table_takes_rows_and_drops_columns():
    table = as_table(COLUMNS).drop(["n", "t"])[np.array([True, False, True]), ...]
    assert table.schema.names == ["i", "s", "b", "d"]
    assert_array_equal(table.values, np.array(VALUES)[::2, 1:5])
    assert np.asarray(table["s"]).tolist() == ["b", "a"]

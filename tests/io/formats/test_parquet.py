"""Parquet gives the table of the frame that was saved, from one file or a folder of parts."""

import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from gainwood.data import Column, as_table, conform
from gainwood.errors import GainwoodError, GainwoodWarning
from gainwood.io.files import read_table

NAN = np.nan


LONG = [10**19 + 1, 10**19 + 2, 7]


@pytest.fixture
def saved(tmp_path):
    def saved(columns, name="t.parquet", **options):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), tmp_path / name, **options)
        return tmp_path / name

    return saved


def test_na_applies_and_is_remembered(saved):
    days = [date(1970, 1, 1), date(9999, 12, 31), None]
    columns = {"n": [1, -999, 2], "x": np.float32([0.1, -999, 2]), "s": ["NA", "none", "-999"], "d": days}
    path = saved(columns)
    table = read_table(path, na=["-999", "0.1", "none", "9999-12-31"], not_na={"s": ["-999"]})
    assert table["s"].column.levels == ("-999", "NA")
    assert_array_equal(table.values, [[1, NAN, 1, 0], [NAN] * 4, [2, 2, 0, NAN]])
    for again in (read_table(path, schema=table.schema), conform(pa.table(columns), table.schema)):
        assert_array_equal(again.values, table.values)
        assert not again.unseen


def test_levels_are_tidied_as_in_text(saved):
    path = saved({"s": ["a b", "a\xa0b", "a b", "A b", None, "NA"]})
    with pytest.raises(GainwoodError, match=r"'A b' in row 4.*case='ignore'"):
        read_table(path)
    assert read_table(path, case="keep")["s"].column.levels == ("A b", "NA", "a b")
    assert_array_equal(read_table(path, case="ignore")["s"].values, [1, 1, 1, 1, NAN, 0])


@pytest.mark.parametrize("frequency", ["M", "2M", "Q", "Q-MAR", "Y", "Y-JUN", "W", "W-WED", "D", "h", "min"])
def test_a_period_is_the_date_on_which_it_starts(saved, frequency):
    frame = pd.DataFrame({"p": pd.PeriodIndex(["2024-05-17 08:30", None, "1960-01-01"], freq=frequency)})
    for table in (as_table(frame), read_table(saved(frame))):
        assert table["p"].column == Column("p", "date", form="month" if frequency.endswith("M") else "")
        assert_array_equal(table.values, as_table({"p": frame.p.dt.to_timestamp()}).values)


def test_the_command_needs_no_pandas_for_periods_or_folders(saved, tmp_path):
    frame = pd.DataFrame({"p": pd.period_range("2024-01", periods=4, freq="M"), "y": list("aabb")})
    for key in ("1", "__HIVE_DEFAULT_PARTITION__"):
        saved(frame, f"t/k={key}/part.parquet")
    code = (
        "import atexit, sys, gainwood.cli; atexit.register(lambda: print('pandas' in sys.modules));"
        "gainwood.cli.main()"
    )
    command = [sys.executable, "-c", code, "fit", tmp_path / "t", "-t", "y", "--na", "0"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "2024-0" in printed
    assert printed.endswith("False\n")


def test_ordered_integers_stay_ordered(saved):
    frame = pd.DataFrame({"grade": pd.Categorical([10, 2, 1], ordered=True)})
    assert read_table(saved(frame)).schema.columns == (Column("grade", "ordered", (1, 2, 10)),)


def test_int96_holds_the_last_date(saved):
    moments = [datetime(9999, 12, 31), datetime.max]
    path = saved({"t": moments}, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_table(path).as_given(0)[0] == moments[0]


@pytest.mark.parametrize("kind", [pa.uint64(), pa.decimal128(38, 0), pa.decimal256(50, 2)], ids=str)
def test_long_integers_stay_different(saved, kind):
    path = saved({"n": pa.array([*LONG, None], kind)})
    with pytest.warns(GainwoodWarning, match=r"numeric=\['n'\]"):
        table = read_table(path)
    assert table.as_given(0) == read_table(path, schema=table.schema).as_given(0) == [*LONG, None]
    assert_array_equal(read_table(path, numeric=["n"])["n"].values, [1e19, 1e19, 7, NAN])


@pytest.mark.parametrize(
    "frame",
    [
        lambda: pl.DataFrame({"n": pl.Series([*LONG, None], dtype=pl.Int128)}),
        lambda: pd.DataFrame({"n": [*map(Decimal, LONG), None]}),
        lambda: duckdb.sql(f"select unnest({LONG}::hugeint[] || [null]) n"),
    ],
    ids=["Int128", "Decimal", "DuckDB"],
)
def test_a_frames_long_integers_get_a_warning(frame):
    with pytest.warns(GainwoodWarning, match="too large for float64"):
        assert_array_equal(as_table(frame())["n"].values, [1e19, 1e19, 7, NAN])
    assert as_table(frame(), ["n"]).as_given(0) == [*LONG, None]


def test_a_folder_is_read_in_its_parts_order(saved, run):
    saved({"x": [3.5], "y": ["c"]}, "t/year=10/city=S%C3%A3o/0")
    saved({"y": ["b"], "x": [None]}, "t/year=9/city=007/part-10.parquet")
    saved({"x": [1], "y": ["a"]}, "t/year=9/city=007/part-2.parquet")
    for marker in ("t/_SUCCESS", "t/.part.crc"):
        Path(marker).touch()
    table = read_table("t")
    assert {name: table.as_given(k) for k, name in enumerate(table.schema.names)} == {
        "x": [1, None, 3.5],
        "y": ["a", "b", "c"],
        "year": [9, 9, 10],
        "city": ["007", "007", "São"],
    }
    run("fit t -t y -a cart --no-prune -o m.json")
    assert run("predict m.json t").out.split() == ["prediction", "a", "b", "c"]
    assert "replace an input" in run("predict m.json t -o t/year=9/city=007/part-2.parquet", 1).err


def test_a_folders_faults_are_named(saved, tmp_path):
    with pytest.raises(GainwoodError, match="no Parquet files"):
        read_table(tmp_path)
    saved({"x": [1]}, "a.parquet")
    for columns, message in [({"z": [1]}, "b.parquet has the column 'x'"), ({"x": ["a"]}, "Field x")]:
        saved(columns, "b.parquet")
        with pytest.raises(GainwoodError, match=message):
            read_table(tmp_path)
    (tmp_path / "c.csv").write_text("x\n1\n")
    with pytest.raises(GainwoodError, match=r"read as Parquet, and in c\.csv"):
        read_table(tmp_path)


def test_parquet_keeps_its_types(tmp_path):
    size = pd.Categorical(["S", "L", "S"], ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"size": size, "code": ["1", "2", None], "n": [1, 2, 3]}, index=[9, 2, 4])
    frame.to_parquet(tmp_path / "data.parquet")
    expected = as_table(frame)
    for options in ({}, {"schema": expected.schema}):
        table = read_table(tmp_path / "data.parquet", **options)
        assert table.schema == expected.schema
        assert_array_equal(table.values, expected.values)


@pytest.mark.parametrize("labels", [None, "__null_dask_index__"])
def test_parquet_keeps_a_category_of_numbers_and_drops_row_labels(tmp_path, labels):
    frame = pd.DataFrame({"zone": pd.Categorical([30, 7, 30]), "size": [1, 2, 3]}, index=[5, 1, 4])
    frame.rename_axis(labels).to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").schema == as_table(frame).schema


def test_an_option_that_parquet_has_no_use_for_gets_a_note(tmp_path):
    pd.DataFrame({"size": [1, -999]}).to_parquet(tmp_path / "t.parquet")
    with pytest.warns(GainwoodWarning, match="decimal has no effect on a .parquet file"):
        read_table(tmp_path / "t.parquet", decimal=",")


def test_parquet_of_many_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr("gainwood.io.formats.parquet.CELLS_A_BATCH", 1)
    frame = pd.DataFrame({"a": pd.Categorical(["z", "y", None] * 1000, ["z", "y", "x"]), "n": range(3000)})
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=700)
    table, expected = read_table(tmp_path / "t.parquet"), as_table(frame)
    assert table.schema == expected.schema
    assert_array_equal(table.values, expected.values)

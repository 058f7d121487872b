"""Numbers as people write them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from table_files import column, column_file, write

import gainwood
from gainwood.errors import GainwoodWarning


def test_numbers_are_read_as_python_reads_them(read):
    numbers = np.random.default_rng(0).lognormal(0, 30, 500).tolist()
    assert read(column_file(numbers)).values[:, 0].tolist() == numbers


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,5", "2"], {}, [1.5, 2]),
        (["1.234,5", "1.234"], {}, [1234.5, 1234]),
        (["1,234.5", "1,234"], {}, [1234.5, 1234]),
        (["1,234,567", "12,34,567"], {}, [1234567, 1234567]),
        (["1 234", "1\xa0234", "1'234"], {}, [1234] * 3),
        (["0,123"], {}, [0.123]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["1.234"], {}, [1.234]),
        (["1.000", "20"], {"decimal": ","}, [1000, 20]),
        (["(5)", "5-", "\u22125", "-$5", "$5.50"], {}, [-5, -5, -5, -5, 5.5]),
        (["7%", "12,5 %"], {}, [0.07, 0.125]),
        (["\uff11\uff12", "3"], {}, [12, 3]),
    ],
)
def test_ways_to_write_numbers(read, cells, options, values):
    content = column_file(f'"{cell}"' for cell in cells)
    table = read(content, **options)
    assert (table.schema.columns[0].kind, table.values[:, 0].tolist()) == ("number", values)
    assert_array_equal(read(content, schema=table.schema, **options).values, table.values)


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("a;b\n1,234;0,5\n", [1.234, 0.5]),
        ("a;b\n1.234;0,5\n", [1234, 0.5]),
        ('a,b\n"1,234",0.5\n', [1234, 0.5]),
        ("a,b\n01/02/1970,13/01/1970\n", [31 * 86400, 12 * 86400]),
        ("a,b\n01/02/1970,01/13/1970\n", [86400, 12 * 86400]),
    ],
)
def test_one_column_settles_anothers_spelling(read, content, values):
    assert read(content).values[0].tolist() == values


def test_amounts_padded_with_zeros_are_codes_unless_declared_numeric(run):
    write(column(["00005", "00395"]))
    assert "give --numeric x" in run("fit t.csv -t y").err
    assert "x <= 200 " in run("fit t.csv -t y -a id3 --numeric x").out
    assert "both categorical and numeric" in run("fit t.csv -t y --numeric x --categorical x", 1).err


@pytest.mark.parametrize("first", [2**60, 12345678901234567890, 10**30])
def test_long_integers_stay_different(run, first):
    with pytest.warns(GainwoodWarning, match="more digits"):
        table = gainwood.read_table(write(column([first + 1, first])))
    assert table.schema.columns[0].levels == (first, first + 1)
    assert_array_equal(gainwood.read_table("t.csv", schema=table.schema).values, table.values)

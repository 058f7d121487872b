"""Weka's ARFF files."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from table_files import DAY

from gainwood.data import Column
from gainwood.errors import GainwoodError
from gainwood.io.files import read_table

NAN = np.nan


WEKA_EXAMPLES = sorted(Path("/usr/share/doc/weka/examples").glob("*.arff"))


ARFF = r"""% a comment
@RELATION 'my table'
@attribute	'the size' {small, 'very, large', "it\'s", '?'} % why
@attribute n INTEGER
@attribute seen date "dd/MM/yyyy HH:mm"
@attribute note string
@attribute class {z,a}
@data
'very, large', 1.5, "02/01/1970 00:00", 007, a
'?',?,?,?,z
{1 2, 3 b}
"""


@pytest.mark.parametrize("name", ["t.arff", "t.arff.gz"])
def test_arff_keeps_its_declarations(tmp_path, name):
    data = ARFF.replace("\n", "\r\n").encode("utf-8-sig")
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    table = read_table(tmp_path / name)
    assert table.schema.columns == (
        Column("the size", "category", ("small", "very, large", "it's", "?")),
        Column("n"),
        Column("seen", "date"),
        Column("note", "category", ("007", "b")),
        Column("class", "category", ("z", "a")),
    )
    assert_array_equal(table.values, [[1, 1.5, DAY, 0, 1], [3, NAN, NAN, NAN, 0], [0, 2, NAN, 1, 0]])
    assert table.target == "class"
    assert_array_equal(read_table(tmp_path / name, schema=table.schema).values, table.values)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("string", "relational", "line 6: attribute 'note' has the type 'relational'"),
        ("007, a", "007, a, {2}", "line 9 has an instance weight"),
        ("007, a", "007, b", "'class' has 'b' in line 9, which is not one of its declared values"),
        ("1.5", "one", "'n' has 'one' in line 9, which is not a number"),
        ("02/01", "32/01", "not a date written dd/MM/yyyy HH:mm"),
        ("dd/MM", "ww/MM", "'ww' in the date format is not supported"),
        ("?,?,?,z", "?,?,z", "line 10 has 4 values for 5 attributes"),
        ("3 b", "5 b", "line 11 is not a sparse row"),
        ("'very, large', 1", "'very, 1", "line 9 opens a quotation mark"),
        ("@data", "", "line 9 is not an ARFF declaration"),
    ],
)
def test_arff_faults_are_named(tmp_path, old, new, message):
    (tmp_path / "t.arff").write_text(ARFF.replace(old, new))
    with pytest.raises(GainwoodError, match=message):
        read_table(tmp_path / "t.arff")


@pytest.mark.skipif(not WEKA_EXAMPLES, reason="Debian's weka is not installed")
@pytest.mark.parametrize("path", WEKA_EXAMPLES, ids=lambda path: path.stem)
def test_wekas_example_files_are_read(path):
    lines = [line.strip().lower() for line in path.read_text().splitlines()]
    rows = [line for line in lines[lines.index("@data") + 1 :] if line and not line.startswith("%")]
    assert read_table(path).shape == (len(rows), sum(line.startswith("@attribute") for line in lines))


def one_cell(tmp_path, kind, cell, **options):
    (tmp_path / "t.arff").write_text(f'@attribute a {kind}\n@data\n"{cell}"\n')
    return read_table(tmp_path / "t.arff", **options)["a"]


def test_arff_escapes_are_wekas(tmp_path):
    assert one_cell(tmp_path, "string", r"\101\60\477\u0041\q\f\\n").column.levels == ("A0'7u0041q\f\\n",)


@pytest.mark.parametrize(
    ("pattern", "cell", "seconds"),
    [  # as Weka 3.6 reads them
        ("yyyy-MM-dd hh:mm:ss.S", "2024-01-02 12:30:00.5", 1704155400.005),
        ("yyyy-MM-dd kk:mm", "1970-01-02 24:30", 88200),
        ("KK:mm a", "00:30 PM", 45000),
        ("yyyyMMddHHmm", "197001020030", 88200),
        ("EEE, d MMMM y HH:mm z", "Fri, 2 Jan 1970 02:00 GMT+02:00", DAY),
        ("yyyy-MM-dd'T'HH:mmXXX", "1970-01-01T19:00-05:00", DAY),
        ("h 'o''clock' ''yyyy", "3 o'clock '1970", 10800),
    ],
)
def test_arff_dates_are_wekas(tmp_path, pattern, cell, seconds):
    assert one_cell(tmp_path, f'date "{pattern}"', cell).values.tolist() == [seconds]


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [
        ("HH:mm a", "03:00 PM"),
        ("hh:mm", "13:00"),
        ("EEE yyyy-MM-dd", "Mon 1970-01-02"),
        ("ss.SSSSSS", "01.123456"),
        ("yyyy-MM-dd", "24-01-02"),
        ("HH:mm z", "03:00 CST"),
    ],
)
def test_a_doubtful_arff_date_is_refused(tmp_path, pattern, cell):
    with pytest.raises(GainwoodError, match="not a date written"):
        one_cell(tmp_path, f'date "{pattern}"', cell)


def test_an_arff_year_of_two_digits_needs_its_century(tmp_path):
    with pytest.raises(GainwoodError, match="first_year"):
        one_cell(tmp_path, "date dd/MM/yy", "31/12/69")
    assert one_cell(tmp_path, "date dd/MM/yy", "31/12/69", first_year=1900).values.tolist() == [-DAY]

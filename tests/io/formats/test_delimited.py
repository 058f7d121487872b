"""CSV and its kin: separators, quotes, encodings and blocks."""

import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from table_files import cells, column_file, write

from gainwood.data import as_table
from gainwood.errors import GainwoodError, GainwoodWarning
from gainwood.io.formats import decoding

NAN = np.nan


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffa,b\r\n1,p\r\n\r\n2,q",
        "a\tb\n1\tp\n2\tq\n",
        "a,b\n1,p\n  \n2,q\n",
        "a;b\r1;p\r2;q\r",
        "a, b,\n1, p,\n2, q,\n",
        '"a","b"\n"1","p"\n"2","q"\n',
        '"a", "b"\n"1", "p"\n"2", "q"\n',
        "a,b\n1,p,\n2,q,\n",
        "a,b,\n1,p\n2,q\n",
        "\n,\na,b\n1,p\n2,q\n,\n",
        '"a" "b"\n1 "p"\n2 "q"\n',
        '"a","b"\n"1","p",\n"2","q",\n',
        "sep=|\na|b\n1|p\n2|q\n",
    ],
)
@pytest.mark.filterwarnings("error")
def test_ways_to_save_one_table(read, content):
    table = read(content)
    assert table.schema == as_table({"a": [1, 2], "b": ["p", "q"]}).schema
    assert_array_equal(table.values, [[1, 0], [2, 1]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n1,2\n\n3\n4,5\n", "line 4 has 1 cell, but the header has 2.*--ragged pad"),
        ("a,b\n1,2\n1,2,3\n4,5\n", "line 3 has 3 cells.*--ragged skip"),
        ('a,b\n1,p\n2,"q\n3,r\n', "line 3 opens a quotation mark"),
        ("a,b,a\n1,2,3\n", "columns 1 and 3 are both named 'a'.*--ignore"),
        (b"a\n\xe9\n", "line 2 is not UTF-8.*--encoding"),
        ("a,b\n".encode("utf-16-le"), "line 1 is not UTF-8.*--encoding"),
        (column_file([1, 2, "oops", 3]), "'x' has 'oops' in line 4.*--na.*--categorical"),
        ('x,y\n1,"a\nb"\n\n,\n2,c\noops,c\n3,c\n', "'oops' in line 7"),
        (column_file([*range(20), *["-"] * 20]), "'-' in line 22"),
        (column_file([1, '"1,234"']), "'1,234' in line 3.*--decimal"),
        ("a;b\n1.234;p\n", "'1.234' in line 2.*--decimal"),
        (column_file(["1.5", "2.5", '"1,5"']), "'1,5' in line 4, whose decimal mark"),
        (column_file(["$1", "€2"]), "'€2' in line 3, among other currencies"),
        (column_file(f"{n} kg" for n in range(20)), "'0 kg' in line 2, a number with a unit"),
        (column_file(["01/01/2024", "01/02/2024"]), "'01/02/2024' in line 3.*--date-order dmy or mdy"),
        (column_file(["24/12/30", "24/12/29"]), "--date-order dmy or ymd"),
        (column_file(["13/01/2024", "14/01/2024", "01/13/2024"]), "line 4.*not a real date in the order dmy"),
        (column_file(["2024-02-30"]), "not a real date.*--na"),
        ('a,b\n1,p\n2,"big\n3,q\n4,"small\n5,r\n', "line 3 opens a quotation mark"),
        ("a,b,c\np,1,2\nMary Ann Lee\nq,3,4\n", "line 3 has 1 cell"),
        ("a,b\n1,2\n3,4\n5,6,\n", "line 4 has 3 cells.*--ragged pad"),
        ("One, two, three\na,b,c,d\n1,2,3,4\n", "line 2 has 4 cells.*--header-line"),
        ('"a"\t"b"\n"r1"\t1\t2\n"r2"\t3\t4\n', "line 2 has 3 cells.*start the header with a separator"),
        ('"a","b"\n"1",1,5\n"1",3,5\n', "line 2 has 3 cells"),
        (column_file(["p", "#VALUE!", "q"]), "'#VALUE!' in line 3, a spreadsheet's error.*--na"),
        (column_file([1, 2, 3, ".", "."]), "'.' in line 5.*--na"),
        (column_file([1.5, 2, 3, "lost", "lost"]), "'lost' in line 5.*--na"),
        (column_file(["2024-01-01", "2024-01-02", "2024-01-03", "tbd", "tbd"]), "line 5, among dates"),
    ],
)
def test_refusals_name_the_file(read, content, message):
    with pytest.raises(GainwoodError, match=f"data.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize("block_bytes", [4, 5, 6, 7, 100])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_empty_line_is_a_gap_in_a_single_column(read, monkeypatch, block_bytes, line_end):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block_bytes)
    content = 'a\n1\n\n\n2\n3\n""\n\n\n'.replace("\n", line_end)
    assert_array_equal(read(content).values[:, 0], [1, NAN, NAN, 2, 3, NAN])
    with pytest.raises(GainwoodError, match="'oops' in line 10"):
        read(content + "oops")


def test_spaces_between_cells_are_mentioned(read):
    with pytest.warns(GainwoodWarning, match="--separator ' '"):
        read("a b\np q\nr s\n")


def test_the_layout_can_be_given(read):
    assert read("x,y\na,b\n1,2\n", header_line=2).schema.names == ["a", "b"]
    assert read("1 2\n3 4\n", header_line=0, separator=" ")["column_2"].values.tolist() == [2, 4]
    assert read("a\n1,5\n2,5\n", separator=";").values.tolist() == [[1.5], [2.5]]
    assert_array_equal(read("a,b\n1,2\n3\n4,5,\n", ragged="pad").values, [[1, 2], [3, NAN], [4, 5]])
    with pytest.warns(GainwoodWarning, match="skipped 2 ragged rows, from line 3"):
        assert read("a,b\n1,2\n3\n4,5,6\n7,8\n", ragged="skip").values.tolist() == [[1, 2], [7, 8]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
def test_a_file_in_another_encoding_is_read_once_that_is_named(read, encoding):
    assert read("é,b\nü,1\n".encode(encoding), encoding=encoding).schema.columns[0].levels == ("ü",)


@pytest.mark.parametrize("seed", range(40))
def test_blocks_of_any_size_give_the_rows_that_the_csv_module_does(read, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    words = ["p", "q r", "s,t", 'u"v', "w\nx", "é", ""] if seed % 2 else ["p", "q r", "é", ""]
    rows = [[str(number), *rng.choice(words, 2)] for number in range(60)]
    text = io.StringIO()
    csv.writer(text, lineterminator=rng.choice(["\n", "\r\n"])).writerows([["n", "a", "b"], *rows])
    monkeypatch.setattr(decoding, "BLOCK_BYTES", int(rng.integers(40, 200)))
    table = read(text.getvalue())
    assert table["n"].values.tolist() == list(range(60))
    for index, name in ((1, "a"), (2, "b")):
        assert np.asarray(table[name]).tolist() == [row[index] or None for row in rows]
    line = text.getvalue().count("\n") + 1
    with pytest.raises(GainwoodError, match=f"'oops' in line {line},"):
        read(text.getvalue() + "oops,p,p\n")


@pytest.mark.parametrize("block_bytes", [8, 1000])
@pytest.mark.parametrize("end", ["", " / , / ,, /  / ," + " / ," * 200])
def test_a_row_of_separators_is_a_row_until_the_last(run, monkeypatch, block_bytes, end):
    run(f"fit {write('a,b,y' + ' / 1,1,p / 9,9,q' * 5)} -t y -o m.json")
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block_bytes)
    assert run(f"predict m.json {write('a,b / 1,1 / , /  / 9,9' + end)}").out.split()[1:] == ["p", "p", "q"]


def test_one_column_whose_cells_hold_a_separator(run):
    with pytest.raises(GainwoodError, match=r"separator='\|' or separator=','"):
        cells("size / blue / a|b / a|b")
    assert cells("size / blue / a|b / a|b", separator=",") == [["blue"], ["a|b"], ["a|b"]]

"""Workbooks, ARFF, the files of C4.5 and C5.0, and compressed files."""

import gzip
from datetime import date, datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gainwood.data import Column, as_table
from gainwood.errors import GainwoodError, GainwoodWarning
from gainwood.io.files import read_table

NAN = np.nan
DAY = 86400
WEKA_EXAMPLES = sorted(Path("/usr/share/doc/weka/examples").glob("*.arff"))


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def test_a_workbook_is_typed_as_its_csv(tmp_path):
    rows = [
        ["code", "n", "day", "ok", 2024],
        ["007", 1.234, date(2024, 1, 2), True, "1,5"],
        [None] * 5,
        ["8", 2, datetime(2024, 1, 3, 8, 30), False, "NA"],
    ]
    (tmp_path / "t.csv").write_text(
        "code,n,day,ok,2024\n007,1.234,2024-01-02,TRUE,1.5\n,,,,\n8,2,2024-01-03 08:30,FALSE,\n"
    )
    clean, table = read_table(tmp_path / "t.csv"), read_table(write_workbook(tmp_path / "t.XLSX", data=rows))
    assert table.schema == clean.schema
    assert_array_equal(table.values, clean.values)
    assert_array_equal(read_table(tmp_path / "t.XLSX", schema=clean.schema).values, clean.values)


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_workbooks_fraction_keeps_its_value_and_its_spelling(tmp_path, decimal):
    rows = [[None, "n", "code", "typed"], [None, 1.234, 1.234, "0,5"], [None, 2, 2.5, "1.234"]]
    path = write_workbook(tmp_path / "t.xlsx", data=[["Title"], *rows])
    table = read_table(path, categorical=["code"], decimal=decimal, header_line=2)
    assert table["code"].column.levels == ("1.234", "2.5")
    assert table.values.tolist() == [[1.234, 0, 0.5], [2, 1, 1234]]
    assert_array_equal(
        read_table(path, schema=table.schema, decimal=decimal, header_line=2).values, table.values
    )


def test_a_stored_fraction_is_not_regrouped_by_a_typed_one(tmp_path):
    with pytest.raises(GainwoodError, match="'1,5' in row 4, whose decimal mark"):
        read_table(write_workbook(tmp_path / "t.xlsx", data=[["n"], [1.234], [2.345], ["1,5"]]))


def test_a_table_may_stand_to_the_right_of_its_title(tmp_path):
    rows = [["Title"], [None, "a", "b"], [None, 1, 2], [None, 3, 4], [None, "Total", 6]]
    with pytest.warns(GainwoodWarning, match="as the header|'Total' in row 5"):
        assert read_table(write_workbook(tmp_path / "t.xlsx", data=rows)).values.tolist() == [[1, 2], [3, 4]]


def test_a_workbook_of_several_sheets_needs_a_choice(tmp_path):
    path = write_workbook(tmp_path / "t.xlsx", notes=[["read me"]], data=[["a"], [1]])
    with pytest.raises(GainwoodError, match=r"'notes', 'data'.*sheet="):
        read_table(path)
    with pytest.raises(GainwoodError, match="no sheet 'dat'"):
        read_table(path, sheet="dat")
    assert read_table(path, sheet="data").values.tolist() == [[1]]


def test_a_workbooks_title_merged_cells_and_row_numbers(tmp_path):
    path = write_workbook(
        tmp_path / "t.xlsx", data=[[], ["Title"], ["a", "b"], ["p", 1], [None, 2], ["q", 3]]
    )
    workbook = openpyxl.load_workbook(path)
    workbook["data"].merge_cells("A4:A5")
    workbook.save(path)
    with pytest.warns(GainwoodWarning, match="took row 3 as the header"):
        assert read_table(path).values.tolist() == [[0, 1], [0, 2], [1, 3]]
    workbook["data"].append(["q", "oops"])
    workbook.save(path)
    with pytest.raises(GainwoodError, match="'oops' in row 7"):
        read_table(path, header_line=3)


def test_a_cell_in_the_far_corner_is_refused(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = 1
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(GainwoodError, match="XFD1048576"):
        read_table(tmp_path / "t.xlsx")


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
    monkeypatch.setattr("gainwood.io.formats.parquet.CELLS_A_HISTOGRAM", 1)
    frame = pd.DataFrame({"a": pd.Categorical(["z", "y", None] * 1000, ["z", "y", "x"]), "n": range(3000)})
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=700)
    table, expected = read_table(tmp_path / "t.parquet"), as_table(frame)
    assert table.schema == expected.schema
    assert_array_equal(table.values, expected.values)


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
def test_wekas_examples(path):
    lines = [line.strip().lower() for line in path.read_text().splitlines()]
    rows = [line for line in lines[lines.index("@data") + 1 :] if line and not line.startswith("%")]
    assert read_table(path).shape == (len(rows), sum(line.startswith("@attribute") for line in lines))


@pytest.fixture
def pair(tmp_path):
    def pair(names, data):
        (tmp_path / "t.names").write_text(names)
        (tmp_path / "t.data").write_text(data)
        return tmp_path / "t.data"

    return pair


NAMES = r"""verdict.   | the target

id:        label.
size:      [ordered] small, medium,
           very  large.
verdict:   yes, no\, never, St\. Ives
age:       continuous.
seen:      date. at: time. when: timestamp.
town:      discrete 20.
colour:    red, blue.
junk:      ignore.
old:       continuous.
case weight: continuous.
attributes excluded: old.
"""
CASES = r"""a1, very large, no\, never, 1.5, 1970/01/02, 00:01:00, 1970-01-01 00:00:05, x, N/A, ?, 1, 3.
| a comment
a2,small,?,?,?,?,?,?,red,j,2,1 | another
"""


def test_c50_names(pair):
    table = read_table(pair(NAMES, CASES))
    assert table.schema.columns == (
        Column("size", "ordered", ("small", "medium", "very large")),
        Column("verdict", "category", ("yes", "no, never", "St. Ives")),
        Column("age"),
        Column("seen", "date"),
        Column("at", form="time"),
        Column("when", "date"),
        Column("town", "category", ("x",)),
        Column("colour", "category", ("red", "blue", "N/A")),
        Column("case weight"),
    )
    assert_array_equal(table.values, [[2, 1, 1.5, DAY, 60, 5, 0, 2, 1.5], [0, *[NAN] * 6, 0, 0.5]])
    assert (table.target, table.weight) == ("verdict", "case weight")


def test_c45_names_list_the_classes(pair):
    path = pair(">50K, <=50K.\nclass: a, b.\nx: continuous.\n", "a, 1.5, >50K.\nb, .5, <=50K\n")
    path.with_suffix(".test").write_text("b, 3, ?\n")
    for table in (read_table(path), read_table(path.with_suffix(".names"))):
        assert (table.schema.names, table.target) == (["class", "x", "class_"], "class_")
        assert table.values.tolist() == [[0, 1.5, 0], [1, 0.5, 1]]
    assert_array_equal(read_table(path.with_suffix(".test")).values, [[1, 3, NAN]])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("old:       continuous", "old := age * 2", "t.names, line 12: 'old' is defined by a formula"),
        ("verdict.  ", "age: 10, 20.", "classes made by thresholds on 'age'"),
        ("verdict.  ", "outcome.", "the target 'outcome' is not among the attributes"),
        ("discrete 20", "vector", "'town' has the type 'vector'"),
        ("junk: ", "age:", "'age' is declared twice"),
        ("excluded: old", "excluded: young", "no attribute 'young'"),
        ("1.5", "N/A", "'age' has 'N/A' in line 1 of t.data.*with na"),
        ("a2,small", "a2,tiny", "'size' has 'tiny' in line 3 of t.data"),
        ("a2,small", "small", "line 3 of t.data has 11 values, and a case has 12"),
    ],
)
def test_names_faults_are_named(pair, old, new, message):
    with pytest.raises(GainwoodError, match=message):
        read_table(pair(NAMES.replace(old, new), CASES.replace(old, new)))


@pytest.mark.parametrize(
    "prose", [b"1. Title: Iris Plants\n\n2. Sources:\n  (a) Creator: R.A. Fisher\n", b"\xe9", None]
)
def test_a_data_file_without_declarations_has_a_way_out(run, prose):
    Path("t.data").write_text("5.1,3.5,setosa\n7.0,3.2,versicolor\n\n")
    if prose:
        Path("t.names").write_bytes(prose)
    assert "--header-line 0" in run("fit t.data", 1).err
    run("fit t.data --header-line 0 -t column_3 -a cart --no-prune -o m.json")
    assert run("predict m.json t.data --header-line 0").out.split() == ["prediction", "setosa", "versicolor"]


@pytest.fixture
def costly(pair):
    path = pair("good, bad, unseen.\nx: continuous.\n", "1, good\n" * 12 + "1, bad\n" * 4)
    path.with_suffix(".costs").write_bytes(b"| \xe9\ngood, bad: 7.5.\ngood, unseen: 2\nbad, bad: 0\n")
    return path


def test_a_costs_file_is_applied_unless_overridden(run, costly):
    assert read_table(costly).costs == {"bad": {"good": 7.5, "bad": 0}}
    for options, answer in [("", "bad"), ("--cost bad=2", "good")]:
        assert (".costs" in run(f"fit t.data -o m.json {options}").err) == (not options)
        assert run("predict m.json t.data").out.split()[1] == answer
    for command in ("evaluate t.data --folds 2 --compare", "working t.data"):
        assert run(command).out == run(f"{command} --cost bad:good=7.5").out
    assert "replace an input" in run("fit t.data -o t.costs", 1).err


@pytest.mark.parametrize("entry", ["good, bad", "good, bad: -1", "good: 5", "good, ugly: 5", "bad, bad: 2"])
def test_a_faulty_cost_is_refused(costly, entry):
    costly.with_suffix(".costs").write_text(f"bad, good: 2\n{entry}\n")
    with pytest.raises(GainwoodError, match=r"t\.costs, line 2"):
        read_table(costly)


def test_only_a_comment_may_be_in_another_encoding(tmp_path, pair):
    names = pair("a, b.\nx: continuous.\n", "1, a\n").with_suffix(".names")
    names.write_bytes(b"a, b. | caf\xe9\nx: continuous.\n")
    assert read_table(names).values.tolist() == [[1, 0]]
    arff = tmp_path / "t.arff"
    arff.write_bytes(b"% caf\xe9\n@attribute s string % \xff\n@data\n'caf\xc3\xa9' % \xe9\n")
    assert read_table(arff)["s"].column.levels == ("café",)
    arff.write_bytes(arff.read_bytes() + b"'5% caf\xe9'\n")
    with pytest.raises(GainwoodError, match="line 5 is not UTF-8"):
        read_table(arff)


def test_long_words_and_unclosed_quotations_take_linear_time(tmp_path, pair):
    word = "a.b\\, " * 50_000 + "c"
    assert read_table(pair(f"{word}, b.\nx: continuous.\n", f"1, {word}\n")).values.tolist() == [[1, 0]]
    (tmp_path / "t.arff").write_text("@attribute s string\n@data\n'" + "\\'" * 200_000)
    with pytest.raises(GainwoodError, match="never closed"):
        read_table(tmp_path / "t.arff")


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

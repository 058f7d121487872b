"""The .names, .data and .costs files of C4.5 and C5.0."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from table_files import DAY

from gainwood.data import Column
from gainwood.errors import GainwoodError
from gainwood.io.files import read_table

NAN = np.nan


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


def test_a_c50_names_file_declares_each_column(pair):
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

"""Which spellings in a file are one level."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from table_files import column, column_file, write

import gainwood
from gainwood.data import conform
from gainwood.errors import GainwoodError


def test_levels_that_look_alike_need_a_choice(read):
    content = column_file(["red", "Red", "red", "blue"])
    with pytest.raises(GainwoodError, match=r"'Red' in line 3.*'red'.*--case ignore"):
        read(content)
    assert read(content, case="keep").schema.columns[0].levels == ("Red", "blue", "red")
    merged = read(content, case="ignore")
    assert merged.schema.columns[0].levels == ("blue", "red")
    assert_array_equal(conform(merged[::-1], merged.schema).values[:, 0], [0, 1, 1, 1])
    assert_array_equal(read(content, schema=merged.schema).values, merged.values)
    assert read(content, schema=merged.schema, case="keep").unseen == {0: {1: "Red"}}


def test_unicode_forms_are_one_level(read):
    table = read(column_file(["caf\xe9", "cafe\u0301", "tea"]))
    assert_array_equal(table.values[:, 0], [0, 0, 1])
    assert_array_equal(read(column_file(["cafe\u0301"]), schema=table.schema).values[:, 0], [0])


def test_spacing_and_width_make_no_level(run):
    texts = ["Electronic check"] * 2 + [
        "Electronic\xa0check",
        "Electronic  check",
        "Ｅlectronic check",
        "x²",
        "x2",
    ]
    for case in (None, "keep"):
        table = gainwood.read_table(write(column(texts)), case=case)
        assert table.schema.columns[0].levels == ("Electronic check", "x2", "x²")


def test_notes_on_a_stray_full_stop_and_on_a_blank_row(run):
    notes = run(f"fit {write(column(['a'] * 5 + ['b'] * 4 + ['b.']))} -t y -o m.json").err
    assert "has both 'b' and 'b.'" in notes
    assert "1 row had every input missing" in run(f"predict m.json {write('x,y / a,p / , / c,q')}").err


def test_na_among_codes_needs_a_choice(run):
    write(column(["NA", "EU", "APAC", "EU"]))
    assert "--na NA or --not-na x=NA" in run("fit t.csv -t x", 1).err
    assert "3 classes" in run("fit t.csv -t x --not-na x=NA").err
    assert "2 classes" in run("fit t.csv -t x --na NA").err
    for others in (["M", "F"], ["MALE", "FEMALE"], ["YES", "NO"], ["Oslo", "Rome"]):
        assert np.isnan(gainwood.read_table(write(column(["NA", *others]))).values[0, 0])


@pytest.mark.parametrize(
    "odd", [["#NAME?"], ["Too late", "too late"], ["#NAME?", "Too late", "too late", "5"]]
)
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet"])
def test_free_text_that_is_left_out_is_not_refused_for_its_spelling(run, odd, name):
    comments = odd + [f"remark number {k}" for k in range(60 - len(odd))]
    frame = pd.DataFrame({"x": np.arange(60) % 6, "comment": comments, "y": list("pppqqq") * 10})
    save = {"t.csv": frame.to_csv, "t.xlsx": frame.to_excel, "t.parquet": frame.to_parquet}[name]
    save(name, index=False)
    printed = run(f"fit {name} -t y -a c50")
    assert "left out the column 'comment'" in printed.err
    assert printed.out == run(f"fit {name} -t y -a c50 --ignore comment").out
    if len(odd) > 1:
        for options in ("-t y --keep comment", "-t comment"):
            assert "column 'comment' has" in run(f"fit {name} {options}", 1).err

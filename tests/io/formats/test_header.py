"""The line of names, among titles above it and units below it."""

import numpy as np
import pandas as pd
import pytest
from table_files import cells, write

import gainwood
from gainwood.errors import GainwoodError, GainwoodWarning


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("Sales, 2024\n\na,b,c,d\n1,p,2,3\n2,q,4,5\n", "took line 3 as the header"),
        ("Sales;;;\nMade on;2024-01-01;;\n;;;\na;b;c;d\n1;p;2;3\n2;q;4;5\n", "took line 4 as the header"),
        ("# one, two, three\na,b,c,d\n1,p,2,3\n2,q,4,5\n", "took line 2 as the header"),
        ("a,b,c,d\n1,p,2,3\n2,q,4,5\nTotal,,6,8\n", "left out 'Total' in line 4"),
        ("a,b,c,d\n1,p,2,3\n2,q,4,5\n\nSource: our own\n", "left out 'Source: our own' in line 5"),
        ("a,b,c,d\n1,p,2,3\n2,q,4,5\nMade by our office,,,\n", "left out 'Made by our office'"),
        (",a,b,c,d\n0,1,p,2,3\n1,2,q,4,5\n", "row labels"),
        (",Unnamed: 0,a,b,c,d\n0,0,1,p,2,3\n1,1,2,q,4,5\n", "row labels"),
        ('"a" "b" "c" "d"\n"1" 1 "p" 2 3\n"7" 2 "q" 4 5\n', "row labels"),
        ('"a"\t"b"\t"c"\t"d"\r\n"1"\t1\t"p"\t2\t3\r\n"2"\t2\t"q"\t4\t5\r\n', "row labels"),
        ("a,b,c,d\n1,p,2,3\n2,q,4,5\nSum,,6,8\nAverage,,3,4\n", "left out 'Sum' in line 4"),
        ("a|b|c|d\n1|p|2|3\n2|q|4|5\n(2 rows)\n", "left out '.2 rows.' in line 4"),
    ],
)
def test_what_stands_around_a_table_is_left_out_with_a_note(read, content, said):
    clean = read("a,b,c,d\n1,p,2,3\n2,q,4,5\n")
    with pytest.warns(GainwoodWarning, match=said):
        table = read(content)
    assert (table.schema, table.values.tolist()) == (clean.schema, clean.values.tolist())


@pytest.mark.parametrize(
    "content",
    [
        "a,b,c\nShell,1,oil\nBP,2,oil\nTotal,3,oil\n",
        "a,b,c\n1 Dec 2024,1,2\n2 Dec 2024,1,2\n3 Dec 2024,,\n",
        "a,b,c\nAnn Lee,1,2\nBob,1,2\nMary Ann Lee,,\n",
        "a,b,,,\np,q,,,\nr,s,see,this,remark\nt,u,,,\n",
        "a,b,,\np,q,1,r\ns,t,2,u\nv,w,3,x\n",
        'a,b\n1,"p\nq" \n2,"r" s\n3,t\n',
    ],
)
@pytest.mark.filterwarnings("error")
def test_data_is_not_taken_for_a_title_or_a_footer(read, content):
    table = read(content)
    assert (len(table), table.schema.names[:2]) == (3, ["a", "b"])


def test_a_header_that_looks_like_data_is_mentioned(read):
    with pytest.warns(GainwoodWarning, match="--header-line 0"):
        read("5.1,p\n4.9,q\n")


@pytest.mark.parametrize("header", ["x,y", "\ufeffx,y", '\ufeff"x", "y"'])
def test_a_repeated_header_is_no_row(run, header):
    with pytest.warns(GainwoodWarning, match="line 3, and any other that repeats the header"):
        assert cells(f"x,y / 1,p / {header} / 2,q / {header} / 3,q") == [[1, "p"], [2, "q"], [3, "q"]]


def test_a_header_repeated_in_another_order_is_refused(run):
    with pytest.raises(GainwoodError, match="line 3 repeats the header in another order"):
        cells("x,z,y / a,b,p / z,x,y / b,a,q")


@pytest.mark.parametrize("padding", ["", ","])
@pytest.mark.parametrize("rows", ["1,2,p / 3,4,q / 5,6,q", "a,b,p / c,d,q / e,f,q"])
def test_settings_above_the_table(run, padding, rows):
    settings = " / ".join(line + padding for line in ("Device,A7", "Site,lab", "Run,3"))
    assert cells(f"{settings} / {2 * padding} / x,z,y / {rows}") == cells(f"x,z,y / {rows}")
    refusal = run(f"fit {write(f'{settings} / x,z,y / {rows}')} -t y", 1).err
    assert "--header-line 4" in refusal
    assert "skip" not in refusal


def test_settings_as_wide_as_the_table(run):
    write("Device,A7 / Site,lab /  / x,y / 1,p / 2,q")
    assert "--header-line 4" in run("fit t.csv -t y", 1).err


@pytest.mark.parametrize(
    ("rows", "second"),
    [
        ("1,p / 0,q / 1,q", "mm,"),
        ("1,p / 0,q / 1,q", "mm,label"),
        ("1,p / 0,q / 1,q", "c,d / ,class"),
        ("a,p / b,q", "discrete,discrete"),
        ("a,p / b,q", "a b,p q / ,class"),
        ("a,p / b,q", "(name),(kind)"),
    ],
)
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_second_header_is_no_row(run, rows, second, name):
    write(f"x,y / {second} / {rows}")
    pd.read_csv("t.csv", dtype=str).to_excel("t.xlsx", index=False)
    option = f"--skip-rows {1 + second.count(' / ')}"
    assert option in run(f"fit {name} -t y --categorical x", 1).err
    assert run(f"fit {name} -t y -a id3 {option}").out == run(f"fit {write(f'x,y / {rows}')} -t y -a id3").out


@pytest.mark.parametrize(
    ("second", "n_rows"),
    [
        ("d\td\td / \t\tc", 2),
        ("d\td\td / c", 2),
        ("d\td\td / m\t\tc", 2),
        ("d\td\td / \t\t", 2),
        ("d\td\td", 1),
        ("a d\tu v\tp q / \t\tc", 2),
        ("s\tdiscrete\td / i\t\tclass", 2),
    ],
)
def test_the_short_types_and_roles_of_orange_are_no_rows(run, second, n_rows):
    rows = " / ".join(["a\tu\tp", "d\tv\tq"] * 3)
    write(f"x\tz\ty / {second} / {rows}", "t.tab")
    assert f"--skip-rows {n_rows} " in run("fit t.tab -t y", 1).err
    table = gainwood.read_table("t.tab", skip_rows=n_rows)
    assert np.asarray(table, object).tolist() == cells(f"x\tz\ty / {rows}")


def test_letters_that_recur_are_levels_and_not_types(run):
    assert cells("x,y / c,d / s,t / c,t / s,d")[0] == ["c", "d"]
    assert cells("x,y / -,a / +,b")[0] == ["-", "a"]


@pytest.mark.parametrize(
    "head",
    [
        "| x | y | / |---|---| / | a | p | / | b | q |",
        "| x | y | / |:-:|-:| / | a | p | / | b | q |",
        "| x | y | / |-|-| / | a | p | / | b | q |",
        "x | y / --- | --- / a | p / b | q",
        " x | y / ---+--- /  a | p /  b | q / (2 rows)",
        "x,y / ==,== / a,p / b,q",
    ],
)
def test_a_line_of_dashes_under_the_names_is_no_row(run, head):
    assert "--skip-rows 1 " in run(f"fit {write(head, 't.md')} -t y", 1).err
    columns = gainwood.read_table("t.md", skip_rows=1).schema.columns
    assert {each.name: each.levels for each in columns} == {"x": ("a", "b"), "y": ("p", "q")}


def test_a_target_under_a_row_of_headings_gets_its_line(run):
    write("Customer,Outcome / x,y / 1,p / 2,q")
    assert run("fit t.csv -t y", 1).err.endswith("give --header-line 2\n")
    write("x,y / a,p / b,q / c,q / d,p")
    assert "--header-line" not in run("fit t.csv -t p", 1).err

"""Every row of data is kept, in order, and a cell that can be read in two ways is refused."""

from datetime import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from everyone import LABELS, blocks
from numpy.testing import assert_array_equal

import gainwood
from gainwood import GainwoodError, GainwoodWarning
from gainwood.io.formats import decoding


def write(lines, name="t.csv"):
    Path(name).write_text(lines.replace(" / ", "\n") + "\n", encoding="utf-8")
    return name


def cells(lines, **options):
    return np.asarray(gainwood.read_table(write(lines), **options), object).tolist()


def column(texts):
    return "x,y / " + " / ".join(f'"{text}",{"pq"[2 * row >= len(texts)]}' for row, text in enumerate(texts))


@pytest.mark.parametrize("block_bytes", [8, 1000])
@pytest.mark.parametrize("end", ["", " / , / ,, /  / ," + " / ," * 200])
def test_a_row_of_separators_is_a_row_until_the_last(run, monkeypatch, block_bytes, end):
    run(f"fit {write('a,b,y' + ' / 1,1,p / 9,9,q' * 5)} -t y -o m.json")
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block_bytes)
    assert run(f"predict m.json {write('a,b / 1,1 / , /  / 9,9' + end)}").out.split()[1:] == ["p", "p", "q"]


@pytest.mark.parametrize(
    "lines",
    [
        "quality,price / Good,10 / Poor,3 / Average,6",
        "quality,price / Good,5 / Poor,5 / Average,5",
        "loss,price / None,10 / Partial,3 / Total,40",
        "loss,price,n / None,10,1 / Partial,3,2 / Total,13,7",
        "name,a,b / Bob,1,2 / Al,3,4 / Mary Ann Lee,,",
        "name,a,b / Bob,1,2 / Al,3,4 / Total,,",
    ],
)
def test_an_odd_last_row_is_a_row(run, lines):
    assert len(cells(lines)) == 3
    assert len(cells(lines, schema=gainwood.read_table("t.csv")[:2].schema)) == 3


@pytest.mark.parametrize(
    "footer",
    [
        'Total,14,"$3,000.25"',
        "Grand total,,3000.25",
        "Mean,4.67,$1000.08",
        "Total,14, / Average,4.667,",
        "Total,14, / Source: our survey,,",
        "(3 rows)",
    ],
)
def test_totals_and_remarks_are_left_out(run, footer):
    table = 'quality,n,price / Good,10,$1000 / Poor,3,"$1,500.25" / Fair,1,$500'
    with pytest.warns(GainwoodWarning, match="left out"):
        assert cells(f"{table} / {footer}") == cells(table)


def test_a_last_line_that_may_be_either(run):
    lines = "name,a / Bob,1 / Al,3 / Source: our survey,"
    with pytest.raises(GainwoodError, match=r"line 4 .* skip_footer=1 .* skip_footer=0"):
        cells(lines)
    assert [len(cells(lines, skip_footer=n)) for n in (0, 1, 9)] == [3, 2, 0]
    with pytest.warns(GainwoodWarning, match="took 'Total' in line 4 as a row.*skip_footer=1"):
        cells("name,a / Bob,1 / Al,3 / Total,5")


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


def test_one_column_whose_cells_hold_a_separator(run):
    with pytest.raises(GainwoodError, match=r"separator='\|' or separator=','"):
        cells("size / blue / a|b / a|b")
    assert cells("size / blue / a|b / a|b", separator=",") == [["blue"], ["a|b"], ["a|b"]]


def test_a_workbooks_codes_and_durations(run):
    pd.DataFrame({"code": ["1.10", "1.1"], "wait": ["00:01:30", "00:02:00"]}).to_excel("t.xlsx", index=False)
    assert gainwood.read_table("t.xlsx")["code"].column.levels == ("1.1", "1.10")
    in_seconds = gainwood.CARTClassifier().fit({"wait": [1, 2]}, ["p", "q"]).model_.schema
    assert gainwood.read_table("t.xlsx", schema=in_seconds).values.tolist() == [[90], [120]]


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


def test_a_column_may_be_named_in_another_case(run):
    usual = run("fit penguins.csv -t species -a c50 --ignore year --first-split island").out
    assert run("fit penguins.csv -t Species -a c50 --ignore Year --first-split ISLAND").out == usual
    write("ab,AB,x / 1,2,3")
    assert "did you mean 'ab' or 'AB'" in run("fit t.csv -t Ab", 1).err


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


@pytest.mark.parametrize(
    ("low", "high", "test", "between"),
    [
        ("$950", "$2,450", "x <= 950", "$1,000"),
        ("9:05", "19:30", "x <= 09:05", "10:15"),
        ("7:30 AM", "7:30 PM", "x <= 07:30", "12:15:30"),
        ("2023-11", "2024-06", "x <= 2023-11", "2023-12"),
        ("Nov 2023", "Jun 2024", "x <= 2023-11", "2024-01"),
    ],
)
def test_money_times_and_months_are_ordered(run, low, high, test, between):
    assert f"\n{test} -> p" in run(f"fit {write(column([low] * 10 + [high] * 10))} -t y -o m.json").out
    write(column([low, between]))
    assert run("predict m.json t.csv").out.split()[1:] == ["p", "q"]
    run("export m.json -f python --verify t.csv")


def test_midpoints_of_times_and_months(run):
    for low, high, test in ("09:00", "09:05", "x <= 09:02 "), ("2024-01", "2024-06", "x <= 2024-03 "):
        assert test in run(f"fit {write(column([low] * 10 + [high] * 10))} -t y -a id3").out


def test_times_in_a_frame_and_an_export():
    tree = gainwood.C45Classifier().fit(blocks(time(9, 5), time(19, 30)), LABELS)
    exec(gainwood.export(tree, "python"), module := {})
    rows = [{"x": time(8)}, {"x": "9:05"}, {"x": "9:05:01"}, {"x": time(23)}]
    assert [tree.predict([row])[0] for row in rows] == list(map(module["predict"], rows)) == list("ppqq")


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


def test_notes_on_a_stray_full_stop_and_on_a_blank_row(run):
    notes = run(f"fit {write(column(['a'] * 5 + ['b'] * 4 + ['b.']))} -t y -o m.json").err
    assert "has both 'b' and 'b.'" in notes
    assert "1 row had every input missing" in run(f"predict m.json {write('x,y / a,p / , / c,q')}").err


def test_na_among_codes(run):
    write(column(["NA", "EU", "APAC", "EU"]))
    assert "--na NA or --not-na x=NA" in run("fit t.csv -t x", 1).err
    assert "3 classes" in run("fit t.csv -t x --not-na x=NA").err
    assert "2 classes" in run("fit t.csv -t x --na NA").err
    for others in (["M", "F"], ["MALE", "FEMALE"], ["YES", "NO"], ["Oslo", "Rome"]):
        assert np.isnan(gainwood.read_table(write(column(["NA", *others]))).values[0, 0])


def test_padded_amounts(run):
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


@pytest.mark.parametrize(("end", "n_lines"), [("Source: our survey,", 1), (",#x", 1), ("#x, / , / #y,", 2)])
def test_a_row_of_gaps_does_not_make_the_next_a_remark(run, end, n_lines):
    lines = f"a,b / p,q / q,p / , / {end}"
    with pytest.raises(GainwoodError, match=f"may be a remark or a row: give skip_footer={n_lines} "):
        cells(lines)
    assert len(cells(lines, skip_footer=n_lines)) == 2
    assert len(cells(lines, skip_footer=0)) == lines.count(" / ")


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


@pytest.mark.parametrize("form", ["%b-%y", "%b %y", "%B-%y", "%b'%y", "%y-%b"])
def test_months_with_short_years_need_the_century(run, form):
    months = pd.date_range("2023-01-01", "2024-12-01", freq="MS")
    write(column(list(months.strftime(form))))
    assert "--first-year 1970" in run("fit t.csv -t y", 1).err
    assert "x <= 2023-12 " in run("fit t.csv -t y -a c45 --first-year 1970 -o m.json").out
    assert run("predict m.json t.csv").out.split()[1:] == ["p"] * 12 + ["q"] * 12
    assert "category, 24 levels" in run("fit t.csv -t y -a id3 --categorical x").err


def test_a_word_among_months_is_refused(run):
    with pytest.raises(GainwoodError, match=r"'soon' in line 5, among dates"):
        cells(column(["Jan-23", "Feb-23", "Mar 2023", "soon"]), first_year=2000)


def long_table(n_rows, spell):
    amounts = np.random.default_rng(0).integers(100, 99_999, n_rows) / 100
    rows = [f"{'ab'[k % 2]};{spell(amount)};{k % 7}" for k, amount in enumerate(amounts)]
    return " / ".join(["name;amount;n", *rows]), amounts


@pytest.mark.parametrize(
    "spell", ["{:.2f}".format, lambda number: f"{number:_.2f} €".translate({46: 44, 95: 46})]
)
@pytest.mark.parametrize(
    ("footer", "n_more"),
    [
        ("Total;{total};", 0),
        ("Average;{mean};", 0),
        ("Total;{total};400 / Mean;{mean}; / Source: our survey", 0),
        ("Total;{mean};", 1),
        ("Average;{total};", 1),
        ("Total;; / " + "a;; / " * 200 + "Total;{total};", 202),
    ],
    ids=["total", "mean", "both", "no total", "no mean", "a level"],
)
def test_a_streamed_file_ends_where_a_small_one_does(run, monkeypatch, spell, footer, n_more):
    table, amounts = long_table(400, spell)
    pd.DataFrame({"n": [0, 6], "y": ["p", "q"]}).to_csv("train.csv", index=False)
    run("fit train.csv -t y -a id3 -o m.json")
    write(f"{table} / " + footer.format(total=spell(amounts.sum()), mean=spell(amounts.mean())))
    small = run("predict m.json t.csv")
    assert len(small.out.split()) == 1 + 400 + n_more
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 500)
    assert run("predict m.json t.csv") == small


@pytest.mark.parametrize("block_bytes", [*range(30, 50), 1000])
def test_a_short_line_among_the_rows_is_ragged_wherever_a_block_ends(run, monkeypatch, block_bytes):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block_bytes)
    lines = "name,a / Bob,1 / Al,3 / Mary Ann Lee / Cy,4 / Di,5 / Ed,6 / Flo,7"
    with pytest.raises(GainwoodError, match="line 4 has 1 cell"):
        cells(lines)
    assert [row[0] for row in cells(lines, ragged="pad")][1:4] == ["Al", "Mary Ann Lee", "Cy"]


def test_a_short_last_line_is_a_remark_unless_it_is_padded(run):
    lines = "name,a / Bob,1 / Al,3 / Mary Ann Lee"
    with pytest.warns(GainwoodWarning, match="left out 'Mary Ann Lee'.*skip_footer=0 and ragged='pad'"):
        assert len(cells(lines)) == 2
    assert len(cells(lines, ragged="pad")) == len(cells(lines, ragged="pad", skip_footer=0)) == 3
    assert len(cells("name,a / Bob,1 / END", skip_footer=1)) == 1
    with pytest.raises(GainwoodError, match="line 3 has 1 cell"):
        cells("name,a / Bob,1 / END")


@pytest.mark.parametrize("algorithm", ["auto", "id3", "c45", "c50", "cart", "optimal"])
@pytest.mark.parametrize("name", ["new.csv", "new.parquet", "new.xlsx"])
def test_new_rows_need_only_the_columns_that_the_model_uses(run, algorithm, name):
    frame = pd.DataFrame({"n": 1.5, "x": range(60), "kind": "k", "y": ["p"] * 30 + ["q"] * 30})
    frame.to_csv("t.csv", index=False)
    run(f"fit t.csv -t y -a {algorithm} -o m.json")
    save = {"new.csv": "to_csv", "new.parquet": "to_parquet", "new.xlsx": "to_excel"}[name]
    commands = [
        "predict m.json {} --proba --reasons --node",
        "explain m.json {}",
        "export m.json -f sql --verify {}",
    ]
    for narrow in (frame[["x"]], frame.assign(n="not a number")):
        getattr(narrow, save)(name, index=False)
        for command in commands:
            assert run(command.format(name)).out == run(command.format("t.csv")).out
    getattr(frame[["n", "kind"]], save)(name, index=False)
    assert "needs the column 'x'" in run(f"predict m.json {name}", 1).err


def test_a_single_leaf_needs_no_column(run):
    run(f"fit {write('x,y / 1,p / 1,p / 1,q')} -t y -o m.json")
    assert run(f"predict m.json {write('other / 1 / 2')}").out.split()[1:] == ["p", "p"]


def test_a_target_under_a_row_of_headings_gets_its_line(run):
    write("Customer,Outcome / x,y / 1,p / 2,q")
    assert run("fit t.csv -t y", 1).err.endswith("give --header-line 2\n")
    write("x,y / a,p / b,q / c,q / d,p")
    assert "--header-line" not in run("fit t.csv -t p", 1).err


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


def test_numbers_with_an_error_are_not_taken_for_an_identifier(run):
    texts = [f"{k}.5" for k in range(60)] + ["#DIV/0!", "low", "high", "none", "some"]
    assert "a spreadsheet's error" in run(f"fit {write(column(texts))} -t y", 1).err

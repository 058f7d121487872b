"""Totals and remarks under a table are left out, and no row of data is."""

import numpy as np
import pandas as pd
import pytest
from table_files import cells, write

import gainwood
from gainwood.errors import GainwoodError, GainwoodWarning
from gainwood.io.formats import decoding


@pytest.mark.filterwarnings("error")
def test_a_known_level_is_no_footer(read):
    content = "loss,n\nPartial,1\nTotal,2\n"
    table = read(content, not_na={"loss": ["Total"]})
    assert table.values.tolist() == read(content, schema=table.schema).values.tolist() == [[0, 1], [1, 2]]


def test_a_footer_may_have_a_block_to_itself(read, monkeypatch):
    rows = "a,b\n" + "p,1\n" * 9
    monkeypatch.setattr(decoding, "BLOCK_BYTES", len(rows))
    with pytest.warns(GainwoodWarning, match="'Total' in line 11"):
        assert len(read(rows + "Total,9\n")) == 9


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


@pytest.mark.parametrize(("end", "n_lines"), [("Source: our survey,", 1), (",#x", 1), ("#x, / , / #y,", 2)])
def test_a_row_of_gaps_does_not_make_the_next_a_remark(run, end, n_lines):
    lines = f"a,b / p,q / q,p / , / {end}"
    with pytest.raises(GainwoodError, match=f"may be a remark or a row: give skip_footer={n_lines} "):
        cells(lines)
    assert len(cells(lines, skip_footer=n_lines)) == 2
    assert len(cells(lines, skip_footer=0)) == lines.count(" / ")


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

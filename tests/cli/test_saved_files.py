"""The penguins, saved as people save them, give the tree and the predictions of the clean file."""

import csv
import gzip
import io
import re
import sys
from datetime import date, timedelta
from pathlib import Path

import openpyxl
import pytest

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
WEKA = Path("/usr/share/doc/weka/examples")


def penguins():
    """With a date that the tree uses: it rises with the flippers."""
    header, *rows = csv.reader((EXAMPLES / "penguins.csv").read_text().splitlines())
    rows = [["" if cell == "NA" else cell for cell in row] for row in rows]
    for row in rows:
        row[4] = str(date(2007, 1, 1) + timedelta(int(row[4]))) if row[4] else ""
    return [[*header[:4], "seen", *header[5:]], *rows]


def respelt(pattern, replacement):
    def change(rows):
        return [rows[0], *([re.sub(f"^{pattern}$", replacement, cell) for cell in row] for row in rows[1:])]

    return change


def dated(form):
    return respelt(r"\d+-\d+-\d+", lambda match: date.fromisoformat(match[0]).strftime(form))


def decimal_commas(rows):
    return respelt(r"(\d)(\d{3})", r"\1.\2")(respelt(r"(\d+)\.(\d+)", r"\1,\2")(rows))


CHANGES = {
    "clean": lambda rows: rows,
    "decimal commas": decimal_commas,
    "thousands": respelt(r"(\d)(\d{3})", r"\1,\2"),
    "spaces": lambda rows: [[f" {cell} " for cell in row] for row in rows],
    "blank rows": lambda rows: [[], *rows, [], [""] * 8, []],
    "trailing separator": lambda rows: [[*row, ""] for row in rows],
    "?": respelt("", "?"),
    "NA": respelt("", "NA"),
    "NULL": respelt("", "NULL"),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "dotted": dated("%d.%m.%Y"),
    "month name": dated("%d %b %Y"),
    "title": lambda rows: [["Penguins, 2007 to 2009"], [], *rows],
    "padded title": lambda rows: [["Penguins", *[""] * 7], *rows],
}


def as_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(rows):
    def typed(cell):
        if re.fullmatch(r"\d+(\.\d)?", cell):
            return float(cell)
        return date.fromisoformat(cell) if re.fullmatch(r"\d+-\d+-\d+", cell) else cell or None

    workbook, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append(list(map(typed, row)))
    workbook.save(data)
    return data.getvalue()


FORMS = {
    "t.csv": lambda rows: as_text(rows, lineterminator="\n").encode(),
    "semicolons.csv": lambda rows: as_text(rows, delimiter=";").encode("utf-8-sig"),
    "t.tsv.gz": lambda rows: gzip.compress(as_text(rows, delimiter="\t", lineterminator="\r").encode()),
    "t.xlsx": as_workbook,
}


@pytest.fixture
def clean(run):
    Path("clean.csv").write_text(as_text(penguins()))
    tree = run("fit clean.csv -t species -a c50 -o m.json").out
    assert "seen <= 2007-" in tree
    return tree, run("predict m.json clean.csv --proba").out


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("change", CHANGES)
def test_each_saved_form_gives_the_clean_tree_and_predictions(run, clean, change, name):
    Path(name).write_bytes(FORMS[name](CHANGES[change](penguins())))
    assert (run(f"fit {name} -t species -a c50").out, run(f"predict m.json {name} --proba").out) == clean


def with_cell(row, column, text):
    return lambda rows: [*rows[:row], [*rows[row][:column], text, *rows[row][column + 1 :]], *rows[row + 1 :]]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize(
    ("change", "message", "option"),
    [
        (with_cell(4, 2, "lost"), r"'bill_length_mm' has 'lost' in \w+ 5,.*--na", "--na lost"),
        (with_cell(1, 1, "TORGERSEN"), r"'island' has 'TORGERSEN' in \w+ 2,.*--case ignore", "--case ignore"),
        (respelt("", "None"), r"has 'None' in \w+ 5,.*--na", "--na None"),
    ],
)
def test_the_option_that_a_refusal_names_settles_it(run, clean, change, message, option, name):
    Path(name).write_bytes(FORMS[name](change(penguins())))
    assert re.search(message, run(f"fit {name} -t species -a c50", 1).err)
    assert run(f"fit {name} -t species -a c50 {option} -o settled.json").out == clean[0]
    assert run(f"predict m.json {name} --proba {option}").out == clean[1]
    assert run(f"predict settled.json {name} --proba").out == clean[1]


def test_a_table_is_read_from_standard_input(run, clean, monkeypatch):
    for command, result in zip(("fit - -t species -a c50", "predict m.json - --proba"), clean, strict=True):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("clean.csv").read_bytes())))
        assert run(command).out == result


@pytest.mark.parametrize(
    "command",
    [
        "explain m.json odd.csv --row 1",
        "evaluate odd.csv -t species -a c50 --test odd.csv",
        "working odd.csv -t species -a c50 --node 0",
        "export m.json -f sql --verify odd.csv",
    ],
)
def test_every_command_takes_the_options(run, clean, command):
    Path("odd.csv").write_bytes(as_text(penguins()).encode("utf-16"))
    assert "--encoding" in run(command, 1).err
    assert run(f"{command} --encoding utf-16").out == run(command.replace("odd.csv", "clean.csv")).out


def test_predictions_stream_and_a_late_fault_keeps_the_old_output(run, clean, monkeypatch):
    monkeypatch.setattr("gainwood.io.formats.decoding.BLOCK_BYTES", 1000)
    assert run("predict m.json clean.csv --proba").out == clean[1]
    Path("out.csv").write_text("old")
    Path("late.csv").write_text(as_text(with_cell(300, 2, "lost")(penguins())))
    assert "line 301" in run("predict m.json late.csv -o out.csv", 1).err
    assert Path("out.csv").read_text() == "old"


def test_a_names_file_gives_the_target_and_is_never_written_over(run):
    Path("w.names").write_text("yes, no.\nwindy: t, f.\n")
    Path("w.data").write_text("t, no\nf, yes\n" * 5)
    assert "model of class: 2 leaves" in run("fit w.data").out
    assert "would replace an input" in run("fit w.data -o w.names", 1).err


@pytest.mark.skipif(not WEKA.exists(), reason="Debian's weka is not installed")
@pytest.mark.parametrize(
    ("name", "conditions"),
    [
        ("weather.numeric", ["outlook = sunny", "humidity <= 75", "outlook = overcast", "windy = TRUE"]),
        ("labor", ["wage-increase-first-year <= 2.5", "statutory-holidays <= 10"]),
    ],
)
def test_j48s_trees_come_out_of_wekas_examples(run, name, conditions):
    tree = run(f"fit {WEKA / name}.arff -a c45").out
    assert f"{len(conditions) + 1} leaves" in tree
    assert all(condition in tree for condition in conditions)

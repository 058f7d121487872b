"""An output file has the format that its suffix names."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

import gainwood
from gainwood import GainwoodError
from gainwood.io import writing
from gainwood.io.writing import spreadsheet_safe, write_table

TEXTS = ["-ve", "=A1", "007", "http://example.org", "a,b", 'say "x"', "a\tb", "a\nb", "{=A1}", "<r>x</r>"]


def save_model(classes):
    frame = pd.DataFrame({"x": range(len(classes))})
    frame.to_csv("new.csv", index=False)
    gainwood.ID3Classifier().fit(frame.astype("category"), classes).model_.save("m.json")


@pytest.mark.parametrize("classes", [TEXTS, [3, -1], [True, False], [2**62, 2**62 + 1]])
def test_classes_are_exact_in_parquet(run, classes):
    save_model(classes)
    run("predict m.json new.csv --proba --reasons -o out.parquet")
    written = pq.read_table("out.parquet").to_pydict()
    assert list(map(repr, written["prediction"])) == list(map(repr, classes))
    assert written[f"p_{classes[0]}"][:2] == [1, 0]
    assert len(set(written["reason"])) == len(classes)


@pytest.mark.parametrize(("classes", "kind"), [(TEXTS, "s"), ([3, -1], "n"), ([True, False], "b")])
def test_classes_keep_their_type_in_a_workbook(run, classes, kind):
    save_model(classes)
    run("predict m.json new.csv -o out.XLSX")
    header, *cells = openpyxl.load_workbook("out.XLSX").active["A"]
    assert header.value == "prediction"
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (c, kind, None) for c in classes
    ]


def test_a_number_that_a_workbook_would_change_is_text(tmp_path):
    write_table(tmp_path / "t.xlsx", [{"n": np.array([10**15 + 1, 7]), "f": np.array([np.inf, 0.5])}])
    rows = list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values)
    assert rows[1:] == [("1000000000000001", "inf"), (7, 0.5)]


@pytest.mark.parametrize("name", ["t.csv", "t.txt", "t.csv.gz", "t.tsv", "t.tsv.gz", "t.pq", "t.xlsx"])
@pytest.mark.parametrize("n_rows", [0, 3])
def test_batches_are_joined_under_one_header(tmp_path, name, n_rows):
    batch = {"text": np.array(["a,b", "c\td", "e\nf"])[:n_rows], "n": np.arange(n_rows) / 2}
    write_table(path := tmp_path / name, [batch] * 3)
    if reader := {".pq": pd.read_parquet, ".xlsx": partial(pd.read_excel, engine="openpyxl")}.get(
        path.suffix
    ):
        frame = reader(path)
    else:
        frame = pd.read_csv(path, sep="\t" if ".tsv" in name else ",")
    assert frame.to_dict("list") == {key: column.tolist() * 3 for key, column in batch.items()}


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_batch_is_sent_before_the_next_is_made(name):
    batches = iter([{"n": np.arange(1000)}] * 3)
    assert len(next(writing.encoder_for(Path(name))(batches))) > 1000
    assert len(list(batches)) == 2


@pytest.mark.parametrize("name", ["t.csv.gz", "t.parquet", "t.xlsx"])
def test_a_failure_leaves_the_earlier_file(tmp_path, name):
    def batches():
        yield {"n": np.arange(3)}
        raise GainwoodError("a bad row")

    (path := tmp_path / name).write_text("earlier")
    with pytest.raises(GainwoodError, match="a bad row"):
        write_table(path, batches())
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("column", "limit"), [(np.zeros(1 << 20), "1,048,575 rows"), (np.array(["x" * 32_768]), "32,767 char")]
)
def test_what_a_workbook_cannot_hold_is_refused(tmp_path, column, limit):
    with pytest.raises(GainwoodError, match=limit):
        write_table(tmp_path / "t.xlsx", [{"n": column}])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "suffix", [".ods", ".xls", ".arff", ".data", ".json", ".zip", ".xlsx.gz", ".parquet.gz"]
)
def test_another_format_is_refused_before_the_work(run, suffix):
    Path("m.json").write_text("not a model")
    Path("new.csv").write_text("x\n1\n")
    assert f"a {suffix} file cannot be written" in run(f"predict m.json new.csv -o out{suffix}", status=1).err


@pytest.mark.slow
def test_writing_does_not_import_pandas(run):
    save_model(["p", "q"])
    script = """
import atexit, sys
from gainwood.cli import main
atexit.register(lambda: print("pandas" in sys.modules, "xlsxwriter" in sys.modules))
main()
"""
    for name, imported in [("out.parquet", "False False"), ("out.xlsx", "False True")]:
        command = [sys.executable, "-c", script, "predict", "m.json", "new.csv", "--proba", "-o", name]
        assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == imported


PLAIN = ["-ve", "+ve", "+44 20 7946 0000", "+1 (555) 0100", "+1-555-0100", "+44 (0)20 7946", "@ann", "@bob42"]


PLAIN += ["-Nx3kQ", "-a1b2_c3", "+Ab/3x+Q==", "-5 to 0", "-10%", "-1e+5", "+/-", "'-ve", "'quoted'", "-"]


FORMULAS = ["=1+1", "=A1", " =1", "\t=1", "＝1+1", "@SUM(A1)", "+SUM(A1)", "-LOG10 (2)", "-(SUM)(A1)", "-A1"]


FORMULAS += ["-2+3", "-2+3+cmd|' /c x'!A0", "+[1]Sheet1!A1", "+Book!Name", "+'file:///x'#$S.A1", "-1\n+N(1)"]


FORMULAS += ["'=1+1", "''=1+1"]  # or they would become the first


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz"])
def test_only_keys_that_a_spreadsheet_would_run_change(run, name):
    save_model(["-ve", "+ve"])
    pd.DataFrame({"x": 0, "k": PLAIN + FORMULAS}).to_parquet("new.parquet")
    notes = run(f"predict m.json new.parquet --key k --reasons -o {name}").err
    written = pd.read_csv(name, sep="\t" if "tsv" in name else ",", dtype=str)
    assert written.k.tolist() == PLAIN + [f"'{key}" for key in FORMULAS]
    assert written.k.is_unique
    assert set(written.prediction) == {"-ve"}
    assert f"apostrophe before {len(FORMULAS)} cells" in notes
    assert ".parquet" in notes


def test_plain_text_is_written_without_a_note(run):
    save_model(["-ve", "+ve"])
    assert run("predict m.json new.csv") == ("prediction\n-ve\n+ve\n", "")
    assert "apostrophe" not in run("leaves m.json -o leaves.csv").err
    assert set(pd.read_csv("leaves.csv").prediction) == {"-ve", "+ve"}


@pytest.mark.parametrize(
    "times",
    [
        pd.to_datetime(["2024-10-27 00:30", "2024-10-27 01:30"], utc=True).tz_convert("Europe/London"),
        pd.to_datetime(["2024-10-27 00:30:00.000001", "2024-10-27 00:30:00.000002"]),
        pd.to_datetime(["2024-10-27 00:30:00.000000001", "2024-10-27 00:30:00.000000002"]),
    ],
)
@pytest.mark.parametrize("name", ["out.xlsx", "out.csv"])
def test_times_stay_different_as_keys(run, times, name):
    save_model(["p", "q"])
    pd.DataFrame({"x": [0, 1], "at": times}).to_parquet("new.parquet")
    run(f"predict m.json new.parquet --key at -o {name}")
    written = pd.read_csv(name) if name.endswith("csv") else pd.read_excel(name, engine="openpyxl")
    assert list(map(pd.Timestamp, written["at"])) == list(times)


def test_only_formulas_are_escaped():
    harmless, formulas = ["+", "-", "-1.5", "<=50K", "a=b"], ["=A1", "@SUM(1)", "-1+A1", "\t=A1"]
    assert [spreadsheet_safe(text) for text in harmless + formulas] == harmless + [f"'{f}" for f in formulas]

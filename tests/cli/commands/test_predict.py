"""gainwood predict"""

import io
from pathlib import Path

import openpyxl
import pandas as pd


def test_prediction_reads_codes_as_in_training(run):
    Path("codes.csv").write_text("code,y\n" + "007,=1+1\n7,-\n" * 3)
    run("fit codes.csv -t y -o m.json")
    Path("new.csv").write_text("code\n7\n007\n8\n")
    printed = run("predict m.json new.csv")
    assert printed.out.splitlines()[1:3] == ["-", "'=1+1"]
    assert "unseen in training in 1 row, taken as missing: '8'" in printed.err
    Path("new.csv").write_text("code")
    assert run("predict m.json new.csv --proba").out == "prediction,p_-,p_=1+1\n"


def test_keys_are_copied_as_typed(run, loans):
    keys = ["007", "1.50", "=1+1", "NA", "", "12345678901234567890", "a,b", "1e3", "01/02/2024"]
    loans[:9].assign(id=keys, seniority="01").to_csv("keyed.csv", index=False)
    command = "predict model.json keyed.csv --key id --key seniority"
    scored = pd.read_csv(io.StringIO(run(command).out), dtype=str, keep_default_na=False)
    assert list(scored) == ["id", "seniority", "prediction"]
    assert scored.id.tolist() == [key.replace("=", "'=") for key in keys]  # CSV guards against formulas
    assert set(scored.seniority) == {"01"}
    run(f"{command} -o scored.xlsx")
    cells = openpyxl.load_workbook("scored.xlsx").active["A"][1:]
    assert [cell.value or "" for cell in cells] == keys
    assert {cell.data_type for cell in cells if cell.value} == {"s"}
    assert "'nobody'" in run("predict model.json keyed.csv --key nobody", 1).err

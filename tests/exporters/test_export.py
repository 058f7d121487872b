"""`export` and its command, and the cases that every format that runs must get right."""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gainwood
from gainwood import C45Classifier, CARTClassifier, CARTRegressor, GainwoodError, ID3Classifier
from gainwood.cli import main
from gainwood.data import conform
from gainwood.exporters import FORMATS, verify

pytestmark = pytest.mark.slow
each_engine = pytest.mark.parametrize("format", verify.RUNNABLE)
BLOCKS = ["p"] * 10 + ["q"] * 10


def fitted(estimator, x, y, name="x"):
    return estimator.fit(pd.DataFrame({name: x}), y).model_


def answers(model, format, x):
    table = conform(pd.DataFrame({model.schema.names[0]: x}), model.schema)
    assert verify.differing_rows(model, format, table)[0] == []
    labels, probabilities, _ = verify.run_export(model, format, table)
    return list(labels), probabilities


@each_engine
def test_the_threshold_goes_low_and_the_next_float_high(format):
    model = fitted(CARTClassifier(), [0.1] * 10 + [0.3] * 10, BLOCKS)
    threshold = model.predictor.tests["threshold"][0]
    assert answers(model, format, [threshold, np.nextafter(threshold, 1)])[0] == ["p", "q"]


@each_engine
@pytest.mark.parametrize("label", "pq")
def test_a_gap_takes_its_learned_side(format, label):
    model = fitted(CARTClassifier(), [1] * 10 + [2] * 10 + [np.nan] * 5, BLOCKS + [label] * 5)
    assert answers(model, format, [np.nan])[0] == [label]


@each_engine
def test_a_gap_is_shared(format):
    model = fitted(C45Classifier(prune=False), [1] * 12 + [2] * 8, ["p"] * 7 + ["q"] * 13)
    labels, probabilities = answers(model, format, [1, np.nan])
    assert labels == ["p", "q"]
    assert probabilities[1][0] == pytest.approx(0.35, abs=1e-12)


@each_engine
def test_a_leaf_gives_its_rates(format):
    assert answers(fitted(CARTClassifier(), [1] * 4, list("pppq")), format, [1])[1][0][0] == 0.75


@each_engine
def test_an_export_splits_on_dates_as_the_model_does(format):
    days = pd.to_datetime(["2024-01-01"] * 10 + ["2024-06-01"] * 10)
    assert answers(fitted(CARTClassifier(), days, BLOCKS), format, days)[0] == BLOCKS


@each_engine
@pytest.mark.parametrize("name", ['R&D <"net">', "a\\'; DROP TABLE data; --\n", "prediction"])
def test_names_and_levels_stay_text(format, name):
    levels = ["a,b", "a:b", "a|b", "o'k", "two words", "é", '"""\nraise SystemExit', "back\\"]
    model = fitted(ID3Classifier(), levels, levels, name)
    assert answers(model, format, [*levels, "unseen", None])[0][:-2] == levels


def test_a_very_deep_tree():
    model = fitted(CARTClassifier(), np.arange(2400), np.arange(2400) % 2)
    assert model.depth == 2399
    assert gainwood.export(model, "rules").count("\nRule ") == 2400
    assert gainwood.export(model, "dot").count(" -> ") == 2 * 2399
    assert answers(model, "onnx", [0, 1, 1200, 2398, 2399, np.nan])[0][:-1] == [0, 1, 0, 0, 1]


def test_what_is_unknown_is_refused_by_name():
    model = fitted(CARTClassifier(), [1, 2], ["p", "q"])
    assert gainwood.export(model, "text") == str(model)
    with pytest.raises(GainwoodError, match=r"no export format 'pmml'.*'onnx'"):
        gainwood.export(model, "pmml")
    with pytest.raises(GainwoodError, match=r"sql export has no option 'tabel'.*'table'"):
        gainwood.export(model, "sql", tabel="t")
    with pytest.raises(GainwoodError, match="rules export has no option 'dialect'; it takes none"):
        gainwood.export(model, "rules", dialect="sqlite")
    with pytest.raises(GainwoodError, match="fitted estimator"):
        gainwood.export(CARTClassifier(), "text")


@pytest.mark.parametrize(
    ("estimator", "y"), [(CARTClassifier(), ["p", "q"]), (CARTRegressor(), [1e-3, 2e-3])]
)
def test_verifying_finds_a_slightly_wrong_number(estimator, y, monkeypatch):
    model = fitted(estimator, [1, 2], y)
    values = model.predictor.values.copy()
    values[2] *= 1 - 1e-8
    wrong = replace(model, predictor=replace(model.predictor, values=values))
    run_export = verify.run_export
    monkeypatch.setattr(verify, "run_export", lambda _, *rest: run_export(wrong, *rest))
    assert verify.differing_rows(model, "onnx", [[1], [2], [1]])[0] == [1]


@pytest.fixture
def run(tmp_path, monkeypatch, capsysbinary):
    shutil.copy(Path(__file__).parents[2] / "examples" / "penguins.csv", tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        with pytest.raises(SystemExit, match=f"^{status}$"):
            main(shlex.split(command))
        out, err = capsysbinary.readouterr()
        return out, err.decode()

    run("fit penguins.csv --target species -a c45 -o m.json")
    return run


@pytest.mark.parametrize("format", FORMATS)
def test_the_command_writes_what_the_function_gives(run, format):
    expected = gainwood.export(gainwood.load("m.json"), format)
    out, _ = run(f"export m.json --format {format}")
    run(f"export m.json --format {format} -o out")
    assert out == Path("out").read_bytes()
    assert out == expected if format == "onnx" else out.decode().rstrip() == expected.rstrip()


def test_the_command_passes_options_on(run):
    out, _ = run("export m.json -f sql --dialect duckdb --table birds --key id --key ring --reason")
    options = {"dialect": "duckdb", "table": "birds", "keys": ["id", "ring"], "reason": True}
    assert out.decode().rstrip() == gainwood.export(gainwood.load("m.json"), "sql", **options).rstrip()
    assert "no option 'table'" in run("export m.json -f dot --table birds", 1)[1]


@each_engine
def test_export_verify_finds_no_difference_on_the_training_file(run, format):
    assert run(f"export m.json -f {format} --verify penguins.csv")[1].startswith("0 of 344 answers differ")


@each_engine
def test_the_command_exports_a_forest(run, format):
    run("fit penguins.csv --target species -a forest --trees 5 -o m.json")
    assert run(f"export m.json -f {format} --verify penguins.csv")[1].startswith("0 of 344 answers differ")


def test_a_differing_answer_fails_and_writes_nothing(run, monkeypatch):
    def wrong_twice(model, *_):
        table = gainwood.read_table("penguins.csv")
        labels = model.predict(table).tolist()
        labels[4] = labels[9] = "Emperor"
        return labels, model.predict_proba(table), "ONNX Runtime"

    monkeypatch.setattr(verify, "run_export", wrong_twice)
    _, err = run("export m.json -f onnx --verify penguins.csv -o out", 1)
    assert "2 of 344 answers differ" in err
    assert "row 5" in err
    assert not Path("out").exists()


def test_the_command_refuses_before_it_works(run):
    assert "needs a format that runs" in run("export m.json -f dot --verify penguins.csv", 2)[1]
    assert "replace an input" in run("export m.json -f onnx --verify penguins.csv -o penguins.csv", 1)[1]

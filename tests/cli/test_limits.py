"""Input past a limit is refused by name. The limits that take a large file to reach are lowered here."""

import gzip
import json
import os
import tracemalloc
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest

from gainwood import GainwoodError, load
from gainwood.cli.commands import predict
from gainwood.data import limits
from gainwood.engine import params as engine
from gainwood.engine.growth import task as job
from gainwood.model.storage import file as model_file

pytestmark = pytest.mark.slow

ARFF = "@relation r\n@attribute x numeric\n@attribute y {a,b}\n@data\n"


@pytest.fixture
def document(run):
    run("fit weather.csv -t play -o model.json")
    return json.loads(Path("model.json").read_text())


@pytest.mark.parametrize("name", ["t.csv.gz", "t.arff.gz", "t.data.gz", "t.parquet"])
def test_too_many_rows_are_refused(run, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    Path("t.names").write_text("y.\nx: continuous.\ny: a, b.\n")
    if name == "t.parquet":
        pa.parquet.write_table(pa.table({"x": [1] * 101, "y": ["a"] * 101}), name)
    else:
        head = {"t.csv.gz": "x,y\nunparsed\n", "t.arff.gz": ARFF + "unparsed\n", "t.data.gz": "unparsed\n"}[
            name
        ]
        Path(name).write_bytes(gzip.compress((head + "1,a\n" * 101).encode()))
    assert "more than 100 rows" in run(f"fit {name} -t y", 1).err


def test_a_gzipped_workbook_could_be_of_any_size(run):
    Path("t.xlsx.gz").write_bytes(gzip.compress(b"PK"))
    assert "unpack it first" in run("fit t.xlsx.gz -t y", 1).err


def test_too_many_columns_are_refused(run, monkeypatch, document):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 3)
    assert "5 columns, and the limit is 3" in run("fit weather.csv -t play", 1).err
    assert "4 columns, and the limit is 3" in run("show model.json", 1).err


def test_sparse_rows_are_counted_before_any_is_made_dense(run, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SPARSE_CELLS", 10)
    Path("t.arff").write_text(ARFF + "{9 unparsed}\n" * 6)
    assert "limit of 10 cells" in run("fit t.arff", 1).err


def test_too_many_classes_are_refused(run, document):
    assert limits.MAX_CLASSES == engine.CLASS_MASK + 1
    Path("t.csv").write_text("x,id\n" + "".join(f"{k % 7},{k}\n" for k in range(2049)))
    assert "2,049 classes, and the limit is 2,048" in run("fit t.csv -t id --task classification", 1).err
    document["target"]["levels"] = list(range(2049))
    Path("model.json").write_text(json.dumps(document))
    assert "2,049 classes, and the limit is 2,048" in run("show model.json", 1).err


def test_too_many_levels_for_the_classes_are_refused(run):
    Path("t.csv").write_text("x,y\n" + "".join(f"v{k},c{k % 2048}\n" for k in range(65_537)))
    assert "65,537 levels, and the limit for this target is 65,536" in run("fit t.csv -t y --keep x", 1).err


def test_rows_shared_among_many_branches(run, monkeypatch):
    rows = [f"{'' if k % 2 else f'v{k % 200}'},{k},c{k // 2 % 2}\n" for k in range(2000)]
    Path("t.csv").write_text("code,x,y\n" + "".join(rows))
    run("fit t.csv -t y -a c45 --first-split code")
    monkeypatch.setattr(job, "MAX_SHARED_WORDS", 0)
    assert "would hold over 32,000" in run("fit t.csv -t y -a c45 --first-split code", 1).err


def test_a_model_too_large_to_load_is_not_saved(run, monkeypatch, document):
    before = Path("model.json").read_bytes()
    monkeypatch.setattr(limits, "MAX_MODEL_BYTES", len(before))
    run("show model.json")
    assert "over the limit" in run("fit penguins.csv -t species -o model.json", 1).err
    assert Path("model.json").read_bytes() == before
    Path("model.json").write_bytes(before + b" ")
    assert "over the limit" in run("show model.json", 1).err


@pytest.mark.skipif(not Path("/dev/fd").exists(), reason="needs devices")
def test_a_model_that_never_ends_is_refused(monkeypatch):
    with pytest.raises(GainwoodError, match="not a gainwood model file"):
        load("/dev/zero")
    monkeypatch.setattr(model_file, "BLOCK_BYTES", 10)
    monkeypatch.setattr(limits, "MAX_MODEL_BYTES", 50)
    reader, writer = os.pipe()
    with os.fdopen(reader), os.fdopen(writer, "wb", buffering=0) as pipe:
        pipe.write(b"{" * 100)
        with pytest.raises(GainwoodError, match="over the limit"):
            load(f"/dev/fd/{reader}")


def test_an_ensemble_does_not_cost_its_members_times_the_columns(document):
    document["columns"] += [{"name": f"x{k}", "kind": "number"} for k in range(5000)]
    document["predictor"] = {"type": "ensemble", "voting": "mean", "members": [document["predictor"]] * 200}
    model = model_file.from_json(json.dumps(document))
    tracemalloc.start()
    try:
        assert model.importances.sum() == pytest.approx(1)
        assert tracemalloc.get_traced_memory()[1] < 200 * 5000 * 8 / 2
    finally:
        tracemalloc.stop()


def test_one_long_class_does_not_lengthen_the_others(document):
    document["target"]["levels"][0] = "n" * 10_000
    classes = model_file.from_json(json.dumps(document)).classes
    assert classes.tolist() == document["target"]["levels"] and classes.itemsize < 100


def test_predicting_in_parts_changes_nothing(run, monkeypatch, document):
    Path("new.csv").write_text(Path("weather.csv").read_text().replace("overcast", "foggy"))
    whole = run("predict model.json new.csv --proba --reasons")
    monkeypatch.setattr(predict, "MAX_CELLS", 6)
    assert "foggy" in whole.err and run("predict model.json new.csv --proba --reasons") == whole

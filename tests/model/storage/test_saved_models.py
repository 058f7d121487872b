"""Files of each format version, with what their models predicted before they were saved."""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from model.released import RECORD, answers, model_of

from gainwood import GainwoodError, load
from gainwood.model.storage.file import from_json, to_json

ROWS = [[0.5, -0.1], [-1.0, 0.3], [None, 1.0]]
PREDICTIONS = {
    "forest": [-0.24103276353276354, -1.7316153846153846, 0.9186858974358973],
    "linear": [0.39999999736083736, 1.2999999710190047, 1.000000000213839],
    "projected": [0.9375, -0.3138095238095238, -0.3138095238095238],
}


@pytest.mark.parametrize("kind", PREDICTIONS)
def test_a_saved_model_still_gives_its_answers(kind):
    model = load(Path(__file__).parents[1] / f"version-1-{kind}.json")
    assert model.predict(ROWS) == pytest.approx(PREDICTIONS[kind], abs=1e-12)


RELEASED = pickle.loads(gzip.decompress(RECORD.read_bytes()))


@pytest.mark.parametrize("name", RELEASED)
def test_files_and_pickles_of_versions_1_and_2_answer_as_they_did_in_their_last_release(name):
    if "dask" in name:
        pytest.importorskip("distributed")
    old = RELEASED[name]
    model = model_of(old["kind"], old["data"])
    for each in (model, from_json(to_json(model)), pickle.loads(pickle.dumps(model))):
        np.testing.assert_equal(answers(each, old["rows"]), old["answers"])


def test_a_file_of_a_newer_version_is_called_newer_whatever_it_holds(tmp_path):
    path = tmp_path / "model.json"
    path.write_text(json.dumps({"format": "gainwood-model", "version": 4, "trees": {"unknown": []}}))
    with pytest.raises(
        GainwoodError, match="has version 4, and this gainwood reads up to version 3; upgrade"
    ):
        load(path)


def test_a_version_2_file_keeps_its_figures():
    path = Path(__file__).parents[1] / "version-2-rules.json"
    model = load(path)
    assert "Rule 1: 10 rows, 80% right by weight" in str(model)
    assert "if smoker = 0" in str(model)
    assert model.predict([[0, "anyone"], [1, "anyone"]]).tolist() == ["p", "q"]
    assert str(from_json(to_json(model))) == str(model)

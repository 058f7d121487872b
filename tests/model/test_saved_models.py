"""Files of each format version, with what their models predicted before they were saved."""

from pathlib import Path

import pytest

from gainwood import load
from gainwood.model.file import from_json, to_json

ROWS = [[0.5, -0.1], [-1.0, 0.3], [None, 1.0]]
PREDICTIONS = {
    "forest": [-0.24103276353276354, -1.7316153846153846, 0.9186858974358973],
    "linear": [0.39999999736083736, 1.2999999710190047, 1.000000000213839],
    "projected": [0.9375, -0.3138095238095238, -0.3138095238095238],
}


@pytest.mark.parametrize("kind", PREDICTIONS)
def test_a_saved_model_still_gives_its_answers(kind):
    model = load(Path(__file__).with_name(f"version-1-{kind}.json"))
    assert model.predict(ROWS) == pytest.approx(PREDICTIONS[kind], abs=1e-12)


def test_a_version_2_file_keeps_its_figures():
    path = Path(__file__).with_name("version-2-rules.json")
    model = load(path)
    assert "Rule 1: 10 rows, 80% right by weight" in str(model)
    assert "if smoker = 0" in str(model)
    assert model.predict([[0, "anyone"], [1, "anyone"]]).tolist() == ["p", "q"]
    assert str(from_json(to_json(model))) == str(model)

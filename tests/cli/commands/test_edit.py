"""gainwood edit"""

import json

import numpy as np
import pytest
from editor_rows import X, Y

import gainwood as gw


@pytest.fixture
def editor():
    return gw.edit(gw.CARTClassifier().fit(X, Y), X, Y)


def test_the_edit_command_recounts_and_replays(run, tmp_path, editor):
    editor.model.save("model.json")
    X.assign(target=Y, note="01/02/03", other=np.arange(40) % 2)[10:].to_csv("new.csv", index=False)
    (tmp_path / "steps.json").write_text('[{"do": "split", "node": 1, "column": "other", "threshold": 0}]')

    run("edit model.json new.csv -o refreshed.json")
    run("edit model.json new.csv --recipe steps.json -o edited.json")

    assert [node.rows for node in gw.load("refreshed.json").nodes][:3] == [30, 13, 17]
    assert gw.load("edited.json").nodes[1].feature == "other"


def test_the_edit_command_groups_codes_and_tells_of_leaves_with_no_rows(run, tmp_path, editor):
    editor.model.save("model.json")
    X.assign(target=Y, zone=np.arange(40) % 3)[:20].to_csv("new.csv", index=False)
    steps = [{"do": "split", "node": 1, "column": "zone", "groups": [[0, 2], [1]]}]
    (tmp_path / "steps.json").write_text(json.dumps(steps))

    result = run("edit model.json new.csv --recipe steps.json -o edited.json")

    assert "zone in {0, 2}" in str(gw.load("edited.json"))
    assert "no row reaches 2 of the leaves" in result.err


def test_the_edit_command_takes_a_header_in_another_case(run, editor):
    editor.model.save("model.json")
    X.assign(target=Y).rename(columns=str.upper).to_csv("new.csv", index=False)

    run("edit model.json new.csv -o refreshed.json")

    assert str(gw.load("refreshed.json")) == str(editor.model)

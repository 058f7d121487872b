"""A model remembers its special columns and its positive class, and reads new rows by them."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from everyone import every_classifier

import gainwood
from gainwood import GainwoodError, GainwoodWarning
from gainwood.data import as_table
from gainwood.model.roles import Roles
from gainwood.model.storage.file import from_json, to_json


def survey():
    """Where x is 0, most rows are p but most of the weight is q."""
    rows = [(0, "p", 1)] * 30 + [(0, "q", 9)] * 10 + [(1, "p", 1)] * 40
    return pd.DataFrame(rows, columns=["x", "y", "w"]).assign(unused=1.5, word="same")


def fitted(make=gainwood.CARTClassifier):
    frame = survey()
    return make().fit(frame[["unused", "x", "word"]], frame["y"], as_table(frame)["w"]).model_


@every_classifier
def test_the_name_of_the_weights_survives_a_file_and_a_pickle(make):
    model = fitted(make)
    assert model.roles == Roles(weight="w")
    roles = Roles(weight="w", weights_are="counts", group="g", time="t", positive="p")
    model = replace(model, roles=roles)
    assert from_json(to_json(model)).roles == pickle.loads(pickle.dumps(model)).roles == roles


def test_weights_are_not_remembered_under_the_name_of_a_column_that_they_were_computed_from():
    frame = survey()
    for weights in (1 + frame["x"], 1 / frame["w"], frame["y"].map({"p": 1, "q": 2}), frame["w"].to_numpy()):
        model = gainwood.CARTClassifier().fit(frame[["x"]], frame["y"], weights).model_
        assert model.roles.weight == "sample_weight"
    assert gainwood.CARTClassifier().fit(frame[["x", "w"]], frame["y"], frame["w"]).model_.roles.weight == "w"
    assert gainwood.CARTClassifier().fit(frame[["x"]], frame["y"]).model_.roles.weight is None


@pytest.mark.parametrize(
    "roles",
    [
        {"weight": 3},
        {"weight": ""},
        {"weight": "y"},
        {"positive": "r"},
        {"weights_are": "heavy"},
        {"wait": "w"},
    ],
)
def test_damaged_roles_are_refused(roles):
    model = fitted()
    with pytest.raises(GainwoodError, match="damaged"):
        from_json(json.dumps(json.loads(to_json(model)) | {"roles": roles}))
    state = model.__getstate__()
    state["record"]["roles"] = roles
    with pytest.raises(GainwoodError):
        model.__setstate__(state)


@pytest.mark.parametrize(("position", "label"), [(0, "p"), (1, "q"), (2, None), ("p", None)])
def test_the_positive_class_of_an_older_file_moves_out_of_its_findings(position, label):
    record = json.loads(to_json(fitted())) | {"version": 2}
    del record["roles"]
    record["findings"]["training"]["positive"] = position
    assert from_json(json.dumps(record)).roles == Roles(positive=label)


@pytest.mark.parametrize("algorithm", ["id3", "c45", "c50", "cart", "optimal", "auto"])
def test_commands_weigh_a_file_as_the_fit_did(run, algorithm):
    survey().to_csv("s.csv", index=False)
    run(f"fit s.csv -t y --weight w --positive p -a {algorithm} -o m.json")
    assert gainwood.load("m.json").roles == Roles(weight="w", positive="p")
    assert json.loads(run("validate m.json s.csv --format json").out)["psi"] == pytest.approx(0, abs=1e-12)
    for command in (
        "validate m.json s.csv",
        "leaves m.json s.csv",
        "edit m.json s.csv -o e.json --test s.csv",
    ):
        assert run(command) == run(f"{command} --weight w")
    edited = gainwood.load("e.json")
    assert edited.roles == Roles(weight="w", positive="p")
    assert str(edited) == str(gainwood.load("m.json"))
    run("report s.csv --model m.json -o own.html")
    run("report s.csv --model m.json -o given.html --weight w")
    assert Path("own.html").read_text() == Path("given.html").read_text()


@pytest.mark.parametrize(
    "command",
    [
        "validate m.json n.csv",
        "leaves m.json n.csv",
        "edit m.json n.csv -o e.json",
        "report n.csv --model m.json -o r.html",
    ],
)
def test_a_file_without_the_weights_is_read_unweighted_with_a_note(run, command):
    fitted().save("m.json")
    survey().drop(columns="w").to_csv("n.csv", index=False)
    assert run(command).err.count("read unweighted") == 1
    assert "'w'" in run(f"{command} --weight w", status=1).err


def test_the_editor_weighs_a_frame_as_the_fit_did():
    frame, model = survey(), fitted()
    X, y = frame.drop(columns="y"), frame["y"]
    editor = gainwood.edit(model, X, y, test=(X, y))
    assert editor.model.predict({"x": [0]}).tolist() == ["q"]
    assert editor.measures["now"]["test"] == editor.measures["now"]["training"]
    assert "w" not in [candidate.feature for candidate in editor.candidates(0)]
    with pytest.warns(GainwoodWarning, match="weights in 'w'.*read unweighted"):
        unweighted = gainwood.edit(model, X.drop(columns="w"), y).model
    assert unweighted.predict({"x": [0]}).tolist() == ["p"]
    assert unweighted.roles.weight is None
    assert str(gainwood.edit(model, X, y, sample_weight=1).model) == str(unweighted)


def test_functions_weigh_a_frame_as_the_fit_did():
    frame, model = survey(), fitted()
    y, weights = frame["y"], frame["w"]
    assert gainwood.validate(model, frame, y).psi == pytest.approx(0, abs=1e-12)
    for labels in (y, None):
        given = gainwood.leaf_table(model, frame.drop(columns="w"), labels, sample_weight=weights)
        assert str(gainwood.leaf_table(model, frame, labels)) == str(given)
    assert gainwood.report(model, frame, y) == gainwood.report(model, frame, y, sample_weight=weights)
    for function in (gainwood.validate, gainwood.leaf_table, gainwood.report, gainwood.edit):
        with pytest.warns(GainwoodWarning, match="read unweighted") as caught:
            function(model, frame[["x"]], y)
        assert len(caught) == 1


def test_a_picture_weighs_its_data_as_the_fit_did(run):
    fitted().save("m.json")
    survey()[10:].to_csv("s.csv", index=False)
    survey()[10:].drop(columns="w").to_csv("n.csv", index=False)
    assert "unweighted" not in run("plot m.json --data s.csv -o s.svg").err
    assert "30 rows, 82% by weight" in Path("s.svg").read_text()
    assert "read unweighted" in run("plot m.json --data n.csv -o n.svg").err
    assert "by weight" not in Path("n.svg").read_text()


def test_a_curve_weighs_its_data_as_the_fit_did():
    frame, model = survey(), fitted()
    repeated = frame.loc[frame.index.repeat(frame["w"])].assign(w=1)
    first, second = (gainwood.plot_curve("roc", model=model, data=rows) for rows in (frame, repeated))
    np.testing.assert_allclose(first.axes[0].lines[0].get_xydata(), second.axes[0].lines[0].get_xydata())

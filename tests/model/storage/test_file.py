import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from model.trees import AGE, by_level, cut, every_feature, leaf, model_of, random_model, random_rows, split
from model.voters import some_boosted_trees, some_rules

from gainwood import GainwoodError, load
from gainwood.data.schema import Column, Schema
from gainwood.model.storage.file import from_json, to_json

VERSION_1 = Path(__file__).parents[1] / "version-1.json"
RULES, BOOSTED = (VERSION_1.with_stem(f"version-1-{kind}") for kind in ("rules", "boosted"))
SAVED = pytest.mark.parametrize(
    ("path", "make"), [(VERSION_1, every_feature), (RULES, some_rules), (BOOSTED, some_boosted_trees)]
)


def refusal(path):
    with pytest.raises(GainwoodError) as raised:
        load(path)
    message = str(raised.value)
    assert message.startswith(f"{path}: ") and "\n" not in message
    return message


def edited(place, value, path=VERSION_1):
    """The saved file with one value replaced. `place` is a sequence of keys."""
    document = part = json.loads(path.read_text())
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    return json.dumps(document)


def places(part, place=()):
    keys = part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ()
    for key in keys:
        yield (*place, key)
        yield from places(part[key], (*place, key))


@SAVED
def test_a_file_of_version_1_still_gives_its_answers(path, make):
    model, expected, table = load(path), make(), random_rows(0)
    np.testing.assert_array_equal(model.predict_proba(table), expected.predict_proba(table))
    np.testing.assert_array_equal(model.predict(table), expected.predict(table))
    assert str(model) == str(expected)


@SAVED
def test_what_is_written_is_strict_json(path, make):
    text = to_json(make()).decode()
    older = path.read_text().replace('"version": 1', '"version": 3').replace(' "above": "inf",', "")
    assert text.replace('  "roles": {},\n', "") == older
    assert json.loads(text, parse_constant=pytest.fail)["version"] == 3


@pytest.mark.parametrize("seed", range(12))
def test_saving_and_loading_changes_nothing(tmp_path, seed):
    model, table = replace(random_model(seed), settings={"max_depth": None}), random_rows(seed)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert (loaded.schema, loaded.target, loaded.settings) == (model.schema, model.target, model.settings)
    assert to_json(loaded) == to_json(model)
    assert str(loaded) == str(model)
    np.testing.assert_array_equal(loaded.predict(table), model.predict(table))


@pytest.mark.parametrize("threshold", [0.1 + 0.2, 5e-324, -1.7e308, 2.0**53, math.inf, -math.inf])
def test_thresholds_are_kept_to_the_last_bit(threshold):
    test = cut(AGE, threshold, above=math.nextafter(threshold, math.inf))
    loaded = from_json(to_json(model_of(split(test, leaf(1, 0), leaf(0, 1)))))
    assert loaded.predictor.tests["threshold"][0] == threshold


@pytest.mark.parametrize("levels", [("1", "true"), (1, 2**70), (1.0, 2.5), (False, True), ('a\n"', "é\0")])
def test_levels_keep_their_type(levels):
    column = Column("x", "category", levels)
    model = model_of(split(by_level(0, {0: 0, 1: 1}), leaf(1, 0), leaf(0, 1)), column, Schema((column,)))
    loaded = from_json(to_json(model))
    assert repr(loaded.schema.columns[0].levels) == repr(loaded.target.levels) == repr(levels)


def test_a_file_resaved_on_windows_loads(tmp_path):
    path = tmp_path / "model.json"
    path.write_text(VERSION_1.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert str(load(path)) == str(every_feature())


@pytest.mark.parametrize(
    "change", [{"settings": {"x": object()}}, {"target": Column("y", "category", (1, math.inf))}]
)
def test_a_failed_save_keeps_the_old_file(tmp_path, change):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(GainwoodError, match="cannot save"):
        replace(every_feature(), **change).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_bad_path_is_named(tmp_path):
    assert "No such file" in refusal(tmp_path / "none.json")
    with pytest.raises(GainwoodError, match="nowhere"):
        every_feature().save(tmp_path / "nowhere" / "model.json")


@pytest.mark.parametrize(
    "content",
    [b"", b"a,b\n1,2\n", b"[]", b"{}", b"\x80\x04pickle", b'{"a":' * 100_000, VERSION_1.read_bytes()[:900]],
    ids=["empty", "csv", "list", "object", "binary", "nested", "truncated"],
)
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "model.json").write_bytes(content)
    assert "gainwood model file" in refusal(tmp_path / "model.json")


NODES = ("predictor", "nodes")


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (("version",), 4, "upgrade gainwood"),
        (("version",), "1", "$.version"),
        (("costs",), [[0, 1]], "a row and a column for each class"),
        (("costs", 0), [0], "differ in length"),
        (("columns", 1, "name"), "age", "same name"),
        (("columns", 1, "levels", 2), "fixed", "a level twice"),
        (NODES, [], "no nodes"),
        ((*NODES, 1, "children"), [0, 1, 2], "node 1: its children must come after it"),
        ((*NODES, 2, "children"), [5, 6], "exactly one parent"),
        ((*NODES, 2, "children"), [98, 99], "node 2: its children do not exist"),
        ((*NODES, 2, "children"), [8, 10], "consecutive"),
        ((*NODES, 2, "tests"), [], "both children and a test"),
        ((*NODES, 2, "missing"), 2, "missing values go to a branch that it lacks"),
        ((*NODES, 2, "mising"), 0, "unknown field `mising`"),
        ((*NODES, 2, "values"), [0.9, 0.9], "add up to 1"),
        ((*NODES, 2, "counts"), [1], "2 numbers"),
        ((*NODES, 2, "counts"), [1.7e308, 1.7e308], "node 2: its weights and counts must be finite"),
        ((*NODES, 2, "tests", 0, "column"), "height", "height, which is not among the columns"),
        ((*NODES, 2, "tests", 0, "threshold"), "nan", "below <= threshold < above"),
        ((*NODES, 2, "tests", 0, "soft"), [35, 40], "soft range"),
        ((*NODES, 0, "tests", 0, "levels", 0), ["pilot", 0], "job has no level pilot"),
        ((*NODES, 0, "tests", 0, "levels", 0), ["fixed", 4], "a level goes to a branch that it lacks"),
        ((*NODES, 0, "tests", 0, "unlisted"), "share", "unlisted levels"),
    ],
)
def test_an_edited_file_is_refused_with_the_cause(tmp_path, place, value, cause):
    (tmp_path / "model.json").write_text(edited(place, value))
    assert cause in refusal(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("path", "place", "value", "cause"),
    [
        (RULES, ("default",), "fair", "there is no class fair"),
        (RULES, ("default_rates",), [1], "default rates"),
        (RULES, ("rules", 1, "label"), 0, "rule 1: there is no class 0"),
        (RULES, ("rules", 1, "vote"), 1001, "rule 1: its vote"),
        (RULES, ("rules", 1, "cover"), -1, "rule 1: cover"),
        (RULES, ("rules", 1, "rows"), 5e-324, "rule 1: it is correct for more rows"),
        (RULES, ("rules", 1, "tests"), [], "rule 1: it has no tests"),
        (RULES, ("rules", 0, "tests", 2, "soft"), [40, 50], "rule 0: its thresholds cannot be soft"),
        (BOOSTED, ("members",), [], "needs members"),
        (BOOSTED, ("voting",), "loudest", "$.predictor.voting"),
        (BOOSTED, ("members", 1, "nodes", 0, "children"), [2, 3], "member 1: node 0: its children"),
        (BOOSTED, ("members", 1, "nodes", 2, "id"), 7, "member 1: node 2: its id"),
    ],
)
def test_edited_rules_and_ensembles_are_refused_with_the_cause(tmp_path, path, place, value, cause):
    (tmp_path / "model.json").write_text(edited(("predictor", *place), value, path))
    assert cause in refusal(tmp_path / "model.json")


@pytest.mark.slow
@pytest.mark.parametrize("path", [VERSION_1, RULES, BOOSTED], ids=lambda path: path.stem)
@pytest.mark.parametrize(
    "value", [-1, 0, 3, 2**31 - 1, 10**400, None, "inf", "stop", []], ids=lambda v: str(v)[:10]
)
def test_any_edit_is_refused_or_leaves_a_working_model(path, value):
    table = random_rows(0, 10)
    document = json.loads(path.read_text())
    # A new setting does no harm, so each run has an edit that must load.
    edits = [(("settings",), {"note": str(value)}), *((place, value) for place in places(document))]
    loaded = []
    for place, replacement in edits:
        try:
            model = from_json(edited(place, replacement, path))
        except GainwoodError:
            continue
        loaded.append(place)
        probabilities = model.predict_proba(replace(table, schema=model.schema))
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, err_msg=str(place))
        assert "->" in str(model)
    assert ("settings",) in loaded
    assert ("format",) not in loaded
    if value in (0, 3):
        assert any(place[-1] == "gain" for place in loaded)

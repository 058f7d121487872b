import copy
import json
import math
import pickle
import random
import struct
import zlib
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import joblib
import numpy as np
import pytest
from model.trees import every_feature, random_model, random_rows
from model.voters import some_boosted_trees, some_rules

from gainwood import ForestClassifier, ForestRegressor, GainwoodError, load
from gainwood.model.compact import in_full
from gainwood.model.ensemble import Ensemble
from gainwood.model.storage import packing
from gainwood.model.storage.file import from_json, to_json
from gainwood.model.storage.packing import pack, sizes_of, unpack
from gainwood.model.storage.records import VERSION

SAVED = Path(__file__).parents[1] / "version-2-packed.bin"
ARRAYS = ("nodes", "tests", "levels", "weights", "counts", "values")


@pytest.fixture
def packs_all(monkeypatch):
    monkeypatch.setattr(packing, "MAX_READABLE_NODES", 0)
    monkeypatch.setattr(packing, "BLOCK_RECORDS", 3)
    monkeypatch.setattr(packing, "BLOCK_BYTES", 16)


def small_forest():
    model = every_feature()
    return replace(
        model, predictor=Ensemble((model.predictor, some_boosted_trees().predictor.members[0]), "mean")
    )


def bits(predictor):
    trees = getattr(predictor, "members", [predictor])
    return [
        (tree.smoothed, *(getattr(tree, name).tobytes() for name in ARRAYS)) for tree in map(in_full, trees)
    ]


def with_arrays(model, change):
    """The file of a single tree, changed under a true checksum."""
    text, _, arrays = to_json(model).partition(b"\0")
    arrays = change(arrays[:-4])
    return text + b"\0" + arrays + struct.pack("<I", zlib.crc32(arrays))


@pytest.mark.parametrize("seed", range(8))
def test_a_packed_model_comes_back_bit_for_bit(packs_all, tmp_path, seed):
    model, path = random_model(seed), tmp_path / "model.json"
    model.save(path)
    assert b"packed_tree" in path.read_bytes()
    for twin in (load(path), pickle.loads(pickle.dumps(model))):
        assert bits(twin.predictor) == bits(model.predictor)
        assert to_json(twin) == path.read_bytes()
        np.testing.assert_array_equal(twin.predict(random_rows(seed)), model.predict(random_rows(seed)))


@pytest.mark.parametrize("seed", range(40))
def test_any_numbers_survive_however_wrong_the_guesses(seed):
    rng, tree = np.random.default_rng(seed), copy.deepcopy(random_model(seed).predictor)
    whole = [-(2**31), -32769, -129, -1, 127, 128, 255, 256, 32768, 65535, 65536, 2**31 - 1]
    real = [*whole, -0.0, 0.1, 0.5, 5e-324, 2.0**31, 2.0**24 + 1, 1.7e308, math.inf, -math.inf, math.nan]
    fields = [part[name] for part in (tree.nodes, tree.tests, tree.levels) for name in part.dtype.names]
    for field in (*fields, tree.weights, tree.counts, tree.values):
        chosen = rng.random(field.shape) < rng.choice([0, 0.1, 1])
        field[chosen] = rng.choice(rng.choice(real if field.dtype.kind == "f" else whole, 2), chosen.sum())
    assert bits(
        unpack(BytesIO(pack(tree)), sizes_of(tree), tree.values.shape[1], tree.smoothed, VERSION)
    ) == bits(tree)


def test_a_saved_packed_file_is_still_read_and_written(packs_all):
    assert bits(load(SAVED).predictor) == bits(small_forest().predictor)
    latest = SAVED.with_name("version-3-packed.bin")
    assert bits(load(latest).predictor) == bits(small_forest().predictor)
    assert to_json(small_forest()) == latest.read_bytes()


def test_rules_and_linear_leaves_stay_json(packs_all):
    for model in (some_rules(), load(SAVED.with_name("version-1-linear.json"))):
        assert json.loads(to_json(model))["predictor"]["type"] in ("rules", "tree")


@pytest.mark.slow
@pytest.mark.parametrize("kind", [ForestRegressor, ForestClassifier])
def test_a_large_forest_is_packed_small(tmp_path, kind):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(3000, 2)), rng.integers(12, size=3000)]).astype(object)
    X[:, 2] = [f"level {code}" for code in X[:, 2]]
    y = rng.normal(size=3000) if kind is ForestRegressor else rng.integers(3, size=3000)
    forest, path = kind(n_estimators=8, random_state=0).fit(X, y), tmp_path / "model.json"
    trees = forest.model_.predictor.members
    assert any(len(tree.levels) for tree in trees)
    forest.model_.save(path)
    joblib.dump(forest, tmp_path / "forest")
    assert path.stat().st_size < 40 * sum(len(tree.weights) for tree in trees)
    assert (
        json.loads(path.read_bytes().partition(b"\0")[0])["predictor"]["members"][0]["type"] == "packed_tree"
    )
    for twin in (load(path), joblib.load(tmp_path / "forest", mmap_mode="r").model_):
        assert bits(twin.predictor) == bits(forest.model_.predictor)
        np.testing.assert_array_equal(twin.predict(X), forest.predict(X))


@pytest.mark.slow
def test_a_file_cut_short_or_with_a_changed_byte_is_refused():
    data = SAVED.read_bytes()
    for place in range(data.index(b"\0"), len(data)):
        for damaged in (data[:place], data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :]):
            with pytest.raises(GainwoodError, match="model file"):
                from_json(damaged)
    with pytest.raises(GainwoodError, match="goes on after"):
        from_json(data + b"\n")


@pytest.mark.parametrize("field", ["n_nodes", "n_tests", "n_levels"])
@pytest.mark.parametrize("size", [-1, 0, 1, 2**31 - 1, 2**70])
def test_a_false_size_is_refused(field, size):
    text, end, arrays = SAVED.read_bytes().partition(b"\0")
    document = json.loads(text)
    document["predictor"]["members"][0][field] = size
    with pytest.raises(GainwoodError, match="damaged"):
        from_json(json.dumps(document).encode() + end + arrays)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (b"f8", "n_children has the wrong type"),
        (b"O8", "n_children has the wrong type"),
        (b"i1" + bytes(8), "n_children has 0 numbers"),
        (b"i1" + b"\xff" * 8, "n_children has 18,446"),
    ],
)
def test_a_false_array_is_refused_with_the_cause(packs_all, start, cause):
    with pytest.raises(GainwoodError, match=cause):
        from_json(with_arrays(every_feature(), lambda arrays: start + arrays[len(start) :]))


def test_a_packed_tree_is_checked_like_any_other(packs_all):
    model = every_feature()
    model.predictor.nodes["first_child"][2] = 2**31 - 1
    with pytest.raises(GainwoodError, match="node 2: its children do not exist"):
        from_json(to_json(model))


@pytest.mark.slow
def test_damage_under_a_true_checksum_is_refused_or_leaves_a_working_model(packs_all):
    rng, original, table, n_loaded = random.Random(0), every_feature(), random_rows(0, 10), 0

    def damaged(arrays):
        place = rng.randrange(len(arrays))
        return arrays[:place] + bytes([rng.choice([0, 1, 2, 127, 128, 253, 255])]) + arrays[place + 1 :]

    for _ in range(600):
        try:
            model = from_json(with_arrays(original, damaged))
        except GainwoodError:
            continue
        n_loaded += 1
        np.testing.assert_allclose(model.predict_proba(table).sum(axis=1), 1, atol=1e-5)
    assert 0 < n_loaded < 600

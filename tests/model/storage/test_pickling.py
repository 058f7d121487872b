import copy
import gzip
import io
import math
import pickle
from dataclasses import replace
from functools import cache
from pathlib import Path

import joblib
import numpy as np
import pytest
from model.pickles import ESTIMATORS, ON_A_CLUSTER, answers, fitted, rows
from sklearn.base import clone
from tables import searches_slowly

import gainwood
from gainwood import GainwoodError, Model
from gainwood.data.schema import Column
from gainwood.model.storage.file import from_json, to_json

RECIPES = ESTIMATORS | ON_A_CLUSTER
FIRST_SAVED_IN = {"auto regression": 2, "ctree": 3, "ctree regression": 3}
X = rows("")[0]


@cache
def saved_in(version):
    return pickle.loads(
        gzip.decompress((Path(__file__).parents[1] / f"version-{version}.pickles.gz").read_bytes())
    )


def saved(version, name):
    if name in ON_A_CLUSTER:
        pytest.importorskip("distributed")
    return saved_in(version)[name]


def names_in(data):
    """Each module and name that a pickle looks up, apart from those of Python and NumPy."""
    found = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            found.add((module, name))
            return super().find_class(module, name)

    Recorder(io.BytesIO(data)).load()
    return {each for each in found if each[0].partition(".")[0] not in ("builtins", "numpy")}


def assert_same_answers(model, expected):
    predictions, probabilities = answers(model, X)
    assert predictions == pytest.approx(expected[0], abs=1e-12)
    assert (probabilities is None) == (expected[1] is None)
    np.testing.assert_allclose(probabilities or [], expected[1] or [], rtol=0, atol=1e-12)


def test_every_public_estimator_has_a_saved_pickle():
    public = {name for name in gainwood.__all__ if name.endswith(("Classifier", "Regressor"))}
    assert public == {class_name for class_name, _ in ESTIMATORS.values()}


@pytest.mark.parametrize(
    ("version", "name"),
    [(version, name) for version in (1, 2, 3) for name in RECIPES if version >= FIRST_SAVED_IN.get(name, 1)],
)
def test_a_saved_pickle_is_a_whole_estimator_with_the_same_answers(version, name):
    old = saved(version, name)
    estimator, (class_name, parameters) = pickle.loads(old["estimator"]), RECIPES[name]
    assert type(estimator).__name__ == class_name
    assert estimator.get_params() == type(estimator)(**parameters).get_params()
    assert estimator.feature_names_in_.tolist() == list(X)
    model = estimator.model_
    for each in (model, from_json(to_json(model)), pickle.loads(pickle.dumps(model))):
        assert_same_answers(each, old["answers"])
        assert str(each) == str(model)
    assert [reason.prediction for reason in gainwood.explain(estimator, X)] == estimator.predict(X).tolist()


@pytest.mark.parametrize("name", [*ESTIMATORS, "row weights"])
def test_a_saved_file_of_version_3_is_the_model_of_its_pickle(name):
    old = saved(3, name)
    model = from_json(old["file"])
    assert_same_answers(model, old["answers"])
    assert to_json(model) == to_json(pickle.loads(old["estimator"]).model_)
    assert model.roles.weight == ("sample_weight" if name == "row weights" else None)


@pytest.mark.parametrize("name", ["c45", "rules", "forest"])
def test_an_estimator_of_version_1_fits_again(name):
    estimator = pickle.loads(saved(1, name)["estimator"])
    assert to_json(estimator.fit(*rows("")).model_) == to_json(fitted(*ESTIMATORS[name]).model_)


def test_version_1_gets_its_class_weights_from_its_settings():
    assert pickle.loads(saved(1, "weighted")["estimator"]).model_.class_weights.tolist() == [5, 1]


def test_version_1_needs_only_these_private_names_of_the_model():
    names = set().union(
        *(names_in(saved(1, name)["estimator"]) for name in ESTIMATORS.keys() - FIRST_SAVED_IN.keys())
    )
    assert {f"{module}.{name}" for module, name in names if ".estimators." not in module} == {
        *(f"gainwood.data.schema.{name}" for name in ("Schema", "Column", "Formula", "Term")),
        *(f"gainwood.model.{name}" for name in ("model.Model", "tree.Tree", "formulas.Formulas")),
        *(f"gainwood.model.{name}" for name in ("rule_set.RuleSet", "ensemble.Ensemble")),
    }


@pytest.mark.parametrize("name", searches_slowly(RECIPES))
def test_a_new_pickle_holds_only_public_names_and_all_of_the_model_file(name):
    on_cluster = name in ON_A_CLUSTER
    estimator = pickle.loads(saved(2, name)["estimator"]) if on_cluster else fitted(*ESTIMATORS[name])
    estimator.predict(X), str(estimator.model_)  # these fill the caches
    data, package = pickle.dumps(estimator), "gainwood.distributed" if on_cluster else "gainwood"
    assert names_in(data) == {(package, RECIPES[name][0]), ("gainwood", "Model")}
    assert to_json(pickle.loads(data).model_) == to_json(estimator.model_)


def test_copies_clones_and_mapped_files_work(tmp_path):
    forest = fitted(*ESTIMATORS["forest"])
    joblib.dump(forest, tmp_path / "forest")
    mapped, refitted = joblib.load(tmp_path / "forest", mmap_mode="r"), clone(forest).fit(*rows(""))
    for twin in (copy.copy(forest), copy.deepcopy(forest), mapped, refitted):
        assert answers(twin.model_, X) == answers(forest.model_, X)
        np.testing.assert_array_equal(twin.oob_decision_function_, forest.oob_decision_function_)
    assert to_json(copy.copy(forest.model_)) == to_json(forest.model_)


class ID3Classifier(gainwood.ID3Classifier):
    """A user's own class, which happens to have a public name."""


def test_a_subclass_keeps_its_own_module():
    assert type(pickle.loads(pickle.dumps(ID3Classifier()))) is ID3Classifier


def with_node_fields(model, choose):
    nodes = model.predictor.nodes
    return replace(model, predictor=replace(model.predictor, nodes=nodes[choose(list(nodes.dtype.names))]))


def test_the_fields_of_an_array_are_read_by_name():
    model = fitted(*ESTIMATORS["surrogates"]).model_
    reordered = with_node_fields(model, lambda names: names[::-1])
    assert to_json(copy.copy(reordered)) == to_json(model)
    with pytest.raises(GainwoodError, match="unknown layout"):
        copy.copy(with_node_fields(model, lambda names: names[1:]))


@pytest.mark.parametrize("name", ["c45", "rules", "linear"])
def test_a_pickle_keeps_values_that_a_file_cannot(name):
    model = fitted(*ESTIMATORS[name]).model_
    odd = Column("\ud800", "category", (math.inf, 1, "1"))
    target = replace(model.target, name="\ud800")
    model = replace(model, target=target, settings={"cv": range(3)}, findings={"mine": {1, 2}})
    if name != "linear":
        model = replace(model, schema=replace(model.schema, columns=(*model.schema.columns, odd)))
    twin = pickle.loads(pickle.dumps(model))
    assert (twin.schema, twin.target) == (model.schema, model.target)
    assert (twin.settings, twin.findings) == (model.settings, model.findings)


def test_a_target_whose_name_is_a_numpy_string_pickles_and_saves():
    X, y = rows("")
    model = gainwood.C45Classifier().fit(X, y.rename(np.str_("y"))).model_
    assert pickle.loads(pickle.dumps(model)).target.name == from_json(to_json(model)).target.name == "y"


def test_a_newer_pickle_is_called_newer():
    state = fitted(*ESTIMATORS["id3"]).model_.__getstate__() | {"version": 99}
    with pytest.raises(GainwoodError, match="upgrade gainwood"):
        object.__new__(Model).__setstate__(state)

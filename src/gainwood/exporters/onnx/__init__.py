"""A tree or a forest as an ONNX graph that gives the model's own answers."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.errors import GainwoodError
from gainwood.exporters.flow import trees_of
from gainwood.exporters.onnx.forest import add_forest
from gainwood.exporters.onnx.graph import Graph
from gainwood.exporters.onnx.inputs import OUTPUTS, Inputs, input_names, level_texts
from gainwood.exporters.onnx.tree import add_tree
from gainwood.model.model import Model
from gainwood.model.predict.predictor import TIE


def to_onnx(model: Model) -> bytes:
    _refuse_inexact(model)
    graph = Graph([*input_names(model.schema), *OUTPUTS])
    inputs = Inputs(graph, model.schema)
    overruled: dict[int, str] = {}
    if alone := model.answers.only_tree:
        estimates, overruled = add_tree(graph, inputs, alone)
    else:
        estimates = add_forest(graph, inputs, model.answers.trees)
    if not model.has_classes:
        graph.output("prediction", graph("Squeeze", estimates, [1]), np.float64)
        return graph.serialised({})
    labels = class_labels(model)
    decisions = _decisions(graph, estimates, model)
    for label, is_overruled in overruled.items():
        decisions = graph("Where", is_overruled, label, decisions)
    graph.output("prediction", graph("Gather", labels, decisions), labels.dtype)
    graph.output("probabilities", estimates, np.float64, len(labels))
    return graph.serialised({"classes": json.dumps(labels.tolist())})


def class_labels(model: Model) -> NDArray[Any]:
    """The classes as the `prediction` output holds them."""
    return model.classes if model.classes.dtype.kind in "bif" else level_texts(model.target)


def _refuse_inexact(model: Model) -> None:
    trees = trees_of(model)
    n_inputs = len(model.schema.inputs.columns)
    for present, what in (
        (model.answers.decides_by_vote, "rules or boosted trees that vote"),
        (any(tree.formulas is not None for tree in trees), "linear leaves"),
        (any((tree.tests["feature"] >= n_inputs).any() for tree in trees), "projected columns"),
        (any((tree.tests["soft_low"] < tree.tests["soft_high"]).any() for tree in trees), "soft thresholds"),
    ):
        if present:
            raise GainwoodError(f"the ONNX export cannot hold {what}; export this model as SQL or Python")


def _decisions(graph: Graph, probabilities: str, model: Model) -> str:
    """The first class whose expected cost ties with the least."""
    loss = graph("Neg", probabilities) if model.costs is None else graph("MatMul", probabilities, model.costs)
    least = graph("ReduceMin", loss, [1])
    tied = graph("LessOrEqual", loss, graph("Add", least, graph("Mul", graph("Abs", least), TIE)))
    return graph("ArgMax", graph.cast(tied, np.int32), axis=1, keepdims=0)

"""Runs a model's ONNX export in onnxruntime."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.data import Table
from gainwood.errors import GainwoodError
from gainwood.exporters.onnx import class_labels, to_onnx
from gainwood.exporters.onnx.inputs import input_names, level_keys
from gainwood.model.model import Model

BATCH_CELLS = 2**21  # rows times a tree's nodes and tests, or a forest's trees; memory grows with this


def run_in_onnxruntime(model: Model, table: Table) -> tuple[list[Any], Floats | None]:
    """Each row's label or number, and any probabilities. The table is in the model's schema."""
    try:
        import onnxruntime
    except ImportError:
        raise GainwoodError("running the ONNX export needs gainwood's extra: pip install '.[onnx]'") from None
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # it would also print the errors that it raises
    session = onnxruntime.InferenceSession(to_onnx(model), options, providers=["CPUExecutionProvider"])
    inputs = {name: _input(table, index) for index, name in enumerate(input_names(model.schema))}
    alone = model.answers.only_tree
    width = len(alone.tree.nodes) + len(alone.tree.tests) if alone else len(model.answers.trees)
    step = max(BATCH_CELLS // width, 1)
    try:
        batches = [
            session.run(None, {name: cells[first : first + step] for name, cells in inputs.items()})
            for first in range(0, max(len(table), 1), step)
        ]
    except onnxruntime.capi.onnxruntime_pybind11_state.InvalidArgument as error:
        raise GainwoodError(f"onnxruntime could not run the export: {error}") from None
    answers, *rest = map(np.concatenate, zip(*batches, strict=True))
    if not model.has_classes:
        return answers.tolist(), None
    classes = dict(zip(class_labels(model).tolist(), model.target.levels, strict=True))
    return [classes[label] for label in answers.tolist()], rest[0]


def _input(table: Table, index: int) -> NDArray[Any]:
    column = table.schema.columns[index]
    values = table.values[:, index]
    if not column.has_levels:
        return np.ascontiguousarray(values)
    keys = level_keys(column)
    if keys.dtype == object:
        missing_text = ""
        while missing_text in column.positions:
            missing_text += "?"
        return np.array(
            [missing_text if cell is None else str(cell) for cell in table.as_given(index)], object
        )
    return np.append(keys, np.nan)[np.nan_to_num(values, nan=-1).astype(np.intp)]

"""Runs an export for real, and compares its answers with the model's."""

from typing import Any

import numpy as np

from gainwood.arrays import Floats
from gainwood.data import Table
from gainwood.exporters import export
from gainwood.model.model import Model

RUNNABLE = ("sql", "python", "onnx")
TOLERANCE = 1e-9  # absolute for a probability; for a number, relative to the largest prediction


def differing_rows(model: Model, format: str, X: Any, **sql: Any) -> tuple[list[int], str]:
    """The positions of the rows where the export gives another label, number or probability, and what ran."""
    table = model.reader.read(X, warns=False)
    answers, probabilities, where = run_export(model, format, table, **sql)
    expected = model.predict(table)
    if not model.has_classes:
        tolerance = TOLERANCE * np.abs(expected[np.isfinite(expected)]).max(initial=0)
        same = np.isclose(np.array(answers, np.float64), expected, rtol=0, atol=tolerance, equal_nan=True)
    else:
        same = np.array([a == b for a, b in zip(answers, expected.tolist(), strict=True)], bool)
        differences = np.abs(np.array(probabilities, np.float64) - model.predict_proba(table))
        same &= (differences <= TOLERANCE).all(axis=1)
    rows: list[int] = np.flatnonzero(~same).tolist()
    return rows, where


def run_export(model: Model, format: str, table: Table, **sql: Any) -> tuple[Any, Floats | None, str]:
    """The export's labels or numbers, any probabilities, and what ran, for a table in the model's schema."""
    if format == "sql":
        from gainwood.exporters.sql.running import run_sql

        return run_sql(model, table, **sql)
    if format == "onnx":
        from gainwood.exporters.onnx.running import run_in_onnxruntime

        return *run_in_onnxruntime(model, table), "onnxruntime"
    return *_run_in_python(model, table), "Python"


def _run_in_python(model: Model, table: Table) -> tuple[list[Any], Floats | None]:
    module: dict[str, Any] = {}
    exec(compile(export(model, "python"), "<export>", "exec"), module)
    names = model.schema.inputs.names
    rows = [
        dict(zip(names, row, strict=True))
        for row in zip(*map(table.as_given, range(len(names))), strict=True)
    ]
    answers = [module["predict"](row) for row in rows]
    classes = model.target.levels
    if not classes:
        return answers, None
    probabilities = [module["predict_proba"](row) for row in rows]
    return answers, np.reshape(probabilities, (len(rows), len(classes)))

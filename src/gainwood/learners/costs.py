"""Reads the `class_weight` and `costs` settings."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from gainwood.data.schema import Level
from gainwood.errors import GainwoodError
from gainwood.model.tree import Floats


def class_factors(
    class_weight: Mapping[Any, float] | str | None,
    classes: tuple[Level, ...],
    targets: Floats,
    weights: Floats,
) -> Floats:
    """Return each class's weight. "balanced" gives the classes equal totals, and keeps the grand total."""
    factors = np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(targets.astype(np.intp), weights, len(classes))
        np.divide(totals.sum() / np.count_nonzero(totals), totals, out=factors, where=totals > 0)
    elif isinstance(class_weight, Mapping):
        # As in scikit-learn, weights for all the classes may name others too: a fold can lack a rare one.
        complete = all(label in class_weight for label in classes)
        for label, weight in class_weight.items():
            if label in classes or not complete:
                factors[_position(label, classes, "class_weight")] = _amount(weight, "class_weight")
    elif class_weight is not None:
        raise GainwoodError(
            f"class_weight must be 'balanced' or a dict from class to weight, not {class_weight!r}"
        )
    return factors


def cost_matrix(costs: Mapping[Any, Any] | None, classes: tuple[Level, ...]) -> Floats | None:
    """Return the cost of each [true, predicted] pair, or None if every error costs 1."""
    if costs is None:
        return None
    if not isinstance(costs, Mapping):
        raise GainwoodError(
            "costs must be a dict, such as {'bad': 5} or {'bad': {'good': 5}} (true class first)"
        )
    usual = 1 - np.eye(len(classes))
    matrix = usual.copy()
    for label, cost in costs.items():
        true = _position(label, classes, "costs")
        if not isinstance(cost, Mapping):
            matrix[true] *= _amount(cost, "costs")
            continue
        for predicted, amount in cost.items():
            matrix[true, _position(predicted, classes, "costs")] = _amount(amount, "costs")
        if matrix[true, true]:
            raise GainwoodError(
                f"costs: predicting {label!r} for a true {label!r} is no error, so it must cost 0"
            )
    return None if (matrix == usual).all() else matrix


def _position(label: object, classes: tuple[Level, ...], setting: str) -> int:
    if label not in classes:
        shown = ", ".join(map(repr, classes[:10])) + (", ..." if len(classes) > 10 else "")
        raise GainwoodError(f"{setting}: there is no class {label!r}; the classes are {shown}")
    return classes.index(label)


def _amount(value: object, setting: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise GainwoodError(f"{setting}: {value!r} is not a finite number of at least 0")
    return float(value)

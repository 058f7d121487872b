"""Reads the `class_weight` and `costs` settings."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.schema import Level
from gainwood.data.table import quoted
from gainwood.data.target import MAX_WEIGHT_SCALE, MIN_WEIGHT_SCALE
from gainwood.errors import GainwoodError, warn
from gainwood.learners import params
from gainwood.learners.params.param import Param


def class_factors(
    class_weight: Mapping[Any, float] | str | None,
    classes: tuple[Level, ...],
    targets: Floats,
    weights: Floats,
) -> Floats:
    """Return each class's weight. "balanced" gives the classes equal totals, and keeps the grand total."""
    factors = np.ones(len(classes))
    if isinstance(class_weight, str):
        totals = np.bincount(targets.astype(np.intp), weights, len(classes))
        np.divide(totals.sum() / np.count_nonzero(totals), totals, out=factors, where=totals > 0)
    elif isinstance(class_weight, Mapping):
        # As in scikit-learn, weights for all the classes may name others too: a fold can lack a rare one.
        complete = all(label in class_weight for label in classes)
        for label, weight in class_weight.items():
            if label in classes or not complete:
                factors[_positions(label, classes, params.CLASS_WEIGHT)] = _amount(
                    weight, params.CLASS_WEIGHT
                )
    return factors


def cost_matrix(costs: Mapping[Any, Any] | None, classes: tuple[Level, ...]) -> Floats | None:
    """Return the cost of each [true, predicted] pair, or None if every error costs 1."""
    if costs is None:
        return None
    usual = 1 - np.eye(len(classes))
    matrix = usual.copy()
    for label, cost in costs.items():
        true = _positions(label, classes, params.COSTS)
        if not isinstance(cost, Mapping):
            matrix[true] *= _amount(cost, params.COSTS)
            continue
        for predicted, amount in cost.items():
            matrix[true, _positions(predicted, classes, params.COSTS)] = _amount(amount, params.COSTS)
        if matrix[true, true].any():
            raise GainwoodError(
                f"{params.COSTS}: predicting {label!r} for a true {label!r} is no error, so it must cost 0"
            )
    return None if (matrix == usual).all() else matrix


def _positions(label: object, classes: tuple[Level, ...], setting: Param) -> list[int]:
    """The class's position, or none: a fold can lack a class, but so can a misspelling."""
    if label in classes:
        return [classes.index(label)]
    warn(
        f"{setting}: these rows have no class {label!r}, so it is ignored; the classes are {quoted(classes)}"
    )
    return []


def _amount(value: object, setting: Param) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise GainwoodError(f"{setting}: {value!r} is not a finite number of at least 0")
    if value and not MIN_WEIGHT_SCALE <= float(value) <= MAX_WEIGHT_SCALE:
        raise GainwoodError(
            f"{setting}: {value!r} is too extreme to compute with; give 0, or a number from"
            f" {MIN_WEIGHT_SCALE:g} to {MAX_WEIGHT_SCALE:g}"
        )
    return float(value)

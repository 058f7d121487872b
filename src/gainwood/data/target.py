"""What a learner is to predict, and how much each row counts."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.data.cells import Cells, Value, from_levels
from gainwood.data.matching import match_cells
from gainwood.data.schema import Column
from gainwood.data.sources import as_array, column_cells, open_source
from gainwood.errors import GainwoodError

# Gains and variances multiply sums of weights, and those products must stay within float64.
MIN_WEIGHT_SCALE = 1e-50
MAX_WEIGHT_SCALE = 1e50


@dataclass(frozen=True, eq=False)
class Target:
    """For each row, the position of its class in `column.levels`, or its number. NaN is missing."""

    column: Column
    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_classes(self) -> bool:
        return self.column.has_levels

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, values=self.values[rows])


def as_target(y: Any, task: Literal["classification", "regression"]) -> Target:
    """Type a target. The classes are the labels that occur, sorted."""
    if y is None:
        raise GainwoodError("fitting requires y to be passed, but the target y is None")
    cells = target_cells(y)
    name = cells.column.name
    if not cells.known().any():
        raise GainwoodError(f"the target {name!r} has no values: every one is missing (NaN)")
    if cells.values.dtype.kind not in "iu" and np.isinf(cells.floats()).any():
        raise GainwoodError(f"the target {name!r} holds infinity")
    if task == "regression":
        numbers = match_cells(cells, Column(name))[0] if cells.column.has_levels else cells.floats()
        return Target(Column(name), np.ascontiguousarray(numbers))
    if cells.column.kind == "number":
        _refuse_fractions(cells)
    # A table keeps no dtype, and its whole numbers were most likely written as integers.
    labels, codes = (cells.as_category() if isinstance(y, Cells) else cells).distinct()
    counts = np.bincount(codes + 1, minlength=len(labels) + 1)[1:].tolist()
    used: list[Value] = [label if count else None for label, count in zip(labels, counts, strict=True)]
    classes = from_levels(name, used, codes)
    return Target(classes.column, classes.floats())


def are_whole(weights: Floats) -> bool:
    """Whether all are whole numbers. Those from 2**52 on do not count, since every such float is whole."""
    return bool(((weights == np.floor(weights)) & (weights < 2.0**52)).all())


def target_cells(y: Any, unnamed: str = "target") -> Cells:
    if isinstance(y, Cells):
        return y
    if isinstance(y, Target):
        return Cells(y.column, y.values)
    if isinstance(y, list | tuple):
        y = as_array(y)
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) == 2:
        if shape[1] != 1:
            raise GainwoodError(f"y should be a 1d array, one label a row, but has shape {shape}")
        source = open_source(y)
        return source.cells(0, source.names[0] if source.names else unnamed)
    name = getattr(y, "name", None)
    return column_cells(y, name if isinstance(name, str) and name else unnamed)


def _refuse_fractions(cells: Cells) -> None:
    if cells.values.dtype.kind == "f":
        numbers = cells.floats()
        fractions = numbers[np.floor(numbers) < numbers]
        if len(fractions):
            raise GainwoodError(
                f"Unknown label type: the target {cells.column.name!r} holds continuous numbers such as "
                f"{fractions[0]}; if they are classes, declare it categorical"
            )


def as_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """A new array of one finite, non-negative weight a row. One number is the weight of every row."""
    if sample_weight is None:
        return None
    weights = as_row_weights(sample_weight, n_rows)
    if not weights.any():
        raise GainwoodError(f"the weights in {_weights_name(sample_weight)!r} are all zero")
    if weights.max() < MIN_WEIGHT_SCALE:
        raise GainwoodError(
            f"the weights in {_weights_name(sample_weight)!r} are too small to compute with, all under"
            f" {MIN_WEIGHT_SCALE:g}; divide them all by the largest"
        )
    return weights


def _weights_name(sample_weight: Any) -> str:
    return sample_weight.column.name if isinstance(sample_weight, Cells) else "sample_weight"


def as_row_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Like `as_weights`, for a part of a table, whose weights may all be zero."""
    if np.isscalar(sample_weight) or getattr(sample_weight, "shape", None) == ():
        sample_weight = np.full(n_rows, sample_weight)
    name = _weights_name(sample_weight)
    weights = np.array(match_cells(column_cells(sample_weight, name), Column(name))[0])
    if len(weights) != n_rows:
        raise GainwoodError(f"{name!r} has {len(weights):,} weights for {n_rows:,} rows")
    usable = np.isfinite(weights) & (weights >= 0)
    if not usable.all():
        row = int(usable.argmin())
        found = "none" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise GainwoodError(
            f"the weights in {name!r} must be finite and not negative, but row {row + 1} has {found}"
        )
    if weights.max(initial=0) > MAX_WEIGHT_SCALE:
        raise GainwoodError(
            f"the weights in {name!r} are too large to compute with, since row {weights.argmax() + 1} has"
            f" {weights.max():g} and the limit is {MAX_WEIGHT_SCALE:g}; divide them all by the largest"
        )
    return weights


def weights_of(target: Target, weights: Floats | None) -> Floats:
    """Each row's weight, which is 0 if it has no target."""
    return np.where(np.isnan(target.values), 0.0, 1.0 if weights is None else weights)

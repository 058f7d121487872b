"""The training rows as Dask holds them, and one partition of them as a table."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import dask
import numpy as np

from gainwood.arrays import Floats
from gainwood.data import Table, as_table
from gainwood.data.cells import Cells
from gainwood.data.target import as_row_weights, target_cells
from gainwood.errors import GainwoodError
from gainwood.model.predict.lazy import is_lazy


class Partition(NamedTuple):
    table: Table
    labels: Cells
    weights: Floats


@dataclass(frozen=True)
class Rows:
    """For each partition, its lazy X, y and weights."""

    pieces: list[tuple[Any, Any, Any]]
    task: Literal["classification", "regression"]
    categorical: Any = "from_dtype"


def lazy_pieces(X: Any, y: Any, weights: Any) -> list[tuple[Any, Any, Any]]:
    if y is None:
        raise GainwoodError("fitting requires y to be passed, but the target y is None")
    tables = _pieces_of(X)
    others = [_pieces_of(y), [weights] * len(tables) if np.ndim(weights) == 0 else _pieces_of(weights)]
    for name, pieces in zip(("y", "sample_weight"), others, strict=True):
        if len(pieces) != len(tables):
            raise GainwoodError(
                f"X has {len(tables):,} partitions and {name} has {len(pieces):,}: take both from one Dask"
                " frame, so that they are partitioned alike"
            )
    return list(zip(tables, *others, strict=True))


def _pieces_of(data: Any) -> list[Any]:
    if not is_lazy(data):
        return [dask.delayed(data, traverse=False)]
    if hasattr(data, "rechunk") and data.ndim == 2:
        data = data.rechunk({1: -1})
    # Optimising would merge the partitions of a narrow selection, such as y, and not those of X.
    pieces = data.to_delayed(optimize_graph=False)
    return list(pieces.flat if isinstance(pieces, np.ndarray) else pieces)


def labelled(X: Any, y: Any, weights: Any) -> tuple[Cells, Floats]:
    """Return a partition's targets and weights. A row without a target weighs 0."""
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    if n_rows != len(y):
        raise GainwoodError(f"there are {n_rows:,} rows of X and {len(y):,} of y: partition them alike")
    labels = target_cells(y)
    given = 1.0 if weights is None else as_row_weights(weights, n_rows)
    return labels, np.where(labels.known(), given, 0.0)


def typed(X: Any, y: Any, weights: Any, categorical: Any) -> Partition | None:
    """Return None for an empty partition."""
    labels, row_weights = labelled(X, y, weights)
    return Partition(as_table(X, categorical), labels, row_weights) if len(labels) else None

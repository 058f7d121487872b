"""Checks that a table and what comes with it, row by row, belong together."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.cells import Array, Cells
from gainwood.data.schema import Column
from gainwood.data.sparse import SparseTable
from gainwood.data.table import Table
from gainwood.data.target import Target
from gainwood.errors import GainwoodError, warn

MIN_ROWS_TO_SUSPECT = 30  # on fewer, a column may equal the target by chance, or in a made-up example
N_PROBED_ROWS = 16


def warn_if_misaligned(X: Any, **others: Any) -> None:
    """pandas would pair rows by their labels."""
    index = getattr(X, "index", None)
    for name, other in others.items():
        own = getattr(other, "index", None)
        if hasattr(index, "isin") and hasattr(own, "isin") and len(own) == len(index):  # type: ignore[arg-type]
            if not index.equals(own) and index.isin(own).all():  # type: ignore[union-attr]
                warn(
                    f"X and {name} have the same index in different orders, but their rows are paired by"
                    f" position; to pair them by label, give {name}.loc[X.index]"
                )


def refuse_target_among_inputs(table: Table, target: Target) -> None:
    """Refuse a column with the target's name and values, and warn of one that only has its values."""
    if len(table) != len(target):
        return
    names = table.schema.names
    if table.schema.named and target.column.name in names:
        _check_namesake(table.cells(names.index(target.column.name)), target)
    for feature in _copies_of_target(table, target):
        warn(
            f"column {names[feature]!r} equals the target in every row, so the tree will only copy it;"
            " drop it from X"
        )


def _copies_of_target(table: Table, target: Target) -> Iterator[int]:
    """The columns that hold the target's value in every row that has one."""
    rows = np.flatnonzero(~np.isnan(target.values))
    if len(rows) < MIN_ROWS_TO_SUSPECT:
        return
    targets = target.values if len(rows) == len(target) else target.values[rows]
    lowest = targets.argmin()
    highest = targets.argmax()
    if lowest == highest:
        return
    # A few rows rule out nearly every column, so a wide table is not read whole.
    probed = rows[[lowest, highest, *range(0, len(rows), len(rows) // N_PROBED_ROWS)]]
    probe = _cells_at(table, probed, slice(None))
    ties_alike = np.ones(table.shape[1], bool)  # with the lowest and the highest, whatever levels are called
    for extreme in (0, 1):
        is_tie = target.values[probed] == target.values[probed[extreme]]
        ties_alike &= ((probe == probe[extreme]) == is_tie[:, None]).all(axis=0)
    for feature in np.flatnonzero(ties_alike).tolist():
        column = table.schema.columns[feature]
        if np.array_equal(probe[:, feature], _as_cells_of(column, target, probed)):
            if np.array_equal(_cells_at(table, rows, [feature])[:, 0], _as_cells_of(column, target, rows)):
                yield feature


def _cells_at(table: Table, rows: Array, features: Any) -> Floats:
    """A sparse table stays sparse."""
    if isinstance(table, SparseTable):
        return np.asarray(table.by_column[:, features][rows].toarray(), np.float64)
    return np.asarray(table.values[:, features][rows])


def _as_cells_of(column: Column, target: Target, rows: Array) -> Floats:
    """The targets of these rows as the column would hold them; NaN where it could not."""
    if not target.has_classes and not column.has_levels:
        return np.asarray(target.values[rows])
    distinct, places = np.unique(target.values[rows], return_inverse=True)
    labels: list[Any] = distinct.tolist()
    if target.has_classes:
        labels = [target.column.levels[int(position)] for position in labels]
    if column.has_levels:
        cells = [column.positions.get(label, np.nan) for label in labels]
    else:
        cells = [np.nan if isinstance(label, str) else label for label in labels]
    return np.array(cells, np.float64)[places]


def _check_namesake(cells: Cells, target: Target) -> None:
    """pandas gives `2 * X["x"]` the name of its source, so the name alone proves nothing."""
    name = target.column.name
    labels = Cells(target.column, target.values)
    known = cells.known() & labels.known()
    values, codes = cells.distinct()
    classes, positions = labels.distinct()
    pairs = np.unique(codes[known] * len(classes) + positions[known])
    own, paired = np.divmod(pairs, len(classes))
    if not 0 < len(pairs) == len(np.unique(own)) == len(np.unique(paired)):
        return
    if cells.column.kind == "date" or all(values[a] == classes[b] for a, b in zip(own, paired, strict=True)):
        raise GainwoodError(
            f"the target {name!r} is also a column of X, so the tree would only copy it; drop it from X"
        )
    if cells.column.has_levels:
        warn(f"the target {name!r} is a column of X under other labels; if that is not meant, drop it from X")

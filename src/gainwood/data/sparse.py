"""A training table that came as a sparse matrix. A fit that only counts ranks never makes it dense."""

from typing import Any

import numpy as np

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.data.cells import is_exact, width_of
from gainwood.data.limits import check_shape, check_sparse_shape
from gainwood.data.schema import numeric_schema
from gainwood.data.table import Table


class SparseTable(Table):
    """`by_column` is SciPy's compressed form of the cells, which are all finite numbers or NaN."""

    by_column: Any

    def __init__(self, by_column: Any) -> None:
        n_columns = by_column.shape[1]
        width = width_of(by_column.data)
        narrow = dict.fromkeys(range(n_columns), width) if width else {}
        vars(self).update(schema=numeric_schema(n_columns), by_column=by_column, narrow=narrow, unseen={})

    @cached_property
    def values(self) -> Floats:
        return np.asarray(self.by_column.astype(np.float64).toarray())

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.by_column.shape)


def as_sparse_table(X: Any) -> SparseTable | None:
    """Return None unless X is a sparse matrix of plain numbers."""
    if not hasattr(X, "tocsc") or len(X.shape) != 2 or 0 in X.shape:
        return None
    check_shape(*X.shape)
    check_sparse_shape(*X.shape)
    by_column = X.tocsc(copy=True)
    by_column.sum_duplicates()
    return SparseTable(by_column) if is_exact(by_column.data) and not np.isinf(by_column.data).any() else None

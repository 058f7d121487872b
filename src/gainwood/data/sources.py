"""Arrays, lists and data frames behind one interface. No frame library is imported unless it is in use."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from gainwood.data.cells import Array, Cells, as_builtin, from_distinct, from_levels, from_numpy
from gainwood.data.limits import check_sparse_shape
from gainwood.data.periods import from_periods
from gainwood.data.spellings import folded
from gainwood.data.table import Table
from gainwood.errors import GainwoodError

FEW_ROWS = 4  # up to here, looking at each cell is quicker than a NumPy call for each column


class Source(NamedTuple):
    """Columns that are typed only when asked for, so that an unused one can hold anything."""

    shape: tuple[int, ...]
    names: tuple[str, ...] | None
    cells: Callable[[int, str], Cells]  # from a column's position and the name to give it
    matrix: Array | None = None  # every cell, if they are in one array already
    numbered: bool = False  # whether it has no names because its columns are labelled 0, 1, 2 and so on
    as_objects: Callable[[], Array] | None = None  # a few rows, if each cell means the same on its own


def open_source(X: Any) -> Source:
    if isinstance(X, Table):
        names = tuple(X.schema.names) if X.schema.named else None
        return Source(X.shape, names, lambda index, name: _renamed(X.cells(index), name))
    if isinstance(X, np.ndarray):
        return _from_array(X)
    if _is_a(X, "pandas", "DataFrame"):
        return _from_pandas_frame(X)
    if _is_a(X, "duckdb", "DuckDBPyRelation"):
        import pyarrow

        X = pyarrow.table(X)
    if _is_a(X, "pyarrow", "Table") or _is_a(X, "pyarrow", "RecordBatch"):
        return _from_columns(X.column_names, X.columns)
    if hasattr(X, "toarray") and hasattr(X, "nnz"):
        return _from_sparse(X)
    if isinstance(X, Mapping):
        return _from_columns(list(X), list(X.values()))
    if isinstance(X, list | tuple):
        return _from_rows(X)
    if isinstance(X, str) or hasattr(X, "__fspath__"):
        raise GainwoodError(f"X must be a table, not a path: read it with gainwood.read_table({str(X)!r})")
    if hasattr(type(X), "__dask_graph__"):
        raise GainwoodError(
            "X is a Dask collection: call its compute() first or, to fit, use gainwood.distributed"
        )
    if hasattr(X, "collect"):
        raise GainwoodError("X is a lazy frame: call its collect() first")
    if hasattr(X, "columns"):
        import narwhals

        frame = narwhals.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, narwhals.DataFrame):
            return _from_columns(frame.columns, list(frame.iter_columns()))
    return _from_array(np.asarray(X))


def column_cells(data: Any, name: str) -> Cells:
    """Type one column: an array, a list, a series of any frame library, or a table's column."""
    if isinstance(data, Cells):
        return _renamed(data, name)
    if _is_a(data, "pandas", "Series") or _is_a(data, "pandas", "Index"):
        return _from_pandas(name, data)
    if _is_a(data, "pandas", "Categorical"):
        return _from_pandas(name, sys.modules["pandas"].Series(data))
    if _is_a(data, "pyarrow", "Array") or _is_a(data, "pyarrow", "ChunkedArray"):
        from gainwood.data.arrow import from_arrow

        return from_arrow(name, data)
    if hasattr(data, "to_arrow"):
        return _from_series(name, data)
    array = as_array(data)
    if array.ndim != 1:
        raise GainwoodError(f"{name!r} should be a 1d array, but has shape {array.shape}")
    return from_numpy(name, array)


def as_array(data: Any) -> Array:
    """Like `np.asarray`, but a list that mixes types keeps them, and masked cells are missing."""
    if isinstance(data, list | tuple):
        array = np.array(data, dtype=object)
        return np.array(data) if set(map(type, array.flat)) in ({int}, {float}, {np.float32}) else array
    if _is_a(data, "numpy.ma", "MaskedArray"):
        return np.where(np.ma.getmaskarray(data), np.array(None), data.data.astype(object))
    return np.asarray(data)


def _is_a(value: Any, module: str, class_name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def _renamed(cells: Cells, name: str) -> Cells:
    return cells if cells.column.name == name else replace(cells, column=replace(cells.column, name=name))


def _from_array(array: Array) -> Source:
    if array.dtype.names and array.ndim == 1:
        return _from_columns(array.dtype.names, [array[name] for name in array.dtype.names])
    matrix = array if type(array) is np.ndarray else as_array(array)
    if matrix.ndim != 2:
        raise GainwoodError(
            f"Expected a 2D table of rows and columns, got {matrix.ndim}D data. Reshape your data with "
            "reshape(-1, 1) if it is one column, or reshape(1, -1) if it is one row"
        )
    return Source(matrix.shape, None, lambda index, name: from_numpy(name, matrix[:, index]), matrix)


def _from_rows(rows: Sequence[Any]) -> Source:
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = list(dict.fromkeys(chain.from_iterable(rows)))
        _refuse_respelt_keys(rows, names)
        return _from_columns(names, [[row.get(name) for row in rows] for name in names])
    if rows and all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        for number, row in enumerate(rows, start=1):
            if len(row) != len(rows[0]):
                raise GainwoodError(f"row {number} has {len(row)} cells, but row 1 has {len(rows[0])}")
    return _from_array(as_array(rows))


def _refuse_respelt_keys(rows: Sequence[Mapping[Any, Any]], names: list[Any]) -> None:
    """A row that lacks a key has a missing value there, unless it has the same key in another spelling."""
    if all(len(row) == len(names) for row in rows):
        return
    usual: dict[str, Any] = {}
    for name in names:
        other = usual.setdefault(folded(str(name)), name)
        if other != name and not any(name in row and other in row for row in rows):
            raise GainwoodError(f"some rows have the key {other!r} and others {name!r}; spell it one way")


def _from_sparse(matrix: Any) -> Source:
    check_sparse_shape(matrix.shape[0], matrix.shape[-1])
    return _from_array(matrix.toarray())


def _labelled(source: Source, labels: Sequence[Any]) -> Source:
    """Labels that only count the columns, as pandas' do by default, are no names."""
    if all(type(label) is not str and label == position for position, label in enumerate(labels)):
        return source._replace(numbered=True)
    return source._replace(names=tuple(map(str, labels)))


def _from_columns(labels: Sequence[Any], columns: Sequence[Any]) -> Source:
    for label, column in zip(labels, columns, strict=True):
        if isinstance(column, str) or not hasattr(column, "__len__"):
            raise GainwoodError(f"column {label!r} is a single value; pass one row as [row]")
        if len(column) != len(columns[0]):
            raise GainwoodError(f"columns {labels[0]!r} and {label!r} differ in length")
    shape = (len(columns[0]) if columns else 0, len(columns))
    return _labelled(Source(shape, None, lambda index, name: column_cells(columns[index], name)), labels)


def _from_pandas_frame(frame: Any) -> Source:
    dtypes = frame.dtypes.tolist()
    labels = frame.columns.tolist()
    dtype, *others = dtypes or [None]
    if (
        isinstance(dtype, np.dtype)
        and dtype.kind in "fiu"
        and all(each is dtype or each == dtype for each in others)
    ):
        source = _from_array(frame.to_numpy())
    else:
        by_label = frame.columns.is_unique  # which takes half the time

        def cells(index: int, name: str) -> Cells:
            return _from_pandas(name, frame[labels[index]] if by_label else frame.iloc[:, index])

        source = Source(frame.shape, None, cells)
        if len(frame) <= FEW_ROWS and all(map(_cells_stand_alone, dtypes)):
            source = source._replace(as_objects=lambda: frame.to_numpy(object))
    return _labelled(source, labels)


def _cells_stand_alone(dtype: Any) -> bool:
    """A float32, a date or a period needs its column to be read rightly."""
    if isinstance(dtype, np.dtype):
        return dtype.kind in "biuO" or dtype == np.float64
    if dtype.name == "category":
        return bool(dtype.categories.inferred_type == "string")
    return dtype.name in ("str", "string")


def _from_pandas(name: str, series: Any) -> Cells:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return from_numpy(name, series.to_numpy())
    if dtype.name == "category":
        labels = dtype.categories
        if labels.dtype.name.startswith(("interval", "period")):
            labels = labels.astype(str)
        values = [as_builtin(label, name) for label in labels.tolist()]
        return from_levels(name, values, series.array.codes, "ordered" if dtype.ordered else "category")
    if dtype.name.startswith("period"):
        ordinals = from_numpy(name, series.array.asi8, np.asarray(series.isna()))
        return from_periods(name, ordinals, series.array.freqstr)
    if hasattr(dtype, "pyarrow_dtype"):
        return column_cells(series.array.__arrow_array__(), name)
    if dtype.kind == "M":
        return from_numpy(name, series.array.tz_convert(None).to_numpy())
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        values = series.to_numpy(dtype=dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return from_numpy(name, np.asarray(values), np.asarray(series.isna()))
    codes, distinct = series.factorize()
    return from_distinct(name, distinct.tolist(), codes)


def _from_series(name: str, native: Any) -> Cells:
    """A series of polars or any other library that narwhals knows."""
    import narwhals

    from gainwood.data.arrow import from_arrow

    series = narwhals.from_native(native, series_only=True)
    if isinstance(series.dtype, narwhals.Enum):
        levels = [as_builtin(level, name) for level in series.dtype.categories]
        used, codes = from_arrow(name, series.cast(narwhals.String).to_arrow()).distinct()
        return from_levels(name, levels + used, np.where(codes < 0, -1, codes + len(levels)), "ordered")
    if series.dtype == narwhals.Categorical:  # polars shares one list of these levels between columns
        return from_arrow(name, series.cast(narwhals.String).to_arrow()).as_category()
    if series.dtype in (narwhals.Int128, narwhals.UInt128):  # Arrow has no such type
        return from_numpy(name, np.array(series.to_list(), object))
    if series.dtype == narwhals.Object:
        return from_numpy(name, series.to_numpy())
    return from_arrow(name, series.to_arrow())

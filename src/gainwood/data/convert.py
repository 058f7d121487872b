"""Turn what users pass into a `Table`: with a new schema for training, with a model's for prediction."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.cells import Array, Cells, as_builtin, is_exact, width_of
from gainwood.data.derived import with_derived
from gainwood.data.limits import check_shape
from gainwood.data.matching import Unseen, code_of, match_cells, match_values, parse
from gainwood.data.schema import Column, Schema, numeric_schema
from gainwood.data.sources import FEW_ROWS, Source, open_source
from gainwood.data.table import FROM_TABLE, Table, find_column, quoted
from gainwood.errors import GainwoodError, advice, option, warn


def as_table(X: Any, categorical: Any = "from_dtype") -> Table:
    """Type training data. `categorical` names more categories, by name, position or boolean mask.

    A float64 array, or a pandas frame that holds one, is not copied.
    """
    X = X.inputs() if isinstance(X, Table) else X
    source = open_source(X)
    _refuse_empty(source.shape)
    check_shape(*source.shape)
    refuse_duplicates(source.names or ())
    schema = X.schema if isinstance(X, Table) else numeric_schema(source.names or source.shape[1])
    chosen = chosen_columns(categorical, schema)
    if isinstance(X, Table) and not chosen:
        table = X
    elif not chosen and source.matrix is not None and is_exact(source.matrix):
        table = _of_numbers(source.matrix, schema)
    else:
        columns = (source.cells(index, name) for index, name in enumerate(schema.names))
        typed = (cells.as_category() if index in chosen else cells for index, cells in enumerate(columns))
        table = assemble(typed, source.shape, schema.named)
    if _holds_infinity(table):
        row, index = np.argwhere(np.isinf(table.values))[0]
        raise GainwoodError(
            f"column {schema.names[index]!r} holds infinity in row {row + 1}; make it finite or missing"
            + advice("", " with --na inf --na -inf")
        )
    return table


def _holds_infinity(table: Table) -> bool:
    if table.schema.all_numbers or not table.values.flags.f_contiguous:
        return bool(np.isinf(table.values).any())
    columns = zip(table.schema.columns, table.values.T, strict=True)
    return any(np.isinf(cells).any() for column, cells in columns if not column.has_levels)


def _of_numbers(matrix: Array, schema: Schema) -> Table:
    narrow = dict.fromkeys(range(matrix.shape[1]), width) if (width := width_of(matrix)) else {}
    return Table(schema, matrix.astype(np.float64, copy=False), narrow=narrow)


def assemble(columns: Iterable[Cells], shape: tuple[int, ...], named: bool = True) -> Table:
    """Copy typed columns into one matrix, in which each is contiguous."""
    values = np.empty(shape, order="F")
    described = []
    narrow = {}
    for index, cells in enumerate(columns):
        _warn_of_merged_integers(cells)
        _warn_of_numbers_as_text(cells)
        if width := width_of(cells.values):
            narrow[index] = width
        values[:, index] = cells.values
        if cells.is_missing is not None:
            values[cells.is_missing, index] = np.nan
        described.append(cells.column)
    return Table(Schema(tuple(described), named), values, narrow=narrow)


def chosen_columns(choice: Any, schema: Schema) -> set[int]:
    """The positions of the columns given by names, positions or a boolean mask."""
    if choice is None or (isinstance(choice, str) and choice == "from_dtype"):
        return set()
    items = list(choice) if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    names = schema.names
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise GainwoodError(f"the categorical mask has {len(items)} entries for {len(names)} columns")
        return {index for index, flag in enumerate(items) if flag}

    def position(item: Any) -> int:
        if isinstance(item, int | np.integer) and 0 <= item < len(names):
            return int(item)
        if isinstance(item, str) or str(item) in names:  # a label such as 2024, too
            return find_column(str(item), names)
        raise GainwoodError(
            f"categorical column {item!r} is neither a name nor a position from 0 to {len(names) - 1}"
        )

    return set(map(position, items))


def refuse_duplicates(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise GainwoodError(f"{count} columns are named {name!r}; give each its own name")


def _refuse_empty(shape: tuple[int, ...]) -> None:
    if shape[1] == 0:
        raise GainwoodError(
            f"no columns to learn from: 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        )
    if shape[0] == 0:
        raise GainwoodError(
            f"no rows to learn from: 0 sample(s) (shape={shape}) while a minimum of 1 is required."
        )


def _warn_of_merged_integers(cells: Cells) -> None:
    if cells.merges_integers():
        warn(
            f"column {cells.column.name!r} holds integers too large for float64 to tell apart; "
            "subtract an offset, or declare it categorical"
        )


def _warn_of_numbers_as_text(cells: Cells) -> None:
    levels = cells.column.levels
    if cells.guessed and all(type(parse(str(level))) in (int, float, NoneType) for level in levels):
        if any(parse(str(level)) is not None for level in levels):
            warn(
                f"column {cells.column.name!r} holds numbers as text, such as {quoted(levels[:2])}, so it is"
                " used as a category; convert it to numbers, or declare it with"
                f" {option('categorical_features', flag='--categorical')}"
            )


def conform(X: Any, schema: Schema, warns: bool = False) -> Table:
    """Read `X` as a model with this schema does: columns by name, levels by value, then derived columns."""
    if isinstance(X, Table) and (X.schema is schema or (X.schema == schema and X.spelling is None)):
        return X
    if schema.formulas:
        return with_derived(conform(X, schema.inputs, warns), schema)
    X = X.inputs() if isinstance(X, Table) else X
    source = open_source(X)
    positions = locate(_names_for(source, schema, warns), source.shape[1], schema)
    if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
        _refuse_stray_keys(X, schema)
    matrix = source.matrix
    if source.as_objects:
        matrix = source.as_objects()
    if matrix is not None:
        matrix = matrix if positions is None else matrix[:, positions]
        if schema.all_numbers and matrix.dtype.kind in "fiu":
            return _of_numbers(matrix, schema)
        if 0 < len(matrix) <= FEW_ROWS and (values := _match_few(matrix, schema)) is not None:
            return Table(schema, values)
    return match_columns(partial(_match_column, X, source), source.shape[0], positions, schema)


def _names_for(source: Source, schema: Schema, warns: bool) -> Sequence[str] | None:
    if source.names is None and schema.named:
        if source.numbered and all(name.isdigit() for name in schema.names):
            return [str(position) for position in range(source.shape[1])]
        lost = source.matrix is not None and FROM_TABLE in (source.matrix.dtype.metadata or ())
        if warns and not lost and source.shape[1] == len(schema.columns):
            warn(
                "X does not have valid feature names, but the model was fitted with feature names, so its"
                " columns are matched by position; give a frame to match them by name"
            )
    return source.names


def _refuse_stray_keys(rows: Sequence[Mapping[Any, Any]], schema: Schema) -> None:
    """A row may omit a missing value. A key that no complete row has is then probably misspelt."""
    if not schema.named:
        return
    keys = [frozenset(map(str, row)) for row in rows]
    needed = set(schema.names)
    usual = needed.union(*(own for own in keys if needed <= own), frozenset.intersection(*keys))
    for number, own in enumerate(keys, 1):
        for stray in own - usual:
            if close := get_close_matches(stray, needed - own, n=1):
                raise GainwoodError(
                    f"row {number} lacks {close[0]!r} and has {stray!r}; correct the key, or give"
                    " None if missing"
                )


class Matched(NamedTuple):
    """One column's cells as a model reads them."""

    values: Floats
    unseen: Unseen
    width: type[np.floating] | None = None


def matched(cells: Cells, column: Column, loosely: bool = True) -> Matched:
    return Matched(
        *match_cells(cells, column, loosely), width_of(cells.values) if column.kind == "number" else None
    )


def match_columns(
    match: Callable[[int, Column], Matched], n_rows: int, positions: list[int] | None, schema: Schema
) -> Table:
    """Fill a table with what `match` gives for each of the schema's columns and its place in the input."""
    values = np.empty((n_rows, len(schema.columns)), order="F")
    unseen = {}
    narrow = {}
    for index, column in enumerate(schema.columns):
        if column.withheld:
            values[:, index] = np.nan
            continue
        values[:, index], own_unseen, width = match(index if positions is None else positions[index], column)
        if own_unseen:
            unseen[index] = own_unseen
        if width:
            narrow[index] = width
    return Table(schema, values, unseen, narrow=narrow)


def locate(names: Sequence[str] | None, n_columns: int, schema: Schema) -> list[int] | None:
    """Where each of the schema's columns is in the input; None if each is in its own place."""
    if names is None or not schema.named:
        if n_columns != len(schema.columns):
            raise GainwoodError(
                f"X has {n_columns} features, but gainwood is expecting "
                f"{len(schema.columns)} features as input"
            )
        if names is not None and set(names) == set(numbers := list(map(str, range(n_columns)))):
            return [names.index(number) for number in numbers]  # a frame of default labels, reordered
        return None
    wanted = schema.names
    if list(names) == wanted:
        return None
    found = {name: position for position, name in enumerate(names)}
    if absent := [name for name in wanted if name not in found]:
        noun = "columns" if len(absent) > 1 else "column"
        raise GainwoodError(f"the model needs the {noun} {quoted(absent)}, which the data lacks")
    needed = set(wanted)
    refuse_duplicates([name for name in names if name in needed])
    return [found[name] for name in wanted]


def _match_few(matrix: Array, schema: Schema) -> Floats | None:
    """The cells one by one, or None if any of them needs more than a look-up."""
    if matrix.dtype.kind in "Mm" or not {np.float32, np.float16}.isdisjoint(map(type, matrix.flat)):
        return None
    rows = [
        [
            np.nan if column.withheld else code_of(as_builtin(cell, column.name), column, dict)
            for cell, column in zip(row, schema.columns, strict=True)
        ]
        for row in matrix.tolist()
    ]
    return None if any(None in row for row in rows) else np.array(rows, dtype=np.float64)


def _match_column(X: Any, source: Source, position: int, column: Column) -> Matched:
    if not isinstance(X, Table):
        return matched(source.cells(position, column.name), column)
    own = X.schema.columns[position]
    texts = X.spelling.texts.get(own.name) if X.spelling and column.has_levels else None
    if own.withheld and texts is None:
        raise GainwoodError(f"column {own.name!r} was not read, since the table was read for another model")
    if texts is not None and not own.has_levels:
        return Matched(*_match_spelling(texts, X, column))
    cells, unseen = match_cells(X.cells(position), column)
    if (
        texts is not None and (is_missing := np.isnan(X.values[:, position])).any()
    ):  # NA may be the model's level
        cells = np.where(is_missing, _match_spelling(texts, X, column)[0], cells)
    if earlier := X.unseen.get(position):  # unknown to the table's schema, but perhaps not to this one
        rows = list(earlier)
        cells = cells.copy()
        cells[rows], still = match_values([*earlier.values()], np.arange(len(rows)), column)
        unseen |= {rows[index]: value for index, value in still.items()}
    return Matched(cells, unseen, X.narrow.get(position))


def _match_spelling(array: Any, table: Table, column: Column) -> tuple[Floats, Unseen]:
    from gainwood.data.arrow import distinct_texts, in_one_piece

    texts, codes = distinct_texts(in_one_piece(array))
    rows = table.spelling.rows if table.spelling else None
    return match_values([*texts], codes if rows is None else codes[rows], column)

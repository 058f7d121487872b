"""The table that learners and models read: one float64 matrix and its schema."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, overload

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.cells import Array, Cells, Value
from gainwood.data.schema import Level, Schema
from gainwood.data.spellings import folded
from gainwood.errors import GainwoodError

Costs = dict[Level, dict[Level, float]]  # by the true class, then the predicted one

FROM_TABLE = "gainwood"  # a key in the metadata of a dtype


@dataclass(frozen=True, eq=False)
class Spelling:
    """The text that a table was typed from, so that a model can read it by its own schema.

    Once `1.10` is a number or `NA` a missing value, only the text can tell which level of a category it was.
    """

    texts: Mapping[str, Any]  # an Arrow array of strings for each column, by name
    rows: Array | None = None  # which of their rows the table holds; None for all


@dataclass(frozen=True, eq=False)
class Table:
    """A table with typed columns, from `read_table`. Every `fit` and `predict` takes one.

    `table[name]` gives a column, which can be passed as `y` or `sample_weight`. `table[rows]` is
    `table.take(rows)`, and `len(table)` is the number of rows.

    Attributes
    ----------
    schema : Schema
        The columns and their types. `schema.names` lists them.
    values : ndarray of shape (n_rows, n_columns)
        The cells as float64: a number, seconds since 1970, or the position of a level. NaN is missing. The
        array may have any strides, and may be read-only.
    unseen : dict
        Values that the schema has no level for, by column position and then row. Their cells are NaN.
    target : str or None
        The target column, if the file declares one, as ARFF and C5.0 files do.
    weight : str or None
        The weight column, if the file declares one.
    costs : dict or None
        The costs of errors, by true class and then predicted class, if the file comes with them.
    """

    schema: Schema
    values: Floats
    unseen: Mapping[int, Mapping[int, Level]] = field(default_factory=dict)
    spelling: Spelling | None = field(default=None, repr=False)
    target: str | None = None  # the target and weight columns, if its file declares them
    weight: str | None = None
    # The columns that came as float32 or float16.
    narrow: Mapping[int, type[np.floating]] = field(default_factory=dict)
    reader: object = field(default=None, repr=False)  # the RowReader that has already prepared these rows
    costs: Costs | None = None  # of errors in `target`, if its file comes with them

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of rows and of columns."""
        return self.values.shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """The cells as the user would write them, for scikit-learn's tools that insist on an array."""
        # The mark says that the columns' names were lost on the way, and not left out by the user.
        marked = np.dtype(
            dtype or (float if self.schema.all_numbers else object), metadata={FROM_TABLE: True}
        )
        array = np.empty(self.shape, marked)
        for index, column in enumerate(self.schema.columns):
            array[:, index] = self.values[:, index] if column.kind == "number" else self.as_given(index)
        return array

    @overload
    def __getitem__(self, key: str) -> Cells: ...
    @overload
    def __getitem__(self, key: Array | slice | list[int] | tuple[Any, ...]) -> "Table": ...
    def __getitem__(self, key: Any) -> "Cells | Table":
        """A column by name, or some rows, which is how scikit-learn cuts folds."""
        if isinstance(key, str):
            return self.cells(find_column(key, self.schema.names))
        if isinstance(key, tuple):
            if key[1:] not in ((...,), (slice(None),)):
                raise GainwoodError("a table takes a column name or rows as its index, not both")
            key = key[0]
        return self.take(key)

    def cells(self, index: int) -> Cells:
        """Return a column by position, as `table[name]` does by name.

        Parameters
        ----------
        index : int
            The column's position.
        """
        return Cells(self.schema.columns[index], self.values[:, index])

    def as_spelt(self, index: int) -> list[Value]:
        """Return a column's text as its file has it. The list is empty if the file was not text.

        Parameters
        ----------
        index : int
            The column's position.
        """
        if (
            self.spelling is None
            or (texts := self.spelling.texts.get(self.schema.columns[index].name)) is None
        ):
            return []
        spelt: list[Value] = texts.to_pylist()
        return spelt if self.spelling.rows is None else [spelt[row] for row in self.spelling.rows]

    def as_given(self, index: int) -> list[Value]:
        """Return a column as a list of your own values, with unseen levels and the file's spelling.

        Parameters
        ----------
        index : int
            The column's position.
        """
        has_texts = any(isinstance(level, str) for level in self.schema.columns[index].levels)
        if has_texts and (spelt := self.as_spelt(index)):
            return spelt
        values, codes = self.cells(index).distinct()
        cells: list[Value] = np.array([*values, None], object)[codes].tolist()
        for row, level in self.unseen.get(index, {}).items():
            cells[row] = level
        return cells

    def take(self, rows: Any) -> "Table":
        """Return some of the rows.

        Parameters
        ----------
        rows : array-like of int or bool, or slice
            Positions, a mask or a slice.

        Returns
        -------
        table : Table
            A new table with the same columns.
        """
        rows = np.atleast_1d(np.arange(len(self))[rows])
        by_column = self.values.flags.f_contiguous
        values = self.values.T.take(rows, axis=1).T if by_column else self.values[rows]
        unseen = {
            index: {new: cells[old] for new, old in enumerate(rows.tolist()) if old in cells}
            for index, cells in self.unseen.items()
        }
        spelling = self.spelling
        if spelling is not None:
            spelling = replace(spelling, rows=rows if spelling.rows is None else spelling.rows[rows])
        unseen = {index: cells for index, cells in unseen.items() if cells}
        return Table(self.schema, values, unseen, spelling, narrow=self.narrow, reader=self.reader)

    def inputs(self) -> "Table":
        """The table without any columns that a model derived."""
        if not self.schema.formulas:
            return self
        schema = self.schema.inputs
        return replace(self, schema=schema, values=self.values[:, : len(schema.columns)], reader=None)

    def drop(self, names: str | Iterable[str]) -> "Table":
        """Return the table without some columns.

        Parameters
        ----------
        names : str or list of str
            The columns to leave out. Any columns that a model derived are left out too.

        Returns
        -------
        table : Table
            A new table with the same rows.
        """
        own_names = self.schema.inputs.names
        dropped = {find_column(name, own_names) for name in ([names] if isinstance(names, str) else names)}
        kept = [index for index in range(len(own_names)) if index not in dropped]
        schema = replace(self.schema, columns=tuple(self.schema.columns[index] for index in kept))
        unseen = {new: self.unseen[old] for new, old in enumerate(kept) if old in self.unseen}
        narrow = {new: self.narrow[old] for new, old in enumerate(kept) if old in self.narrow}
        return Table(schema, self.values.T[kept].T, unseen, self.spelling, narrow=narrow)


def find_column(name: str, names: Sequence[str]) -> int:
    """The column of that name, or the only one whose name differs just in case or spacing."""
    if name in names:
        return names.index(name)
    if len(alike := [other for other in names if folded(other) == folded(name)]) == 1:
        return names.index(alike[0])
    by_fold = {folded(other): other for other in names}
    if close := alike or [by_fold[other] for other in get_close_matches(folded(name), by_fold, n=1)]:
        raise GainwoodError(f"there is no column {name!r}; did you mean {' or '.join(map(repr, close))}?")
    raise GainwoodError(f"there is no column {name!r}; the columns are {quoted(names)}")


def quoted(values: Sequence[object], limit: int = 8) -> str:
    """The first few values, for a message."""
    rest = f" and {len(values) - limit:,} more" if len(values) > limit else ""
    return ", ".join(map(repr, values[:limit])) + rest

"""Named columns as a format's reader hands them over."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

import pyarrow as pa

from gainwood.data.cells import Cells
from gainwood.data.table import Costs, find_column


@dataclass(frozen=True)
class Sheet:
    """Some rows of a file. A column is an Arrow array or, in a format that declares types, maybe `Cells`."""

    names: list[str]
    columns: list[Any]
    place: Callable[[int], str]  # where a row is in the file, as in "line 12"
    is_text: bool = False  # whether the cells are text that has yet to be typed
    separator: str = ""
    target: str | None = None  # the target and weight columns, if the file declares them
    weight: str | None = None
    n_file_rows: int = 0  # if the file states them before its rows
    categories: frozenset[str] = frozenset()  # columns that the file calls so, whatever their stored type
    ordered: frozenset[str] = frozenset()  # those of them whose levels have an order
    periods: Mapping[str, str] = field(default_factory=dict)  # the frequency of each column of periods
    costs: Costs | None = None
    pointed: frozenset[int] = frozenset()  # columns of text in which a point is known to mark decimals
    # The number and the text of each line of one cell that follows these rows: a remark, or a ragged row.
    short_lines: Sequence[tuple[int, str]] = ()

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def raw_column(self, name: str) -> tuple[str, Any]:
        """Return a column's own name, and its cells as an Arrow array."""
        index = find_column(name, self.names)
        column = self.columns[index]
        if isinstance(column, Cells):
            values, codes = column.distinct()
            column = pa.array(values).take(pa.array(codes, mask=codes < 0))
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        return self.names[index], column

    def head(self, n_rows: int) -> "Sheet":
        return (
            self if n_rows >= len(self) else replace(self, columns=[each[:n_rows] for each in self.columns])
        )

    def with_columns(self, kept: Sequence[int]) -> "Sheet":
        names = [self.names[k] for k in kept]
        columns = [self.columns[k] for k in kept]
        pointed = frozenset(new for new, old in enumerate(kept) if old in self.pointed)
        return replace(self, names=names, columns=columns, pointed=pointed)


def joined(sheets: Sequence[Sheet]) -> Sheet:
    """Put one file's sheets end to end, without copying their cells."""
    if len(sheets) == 1:
        return sheets[0]
    starts = [0, *accumulate(map(len, sheets))]
    places = [sheet.place for sheet in sheets]

    def place(row: int) -> str:
        part = bisect_right(starts, row) - 1
        return places[part](row - starts[part])

    def pieces(index: int) -> list[Any]:
        arrays = (sheet.columns[index] for sheet in sheets)
        return [piece for array in arrays for piece in getattr(array, "chunks", [array])]

    columns = [pa.chunked_array(pieces(index), own.type) for index, own in enumerate(sheets[0].columns)]
    return replace(sheets[0], columns=columns, place=place)

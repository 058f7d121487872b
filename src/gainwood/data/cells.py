"""One typed column, the form that every kind of input takes on its way into a table."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.data.schema import Column, Kind, Level
from gainwood.errors import GainwoodError

Array = NDArray[Any]
Value = Level | datetime | None

EPOCH = datetime(1970, 1, 1)
LARGEST_EXACT_INTEGER = 2**53
LARGEST_NUMBER = int(sys.float_info.max)
LATEST_SECONDS = 253_402_300_799.9999  # float64 rounds the last microseconds of 9999 into the next year


class CellTypeError(GainwoodError, TypeError):
    """A cell holds something that is not a single value. scikit-learn expects a TypeError."""


@dataclass(frozen=True, eq=False)
class Cells:
    """A column and its cells: numbers, seconds or positions in the levels.

    `values` keeps the numeric dtype of its source, so that large integers stay exact until they are
    known not to be codes; beyond 64 bits they are objects. A cell is missing where it is NaN or where
    `is_missing` is true.
    """

    column: Column
    values: Array
    is_missing: NDArray[np.bool_] | None = None
    guessed: bool = False  # whether it is a category only because it holds text

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """The cells as the user would write them, for code that wants plain labels."""
        if not self.column.has_levels:
            return np.asarray(self.floats(), dtype=dtype)
        levels = self.column.levels
        known = self.known()
        if known.all() and len(set(map(type, levels))) == 1:
            return np.asarray(np.array(levels)[self.codes()], dtype=dtype)
        return np.asarray(np.array([*levels, None], dtype=object)[self.codes()], dtype=dtype)

    def known(self) -> NDArray[np.bool_]:
        known: NDArray[np.bool_] = self.values == self.values  # isnan takes no objects
        return known if self.is_missing is None else known & ~self.is_missing

    def floats(self) -> Floats:
        values = self.values.astype(np.float64, copy=False)
        return values if self.is_missing is None else np.where(self.is_missing, np.nan, values)

    def codes(self) -> NDArray[np.intp]:
        """Positions in the levels, and -1 for a missing cell."""
        codes = self.floats() if self.values.dtype.kind == "f" else self.values.astype(np.intp)
        return np.where(self.known(), codes, -1).astype(np.intp, copy=False)

    def distinct(self) -> tuple[list[Value], NDArray[np.intp]]:
        """The distinct values, and each cell's position among them (-1 if it is missing)."""
        if self.column.has_levels:
            return list(self.column.levels), self.codes()
        if (
            self.is_missing is None
            and self.values.dtype.kind in "iu"
            and self.column == Column(self.column.name)
        ):
            if self.values.min(initial=0) >= 0 and self.values.max(initial=0) < len(self):  # no need to sort
                is_used = np.bincount(self.values.astype(np.intp, copy=False)) > 0
                return [*is_used.nonzero()[0].tolist()], (np.cumsum(is_used) - 1).take(self.values)
        known = self.known()
        codes = np.full(len(self), -1, dtype=np.intp)
        numbers, codes[known] = np.unique(self.values[known], return_inverse=True)
        if width_of(numbers):  # 0.1 is the level 0.1 in any width
            numbers = numbers.astype(str).astype(np.float64)
        if self.column.form == "time":
            return list(map(clock_text, numbers.tolist())), codes
        if self.column.kind == "date":
            return [
                EPOCH + timedelta(seconds=min(seconds, LATEST_SECONDS)) for seconds in numbers.tolist()
            ], codes
        return numbers.tolist(), codes

    def merges_integers(self) -> bool:
        """Whether float64 cannot tell some of its integers apart."""
        if is_exact(self.values):
            return False
        distinct = np.unique(self.values[self.known()])
        return len(np.unique(distinct.astype(np.float64))) < len(distinct)

    def as_category(self, kind: Kind = "category") -> "Cells":
        if self.column.has_levels:
            return replace(self, guessed=False)
        values, codes = self.distinct()
        if all(isinstance(value, float) and value.is_integer() for value in values):
            values = [int(value) for value in values if isinstance(value, float)]
        return from_levels(self.column.name, values, codes, kind)


def is_exact(array: Array) -> bool:
    """Whether the array holds numbers that float64 is sure to keep apart."""
    if array.dtype.kind in "iu" and array.itemsize == 8 and array.size:
        return max(int(array.max()), -int(array.min())) <= LARGEST_EXACT_INTEGER
    return array.dtype.kind in "fiu"


def width_of(array: Array) -> type[np.floating] | None:
    """The type of floats that are narrower than float64."""
    return array.dtype.type if array.dtype.kind == "f" and array.itemsize < 8 else None


def as_builtin(cell: Any, name: str) -> Value:
    """A cell as a built-in value, or None if it is missing. Blank text is missing."""
    if isinstance(cell, str):
        return str.__str__(cell) if cell.strip() else None
    if isinstance(cell, float):
        return None if math.isnan(cell) else float(cell)
    if isinstance(cell, int):
        if abs(cell) > LARGEST_NUMBER:
            raise _too_large(name)
        return cell if isinstance(cell, bool) else int(cell)
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):  # pandas' own missing values
        return None
    if isinstance(cell, np.datetime64):
        return as_builtin(cell.astype("datetime64[us]").item(), name)
    if isinstance(cell, timedelta | np.timedelta64):
        return as_builtin(float(np.timedelta64(cell) / np.timedelta64(1, "s")), name)
    if isinstance(cell, np.bool_ | np.integer):
        return as_builtin(cell.item(), name)
    if isinstance(cell, np.float32 | np.float16):  # the decimal that it prints as
        return as_builtin(float(str(cell)), name)
    if (
        isinstance(cell, Decimal)
        and LARGEST_EXACT_INTEGER <= abs(float(cell)) < math.inf
        and cell == int(cell)
    ):
        return int(cell)
    if isinstance(cell, Fraction) and abs(cell) > LARGEST_NUMBER:
        raise _too_large(name)
    if isinstance(cell, Real | Decimal):
        return as_builtin(float(cell), name)
    if isinstance(cell, datetime):
        return cell.astimezone(UTC).replace(tzinfo=None) if cell.tzinfo else cell
    if isinstance(cell, date):
        return datetime.combine(cell, time())
    if isinstance(cell, time):
        return cell.isoformat()
    if isinstance(cell, bytes):
        return as_builtin(cell.decode(errors="backslashreplace"), name)
    raise unusable(name, type(cell).__name__)


def _too_large(name: str) -> GainwoodError:
    return GainwoodError(
        f"column {name!r} holds a number too large for float64, whose limit is {sys.float_info.max:.1e};"
        " scale the column down or, if it holds codes, give them as text"
    )


def unusable(name: str, type_name: str) -> GainwoodError:
    if "complex" in type_name:
        return GainwoodError(f"Complex data not supported: column {name!r} holds complex numbers")
    return CellTypeError(
        f"column {name!r} holds a {type_name}, but each cell of the argument must be "
        "a string, a number, a boolean or a date"
    )


def seconds_of(moment: datetime) -> float:
    return (moment - EPOCH).total_seconds()


def clock_text(seconds: float) -> str:
    """A time in ISO form, whose hours may pass 23."""
    hours, rest = divmod(round(seconds * 1e6), 3600 * 10**6)
    return f"{hours:02}{(EPOCH + timedelta(microseconds=rest)).time().isoformat()[2:]}"


def as_level(value: Level | datetime) -> Level:
    """A date that serves as a level is its ISO text."""
    return value.isoformat(" ").removesuffix(" 00:00:00") if isinstance(value, datetime) else value


def are_doubles(levels: Sequence[Level]) -> bool:
    """Whether there are levels, and float64 holds each exactly."""
    return bool(levels) and not any(
        isinstance(level, str) or (isinstance(level, int) and abs(level) > LARGEST_EXACT_INTEGER)
        for level in levels
    )


def sort_levels(levels: Iterable[Level]) -> list[Level]:
    return sorted(levels, key=lambda level: (isinstance(level, str), level))


def spread(per_value: Sequence[float], codes: Array) -> Floats:
    """Give each cell the number for its code; code -1 gets NaN."""
    cells: Floats = np.array([*per_value, np.nan], dtype=np.float64).take(codes)
    return cells


def from_levels(name: str, values: Sequence[Value], codes: Array, declared: Kind | None = None) -> Cells:
    """A category whose cells are `values[codes]`. Levels are sorted unless their kind was `declared`."""
    labels = [None if value is None else as_level(value) for value in values]
    levels = list(dict.fromkeys(label for label in labels if label is not None))
    column = Column(name, declared or "category", tuple(levels if declared else sort_levels(levels)))
    positions = [np.nan if label is None else column.positions[label] for label in labels]
    if positions == list(range(len(positions))):
        return Cells(column, codes, codes < 0 if codes.min(initial=0) < 0 else None)
    return Cells(column, spread(positions, codes))


def from_distinct(name: str, distinct: Iterable[Any], codes: Array) -> Cells:
    """Type the column `distinct[codes]` by what its cells hold."""
    distinct = list(distinct)
    values = [as_builtin(cell, name) for cell in distinct]
    present = [value for value in values if value is not None]
    if present and sum(isinstance(cell, time) for cell in distinct) == len(present):
        moments = (
            datetime.combine(EPOCH, cell, None) if isinstance(cell, time) else None for cell in distinct
        )
        return Cells(
            Column(name, form="time"), spread([seconds_of(x) if x else np.nan for x in moments], codes)
        )
    if present and all(isinstance(value, bool) for value in present):
        return from_levels(name, [False, True, *values], np.where(codes < 0, -1, codes + 2))
    if present and all(isinstance(value, datetime) for value in present):
        seconds = [seconds_of(value) if isinstance(value, datetime) else np.nan for value in values]
        return Cells(Column(name, "date"), spread(seconds, codes))
    if any(isinstance(cell, timedelta) for cell in distinct) and all(type(x) is float for x in present):
        seconds = [value if isinstance(value, float) else np.nan for value in values]
        return Cells(Column(name, written="interval"), spread(seconds, codes))
    if any(isinstance(value, str | datetime) for value in present):
        return replace(from_levels(name, values, codes), guessed=True)
    is_missing = np.array([value is None for value in [*values, None]])
    filled: list[Any] = [value or 0 for value in [*values, None]]
    numbers = np.array(filled)
    if numbers.dtype.kind in "fO":  # as NumPy makes integers that no type of 64 bits holds
        are_long = any(isinstance(number, int) and abs(number) >= LARGEST_EXACT_INTEGER for number in filled)
        are_whole = are_long and all(number % 1 == 0 for number in filled)
        numbers = np.array(list(map(int, filled)), object) if are_whole else numbers.astype(np.float64)
    return Cells(Column(name), numbers[codes], is_missing[codes])


def from_objects(name: str, array: Array) -> Cells:
    cells = array.tolist()
    types = set(map(type, cells))
    if types <= {float, np.float64}:
        return Cells(Column(name), array.astype(np.float64))
    if types == {np.float32}:
        return Cells(Column(name), array.astype(np.float32))
    for cell_type in types:
        if cell_type.__hash__ is None:
            raise unusable(name, cell_type.__name__)
    positions = {cell: position for position, cell in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(positions.__getitem__, cells), dtype=np.intp, count=len(cells))
    return from_distinct(name, positions, codes)


def from_numpy(name: str, array: Array, is_missing: NDArray[np.bool_] | None = None) -> Cells:
    """Type a one-dimensional array by its dtype."""
    kind = array.dtype.kind
    if kind in "fiu":
        return Cells(Column(name), array, is_missing)
    if kind == "b":
        return Cells(Column(name, "category", (False, True)), array.view(np.uint8), is_missing)
    if kind == "M":
        if np.datetime_data(array.dtype)[0] in ("Y", "M", "generic"):
            array = array.astype("datetime64[s]")
        seconds = (array - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return Cells(Column(name, "date"), seconds, is_missing)
    if kind == "m":
        return Cells(Column(name, written="interval"), array / np.timedelta64(1, "s"), is_missing)
    if kind in "US":
        return replace(from_distinct(name, *np.unique(array, return_inverse=True)), is_missing=is_missing)
    if kind in "OT":
        return from_objects(name, array.astype(object, copy=False))
    raise unusable(name, array.dtype.name)

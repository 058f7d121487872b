"""Names, kinds and levels of columns: what a model must remember about its training table."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from gainwood.caching import cached_property

Kind = Literal["number", "date", "category", "ordered"]
Level = str | int | float | bool
Form = Literal["", "time", "month"]
Withheld = Literal["", "text", "numbers"]


class Term(NamedTuple):
    feature: int  # the position of a number column that the user gives
    coefficient: float  # in that column's units
    loading: float  # the coefficient on the standardised column


@dataclass(frozen=True)
class Formula:
    """The terms added from first to last, then the intercept. It is missing where any input is."""

    terms: tuple[Term, ...]
    intercept: float


@dataclass(frozen=True)
class Column:
    """One column. A cell is a float64: the number, seconds since 1970, or a position in `levels`."""

    name: str
    kind: Kind = "number"
    levels: tuple[Level, ...] = ()
    formula: Formula | None = None  # makes it a derived column; those come last in a schema
    na: tuple[str, ...] = ()  # further texts that mean a missing value, as its training file was read
    notation: str = ""  # the decimal mark or the date order that its training file was read with
    first_year: int | None = None  # and the earliest year that two digits stood for there
    form: Form = ""  # a number that is a time of day in seconds, or a date that is a month
    step: float | None = field(default=None, compare=False)  # divides each training value: 1, 0.01, a day
    # For SQL to read its training file: a date's order, "interval", or a decimal mark and the other signs.
    written: str = field(default="", compare=False)
    is_flag: bool = field(default=False, compare=False)  # its training values were 0 and 1, and no other
    withheld: Withheld = ""  # what its levels were, if a model that does not use it has dropped them

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "ordered")

    @cached_property
    def positions(self) -> dict[Level, int]:
        return {level: position for position, level in enumerate(self.levels)}


@dataclass(frozen=True)
class Schema:
    """The columns of a table. Without `named`, the names are made up and columns match by position."""

    columns: tuple[Column, ...]
    named: bool = True

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def formulas(self) -> tuple[Formula, ...]:
        """Those of the derived columns, in order."""
        return tuple(column.formula for column in self.columns if column.formula is not None)

    @property
    def inputs(self) -> "Schema":
        """The columns that the user gives. Each has the same position here as in the whole schema."""
        return Schema(self.columns[: -len(self.formulas)], self.named) if self.formulas else self

    @cached_property
    def all_numbers(self) -> bool:
        """Whether a matrix of numbers can be taken as it is."""
        return all(column.kind == "number" and not column.na for column in self.columns)


@lru_cache(maxsize=16)
def numeric_schema(names: tuple[str, ...] | int) -> Schema:
    """Columns of numbers with these names, or this many with made-up names."""
    if isinstance(names, int):
        return Schema(tuple(Column(f"x{index}") for index in range(names)), named=False)
    return Schema(tuple(map(Column, names)))

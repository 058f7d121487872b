"""Names, kinds and levels of columns: what a model must remember about its training table."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "date", "category", "ordered"]
Level = str | int | float | bool


@dataclass(frozen=True)
class Column:
    """One column. A cell is a float64: the number, seconds since 1970, or a position in `levels`."""

    name: str
    kind: Kind = "number"
    levels: tuple[Level, ...] = ()

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "ordered")


@dataclass(frozen=True)
class Schema:
    """The columns of a table. Without `named`, the names are made up and columns match by position."""

    columns: tuple[Column, ...]
    named: bool = True

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

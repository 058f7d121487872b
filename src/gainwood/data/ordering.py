"""Gives a category's levels an order."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from gainwood.data.cells import Cells, from_levels
from gainwood.data.matching import match_values
from gainwood.data.schema import Level
from gainwood.data.table import quoted
from gainwood.errors import GainwoodError


def as_ordered(cells: Cells, order: Iterable[Any] | None) -> Cells:
    """Without an `order`, take the natural one, in which A2 comes before A10. A level that no row has is left
    out."""
    cells, name = cells.as_category(), cells.column.name
    levels = cells.column.levels
    if order is None:
        ranked = (
            sorted(levels, key=_natural) if any(isinstance(level, str) for level in levels) else list(levels)
        )
    else:
        given = list(order)
        positions = match_values(given, np.arange(len(given)), cells.column)[0]
        ranked = [levels[int(position)] for position in positions if position == position]
        if len(set(ranked)) < len(ranked):
            raise GainwoodError(f"the order of column {name!r} names a level twice")
        if absent := [level for level in levels if level not in ranked]:
            raise GainwoodError(f"the order of column {name!r} leaves out {quoted(absent)}")
    places = {level: place for place, level in enumerate(ranked)}
    return from_levels(name, ranked, np.array([*map(places.get, levels), -1])[cells.codes()], "ordered")


def _natural(level: Level) -> list[Any]:
    parts = re.split(r"([0-9]{1,300}(?:\.[0-9]+)?)", str(level).casefold())
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]

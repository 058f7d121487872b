"""Read cells as the values of a column that a model already knows."""

import math
import re
from collections.abc import Callable
from datetime import datetime
from functools import cache

import numpy as np

from gainwood.data.cells import Array, Cells, Floats, Value, as_level, plain, seconds_of, spread
from gainwood.data.schema import Column, Level
from gainwood.errors import GainwoodError

GAP_TEXTS = ("", "?", "NA")
# Both Python and Arrow read these patterns.
NUMBER = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|(?i:inf|infinity|nan))"
ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}[0-9:.]*(Z|[+-][0-9:]{2,5})?)?"

Unseen = dict[int, Level]
_TRUTH = {"true": True, "false": False}


def parse(text: str) -> Value:
    """What a text means if it is not just a word: a gap, a number, a boolean or a date."""
    text = text.strip()
    if text in GAP_TEXTS:
        return None
    if re.fullmatch(r"[+-]?[0-9]{1,300}", text):
        return int(text)
    if re.fullmatch(NUMBER, text):
        return plain(float(text), "")
    if re.fullmatch(ISO_DATE, text):
        try:
            return plain(datetime.fromisoformat(text), "")
        except (ValueError, OverflowError):
            return text
    return _TRUTH.get(text.lower(), text)


def code_of(value: Value, column: Column, meanings: Callable[[], dict[Value, int]]) -> float | None:
    """The cell for `value` in `column`, or None if the column cannot hold it."""
    if value is None:
        return math.nan
    if column.has_levels and (position := column.positions.get(as_level(value))) is not None:
        return position
    meaning = parse(value) if isinstance(value, str) else value
    if meaning is None:
        return math.nan
    if column.kind == "number":
        return None if isinstance(meaning, str | datetime) else float(meaning)
    if column.kind == "date":
        return seconds_of(meaning) if isinstance(meaning, datetime) else None
    if isinstance(value, str) and (position := column.positions.get(value.strip())) is not None:
        return position
    position = meanings().get(meaning)
    # Two texts that spell one number, such as 7 and 007, are different codes.
    both_text = position is not None and isinstance(value, str) and isinstance(column.levels[position], str)
    return None if both_text and type(meaning) in (int, float) else position


def level_meanings(column: Column) -> dict[Value, int]:
    """The position of each level by what it means, for those that no other level shares a meaning with."""
    positions: dict[Value, int] = {}
    for position, level in enumerate(column.levels):
        meaning = parse(level) if isinstance(level, str) else level
        positions[meaning] = -1 if meaning in positions else position
    return {meaning: position for meaning, position in positions.items() if position >= 0}


def match_values(values: list[Value], codes: Array, column: Column) -> tuple[Floats, Unseen]:
    """The cells `values[codes]` in `column`, and the rows whose level it lacks."""
    meanings = cache(lambda: level_meanings(column))
    matched = [code_of(value, column, meanings) for value in values]
    cells = spread([math.nan if code is None else code for code in matched], codes)
    if None not in matched:
        return cells, {}
    rows = np.flatnonzero(np.array([code is None for code in matched] + [False])[codes])
    labels = ["" if value is None else as_level(value) for value in values]
    unseen = {row: labels[code] for row, code in zip(rows.tolist(), codes[rows].tolist(), strict=True)}
    if unseen and not column.has_levels:
        row, label = next(iter(unseen.items()))
        wanted = "numbers" if column.kind == "number" else "dates such as 2024-12-31"
        raise GainwoodError(f"column {column.name!r} must hold {wanted}, but row {row + 1} has {label!r}")
    return cells, unseen


def match_cells(cells: Cells, column: Column) -> tuple[Floats, Unseen]:
    if cells.column.levels == column.levels and cells.column.kind == column.kind:
        return cells.floats(), {}
    return match_values(*cells.distinct(), column)

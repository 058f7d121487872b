"""Read cells as the values of a column that a model already knows."""

import math
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime
from functools import cache
from typing import Any

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.cells import Array, Cells, Value, as_builtin, as_level, seconds_of, spread
from gainwood.data.schema import Column, Level
from gainwood.data.spellings import composed, folded
from gainwood.data.table import quoted
from gainwood.errors import GainwoodError

MISSING_TEXTS = ("", "?", "NA")
# Both Python and Arrow read these patterns.
NUMBER = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|(?i:inf|infinity|nan))"
ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}[0-9:.]*(Z|[+-][0-9:]{2,5})?)?"
CLOCK = r"(?i)([0-9]{1,3}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?\s?([ap]m)?"
TRUTH_WORDS = (("no", "yes"), ("n", "y"), ("f", "t"))  # beside false and true

Unseen = dict[int, Level]
Meanings = dict[Value | tuple[bool], int]  # a boolean is in a tuple where 0 and 1 must not match it
_TRUTH = {"true": True, "false": False}


def parse(text: str) -> Value:
    """What a text means if it is not just a word: a missing value, a number, a boolean or a date."""
    text = text.strip()
    if text in MISSING_TEXTS:
        return None
    if re.fullmatch(r"[+-]?[0-9]{1,300}", text):
        return int(text)
    if re.fullmatch(NUMBER, text):
        return as_builtin(float(text), "")
    if re.fullmatch(ISO_DATE, text):
        try:
            return as_builtin(datetime.fromisoformat(text), "")
        except (ValueError, OverflowError):
            return text
    return _TRUTH.get(text.lower(), text)


def clock_seconds(text: str) -> float | None:
    """The seconds in a time such as 19:30, 7:30 pm or 100:00:05."""
    if not (match := re.fullmatch(CLOCK, text)):
        return None
    hours = int(match[1])
    if match[4]:
        hours = hour_of_day(hours, match[4])
    return 3600 * hours + 60 * int(match[2]) + float(match[3] or 0)


def hour_of_day(hour: int, am_or_pm: str) -> int:
    """Convert an hour of the twelve-hour clock."""
    return hour % 12 + 12 if am_or_pm.lower() == "pm" else hour % 12


def expected_of(column: Column) -> str:
    """What a column without levels must hold."""
    if column.form:
        return "times such as 19:30" if column.form == "time" else "months such as 2024-12"
    return "numbers" if column.kind == "number" else "dates such as 2024-12-31"


@cache
def missing_numbers(na: tuple[str, ...]) -> tuple[float, ...]:
    """The numbers that stand for a missing value: `-999` also covers `-999.0`."""
    return tuple(float(text) for text in na if re.fullmatch(NUMBER, text) and text.lower() != "nan")


def code_of(value: Value, column: Column, meanings: Callable[[], Meanings]) -> float | None:
    """Return the float64 that stands for `value` in `column`, or None if the column cannot hold it."""
    if value is None or column.withheld:
        return math.nan
    if column.has_levels and (position := column.positions.get(as_level(value))) is not None:
        return position
    meaning: Value = value
    if isinstance(value, str):
        tidy = composed(value.strip())
        if (position := column.positions.get(tidy)) is not None:
            return position
        meaning = None if tidy in column.na else parse(tidy)
    if meaning is None or meaning in missing_numbers(column.na):
        return math.nan
    if column.form and isinstance(meaning, str):
        meaning = clock_seconds(meaning) if column.form == "time" else parse(f"{meaning}-01")
    if column.kind == "number":
        if meaning is None or isinstance(meaning, str | datetime):
            return None
        return None if isinstance(meaning, int) and abs(meaning) > sys.float_info.max else float(meaning)
    if column.kind == "date":
        return seconds_of(meaning) if isinstance(meaning, datetime) else None
    position = meanings().get(folded(meaning) if isinstance(meaning, str) else meaning)
    if position is None:
        return meanings().get((meaning,)) if isinstance(meaning, bool) else None
    # Two texts that spell one number, such as 7 and 007, are different codes.
    both_text = isinstance(value, str) and isinstance(column.levels[position], str)
    return None if both_text and type(meaning) in (int, float) else position


def level_meanings(column: Column) -> Meanings:
    """The position of each level by what it means, for those that no other level shares a meaning with."""
    positions: Meanings = {}
    for position, level in enumerate(column.levels):
        meaning = parse(level) if isinstance(level, str) else level
        meaning = folded(meaning) if isinstance(meaning, str) else meaning
        positions[meaning] = -1 if meaning in positions else position
    meant = list(positions)
    for words in TRUTH_WORDS:
        for truth, word in zip((False, True), words, strict=True):
            if all(isinstance(meaning, bool) for meaning in meant):
                positions[word] = positions.get(truth, -1)
            elif word in positions and (len(word) > 1 or set(meant) <= set(words)):  # F beside M is no false
                positions[(truth,)] = positions[word]
    return {meaning: position for meaning, position in positions.items() if position >= 0}


def match_values(
    values: list[Value], codes: Array, column: Column, loosely: bool = True
) -> tuple[Floats, Unseen]:
    """The cells `values[codes]` in `column`, and the rows whose level it lacks.

    Unless they match `loosely`, words that differ in case or spacing are different levels.
    """
    meanings = cache(
        lambda: {key: at for key, at in level_meanings(column).items() if loosely or not isinstance(key, str)}
    )
    matched = [code_of(value, column, meanings) for value in values]
    cells = spread([math.nan if code is None else code for code in matched], codes)
    if None not in matched:
        return cells, {}
    rows = np.flatnonzero(np.array([code is None for code in matched] + [False])[codes])
    labels = ["" if value is None else as_level(value) for value in values]
    unseen = {row: labels[code] for row, code in zip(rows.tolist(), codes[rows].tolist(), strict=True)}
    if unseen and not column.has_levels:
        row, label = next(iter(unseen.items()))
        raise GainwoodError(
            f"column {column.name!r} must hold {expected_of(column)}, but row {row + 1} has {label!r}"
        )
    if unseen and np.isnan(cells).all():
        _refuse_codes(list(dict.fromkeys(unseen.values())), column)
    return cells, unseen


def _refuse_codes(values: list[Level], column: Column) -> None:
    """Numbers in the place of words were probably encoded, and nothing tells which word each stands for."""
    positions = set(map(str, range(-1, len(column.levels) + 1)))
    if all(not isinstance(value, str) or value.strip() in positions for value in values):
        if column.levels and all(isinstance(x, str) and isinstance(parse(x), str) for x in column.levels):
            raise GainwoodError(
                f"column {column.name!r} holds {quoted(values, 3)}, but the model knows it as the text"
                f" {quoted(column.levels, 3)}; give the levels themselves, not codes for them"
            )


def match_cells(cells: Cells, column: Column, loosely: bool = True) -> tuple[Floats, Unseen]:
    if not column.has_levels:
        cells = mark_missing(cells, column.na)
    if cells.column.levels != column.levels or cells.column.kind != column.kind:
        return match_values(*cells.distinct(), column, loosely)
    return cells.floats(), {}


def mark_missing(cells: Cells, na: tuple[str, ...]) -> Cells:
    """Mark as missing each level, number or date that one of the `na` texts spells."""
    if not na:
        return cells
    column = cells.column
    meanings = [parse(text) for text in na]
    numbers = [meaning for meaning in meanings if type(meaning) in (int, float)]
    if column.has_levels:
        kept = {
            level: None
            for level in column.levels
            if str(level).strip() not in na and (type(level) not in (int, float) or level not in numbers)
        }
        left = replace(column, levels=tuple(kept))
        positions = [left.positions.get(level, math.nan) for level in column.levels]
        return Cells(left, spread(positions, cells.codes()), guessed=cells.guessed)
    if column.kind == "date":
        numbers = [seconds_of(meaning) for meaning in meanings if isinstance(meaning, datetime)]
    is_missing = ~cells.known()
    with np.errstate(over="ignore"):
        for number in numbers:  # one by one, so that each is compared in the column's own type
            is_missing |= cells.values == number
    return replace(cells, is_missing=is_missing)


def find_level(value: Any, column: Column) -> int | None:
    """The position of the level that a user's value, or a text for it, stands for."""
    is_level = isinstance(value, str | int | float | np.generic | date)
    code = (
        code_of(as_builtin(value, column.name), column, lambda: level_meanings(column)) if is_level else None
    )
    return None if code is None or math.isnan(code) else int(code)


def class_position(value: Any, target: Column, setting: str) -> int:
    if (position := find_level(value, target)) is None:
        raise GainwoodError(
            f"{setting}: {target.name!r} has no class {value!r}; it has {quoted(target.levels)}"
        )
    return position

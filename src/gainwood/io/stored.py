"""Columns whose types a file states, with the options that still apply to them."""

from dataclasses import replace

import numpy as np

from gainwood.data.arrow import int_array, text_array
from gainwood.data.cells import Cells
from gainwood.data.convert import Matched, matched
from gainwood.data.matching import mark_missing, match_cells
from gainwood.data.periods import from_periods
from gainwood.data.schema import Column
from gainwood.data.sources import column_cells
from gainwood.errors import option, warn
from gainwood.io.inference.levels import category_of
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet
from gainwood.io.text import TextColumn


def infer_stored(sheet: Sheet, index: int, reading: Reading, categorical: bool, numeric: bool) -> Cells:
    name = sheet.names[index]
    cells = mark_missing(_cells(sheet, index), given_missing_texts(reading, name))
    if numeric:
        return Cells(Column(name), match_cells(cells, Column(name))[0])
    if cells.guessed or (reading.case == "ignore" and not isinstance(sheet.columns[index], Cells)):
        cells = _tidied(cells, sheet, reading)
    if categorical or name in sheet.categories:
        return cells.as_category("ordered" if name in sheet.ordered else "category")
    return _unless_codes(cells)


def follow_stored(sheet: Sheet, index: int, reading: Reading, known: Column) -> Matched:
    known = replace(known, na=given_missing_texts(reading, known.name))
    return matched(_cells(sheet, index), known, loosely=reading.case != "keep")


def given_missing_texts(reading: Reading, name: str) -> tuple[str, ...]:
    """Such a file marks its missing values, so a text such as NA is one only if the user says so."""
    return tuple(text for text in reading.na if text not in reading.not_na.get(name, ()))


def _unless_codes(cells: Cells) -> Cells:
    if not cells.merges_integers():
        return cells
    name = cells.column.name
    warn(
        f"column {name!r} has more digits than a number can hold, so it is a category; if it is a quantity,"
        f" give {option('numeric', [name])}"
    )
    return cells.as_category()


def _cells(sheet: Sheet, index: int) -> Cells:
    name = sheet.names[index]
    cells = column_cells(sheet.columns[index], name)
    if name in sheet.periods and cells.column.kind == "number":  # once pandas is loaded, Arrow knows the type
        return from_periods(name, cells, sheet.periods[name])
    return cells


def _tidied(cells: Cells, sheet: Sheet, reading: Reading) -> Cells:
    """Merge the spellings that would be one level in a text file. If there are none, all stay as stored."""
    levels = [level for level in cells.column.levels if isinstance(level, str)]
    if not levels or cells.column.kind != "category":
        return cells
    codes = cells.codes()
    texts = text_array(["", *levels]).take(int_array(codes + 1))
    column = TextColumn(cells.column.name, texts, [""], sheet.place)
    tidy = category_of(column, replace(reading, na=["NA"]))  # so that it has no doubt about NA
    n_used = np.count_nonzero(np.bincount(codes + 1)[1:])
    return replace(tidy, guessed=cells.guessed) if len(tidy.column.levels) < n_used else cells

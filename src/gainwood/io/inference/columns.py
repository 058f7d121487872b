"""Types a file's columns of text: by what they hold, or as a model knows them."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from gainwood.arrays import Floats
from gainwood.data.arrow import distinct_texts, flags, in_one_piece, matches, text_array
from gainwood.data.cells import Array, Cells, Value
from gainwood.data.matching import Unseen, expected_of, match_values
from gainwood.data.schema import Column
from gainwood.errors import option, warn
from gainwood.io.conventions import Conventions, times_of
from gainwood.io.inference.levels import AmbiguousLevelError, category_of
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet
from gainwood.io.text import TextColumn, has_fractions

STRAY_SHARE = 0.05  # words this rare among numbers or dates are more likely slips than levels
FEW_WORDS = 3  # and so are this few, however often they recur
FEW_CODES = 10  # but this few numbers beside a word that recurs, as in 1, 2, 3, U, are codes
DURATION = r"[0-9]+:[0-9][0-9]:[0-9.]+"  # among numbers, it is seconds
FRACTION = r".*[.,][0-9]+"
PLACEHOLDER = r"[-–—.]+|#[A-Z].*[!?]"  # a dash, the point of SAS and Stata, an error of Excel
SPREADSHEET_ERRORS = text_array(
    ["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!", "#CALC!"]
)
WITH_UNIT = re.compile(r"[+-]?[0-9][0-9.,]* ?([^\W\d][^\d]{0,7}|°.?)")


class TypeInference:
    def __init__(self, first: Sheet, reading: Reading) -> None:
        self._reading = reading
        self._conventions = Conventions(first, reading)

    def _column(self, sheet: Sheet, index: int, name: str) -> TextColumn:
        return TextColumn(name, sheet.columns[index], self._reading.missing_texts(name), sheet.place)

    def infer(self, sheet: Sheet, index: int, categorical: bool, numeric: bool) -> Cells:
        """Numbers if every filled cell is one, else dates or times if every one is, else a category."""
        column = self._column(sheet, index, sheet.names[index])
        if numeric:
            return self._declared(column, Column(column.name), index in sheet.pointed)
        if categorical or column.name in self._reading.not_na:
            return category_of(column, self._reading, declared=True)
        numbers = self._conventions.numbers(column, index in sheet.pointed)
        if isinstance(numbers, Cells):
            return self._unless_codes(column, numbers)
        if numbers.any() and column.has_leading_zeros():
            return category_of(column, self._reading)
        if isinstance(dates := self._conventions.moments(column), Cells):
            return dates
        if isinstance(times := times_of(column), Cells):
            return times
        for fits, kind in ((numbers, "numbers"), (dates, "dates"), (times, "times")):
            _refuse_strays(column, fits, kind)
        _refuse_units(column)
        if (errors := flags(pc.is_in(column.distinct, value_set=SPREADSHEET_ERRORS))).any():
            fault = column.fault(errors, f"a spreadsheet's error: {_stray_advice()}")
            if numbers.any() or dates.any() or times.any():  # as typed, values would look like identifiers
                raise fault
            raise AmbiguousLevelError(column, fault)
        return category_of(column, self._reading)

    def _unless_codes(self, column: TextColumn, numbers: Cells) -> Cells:
        if has_fractions(numbers.values):
            return numbers
        if column.has_leading_zeros():
            cause = "has leading zeros"
        elif column.merges_integers(numbers.values):
            cause = "has more digits than a number can hold"
        else:
            return numbers
        numeric = option("numeric", [column.name])
        warn(f"column {column.name!r} {cause}, so it is a category; if it is a quantity, give {numeric}")
        return category_of(column, self._reading, declared=True)

    def follow(self, sheet: Sheet, index: int, known: Column) -> tuple[Floats, Unseen]:
        """Read a column as the model's, so that 007 is 7 in a column of numbers and stays 007 among codes."""
        if known.has_levels:
            return self._follow_levels(sheet, index, known)
        self._conventions.remembered[known.name] = known.notation
        column = self._column(sheet, index, known.name)
        return self._declared(column, known, index in sheet.pointed).floats(), {}

    def _declared(self, column: TextColumn, known: Column, pointed: bool) -> Cells:
        if known.form == "time" or (known.kind == "number" and column.is_all(DURATION)):
            cells = times_of(column)
        elif known.kind == "number":
            cells = self._conventions.numbers(column, pointed)
        else:
            cells = self._conventions.moments(column)
        if isinstance(cells, Cells):
            return cells
        remedy = f"correct it, or take it as missing with {option('na')}"
        raise column.fault(~cells, f"but it must hold {expected_of(known)}: {remedy}")

    def _follow_levels(self, sheet: Sheet, index: int, known: Column) -> tuple[Floats, Unseen]:
        texts, codes = distinct_texts(in_one_piece(sheet.columns[index]))
        known = replace(known, na=tuple(self._reading.missing_texts(known.name)))
        values: list[Value] = [text if text in known.positions else text.strip() for text in texts]
        return match_values(values, codes, known, loosely=self._reading.case != "keep")


def _stray_advice() -> str:
    return (
        f"correct it, take it as missing with {option('na')}, or give the column to {option('categorical')}"
    )


def _refuse_strays(column: TextColumn, fits: Array, kind: str) -> None:
    if not fits.any():
        return
    n_strays = column.counts[~fits].sum()
    n_fitting = fits.sum()
    few = n_strays <= STRAY_SHARE * column.counts.sum() or (~fits).sum() <= FEW_WORDS
    if not n_strays or n_fitting <= 2:
        return
    may_be_codes = kind == "numbers" and not matches(column.distinct, FRACTION)[fits].any()
    may_be_codes &= n_fitting <= FEW_CODES and not matches(column.distinct, PLACEHOLDER)[~fits].all()
    if n_strays == 1 or (few and not may_be_codes):
        raise column.fault(~fits, f"among {kind}: {_stray_advice()}")


def _refuse_units(column: TextColumn) -> None:
    """As a category, 12 kg and 13 kg would lose their order."""
    first: list[Any] = [WITH_UNIT.fullmatch(text) for text in column.distinct[: 10 * FEW_CODES].to_pylist()]
    if len(first) > FEW_CODES and all(first) and len({match[1] for match in first}) == 1:
        raise column.fault(
            np.ones(len(column.distinct), bool),
            f"a number with a unit: take the unit out, or give the column to {option('categorical')}",
        )

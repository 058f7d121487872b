"""Reads numbers and dates by the conventions of their file, and refuses those that it leaves open.

A column's own cells decide first, then the user's option, then what the file's other columns show, and last
the option that the model's training file was read with.
"""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gainwood.caching import cached_property
from gainwood.data.arrow import matches, view
from gainwood.data.cells import Array, Cells, seconds_of
from gainwood.data.matching import ISO_DATE, clock_seconds, missing_numbers
from gainwood.data.schema import Column
from gainwood.errors import option
from gainwood.io.inference import dates
from gainwood.io.inference.numbers import CURRENCY, GROUPED_BY_POINTS, POINT_CURRENCY, SpeltNumbers
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet
from gainwood.io.text import TextColumn, has_fractions

SAMPLE_ROWS = 1000  # of the other columns
NUMBER_LIKE = re.compile(r"\W*\d[\d\W]*([eE][+-]?\d+)?")


class Conventions:
    """Reading a column gives its cells or, if not all are of that kind, a mask of the texts that are."""

    def __init__(self, first: Sheet, reading: Reading) -> None:
        self._reading = reading
        self._separator = first.separator
        self._heads = list(zip(first.names, first.columns, strict=True))
        self._settled: dict[tuple[str, str], str] = {}  # by earlier rows of a column
        self.remembered: dict[str, str] = {}  # a model's notation for a column, if nothing else settles it

    def numbers(self, column: TextColumn, pointed: bool) -> Cells | Array:
        """In a `pointed` column, no point parts thousands."""
        cells = self._numbers(column, pointed)
        missing_codes = missing_numbers(tuple(self._reading.na))
        if missing_codes and isinstance(cells, Cells):
            return replace(cells, is_missing=np.isin(cells.values, missing_codes) | ~cells.known())
        return cells

    def _numbers(self, column: TextColumn, pointed: bool) -> Cells | Array:
        plain_cells = column.plain_numbers(may_skip_missing=not self._reading.na)
        if plain_cells is not None and not self._points_may_group(column, plain_cells):
            return plain_cells
        if not _is_worth_trying(column, lambda text: bool(NUMBER_LIKE.fullmatch(text))):
            return np.zeros(len(column.distinct), bool)
        spelt = SpeltNumbers(column.distinct)
        if pointed:
            spelt.fits[","] = spelt.fits[","] & ~matches(column.distinct, GROUPED_BY_POINTS)
        if not (marks := spelt.marks()):
            if (either := spelt.fits["."] | spelt.fits[","]).all():
                rarer = min(spelt.fits.values(), key=lambda fits: column.counts[~fits].sum())
                problem = "whose decimal mark is not that of the other cells"
                raise column.fault(~rarer, f"{problem}: {_uniform_cells_advice()}")
            return either
        if len(currencies := spelt.currencies()) > 1:
            raise column.fault(currencies[1], f"among other currencies: {_uniform_cells_advice()}")
        if (percents := spelt.having("%")).any() and (bare := ~percents & spelt.having("[1-9]")).any():
            raise column.fault(bare, f"among percentages, but with no % sign: {_uniform_cells_advice()}")
        mark = self._mark(column, spelt, marks)
        return Cells(Column(column.name, written=spelt.written(mark)), column.spread(spelt.values(mark)))

    def _points_may_group(self, column: TextColumn, plain_cells: Cells) -> bool:
        """Say whether the column, though it reads as plain numbers, may mean 1234 by 1.234."""
        shape = f"{GROUPED_BY_POINTS}|[^.]*"
        if self._reading.decimal == "." or not column.may_be_all(shape):
            return False
        if not has_fractions(plain_cells.values) and not any("." in text for text in column.first_cells):
            return False
        return column.is_all(shape)

    def _mark(self, column: TextColumn, spelt: SpeltNumbers, marks: list[str]) -> str:
        given = self._reading.decimal
        key = (column.name, "decimal")
        if marks == [","] and given == ".":
            raise column.fault(~spelt.fits["."], f"which is not a number with {option('decimal', '.')}")
        if len(marks) == 1:
            self._settled[key] = marks[0]
            return marks[0]
        has_comma = spelt.having(",")
        has_point = spelt.having(r"\.")
        mark = given or self._settled.get(key) or self._usual_mark
        # Money seldom has three decimals, but only some signs tell which mark groups its thousands.
        is_ambiguous = self._separator == ";" or spelt.having(CURRENCY).any()
        commas_group = self._separator != ";" and spelt.having(POINT_CURRENCY).any()
        if mark is None and ((has_comma.any() and not commas_group) or (has_point.any() and is_ambiguous)):
            if remembered := self.remembered.get(column.name):
                return remembered
            raise column.fault(
                has_comma | has_point,
                "where the mark could be a thousands separator or a decimal mark:"
                f" give {option('decimal', '.')} or {option('decimal', ',')}",
            )
        return mark or "."

    def moments(self, column: TextColumn) -> Cells | Array:
        if len(column.distinct) == 0 or column.is_all(ISO_DATE):
            try:
                seconds = view(column.distinct.cast(pa.timestamp("us")), np.int64) / 1e6
                return Cells(Column(column.name, "date"), column.spread(seconds))
            except pa.ArrowInvalid:
                pass  # time zones, or a day that does not exist
        if column.is_all(dates.ANY_MONTH):
            return self._months(column)
        if _is_worth_trying(column, lambda text: bool(re.fullmatch(dates.ANY_MONTH, text))):
            return matches(column.distinct, dates.ANY_MONTH)
        if not _is_worth_trying(column, lambda text: dates.spelt(text) is not None):
            return np.zeros(len(column.distinct), bool)
        shapes = [dates.spelt(text) for text in column.distinct.to_pylist()]
        if None in shapes:
            return np.array([shape is not None for shape in shapes])
        return self._dates(column, list(filter(None, shapes)))

    def _months(self, column: TextColumn) -> Cells:
        first_year = self._reading.first_year
        if not first_year and (short := matches(column.distinct, dates.SHORT_MONTH)).any():
            raise column.fault(
                short,
                "whose number may be a year or a day: for months, give the earliest year that it may be, as"
                f" in {option('first_year', 1970)}; for days, give the column to {option('categorical')}",
            )
        texts = column.distinct.to_pylist()
        months = [seconds_of(dates.month_of(text, first_year or dates.FIRST_YEAR)) for text in texts]
        return Cells(Column(column.name, "date", form="month"), column.spread(months))

    def _dates(self, column: TextColumn, shapes: list[dates.Spelt]) -> Cells:
        key = column.name, "date"
        readings = dates.readings(
            shapes, self._reading.date_order or self._settled.get(key), self._reading.first_year
        )
        orders = [order for order, moments in readings.items() if None not in moments]
        if not orders:
            order = min(readings, key=lambda order: readings[order].count(None))
            in_order = f" in the order {order}" if shapes[0].order is None else ""
            raise column.fault(
                np.array([moment is None for moment in readings[order]]),
                f"which is not a real date{in_order}: correct it, or take it as missing with {option('na')}",
            )
        order = orders[0]
        if len(orders) == 1 and len(readings) > 1:
            self._settled[key] = order
        if any(readings[other] != readings[order] for other in orders):
            order = self._usual_order or self.remembered.get(column.name, "")
            if order not in orders:
                moments = zip(*(readings[other] for other in orders), strict=True)
                raise column.fault(
                    np.array([len(set(each)) > 1 for each in moments]),
                    f"which could be more than one date: give {option('date_order')} {' or '.join(orders)}",
                )
        ambiguous = np.array([shape.year(order) in dates.AMBIGUOUS_YEARS for shape in shapes])
        if ambiguous.any() and not self._reading.first_year:
            remedy = f"give the earliest year that it may be, as in {option('first_year', 1930)}"
            raise column.fault(ambiguous, f"whose century could be either: {remedy}")
        seconds = [seconds_of(moment) for moment in filter(None, readings[order])]
        return Cells(Column(column.name, "date", written=order), column.spread(seconds))

    @cached_property
    def _samples(self) -> list[TextColumn]:
        return [
            TextColumn(name, texts[:SAMPLE_ROWS], self._reading.missing_texts(name), str)
            for name, texts in self._heads
        ]

    @cached_property
    def _usual_mark(self) -> str | None:
        marked = (sample.distinct for sample in self._samples if matches(sample.distinct, ".*[.,].*").any())
        return _agreed([SpeltNumbers(texts).marks() for texts in marked])

    @cached_property
    def _usual_order(self) -> str | None:
        orders = []
        for sample in self._samples:
            shapes = [dates.spelt(text) for text in sample.distinct.to_pylist()]
            if None not in shapes and any(shape and shape.order is None for shape in shapes):
                readings = dates.readings(list(filter(None, shapes)), None)
                orders.append([order for order, moments in readings.items() if None not in moments])
        return _agreed(orders)


def times_of(column: TextColumn) -> Cells | Array:
    """Times of day, or durations, in seconds."""
    if not _is_worth_trying(column, lambda text: clock_seconds(text) is not None):
        return np.zeros(len(column.distinct), bool)
    seconds = [clock_seconds(text) for text in column.distinct.to_pylist()]
    if None in seconds:
        return np.array([each is not None for each in seconds])
    short = matches(column.distinct, "[0-9]+:[0-9]+")
    if short.any() and matches(column.distinct, "[0-9]:.*:.*").any():
        raise column.fault(
            short, f"which may be hours or minutes beside the others: {_uniform_cells_advice()}"
        )
    return Cells(Column(column.name, form="time"), column.spread(seconds))


def _uniform_cells_advice() -> str:
    return f"write the cells alike, or give the column to {option('categorical')}"


def _agreed(options: list[list[str]]) -> str | None:
    """Return the choice of the columns that have only one, if they agree."""
    forced = {choices[0] for choices in options if len(choices) == 1}
    return forced.pop() if len(forced) == 1 else None


def _is_worth_trying(column: TextColumn, looks_right: Callable[[str], bool]) -> bool:
    first = column.first_distinct
    return 2 * sum(map(looks_right, first)) >= len(first)

"""What a line of totals is checked against: a column's count and sum, kept as its rows go by."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from gainwood.arrays import Floats
from gainwood.data.arrow import matches, text_array
from gainwood.io.formats.header import is_value
from gainwood.io.inference.numbers import GROUPED_BY_POINTS, MARKS, SpeltNumbers
from gainwood.io.text import TextColumn, has_fractions

TOTAL = re.compile(r"((grand )?totals?|sum|totale|totaal|summe|gesamt)\b.*", re.IGNORECASE)
MEAN = re.compile(r"(average|avg|mean)\b.*", re.IGNORECASE)
MIN_DIGITS = 3  # a rounded figure with fewer can match by chance


@dataclass(frozen=True)
class Sum:
    count: int = 0
    total: float = 0.0
    low: float = math.inf
    high: float = -math.inf
    has_fractions: bool = False

    def plus(self, values: Floats) -> "Sum":
        values = values[~np.isnan(values)]
        with np.errstate(over="ignore", invalid="ignore"):
            total = self.total + float(values.sum())
        return Sum(
            self.count + len(values),
            total,
            float(values.min(initial=self.low)),
            float(values.max(initial=self.high)),
            self.has_fractions or has_fractions(values),
        )


@dataclass(frozen=True)
class Tally:
    # For each decimal mark with which every cell so far is a number.
    sums: Mapping[str, Sum] = field(default_factory=lambda: dict.fromkeys(MARKS, Sum()))
    labels: frozenset[str] = frozenset()  # the cells such as Total, which are levels since rows follow them

    def plus(self, column: TextColumn) -> "Tally":
        numbers = _numbers_by_mark(column) if self.sums else {}
        sums = {mark: own.plus(numbers[mark]) for mark, own in self.sums.items() if mark in numbers}
        if sums:
            return Tally(sums, self.labels)
        is_label = matches(column.distinct, f"(?i:{TOTAL.pattern}|{MEAN.pattern})")
        labels = [column.distinct[index].as_py() for index in np.flatnonzero(is_label).tolist()]
        return Tally(sums, self.labels.union(labels))

    def gives(self, text: str, is_mean: bool) -> bool | None:
        """None if the figure is no total, mean or count of the column; False if it is, but proves nothing."""
        spelt = SpeltNumbers(text_array([text]))
        n_digits = len(re.sub(r"\D", "", text).lstrip("0"))
        for mark in spelt.marks():
            figure, own = float(spelt.values(mark)[0]), self.sums.get(mark)
            if own is None or not math.isfinite(figure - own.total):
                continue
            slack = max(1e-9 * abs(figure), 1e-12 * own.high, -1e-12 * own.low)
            if n_digits >= MIN_DIGITS:
                slack = max(slack, 0.5 * 10.0 ** (math.floor(math.log10(abs(figure) or 1)) + 1 - n_digits))
            is_average = own.count > 0 and abs(figure - own.total / own.count) <= slack
            if own.has_fractions:  # the cells above may be rounded too
                slack *= math.sqrt(own.count)
            is_total = abs(figure - own.total) <= slack
            if is_average if is_mean else is_total:
                return own.count > 1 and not own.low == own.high == figure
            if is_average or is_total or figure == own.count:
                return False
        return None


def _numbers_by_mark(column: TextColumn) -> dict[str, Floats]:
    if (plain := column.plain_numbers(may_skip_missing=False)) is not None:
        if not pc.any(pc.match_substring(column.texts, ".")).as_py():
            return dict.fromkeys(MARKS, plain.floats())
        if not column.is_all(f"{GROUPED_BY_POINTS}|[^.]*"):
            return {".": plain.floats()}
    if not all(map(is_value, column.first_cells)):
        return {}
    spelt = SpeltNumbers(column.distinct)
    return {mark: column.spread(spelt.values(mark)) for mark in spelt.marks()}

"""Where a table ends. A last line is left out only if it sums up the rows above, or cannot be a row."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from gainwood.arrays import Floats
from gainwood.data.arrow import flags, in_one_piece, matches, text_array
from gainwood.errors import GainwoodError, option, warn
from gainwood.io.formats.header import is_value
from gainwood.io.formats.layout import HEAD_ROWS, REMARK_SIGN, Row, is_sentence, sheet_of
from gainwood.io.inference.numbers import GROUPED_BY_POINTS, MARKS, SpeltNumbers
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet, joined
from gainwood.io.text import TextColumn, has_fractions

FOOT_ROWS = 10
MIN_WORDS = 5  # of a remark; a name can have fewer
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
    """What a line of totals is checked against: a column's count and sum, kept as its rows go by."""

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
            figure = float(spelt.values(mark)[0])
            own = self.sums.get(mark)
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
    if (plain_cells := column.plain_numbers(may_skip_missing=False)) is not None:
        if not pc.any(pc.match_substring(column.texts, ".")).as_py():
            return dict.fromkeys(MARKS, plain_cells.floats())
        if not column.is_all(f"{GROUPED_BY_POINTS}|[^.]*"):
            return {".": plain_cells.floats()}
    if not all(map(is_value, column.first_cells)):
        return {}
    spelt = SpeltNumbers(column.distinct)
    return {mark: column.spread(spelt.values(mark)) for mark in spelt.marks()}


class _Line(NamedTuple):
    row: int
    column: int  # of its first filled cell
    label: str
    others: dict[int, str]  # its other filled cells, by column


def without_footer(sheets: Iterable[Sheet], reading: Reading, streaming: bool) -> Iterator[Sheet]:
    """Yield the rows up to the last row of data. A stream holds back only enough rows to find that."""
    held: list[Sheet] = []
    short_lines: list[tuple[int, str]] = []
    passed: dict[int, Tally] = {}  # of each column, in the rows that have been yielded
    n_held = max(FOOT_ROWS, reading.skip_footer or 0) + HEAD_ROWS
    for sheet in sheets:
        if short_lines and len(sheet):  # rows follow them, so they are no footer
            held.append(_as_rows(short_lines, sheet, reading))
            short_lines = []
        if len(sheet) or not held:
            held.append(sheet)
        short_lines += sheet.short_lines
        while streaming and len(held) > 1 and _filled_length(joined(held[1:])) > n_held:
            if reading.skip_footer is None:
                for index in range(len(sheet.names)):
                    passed[index] = passed.get(index, Tally()).plus(_column(held[0], index, reading))
            yield held.pop(0)
    yield _up_to_footer(joined(held), short_lines, passed, reading)


def _as_rows(short_lines: Sequence[tuple[int, str]], like: Sheet, reading: Reading) -> Sheet:
    rows = sheet_of(like.names, [Row(line, [text]) for line, text in short_lines], reading)
    return replace(like, columns=rows.columns, place=rows.place)


def _column(sheet: Sheet, index: int, reading: Reading, start: int = 0) -> TextColumn:
    return TextColumn("", sheet.columns[index][start:], reading.missing_texts(sheet.names[index]), str)


def _up_to_footer(
    sheet: Sheet, short_lines: list[tuple[int, str]], passed: dict[int, Tally], reading: Reading
) -> Sheet:
    lines = sheet
    if short_lines:
        lines = joined([sheet, _as_rows(short_lines, sheet, replace(reading, ragged="pad"))])
    end = _filled_length(lines)
    if reading.skip_footer is None:
        n_fitting = len(lines) if reading.ragged == "pad" else len(sheet)
        end = _find_end(lines.head(end), n_fitting, passed, reading)
    for _ in range(min(reading.skip_footer or 0, end)):
        end = _filled_length(lines.head(max(end - 1, 0)))
    if end <= len(sheet):
        return sheet.head(end)
    return joined([sheet, _as_rows(short_lines[: end - len(sheet)], sheet, reading)])


def _filled_length(sheet: Sheet) -> int:
    """The rows up to the last that has a filled cell. In a single column, a blank cell is a row."""
    if len(sheet.columns) < 2 or len(sheet) == 0:
        return len(sheet)
    end = 0
    for column in sheet.columns:
        if column[-1].as_py().strip():
            return len(sheet)
        lengths = pc.binary_length(pc.utf8_trim_whitespace(column[end:]))
        end += int(np.flatnonzero(flags(in_one_piece(lengths.cast("bool")))).max(initial=-1)) + 1
    return end


def _find_end(sheet: Sheet, n_fitting: int, passed: dict[int, Tally], reading: Reading) -> int:
    """The lines after the first `n_fitting` are too short to be rows."""
    suspects = list(_suspects(sheet, n_fitting, passed, reading))[::-1]
    for position, line in enumerate(suspects):
        above = sheet.head(_filled_length(sheet.head(line.row)))
        if all(
            each.row >= n_fitting or _is_footer(each, sheet, above, passed, reading)
            for each in suspects[position:]
        ):
            padding = f" and {option('ragged', 'pad')}" if len(sheet) > n_fitting else ""
            warn(
                f"left out {line.label[:40]!r} in {sheet.place(line.row)}, and any more, as a total or"
                f" a remark; if it is data, give {option('skip_footer', 0)}{padding}"
            )
            return len(above)
        if TOTAL.fullmatch(line.label):
            warn(
                f"took {line.label[:40]!r} in {sheet.place(line.row)} as a row, since it was not found to add"
                f" up those above; to leave it out, give {option('skip_footer', len(suspects) - position)}"
            )
    return len(sheet)


def _suspects(sheet: Sheet, n_fitting: int, passed: dict[int, Tally], reading: Reading) -> Iterator[_Line]:
    """Yield from the bottom the lines that look like a total or a remark, and start with no known level."""
    if len(sheet.columns) < 2:
        return
    end = len(sheet)
    for _ in range(FOOT_ROWS):
        if end < 2:
            return
        cells = enumerate(column[end - 1].as_py().strip() for column in sheet.columns)
        filled = (
            (index, cell) for index, cell in cells if cell not in reading.missing_texts(sheet.names[index])
        )
        column, label = next(filled, (0, ""))
        sums_up = bool(TOTAL.fullmatch(label) or MEAN.fullmatch(label))
        if not sums_up and (not is_sentence(label) or is_value(label)):
            return
        others = {index: cell for index, cell in filled if cell != label}  # a merged label repeats
        if not (all(map(is_value, others.values())) if sums_up else not others):
            return
        same = pc.is_in(sheet.columns[column], value_set=text_array([label]))
        recurs = in_one_piece(same).true_count > 1 or label in passed.get(column, Tally()).labels
        if end <= n_fitting and (recurs or label in reading.levels(sheet.names[column])):
            return
        yield _Line(end - 1, column, label, others)
        end = _filled_length(sheet.head(end - 1))


def _is_footer(line: _Line, sheet: Sheet, above: Sheet, passed: dict[int, Tally], reading: Reading) -> bool:
    texts = _column(above, line.column, reading, max(0, len(above) - HEAD_ROWS)).distinct.to_pylist()
    if len(texts) > 1 and all(map(is_value, texts)):
        return True  # a word cannot stand in this column
    if line.others:
        is_mean = bool(MEAN.fullmatch(line.label))
        found = [
            passed.get(index, Tally()).plus(_column(above, index, reading)).gives(text, is_mean)
            for index, text in line.others.items()
        ]
        return None not in found and any(found)
    has_sign = REMARK_SIGN.search(line.label) and not any(map(REMARK_SIGN.search, texts))
    most_words = max((len(text.split()) for text in texts), default=0)
    if not has_sign and len(line.label.split()) < max(MIN_WORDS, 2 * most_words + 1):
        return False
    if _filled_length(sheet.head(line.row)) == len(above):  # else a total ended the table
        n_lines = sum(_filled_length(sheet.head(row + 1)) > row for row in range(line.row, len(sheet)))
        raise GainwoodError(
            f"{sheet.place(line.row)} has only {line.label[:40]!r}, so it may be a remark or a row: give"
            f" {option('skip_footer', n_lines)} to leave it out, or {option('skip_footer', 0)}"
        )
    return True

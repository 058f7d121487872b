"""Where a table ends. A last line is left out only if it sums up the rows above, or cannot be a row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from gainwood.data.arrow import flags, in_one_piece, text_array
from gainwood.errors import GainwoodError, option, warn
from gainwood.io.formats.header import is_value
from gainwood.io.formats.layout import HEAD_ROWS, REMARK_SIGN, Row, is_sentence, sheet_of
from gainwood.io.formats.tally import MEAN, TOTAL, Tally
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet, joined
from gainwood.io.text import TextColumn

FOOT_ROWS = 10
MIN_WORDS = 5  # of a remark; a name can have fewer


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
    return TextColumn("", sheet.columns[index][start:], reading.gaps(sheet.names[index]), str)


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
    end = 0
    for column in sheet.columns if len(sheet.columns) > 1 and len(sheet) else ():
        if column[-1].as_py().strip():
            return len(sheet)
        lengths = pc.binary_length(pc.utf8_trim_whitespace(column[end:]))
        end += int(np.flatnonzero(flags(in_one_piece(lengths.cast("bool")))).max(initial=-1)) + 1
    return end if len(sheet.columns) > 1 else len(sheet)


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
    end = len(sheet)
    for _ in range(FOOT_ROWS if len(sheet.columns) > 1 else 0):
        if end < 2:
            return
        cells = enumerate(column[end - 1].as_py().strip() for column in sheet.columns)
        filled = ((index, cell) for index, cell in cells if cell not in reading.gaps(sheet.names[index]))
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

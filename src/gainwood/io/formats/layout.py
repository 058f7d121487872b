"""Rows of text as columns. Every row of data is kept, in order, even one of separators alone."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from gainwood.data.arrow import flags, in_one_piece, int_array, text_array
from gainwood.errors import GainwoodError, option, warn
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet

HEAD_ROWS = 60  # the header is sought among these
REMARK_SIGN = re.compile(r"^\s*#|: |^\(\d+ rows?\)$")  # the last is how psql ends


class Row(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [*filter(None, map(str.strip, self.cells))]

    @property
    def n_filled(self) -> int:
        return len(self.filled)

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def is_sentence(text: str) -> bool:
    return len(text.split()) > 2 or bool(REMARK_SIGN.search(text))


def sheet_of(names: list[str], rows: Sequence[Row], reading: Reading, unit: str = "line") -> Sheet:
    """Turn rows into columns. A row may not have more or fewer cells than the header has names."""
    width = len(names)
    # In a single column, an empty line is how polars and DuckDB write a missing value.
    rows = [row for row in rows if len(row.cells) > 1 or width == 1 or not row.is_blank]
    # A separator may end every line, only the header, or all but the header.
    commonest = usual = usual_width([row for row in rows if not row.is_blank])
    if any(names[usual:]) or any(any(map(str.strip, row.cells[width:])) for row in rows[:HEAD_ROWS]):
        usual = width
    kept = []
    skipped = []
    for row in rows:
        fits = len(row.cells) in (width, usual) or reading.ragged == "pad"
        if (fits or row.is_blank) and not any(map(str.strip, row.cells[width:])):
            kept.append(row if len(row.cells) == width else Row(row.line, (row.cells + [""] * width)[:width]))
        elif reading.ragged == "skip":
            skipped.append(row.line)
        else:
            raise _ragged(row, width, unit, is_usual=len(row.cells) == commonest > 1)
    if skipped:
        noun = "rows" if len(skipped) > 1 else "row"
        warn(f"skipped {len(skipped):,} ragged {noun}, from {unit} {skipped[0]}")
    columns = [text_array([row.cells[index] for row in kept]) for index in range(width)]
    lines = np.array([row.line for row in kept])
    return Sheet(names, columns, lambda row: f"{unit} {lines[row]}", is_text=True)


def _ragged(row: Row, width: int, unit: str, is_usual: bool) -> GainwoodError:
    can_pad = not any(map(str.strip, row.cells[width:]))
    pad = option("ragged", "pad")
    padding = f"{pad} fits it to the header, and " if can_pad else ""
    remedy = f"correct it; or {padding}{option('ragged', 'skip')} leaves such rows out"
    if is_usual:  # then skipping would leave next to nothing
        options = f"{option('header_line')} or {option('separator')}"
        if can_pad:
            options = f"{pad}, {options}"
        remedy = f"correct the header, or give {options}"
        if len(row.cells) == width + 1:
            remedy += "; if the rows start with labels, as R's do, start the header with a separator"
    noun = "cells" if len(row.cells) > 1 else "cell"
    return GainwoodError(
        f"{unit} {row.line} has {len(row.cells)} {noun}, but the header has {width}: {remedy}"
    )


def without_repeated_headers(sheet: Sheet) -> Sheet:
    """Files that were put end to end keep their headers, perhaps behind a byte-order mark."""
    if len(sheet.names) < 2 or len(sheet) == 0:
        return sheet
    names = text_array(sheet.names)
    rows = np.arange(len(sheet))
    for column in sheet.columns[::-1]:
        cells = column if len(rows) == len(sheet) else column.take(int_array(rows))
        rows = rows[flags(in_one_piece(pc.is_in(pc.utf8_trim(cells, ' \t"\ufeff'), value_set=names)))]
        if len(rows) == 0:
            return sheet
    repeats = []
    for row in rows.tolist():
        cells = [column[row].as_py().strip(' \t"\ufeff') for column in sheet.columns]
        if cells == sheet.names:
            repeats.append(row)
        elif sorted(cells) == sorted(sheet.names) and len(cells) > 2:
            raise GainwoodError(
                f"{sheet.place(row)} repeats the header in another order, so the rows under it do not line up"
                " with those above; put the files' columns in one order"
            )
    if not repeats:
        return sheet
    warn(f"left out {sheet.place(repeats[0])}, and any other that repeats the header")
    kept = np.delete(np.arange(len(sheet)), repeats)
    columns = [column.take(int_array(kept)) for column in sheet.columns]
    return replace(sheet, columns=columns, place=lambda row: sheet.place(int(kept[row])))

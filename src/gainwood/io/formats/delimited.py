"""CSV and its kin. Arrow parses a regular block; Python's `csv`, which is slower, parses any other."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from io import StringIO
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gainwood.data.limits import MAX_LINE_CHARACTERS, check_shape
from gainwood.errors import GainwoodError, option, warn
from gainwood.io.formats import suffix_of
from gainwood.io.formats.decoding import Opener, UndecodableError, count_lines, text_blocks
from gainwood.io.formats.header import find_header
from gainwood.io.formats.layout import HEAD_ROWS, Row, sheet_of, usual_width
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet

SEPARATORS = "\t;,|"  # of two that fit a file equally well, the first
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# R's write.table puts spaces between quoted names, and no name above its quoted row numbers.
R_SPACES = re.compile(r'"[^"\r\n]*"( "[^"\r\n]*")+\r?\n')
R_ROW_NUMBER = re.compile(r'"[^\r\n]*"\r?\n"[0-9]+"')
HEAD_CHARACTERS = 1 << 20  # a separator shows in these
END_MARK = "\0"  # no text holds it, so a row that does has swallowed the end


def read(path: Path, open_file: Opener, reading: Reading) -> Iterator[Sheet]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    line = 1
    names = None
    separator = ""
    blank_end = ""
    try:
        for text in text_blocks(open_file(path), reading.encoding, '"'):
            if names is None:
                names, separator, start = _read_head(text, path, reading)
                line = line + count_lines(text[:start])
                text = text[start:]
            if len(names) == 1:  # an empty line is a missing value there, but only if a row follows
                text, blank_end = _split_blank_end(blank_end + text)
            sheet, n_lines = _read_block(text, line, names, separator, reading)
            yield replace(sheet, separator=separator)
            line += n_lines
    except UndecodableError as error:
        raise error.at_line(line + count_lines(blank_end)) from None


def _split_blank_end(text: str) -> tuple[str, str]:
    end = len(text.rstrip())
    last_line = LINE.match(text, end) if end else None
    cut = last_line.end() if last_line else end
    return text[:cut], text[cut:]


def _read_head(text: str, path: Path, reading: Reading) -> tuple[list[str], str, int]:
    """Return the names, the separator, and where in the text the rows start."""
    hint = re.match(r'"?sep=([^"\r\n])"?[^\S\r\n]*(?:\r\n|\r|\n)', text)  # as Excel has it
    start, first_line = (hint.end(), 2) if hint else (0, 1)
    told = reading.separator or (hint[1] if hint and hint[1].isascii() else "")
    n_rows = HEAD_ROWS + min((reading.header_line or 0) + (reading.skip_rows or 0), len(text))

    first_text = text[start : start + HEAD_CHARACTERS]

    @cache
    def head(separator: str) -> list[Row]:
        return list(islice(_rows(text, start, first_line, separator, strict=False), n_rows))

    def fit(separator: str) -> tuple[bool, int]:
        if separator not in first_text:
            return separator == ",", 0
        rows = [row for row in head(separator) if not row.is_blank and row.line >= (reading.header_line or 0)]
        width = usual_width(rows)
        if width < 2:
            return separator == ",", 0
        return True, sum(len(row.cells) == width for row in rows) + (len(rows[0].cells) > 1)

    tabs = "\t" if suffix_of(path) in (".tsv", ".tab") and fit("\t")[1] else ""
    separator = told or (" " if R_SPACES.match(text) else tabs) or max(SEPARATORS, key=fit)
    top = head(separator)[:2]
    if (
        not (told or tabs or reading.header_line or separator in ", ")
        and len(top) == 2
        and not top[1].is_blank
    ):
        if len(top[0].cells) == 1 and len(top[0].cells[0].split()) == 1:
            raise GainwoodError(
                f"line {top[0].line} may be a title, or the name of the only column: give"
                f" {option('separator', separator)} or {option('separator', ',')}"
            )
    names, position = find_header(head(separator), reading)
    if position == 1 and R_ROW_NUMBER.match(text) and _have_labels(head(separator)[1:], len(names)):
        names = ["", *names]
    elif len(names) == 1 and not told and " " in names[0] and usual_width(head(" ")) > 1:
        warn(f"took each line as one cell; if spaces separate the cells, give {option('separator', ' ')}")
    check_shape(0, len(names))
    first_row = next(islice(_rows(text, start, first_line, separator, strict=False), position, None), None)
    if first_row is None:
        return names, separator, len(text)
    return names, separator, next(islice(LINE.finditer(text), first_row.line - 1, None)).start()


def _have_labels(rows: list[Row], n_names: int) -> bool:
    """Say whether each row starts with a label of its own, and has a cell for each name after that."""
    labels = {row.cells[0] for row in rows if len(row.cells) == n_names + 1 and row.cells[0].isdigit()}
    filled = [row for row in rows if row.filled]
    return len(labels) == len(filled) and any(row.cells[-1].strip() for row in filled)


def _rows(text: str, start: int, line: int, separator: str, strict: bool = True) -> Iterator[Row]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for match in LINE.finditer(text, start):
            taken.append(match[0])
            yield match[0]
        yield END_MARK

    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if cells == [END_MARK]:
                return
            is_open = bool(cells) and END_MARK in cells[-1]
            if strict and (is_open or (len(taken) > 1 and not _is_well_quoted("".join(taken), separator))):
                raise GainwoodError(
                    f"line {line} opens a quotation mark that is never closed: close it, or take it out"
                )
            if is_open:
                return
            yield Row(line, cells)
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        raise GainwoodError(f"line {line}: {error}") from None


def _read_block(
    text: str, line: int, names: list[str], separator: str, reading: Reading
) -> tuple[Sheet, int]:
    """Return the block's rows, and how many lines they take."""

    def slowly() -> Sheet:
        rows = list(_rows(text, 0, line, separator))
        end = len(rows)
        while end and any(names[1:]) and len(rows[end - 1].cells) < 2:
            end -= 1
        short_lines = [(row.line, row.cells[0]) for row in rows[end:] if not row.is_blank]
        return replace(sheet_of(names, rows[:end], reading), short_lines=short_lines)

    data = text.encode(errors="backslashreplace")
    quoted = '"' in text
    # Arrow takes a quotation mark after a space as part of the cell, and lets an unclosed one pass.
    if len(names) == 1 or separator == " " or (quoted and _has_odd_quotes(text, separator)):
        return slowly(), count_lines(text)
    try:
        table = _parse(data, len(names), separator, quoted)
    except pa.ArrowInvalid:
        return slowly(), count_lines(text)
    n_lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    if n_lines == table.num_rows and text.endswith("\n"):
        sheet = Sheet(names, table.columns, lambda row: f"line {line + row}", is_text=True)
        return sheet, n_lines
    if quoted and _has_line_breaks(table) and not _is_well_quoted(text, separator):
        return slowly(), count_lines(text)

    def place(row: int) -> str:
        rows = (each for each in _rows(text, 0, line, separator) if each.cells)
        return f"line {next(islice(rows, row, None)).line}"

    return Sheet(names, table.columns, place, is_text=True), count_lines(text)


def _has_line_breaks(table: pa.Table) -> bool:
    return any(pc.any(pc.match_substring_regex(column, "[\r\n]")).as_py() for column in table.columns)


def _is_well_quoted(text: str, separator: str) -> bool:
    """Say whether each quoted cell ends at its closing mark. If not, two stray marks may have joined rows."""
    lines = StringIO(re.sub(f'" +(?=[{re.escape(separator)}\r\n]|$)', '"', text), newline="")
    try:
        deque(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), maxlen=0)
    except csv.Error:
        return False
    return True


def _has_odd_quotes(text: str, separator: str) -> bool:
    return bool(
        text.count('"') % 2 or (' "' in text and re.search(f'(?m)(^|\r|{re.escape(separator)}) +"', text))
    )


def _parse(data: bytes, n_columns: int, separator: str, quoted: bool) -> pa.Table:
    names = list(map(str, range(n_columns)))
    # Arrow's threads may free the input late. To free Python's bytes during its exit aborts the process.
    copy = pa.BufferOutputStream()
    copy.write(data)
    return pa.csv.read_csv(
        pa.BufferReader(copy.getvalue()),
        pa.csv.ReadOptions(column_names=names, block_size=1 << 22),
        pa.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )

"""Excel and OpenDocument workbooks. Their cells become text, so that they are typed as those of a CSV are."""

import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from gainwood.data.matching import NUMBER
from gainwood.data.table import quoted
from gainwood.errors import GainwoodError, advice, option, warn
from gainwood.io.formats import first_line
from gainwood.io.formats.decoding import Opener
from gainwood.io.formats.header import find_header, locate_header, options_for_sought
from gainwood.io.formats.layout import HEAD_ROWS, Row, is_sentence, sheet_of
from gainwood.io.formats.workbook_xml import (
    ODS_CONTENT,
    UNSAVED,
    Merge,
    ods_merges,
    with_errors_as_text,
)
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet

MAX_UNPACKED_BYTES = 1 << 32
MAX_SHEET_CELLS = 100_000_000  # from the first filled cell to the last, all of which the parser holds
LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
ODS_DURATION = re.compile(r"(-?)PT([0-9]{1,9})H([0-9]{1,2})M([0-9]{1,2}(?:\.[0-9]+)?)S")
LONGEST_CLOCK = timedelta(hours=1000)  # a column of times has up to three digits of hours


def read(path: Path, open_file: Opener, reading: Reading) -> Iterator[Sheet]:
    try:
        source, merges, is_ods = _load(BytesIO(open_file(path).read()), reading)
        stored = source.to_python(preserve_errors=True)
    except GainwoodError:
        raise
    except (CalamineError, zipfile.BadZipFile, ExpatError, RuntimeError, ValueError) as error:
        advice = "save it again as .xlsx or, if it is really text, rename it to .csv"
        raise GainwoodError(f"cannot read the workbook ({first_line(error)}): {advice}") from None
    top, left = source.start or (0, 0)
    columns = [tuple(map(_with_error_text, column)) for column in zip(*stored, strict=True)]
    if is_ods:
        columns = [tuple(map(_with_duration, column)) for column in columns]
    texts = zip(*map(_as_texts, columns), strict=True)
    rows = [Row(line, list(cells)) for line, cells in enumerate(texts, top + 1)]
    names, start = _find_table(rows, _blocks(merges, rows, top, left), reading)
    rows = rows[start:]
    columns = [column[start:] for column in columns]
    _refuse_unsaved(rows, left, reading)
    named = zip(names, columns, strict=True)
    yield replace(
        sheet_of(names, rows, reading, "row"),
        # Where a fraction is stored, 1.234 is not a way to write 1234.
        pointed=frozenset(index for index, column in enumerate(columns) if any(map(_is_fraction, column))),
        categories=frozenset(
            name for name, column in named if _are_codes(column, reading.missing_texts(name))
        ),
    )


def _load(data: BytesIO, reading: Reading) -> tuple[Any, list[Merge], bool]:
    """Return the sheet, its merged cells, and whether it is of an .ods file."""
    members = []
    if zipfile.is_zipfile(data):
        archive = zipfile.ZipFile(data)
        _check_size(archive)
        data = with_errors_as_text(archive) or data
        members = archive.namelist()
    data.seek(0)
    is_ods = ODS_CONTENT in members  # whose merges calamine does not read

    def merges_of(sheet: Any) -> list[Merge]:
        return ods_merges(archive, sheet.name) if is_ods else list(sheet.merged_cell_ranges)

    sheets = _candidate_sheets(CalamineWorkbook.from_filelike(data), reading.sheet, with_merges=not is_ods)
    if len(sheets) > 1:
        names = quoted([sheet.name for sheet in sheets])
        raise GainwoodError(
            f"the workbook has the sheets {names}: {_sheet_advice(sheets, merges_of, reading)}"
        )
    return sheets[0], merges_of(sheets[0]), is_ods


def _check_size(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise GainwoodError(f"the workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (last := LAST_CELL.search(archive.open(name).read(4096))):
            n_columns = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last[1])))
            if n_columns * int(last[2]) > MAX_SHEET_CELLS:
                raise GainwoodError(
                    f"a sheet reaches to cell {(last[1] + last[2]).decode()}, which is over the limit of"
                    f" {MAX_SHEET_CELLS:,} cells; delete the rows and columns beyond the table"
                )


def _candidate_sheets(workbook: CalamineWorkbook, name: str | None, with_merges: bool) -> list[Any]:
    """The sheet of that name, or else each visible one with data."""
    load = partial(workbook.get_sheet_by_name, load_merged_cells=with_merges)
    tables = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if name is not None:
        if name not in (names := [sheet.name for sheet in tables]):
            raise GainwoodError(f"there is no sheet {name!r}; the sheets are {quoted(names)}")
        return [load(name)]
    shown = (sheet.name for sheet in tables if sheet.visible == SheetVisibleEnum.Visible)
    filled = [sheet for sheet in map(load, shown) if sheet.height]
    if not filled:
        raise GainwoodError("the workbook is empty")
    return filled


def _sheet_advice(sheets: list[Any], merges_of: Callable[[Any], list[Merge]], reading: Reading) -> str:
    """Name the largest sheet that has a column which is sought, since notes may list the columns too."""
    sheets = sorted(sheets, key=lambda sheet: -sheet.height * sheet.width)
    for sheet in sheets:
        top, left = sheet.start
        lines = enumerate(sheet.to_python(nrows=HEAD_ROWS), top + 1)
        head = [Row(line, list(map(_as_text, cells))) for line, cells in lines]
        _fill_down(head, _blocks(merges_of(sheet), head, top, left))
        if found := options_for_sought(head, reading):
            name, line, options = found
            choice = option("sheet", sheet.name) + advice(", ", " ") + options
            return f"{name!r} is in row {line} of {sheet.name!r}, so give {choice}"
    return f"choose one, as in {option('sheet', sheets[0].name)}"


def _blocks(merges: list[Merge], rows: list[Row], top: int, left: int) -> list[tuple[range, range]]:
    """The positions of the rows and columns of each merged value. A remark stays one cell."""
    blocks = []
    for (first_row, first_column), (last_row, last_column) in merges:
        row = first_row - top
        column = first_column - left
        if not (0 <= row < len(rows) and 0 <= column < len(rows[0].cells) and rows[row].cells[column]):
            continue
        down = range(row, min(last_row - top + 1, len(rows)))
        across = range(column, min(last_column - left + 1, len(rows[0].cells)))
        if not (len(across) > 1 and rows[row].n_filled == 1 and is_sentence(rows[row].cells[column])):
            blocks.append((down, across))
    return blocks


def _fill_down(rows: list[Row], blocks: list[tuple[range, range]]) -> None:
    for down, across in blocks:
        for row in down:
            rows[row].cells[across[0]] = rows[down[0]].cells[across[0]]


def _find_table(
    rows: list[Row], blocks: list[tuple[range, range]], reading: Reading
) -> tuple[list[str], int]:
    """Give each merged cell its value, and return the names and the position of the first row of data."""
    _fill_down(rows, blocks)  # not yet across, or a title would be as wide as a header
    head = rows[: HEAD_ROWS + (reading.header_line or 0) + (reading.skip_rows or 0)]
    header = locate_header(head, reading, "row")
    if reading.header_line != 0:
        lowest = max((down[-1] for down, _ in blocks if header in down), default=header)
        if lowest > header and reading.skip_rows is None:
            warn(f"took the names from row {rows[lowest].line}, the last of a header with merged cells")
            header = lowest
        reading = replace(reading, header_line=rows[header].line)
    covered = {column for _, across in blocks for column in across[1:]}
    # A column with no cell of its own only widens its neighbour.
    used = {column for column in covered if any(row.cells[column] for row in rows[header:])}
    for down, across in blocks:
        for row in down:
            for column in used.intersection(across):
                rows[row].cells[column] = rows[row].cells[across[0]]
    return find_header(rows[: header + len(head)], reading, "row")


def _refuse_unsaved(rows: list[Row], left: int, reading: Reading) -> None:
    if UNSAVED in reading.na:
        return
    if reading.skip_footer:
        rows = [row for row in rows if not row.is_blank][: -reading.skip_footer]
    for row in rows:
        if UNSAVED in row.cells:
            cell = f"{_letters(left + row.cells.index(UNSAVED))}{row.line}"
            raise GainwoodError(
                f"cell {cell} has a formula whose result was not saved: recalculate and save the file in a"
                f" spreadsheet program, or take such cells as missing with {option('na', [UNSAVED])}"
            )


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _are_codes(column: Sequence[Any], missing_texts: list[str]) -> bool:
    """Say whether reading the text cells as numbers would make one of two, as of 1.10 and 1.1."""
    distinct = set(column).difference(missing_texts)
    if not any(isinstance(cell, str) and cell.strip() for cell in distinct):
        return False
    if not all(re.fullmatch(f"({NUMBER})?", str(cell).strip()) for cell in distinct):
        return False
    spellings = {_as_text(cell).strip() for cell in distinct} - {""}
    return len(set(map(float, spellings))) < len(spellings)


def _with_error_text(cell: Any) -> Any:
    return cell.value if isinstance(cell, CellError) else cell


def _with_duration(cell: Any) -> Any:
    """Calamine leaves an .ods duration as text, unless it is also a time of day."""
    if not (isinstance(cell, str) and (parts := ODS_DURATION.fullmatch(cell))):
        return cell
    duration = timedelta(hours=int(parts[2]), minutes=int(parts[3]), seconds=float(parts[4]))
    return -duration if parts[1] else duration


def _is_fraction(cell: Any) -> bool:
    return isinstance(cell, timedelta) or (isinstance(cell, float) and not cell.is_integer())


def _as_texts(column: Sequence[Any]) -> Iterator[str]:
    """Durations are written as times or, if some cannot be, as seconds."""
    if timedelta in set(map(type, column)):
        column = [_since_midnight(cell) if isinstance(cell, time) else cell for cell in column]
        fit = all(timedelta(0) <= cell < LONGEST_CLOCK for cell in column if isinstance(cell, timedelta))
        convert = _as_clock if fit else timedelta.total_seconds
        column = [convert(cell) if isinstance(cell, timedelta) else cell for cell in column]
    return map(_as_text, column)


def _since_midnight(moment: time) -> timedelta:
    return datetime.combine(date.min, moment) - datetime.min


def _as_clock(duration: timedelta) -> str:
    hours, rest = divmod(duration, timedelta(hours=1))
    return f"{hours:02}{str(rest).removeprefix('0')}"


def _as_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell).upper() if isinstance(cell, bool) else str(cell)

"""Write a table in the format that the file's suffix names, whole or not at all."""

import csv
import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from gainwood.errors import GainwoodError, warn
from gainwood.io.atomic import write_atomically
from gainwood.io.formulas import is_formula

# Some rows, as named NumPy or Arrow arrays. A table is at least one batch, and all have the same names and
# types.
Batches = Iterable[Mapping[str, Any]]

SHEET_ROWS = 1 << 20
SHEET_COLUMNS = 1 << 14
CELL_CHARACTERS = 32_767
CELL_DIGITS = 15
FIRST_YEAR = 1900  # a workbook has no earlier dates, and counts this year's days wrongly


class SheetStyle(NamedTuple):
    """How a workbook is to look. Formats and widths are by column; the notes go on a second sheet."""

    name: str
    number_formats: Mapping[str, str]
    wrapped_widths: Mapping[str, int]
    notes: list[str]


def write_table(path: Path, batches: Batches, style: SheetStyle | None = None) -> None:
    """All but a workbook are written a batch at a time."""
    write_atomically(path, encoder_for(path, style)(batches))


def encoder_for(path: Path, style: SheetStyle | None = None) -> Callable[[Batches], Iterator[bytes]]:
    """Refuse a suffix that names a format which is not written. Any unknown suffix means CSV."""
    from gainwood.io.formats import ARCHIVES, FOREIGN, READERS, suffix_of  # --help must not wait for pyarrow

    suffix = suffix_of(path)
    is_gzipped = path.suffix.lower() == ".gz"
    if suffix not in (*READERS, *ARCHIVES, *FOREIGN):
        separator = "\t" if suffix in (".tsv", ".tab") else ","
        return lambda batches: (_gzipped if is_gzipped else iter)(as_text(batches, separator))
    if is_gzipped or not (suffix == ".xlsx" or READERS.get(suffix) == "parquet"):
        ending = f"{suffix}.gz" if is_gzipped else suffix
        raise GainwoodError(
            f"{path}: a {ending} file cannot be written: end the name with .csv, .tsv,"
            " .csv.gz, .parquet or .xlsx"
        )
    return partial(_as_workbook, style=style) if suffix == ".xlsx" else _as_parquet


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{text}" if is_formula(text) else text


class _FormulaGuard:
    """Makes the cells of one file safe, and says how many it changed."""

    def __init__(self) -> None:
        self._n_changed = 0
        self._example = ""

    def safe(self, cells: list[Any]) -> list[Any]:
        texts = {cell for cell in cells if isinstance(cell, str)}
        changed = {text: safe for text in texts if (safe := spreadsheet_safe(text)) != text}
        if not changed:
            return cells
        self._n_changed += sum(cell in changed for cell in cells)
        self._example = self._example or min(changed)
        return [changed.get(cell, cell) for cell in cells]

    def report(self) -> None:
        if self._n_changed:
            cells = "1 cell" if self._n_changed == 1 else f"{self._n_changed:,} cells"
            warn(
                f"put an apostrophe before {cells} that a spreadsheet would run as a formula, such as"
                f" {self._example[:40]!r}; a .parquet or .xlsx file keeps the text exact"
            )


def as_text(batches: Batches, separator: str = ",") -> Iterator[bytes]:
    guard = _FormulaGuard()
    for number, batch in enumerate(batches):
        lines: list[str] = []
        # The writer quotes a carriage return only if its own line ends have one, so they are cut later.
        writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=separator, lineterminator="\r\n")
        if number == 0:
            writer.writerow(guard.safe(list(batch)))
        columns = [_cells(each) if _is_numeric(each) else guard.safe(_cells(each)) for each in batch.values()]
        writer.writerows(zip(*columns, strict=True))
        yield "".join([line[:-2] + "\n" for line in lines]).encode()
    guard.report()


def _cells(column: Any) -> list[Any]:
    cells: list[Any] = column.tolist() if isinstance(column, np.ndarray) else column.to_pylist()
    return cells


def _is_numeric(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "biuf"


def _gzipped(pieces: Iterator[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(wbits=16 + zlib.MAX_WBITS)  # 16 asks for gzip's header
    yield from map(packer.compress, pieces)
    yield packer.flush()


def _as_parquet(batches: Batches) -> Iterator[bytes]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    tables = (pa.Table.from_arrays([*map(as_arrow, each.values())], [*each]) for each in batches)
    first = next(tables)
    unsent = BytesIO()
    with ParquetWriter(unsent, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
            yield unsent.getvalue()
            unsent.seek(0)
            unsent.truncate()
    yield unsent.getvalue()


def as_arrow(column: Any) -> Any:
    """Through buffers, since `pa.array` imports pandas. A column of mixed types becomes text."""
    import pyarrow as pa

    from gainwood.data.arrow import int_array, text_array

    if not isinstance(column, np.ndarray):
        return column
    if column.dtype.kind == "b":
        return int_array(column).cast(pa.bool_())
    if column.dtype.kind in "iuf":
        known = (
            pa.py_buffer(np.packbits(~np.ma.getmaskarray(column), bitorder="little"))
            if np.ma.is_masked(column)
            else None
        )
        buffers = [known, pa.py_buffer(np.ascontiguousarray(column))]
        return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), buffers)
    return text_array([*map(str, column.tolist())])


def _as_workbook(batches: Batches, style: SheetStyle | None) -> Iterator[bytes]:
    held = []
    n_rows = 1
    for batch in batches:  # all first, so that too many are refused before the slow part
        held.append(batch)
        n_rows += len(next(iter(batch.values())))
        if n_rows > SHEET_ROWS or len(batch) > SHEET_COLUMNS:
            raise _too_large(f"{SHEET_ROWS - 1:,} rows under its header, and {SHEET_COLUMNS:,} columns")
    rows = (row for batch in held for row in zip(*map(_cells, batch.values()), strict=True))
    try:
        with TemporaryDirectory() as folder:
            packed = _packed(chain([tuple(held[0])], rows), n_rows, list(held[0]), style, folder)
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror} in the folder for temporary files, TMPDIR") from None
    yield packed


def _packed(
    rows: Iterable[tuple[Any, ...]], n_rows: int, names: list[str], style: SheetStyle | None, folder: str
) -> bytes:
    """The rows wait in files in `folder`, where they take far less memory."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    packed = BytesIO()
    options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
    workbook = Workbook(packed, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"})
    try:
        sheet = workbook.add_worksheet(style and style.name)
        if style:
            _lay_out(workbook, sheet, names, n_rows, style)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                _write_cell(sheet, row, column, cell)
        workbook.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps
    finally:
        for sheet in workbook.worksheets():
            with suppress(OSError):  # after a failure, XlsxWriter leaves it open and unflushed
                sheet.row_data_fh.close()
    return packed.getvalue()


def _lay_out(workbook: Any, sheet: Any, names: list[str], n_rows: int, style: SheetStyle) -> None:
    for column, name in enumerate(names):
        look = {
            "valign": "top",
            "text_wrap": name in style.wrapped_widths,
            "num_format": style.number_formats.get(name, "General"),
        }
        sheet.set_column(
            column, column, style.wrapped_widths.get(name, max(len(name) + 4, 10)), workbook.add_format(look)
        )
    sheet.set_row(0, None, workbook.add_format({"bold": True, "bg_color": "#e8ecf1", "bottom": 1}))
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, n_rows - 1, len(names) - 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    notes = workbook.add_worksheet("Notes")
    notes.set_column(0, 0, 110, workbook.add_format({"text_wrap": True}))
    for row, text in enumerate(style.notes):
        _write_cell(notes, row, 0, text)


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    if cell is None or cell == "":
        return
    if isinstance(cell, date) and _fits_a_date_cell(cell):
        sheet.write_datetime(row, column, cell)
    elif _fits_a_number_cell(cell):
        sheet.write(row, column, cell)
    elif len(text := str(cell)) > CELL_CHARACTERS:
        raise _too_large(f"{CELL_CHARACTERS:,} characters in a cell")
    elif text.startswith("<r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)


def _fits_a_number_cell(cell: Any) -> bool:
    if isinstance(cell, float):
        return math.isfinite(cell)
    return isinstance(cell, int) and abs(cell) < 10**CELL_DIGITS


def _fits_a_date_cell(moment: date) -> bool:
    """Such a cell has no zone, and shows no part of a second, so two moments could become one."""
    if isinstance(moment, datetime) and (moment.tzinfo or "." in moment.isoformat()):
        return False
    return moment.year > FIRST_YEAR


def _too_large(limit: str) -> GainwoodError:
    return GainwoodError(f"a workbook holds at most {limit}: write a .csv or .parquet file")

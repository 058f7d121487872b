"""File formats. A reader turns a file into one `Sheet` or, if it can stream, into several."""

import gzip
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gainwood.data import limits
from gainwood.data.limits import check_shape
from gainwood.errors import GainwoodError, option, warn
from gainwood.io.formats.decoding import BLOCK_BYTES
from gainwood.io.formats.footer import without_footer
from gainwood.io.formats.layout import without_repeated_headers
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet

STANDARD_INPUT = Path("-")
# The modules here that have a function `read`, by suffix. Any other file is delimited text.
READERS = {
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".names", ".data", ".test", ".cases"], "names"),
    ".arff": "arff",
}
IDLE_OPTIONS = {
    **dict.fromkeys(["arff", "names"], ("not_na", "decimal", "date_order", "case")),
    "parquet": ("decimal", "date_order"),
}
# Taken as text, these would be refused for the wrong reason.
ARCHIVES = (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar", ".tgz")
FOREIGN = (".json", ".jsonl", ".feather", ".pkl", ".rds", ".sav", ".dta", ".sas7bdat", ".db", ".sql")


def suffix_of(path: Path) -> str:
    """The suffix that tells the format: the last, or the one before .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def format_of(path: Path) -> str:
    is_folder = path != STANDARD_INPUT and os.path.isdir(path)  # noqa: PTH112 (Path's can raise)
    return "parquet" if is_folder else READERS.get(suffix_of(path), "delimited")


def names_its_target(path: Path) -> bool:
    return format_of(path) in ("arff", "names")


def files_of(path: Path) -> list[Path]:
    """Every file that reading this path opens."""
    if (format := format_of(path)) in ("names", "parquet"):
        return list(import_module(f"{__name__}.{format}").files_of(path))
    return [Path("/dev/stdin") if path == STANDARD_INPUT else path]


def read_sheets(path: Path, reading: Reading, streaming: bool = False) -> Iterator[Sheet]:
    """Yield at least one sheet. All have the same names. A caller that is `streaming` keeps none of them."""
    if (suffix := suffix_of(path)) in ARCHIVES + FOREIGN:
        advice = "unpack it first" if suffix in ARCHIVES else "save the table as CSV or Parquet"
        raise GainwoodError(f"a {suffix} file cannot be read: {advice}")
    format = format_of(path)
    if format == "names" and suffix != ".names" and reading.header_line is not None:
        format = "delimited"  # as for UCI's tables, whose names files are prose
    warn_of_idle_options(format, reading)
    reader = import_module(f"{__name__}.{format}")
    if format == "workbook" and _is_gzipped(path):
        raise GainwoodError("a workbook cannot be read gzipped: unpack it first")
    try:
        with ExitStack() as stack:
            is_read_whole = format in ("arff", "names") or (format == "delimited" and not streaming)
            if is_read_whole and path != STANDARD_INPUT:
                for file in files_of(path):
                    _check_length(file, stack)
            sheets = _within_limits(reader.read(path, lambda path: _open(path, stack), reading), streaming)
            if format in ("delimited", "workbook"):
                sheets = without_footer(map(without_repeated_headers, sheets), reading, streaming)
            yield from sheets
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        if isinstance(error, MemoryError):
            raise
        raise GainwoodError(getattr(error, "strerror", None) or first_line(error)) from None


def _within_limits(sheets: Iterator[Sheet], streaming: bool) -> Iterator[Sheet]:
    n_rows = 0
    for sheet in sheets:
        n_rows += len(sheet)
        check_shape(0 if streaming else max(n_rows, sheet.n_file_rows), len(sheet.names))
        yield sheet


def warn_of_idle_options(format: str, reading: Reading) -> None:
    """A note and no refusal, because a command applies its options to each of its files."""
    for name in IDLE_OPTIONS.get(format, ()):
        if getattr(reading, name):
            warn(f"{option(name)} has no effect on a .{format} file, which declares its types")


def first_line(error: BaseException) -> str:
    return "".join(filter(str.isprintable, str(error).partition("\n")[0]))[:200]


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _check_length(path: Path, stack: ExitStack) -> None:
    """Count the lines first: parsing them up to the limit on rows could take minutes and gigabytes."""
    if not path.is_file() or (path.stat().st_size <= limits.MAX_ROWS and not _is_gzipped(path)):
        return  # a pipe can be read only once
    file = _open(path, stack)
    n_lines = 0
    while block := file.read(BLOCK_BYTES):
        n_ends = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) or block.count(b"\r")
        if n_ends == 0:  # the last line, or one so long that the parser will refuse it
            return
        check_shape(n_lines := n_lines + n_ends, 0)


def _open(path: Path, stack: ExitStack) -> Any:
    if path == STANDARD_INPUT:
        if sys.stdin is None:
            raise GainwoodError("it is closed")
        return sys.stdin.buffer
    return stack.enter_context(gzip.open(path) if _is_gzipped(path) else path.open("rb"))

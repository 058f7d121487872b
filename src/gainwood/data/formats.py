"""File formats. Each reader turns a file into named Arrow columns, either of text or already typed."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.csv

from gainwood.data.arrow import in_one_piece
from gainwood.errors import GainwoodError

BLOCK_BYTES = 1 << 22  # also the longest line that is sure to be read


class Sheet(NamedTuple):
    names: list[str]
    columns: list[Any]
    is_text: bool  # whether the cells are text that has yet to be typed


def read_sheet(path: Path) -> Sheet:
    reader = READERS.get(path.suffix.lower(), _read_delimited)
    try:
        return reader(path.read_bytes())
    except OSError as error:
        raise GainwoodError(error.strerror or _first_line(error)) from None
    except pa.ArrowException as error:
        raise GainwoodError(_first_line(error)) from None


def _first_line(error: Exception) -> str:
    return "".join(filter(str.isprintable, str(error).partition("\n")[0]))[:200]


def _read_parquet(data: bytes) -> Sheet:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(pa.BufferReader(data)).read()
    # pandas saves the row labels of a filtered frame as one more column.
    kept = [index for index, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    table = table.select(kept)
    return Sheet(table.column_names, table.columns, is_text=False)


def _read_delimited(data: bytes) -> Sheet:
    try:
        data.isascii() or data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise GainwoodError(f"line {line} is not UTF-8 text; save the file as CSV in UTF-8") from None
    header = re.search(rb"[^\r\n]+", re.sub(rb'"[^"]*"', b"x", data[:65536]))
    if header is None or data.isspace():
        raise GainwoodError("the file is empty")
    delimiter = max(",\t;", key=lambda mark: header[0].count(mark.encode()))
    table = _parse(data if data.endswith(b"\n") else data + b"\n", delimiter)
    names = [name.strip() for name in table.column_names]
    return Sheet(names, [in_one_piece(column) for column in table.columns], is_text=True)


def _parse(data: bytes, delimiter: str) -> Any:
    ragged = []

    def skip_if_blank(row: Any) -> str:
        if not row.text.strip():
            return "skip"
        ragged.append(row)
        return "error"

    with suppress(pa.ArrowInvalid):
        return _read_as_text(data, delimiter, None)
    try:
        return _read_as_text(data, delimiter, skip_if_blank)
    except pa.ArrowInvalid:
        if not ragged:
            raise
    row = ragged[0]
    raise GainwoodError(
        f"the first line names {row.expected_columns} column(s), but row {row.number - 1} under it has "
        f"{row.actual_columns}: {row.text[:60]!r}"
    )


def _read_as_text(data: bytes, delimiter: str, on_ragged_row: Callable[[Any], str] | None) -> Any:
    # Arrow numbers the rows only when it reads on one thread.
    reading = pa.csv.ReadOptions(block_size=BLOCK_BYTES, use_threads=on_ragged_row is None)
    parsing = pa.csv.ParseOptions(
        delimiter=delimiter, newlines_in_values=b'"' in data, invalid_row_handler=on_ragged_row
    )
    names = pa.csv.open_csv(pa.BufferReader(data), reading, parsing).schema.names
    as_text = pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()))
    return pa.csv.read_csv(pa.BufferReader(data), reading, parsing, as_text)


READERS: dict[str, Callable[[bytes], Sheet]] = {".parquet": _read_parquet, ".pq": _read_parquet}

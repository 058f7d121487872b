"""Parquet, whose columns keep their types: one file, or a folder of parts."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from glob import glob
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from gainwood.data.arrow import int_array, period_frequency, text_array
from gainwood.errors import GainwoodError
from gainwood.io.formats import first_line
from gainwood.io.formats.decoding import Opener
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet

CELLS_A_BATCH = 1 << 22
ROW_LABELS = ("__index_level_", "__null_dask_index__")  # how pandas and Dask store an index with no name
NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
INT96_UNIT = "us"  # nanoseconds reach only from 1677 to 2262, and wrap round


def files_of(path: Path) -> list[Path]:
    """A file, or the parts under a folder."""
    if not path.is_dir():
        return [path]
    names = glob("**", root_dir=path, recursive=True)  # noqa: PTH207 (only this follows links)
    return [path / name for name in parts_among(names) if not (path / name).is_dir()]


def parts_among(names: list[str]) -> list[str]:
    """A folder's files, with part-2 before part-10, and without markers such as _SUCCESS."""

    def natural(name: str) -> list[Any]:
        return [int(piece) if k % 2 else piece for k, piece in enumerate(re.split("([0-9]+)", name))]

    return [
        name
        for name in sorted(sorted(names), key=natural)
        if not any(step.startswith(("_", ".")) and "=" not in step for step in Path(name).parts)
    ]


def read(path: Path, open_file: Opener, reading: Reading) -> Iterator[Sheet]:
    parts = files_of(path)
    if not parts:
        raise GainwoodError("the folder has no Parquet files")
    schemas = []
    n_rows = 0
    for part in parts:
        with _opened(part, path, open_file) as file:
            schemas.append(file.schema_arrow)
            n_rows += file.metadata.num_rows
    names = [part.relative_to(path) for part in parts]
    schema = _common_schema(schemas, names) if len(parts) > 1 else schemas[0]
    keys = folder_keys(names)

    def sheet(rows: Any, number: int, start: int) -> Sheet:
        where = "" if parts[number] == path else f" of {names[number]}"
        own_keys = {key: values[number : number + 1] for key, values in keys.items()}
        own = as_sheet(rows, schema, own_keys, lambda row: f"row {start + row + 1}{where}")
        return replace(own, n_file_rows=n_rows)

    for number, part in enumerate(parts):
        with _opened(part, path, open_file) as file:
            start = 0
            for batch in file.iter_batches(max(1024, CELLS_A_BATCH // max(1, len(schema)))):
                yield sheet(
                    batch.select(schema.names).cast(schema) if len(parts) > 1 else batch, number, start
                )
                start += batch.num_rows
    if n_rows == 0:
        yield sheet(pa.Table.from_batches([], schema), 0, 0)


def as_sheet(rows: Any, schema: Any, keys: dict[str, Any], place: Callable[[int], str]) -> Sheet:
    """Some rows of a file with this schema, and a column for each of its folders' keys, given as one cell."""
    keys = {key: cell for key, cell in keys.items() if key not in schema.names}
    names = [*rows.schema.names, *keys]
    categories = _pandas_categories(schema)
    sheet = Sheet(
        names,
        [*rows.columns, *(cell.take(int_array(np.full(len(rows), 0))) for cell in keys.values())],
        place,
        categories=frozenset([*categories, *keys]),
        ordered=frozenset(filter(categories.get, categories)),
        periods={field.name: frequency for field in schema if (frequency := period_frequency(field))},
    )
    return sheet.with_columns([index for index, name in enumerate(names) if not name.startswith(ROW_LABELS)])


def parquet_file(stream: Any) -> Any:
    return ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit=INT96_UNIT)


@contextmanager
def _opened(part: Path, path: Path, open_file: Opener) -> Iterator[Any]:
    where = "" if part == path else f"a folder is read as Parquet, and in {part.relative_to(path)}: "
    try:
        with open_file(part) as stream:
            yield parquet_file(stream)
    except pa.ArrowNotImplementedError as error:  # as for polars' Int128
        raise GainwoodError(f"{where}{first_line(error)}: save such a column as decimals or text") from None
    except pa.ArrowInvalid as error:
        raise GainwoodError(where + first_line(error)) from None


def _common_schema(schemas: list[Any], parts: list[Path]) -> Any:
    """A column may hold integers in one part, and floats or only missing values in another."""
    columns = [{name for name in schema.names if not name.startswith(ROW_LABELS)} for schema in schemas]
    for own, part in zip(columns, parts, strict=True):
        if odd := own ^ columns[0]:
            raise GainwoodError(f"only one of {parts[0]} and {part} has the column {min(odd)!r}")

    def widened(field: Any) -> Any:  # the parts together may have more levels than any one can number
        if not pa.types.is_dictionary(kind := field.type):
            return field
        return field.with_type(pa.dictionary(pa.int32(), kind.value_type, kind.ordered))

    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return pa.schema([widened(field) for field in schema if field.name in columns[0]], schema.metadata)


def folder_keys(parts: list[Path]) -> dict[str, Any]:
    """For each key of folders such as year=2024, an array of each part's value."""
    steps = [(step.partition("=") for step in part.parent.parts) for part in parts]
    found = [{unquote(key): unquote(value) for key, equals, value in own if equals} for own in steps]
    keys = {}
    for key in dict.fromkeys(key for own in found for key in own):
        texts = [own.get(key, NULL_KEY) for own in found]
        values = pa.concat_arrays(
            [pa.nulls(1, pa.large_string()) if text == NULL_KEY else text_array([text]) for text in texts]
        )
        are_integers = all(re.fullmatch(f"0|-?[1-9][0-9]{{0,14}}|{NULL_KEY}", text) for text in texts)
        keys[key] = values.cast(pa.int64()) if are_integers else values
    return keys


def _pandas_categories(schema: Any) -> dict[str, bool]:
    """Whether each category is ordered. Parquet stores one of numbers as plain numbers."""
    try:
        return {
            column["field_name"]: bool(column["metadata"]["ordered"])
            for column in (schema.pandas_metadata or {}).get("columns", ())
            if column["pandas_type"] == "categorical"
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        raise GainwoodError("the file's pandas metadata is damaged") from None

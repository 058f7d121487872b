"""Read a file as a `Table`, whole or some rows at a time."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gainwood.data.cells import Cells
from gainwood.data.convert import Matched, assemble, chosen_columns, locate, match_columns
from gainwood.data.derived import with_derived
from gainwood.data.ordering import as_ordered
from gainwood.data.schema import Column, Schema, numeric_schema
from gainwood.data.spellings import composed, folded
from gainwood.data.table import Spelling, Table, find_column
from gainwood.errors import GainwoodError, option, warn
from gainwood.io.paths import local_path
from gainwood.io.reading import Reading

if TYPE_CHECKING:  # they import pyarrow, which is slow
    from gainwood.io.inference.columns import TypeInference
    from gainwood.io.sheet import Sheet

Orders = Mapping[str, Iterable[Any] | None]

ROWS_WORTH_THREADS = 50_000
OLD_ROW_LABELS = re.compile(r"Unnamed: 0(\.[0-9]+)*")  # as pandas names them when it reads its own file


def read_table(
    path: str | PathLike[str],
    *,
    categorical: Iterable[str | int] = (),
    numeric: Iterable[str | int] = (),
    ignore: Iterable[str | int] = (),
    ordered: Iterable[str] | Mapping[str, Iterable[Any] | None] = (),
    schema: Schema | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
    separator: str | None = None,
    header_line: int | None = None,
    skip_rows: int | None = None,
    skip_footer: int | None = None,
    ragged: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    first_year: int | None = None,
    na: Iterable[str] = (),
    not_na: Mapping[str, Iterable[str]] | None = None,
    case: str | None = None,
) -> Table:
    r"""Read a file as a table that every `fit` and `predict` takes.

    The suffix gives the format: Parquet, a workbook, ARFF, a .names/.data pair, or else delimited text. If a
    file can be read in two ways, the error names the option that settles it. Column names in the options may
    be in any case.

    Parameters
    ----------
    path : str or path
        A file, or a folder of Parquet parts. Text may be gzipped. "-" is standard input.
    categorical : list of str or int, default=()
        Columns to read as categories, whatever their cells look like.
    numeric : list of str or int, default=()
        Columns to read as numbers.
    ignore : list of str or int, default=()
        Columns to leave out.
    ordered : dict or list of str, default=()
        Categories whose levels have an order. A dict gives each one's levels from low to high. A name alone
        uses natural order, as for the grades A1 to G5.
    schema : Schema, default=None
        A model's `schema`. Only its columns are read, and they are typed as in training.
    sheet : str, default=None
        The sheet to read, if a workbook has several with data.
    encoding : str, default="utf-8"
        A text file's encoding, such as "cp1252".
    separator : str, default=None
        The character between cells, such as `"\t"`. None detects a comma, tab, semicolon or bar.
    header_line : int, default=None
        The line with the column names, counted from 1. None detects it. 0 means that there is none, and the
        columns are named `column_1`, `column_2` and so on.
    skip_rows : int, default=None
        How many rows to leave out under the header. 0 keeps them all.
    skip_footer : int, default=None
        How many rows to leave out at the end. None detects a line of totals, and 0 keeps them all.
    ragged : "pad" or "skip", default=None
        "pad" fills a short row with missing values. "skip" leaves out any row of the wrong length. None
        refuses such rows.
    decimal : "." or ",", default=None
        The decimal mark. The other one separates thousands.
    date_order : "dmy", "mdy" or "ymd", default=None
        How to read a date such as `01/02/03`.
    first_year : int, default=None
        The earliest year that a two-digit year can mean. None uses 1969, and refuses 30 to 68 as ambiguous,
        and months such as `Jan-23`.
    na : list of str, default=()
        More texts that mean a missing value. "-999" also covers `-999.0`.
    not_na : dict, default=None
        For a column, texts that are levels and not missing values, as in `{"country": ["NA"]}`.
    case : "keep" or "ignore", default=None
        "keep" keeps apart levels that differ only in case, and "ignore" merges them.

    Returns
    -------
    table : Table
        Every row of data, in the file's order.

    Notes
    -----
    In a C4.5 or C5.0 names file:

    - Listed classes become a column `class`.
    - `continuous`, `time`, `date` and `timestamp` are a number, time or date. `N/A` there needs `na="N/A"`.
    - A list of values, perhaps `[ordered]`, or `discrete N` is a category. If unordered, `N/A` is a level.
    - `ignore`, `label` and excluded attributes are left out.
    - `case weight` is the weight, scaled to average 1.
    - Formulas (`:=`) and classes made by thresholds are refused.
    """
    reading = Reading(
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        header_line=header_line,
        skip_rows=skip_rows,
        skip_footer=skip_footer,
        ragged=ragged,
        decimal=decimal,
        date_order=date_order,
        first_year=first_year,
        na=na,
        not_na=not_na or {},
        case=case,
    )
    orders = (
        dict(ordered)
        if isinstance(ordered, Mapping)
        else dict.fromkeys([ordered] if isinstance(ordered, str) else ordered)
    )
    return read_whole(Path(path), reading, schema, categorical, ignore, numeric, orders)


def read_whole(
    path: Path,
    reading: Reading,
    schema: Schema | None = None,
    categorical: Any = (),
    ignore: Any = (),
    numeric: Any = (),
    orders: Orders | None = None,
    optional: Collection[str] = (),
    unused: Collection[str] = (),
    deferred: dict[str, GainwoodError] | None = None,
) -> Table:
    """Read a file, by a model's schema if there is one.

    Those of its `optional` columns that the file lacks are not in the table. Its `unused` ones are not read,
    and are all missing. Given `deferred`, a category whose levels could be read in two ways is read as typed,
    and its refusal is put there, for the caller to raise unless it leaves that column out.
    """
    from gainwood.io.formats import read_sheets
    from gainwood.io.inference.columns import TypeInference
    from gainwood.io.sheet import joined

    reading = reading.following(schema)
    with naming(local_path(path)):
        whole = joined(list(read_sheets(path, reading)))
        if schema is not None:
            schema = _present(schema, whole, optional)
            return _follow(whole, TypeInference(whole, reading), reading, schema, unused)
        whole = _without_nameless(whole)
        for name in reading.not_na:
            find_column(name, whole.names)
        table = _infer(whole, reading, categorical, ignore, numeric, orders or {}, deferred)
        return replace(table, schema=reading.remembered_by(table.schema))


def read_with_labels(
    path: Path,
    reading: Reading,
    schema: Schema,
    optional: Collection[str],
    group: str | None,
    by: str | None,
    event: str | None,
) -> tuple[Table, Cells | None, Cells | None, Cells | None]:
    """Read a file by a model's schema, and in the same pass three columns of labels, as categories.

    The file may lack `group`, `event`, and the schema's `optional` ones, which are then not in the table.
    """
    from gainwood.io.formats import read_sheets
    from gainwood.io.inference.columns import TypeInference
    from gainwood.io.sheet import joined

    reading = reading.following(schema)
    with naming(local_path(path)):
        whole = joined(list(read_sheets(path, reading)))
        table = _follow(whole, TypeInference(whole, reading), reading, _present(schema, whole, optional), ())

        def labels(name: str, deferred: dict[str, GainwoodError] | None) -> Cells:
            alone = whole.with_columns([find_column(name, whole.names)])
            return _infer(alone, reading, alone.names, (), (), {}, deferred).cells(0)

        events = None
        if event is not None and folded(event) in map(folded, whole.names):
            alone = whole.with_columns([find_column(event, whole.names)])
            events = _infer(alone, reading, (), (), (), {}, None).cells(0)
        groups = None
        if group is not None and folded(group) in map(folded, whole.names):
            groups = labels(group, deferred={})  # identifiers are read as typed, and never refused
        return table, groups, None if by is None else labels(by, deferred=None), events


def _present(schema: Schema, sheet: "Sheet", optional: Collection[str]) -> Schema:
    """The schema without those of its `optional` columns that the sheet lacks."""
    absent = {name for name in optional if folded(name) not in map(folded, sheet.names)}
    if not absent:
        return schema
    return replace(schema, columns=tuple(each for each in schema.columns if each.name not in absent))


def read_batches(
    path: Path, reading: Reading, schema: Schema, keys: Sequence[str] = (), unused: Collection[str] = ()
) -> Iterator[tuple[Table, dict[str, Any]]]:
    """Yield a file's rows as a model reads them, with its `keys` as they are. CSV and Parquet need not fit in
    memory."""
    from gainwood.io.formats import read_sheets
    from gainwood.io.inference.columns import TypeInference

    reading = reading.following(schema)
    with naming(local_path(path)):
        inference = None
        start = 0
        for sheet in read_sheets(path, reading, streaming=True):
            inference = inference or TypeInference(sheet, reading)
            try:
                yield _follow(sheet, inference, reading, schema, unused), dict(map(sheet.raw_column, keys))
            except GainwoodError as error:
                if sheet.is_text or start == 0:
                    raise
                raise GainwoodError(f"counting from row {start + 1}, {error}") from None
            start += len(sheet)


@contextmanager
def naming(path: str | PathLike[str]) -> Iterator[None]:
    """Put the file's name in front of any complaint about its contents."""
    try:
        yield
    except GainwoodError as error:
        raise GainwoodError(f"{'standard input' if str(path) == '-' else path}: {error}") from None


def _without_nameless(sheet: "Sheet") -> "Sheet":
    """Drop a column with no name that is blank or holds the row labels of pandas or R. Name any other."""
    kept = []
    for index, name in enumerate(sheet.names):
        if index == 0 and not name and _are_row_labels(sheet, index):
            warn("left out the first column, which has no name, as row labels")
        elif name or not sheet.is_text or any(map(str.strip, sheet.columns[index].unique().to_pylist())):
            kept.append(index)
    if not kept:
        raise GainwoodError("the file has no columns")
    names = [composed(name) or f"column_{k + 1}" for k, name in enumerate(sheet.names)]
    return replace(sheet, names=names).with_columns(kept)


def _are_row_labels(sheet: "Sheet", index: int) -> bool:
    """Labels differ in every row, unless pandas put frames end to end, each counting from 0."""
    if not sheet.is_text or len(sheet) < 2:
        return False
    cells = sheet.columns[index]
    return bool(cells[:5].to_pylist() == list("01234") or len(cells.unique()) == len(sheet))


def _infer(
    sheet: "Sheet",
    reading: Reading,
    categorical: Any,
    ignore: Any,
    numeric: Any,
    orders: Orders,
    deferred: dict[str, GainwoodError] | None,
) -> Table:
    from gainwood.io.inference.columns import TypeInference
    from gainwood.io.inference.levels import AmbiguousLevelError
    from gainwood.io.stored import infer_stored

    header = numeric_schema(tuple(sheet.names))
    categorical = list(filter(categorical, sheet.names)) if callable(categorical) else categorical
    categories = chosen_columns(categorical, header)
    numbers = chosen_columns(numeric, header)
    ordered = {find_column(name, sheet.names): order for name, order in orders.items()}
    categories |= ordered.keys()
    if both := categories & numbers:
        raise GainwoodError(f"column {sheet.names[min(both)]!r} cannot be both categorical and numeric")
    ignore = list(filter(ignore, sheet.names)) if callable(ignore) else ignore
    ignored = {sheet.names[index] for index in chosen_columns(ignore, header)}
    kept: dict[str, int] = {}
    for index, name in enumerate(sheet.names):
        if name in ignored:
            continue
        if OLD_ROW_LABELS.fullmatch(name) and index not in categories and _are_row_labels(sheet, index):
            warn(f"left out the column {name!r}, as row labels")
        elif kept.setdefault(name, index) != index:
            raise GainwoodError(
                f"columns {kept[name] + 1} and {index + 1} are both named {name!r}: rename one, or leave both"
                f" out with {option('ignore')}"
            )

    inference = TypeInference(sheet, reading)

    def inferred(index: int) -> Cells:
        if sheet.is_text:
            is_category = index in categories or sheet.names[index] in sheet.categories
            return inference.infer(sheet, index, is_category, index in numbers)
        return infer_stored(sheet, index, reading, index in categories, index in numbers)

    def typed(index: int) -> Cells:
        try:
            cells = inferred(index)
        except AmbiguousLevelError as error:
            if deferred is None:
                raise
            deferred[sheet.names[index]] = error
            cells = error.as_typed()
        return as_ordered(cells, ordered[index]) if index in ordered else cells

    with ThreadPoolExecutor(os.cpu_count()) as pool:  # Arrow's kernels release the GIL
        each = pool.map if len(sheet) >= ROWS_WORTH_THREADS else map
        table = assemble(each(typed, kept.values()), (len(sheet), len(kept)))
    return replace(
        table,
        spelling=Spelling({name: sheet.columns[k] for name, k in kept.items()}) if sheet.is_text else None,
        target=sheet.target if sheet.target in kept else None,
        weight=sheet.weight if sheet.weight in kept else None,
        costs=sheet.costs if sheet.target in kept else None,
    )


def _follow(
    sheet: "Sheet", inference: "TypeInference", reading: Reading, schema: Schema, unused: Collection[str]
) -> Table:
    from gainwood.io.stored import follow_stored

    def match(_: int, column: Column) -> Matched:
        position = positions.get(column.name)
        if position is None:
            return Matched(np.full(len(sheet), np.nan), {})
        if sheet.is_text:
            return Matched(*inference.follow(sheet, position, column))
        return follow_stored(sheet, position, reading, column)

    if not schema.named:
        sheet = _without_nameless(sheet)
    names = [name or f"column_{number}" for number, name in enumerate(sheet.names, start=1)]
    # A header that differs only in case or spacing stands for a column that is otherwise absent.
    absent = {folded(name): name for name in set(schema.inputs.names) - set(names)}
    if absent and schema.named:
        own = set(schema.names)
        names = [name if name in own else absent.get(folded(name), name) for name in names]
    needed = schema.inputs
    if unused:
        needed = Schema(tuple(column for column in needed.columns if column.name not in unused))
    located = locate(names, len(names), needed)
    positions = dict(zip(needed.names, located or range(len(needed.columns)), strict=True))
    table = match_columns(match, len(sheet), None, schema.inputs)
    if sheet.is_text:
        texts = {name: sheet.columns[position] for name, position in positions.items()}
        table = replace(table, spelling=Spelling(texts))
    return with_derived(table, schema)

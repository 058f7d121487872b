"""Read a file as a `Table`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gainwood.data.cells import Cells, Floats
from gainwood.data.convert import (
    assemble,
    chosen_columns,
    locate,
    match_columns,
    match_spelling,
    refuse_duplicates,
)
from gainwood.data.derived import with_derived
from gainwood.data.matching import Unseen, match_cells
from gainwood.data.schema import Column, Schema, numeric_schema
from gainwood.data.table import Spelling, Table
from gainwood.errors import GainwoodError

if TYPE_CHECKING:
    from gainwood.data.formats import Sheet


def read_table(
    path: str | PathLike[str],
    *,
    categorical: Iterable[str | int] = (),
    ignore: Iterable[str | int] = (),
    schema: Schema | None = None,
) -> Table:
    """Read a CSV, TSV or Parquet file as a table that every `fit` and `predict` takes.

    `categorical` lists columns that are categories whatever their cells look like, and `ignore` those to
    leave out. With a model's `schema`, its columns are typed as in training and the rest are left out.
    """
    from gainwood.data.formats import read_sheet  # pyarrow is slow to import

    with naming(path):
        sheet = _name_blank_headers(read_sheet(Path(path)))
        if schema is None:
            return _infer(sheet, categorical, ignore)
        return with_derived(_follow(sheet, schema.inputs), schema)


@contextmanager
def naming(path: str | PathLike[str]) -> Iterator[None]:
    """Put the file's name in front of any complaint about its contents."""
    try:
        yield
    except GainwoodError as error:
        raise GainwoodError(f"{path}: {error}") from None


def _name_blank_headers(sheet: "Sheet") -> "Sheet":
    """A separator at the end of each line makes a column with no name and no cells, which is dropped."""
    kept = [
        (name or f"column_{number}", column)
        for number, (name, column) in enumerate(zip(sheet.names, sheet.columns, strict=True), start=1)
        if name or any(str(cell).strip() for cell in column.unique().to_pylist())
    ]
    if not kept:
        raise GainwoodError("the file has no columns")
    return sheet._replace(names=[name for name, _ in kept], columns=[column for _, column in kept])


def _infer(sheet: "Sheet", categorical: Any, ignore: Any) -> Table:
    from gainwood.data.arrow import from_arrow
    from gainwood.data.text import type_text

    header = numeric_schema(tuple(sheet.names))
    categories, ignored = chosen_columns(categorical, header), chosen_columns(ignore, header)
    ignored_names = {sheet.names[index] for index in ignored}
    kept = [index for index, name in enumerate(sheet.names) if name not in ignored_names]
    refuse_duplicates([sheet.names[index] for index in kept])

    def typed(index: int) -> Cells:
        if sheet.is_text:
            return type_text(sheet.names[index], sheet.columns[index], index in categories)
        cells = from_arrow(sheet.names[index], sheet.columns[index])
        return cells.as_category() if index in categories else cells

    table = assemble(map(typed, kept), (len(sheet.columns[0]), len(kept)))
    if not sheet.is_text:
        return table
    return replace(table, spelling=Spelling({sheet.names[index]: sheet.columns[index] for index in kept}))


def _follow(sheet: "Sheet", schema: Schema) -> Table:
    from gainwood.data.arrow import from_arrow
    from gainwood.data.text import text_as_numbers

    def matched(position: int, column: Column) -> tuple[Floats, Unseen]:
        array = sheet.columns[position]
        if not sheet.is_text:
            return match_cells(from_arrow(column.name, array), column)
        if column.kind == "number" and (numbers := text_as_numbers(column.name, array)) is not None:
            return numbers.floats(), {}
        return match_spelling(array, None, column)

    positions = locate(sheet.names, len(sheet.names), schema)
    return match_columns(matched, len(sheet.columns[0]), positions, schema)

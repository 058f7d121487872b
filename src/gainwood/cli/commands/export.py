"""gainwood export"""

import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import click

from gainwood import exporters
from gainwood.cli.command import Option
from gainwood.cli.options.common import ModelFile
from gainwood.cli.options.files import FileOptions
from gainwood.cli.output.console import check_output, emit, note
from gainwood.data import Table
from gainwood.errors import GainwoodError
from gainwood.exporters.sql.engines import DIALECTS
from gainwood.exporters.verify import RUNNABLE, differing_rows
from gainwood.io.atomic import write_atomically
from gainwood.model.model import Model
from gainwood.model.storage.file import load


@dataclass(frozen=True)
class FormatOptions:
    """Those left as None are not passed on, so that a format can refuse the ones that are not its own."""

    dialect: Annotated[
        str | None, Option(metavar="NAME", help=f"{', '.join(DIALECTS)}; sqlite by default.", panel="SQL")
    ] = None
    table: Annotated[
        str | None, Option(metavar="NAME", help="The table to select from; data by default.", panel="SQL")
    ] = None
    schema: Annotated[
        str | None, Option(metavar="NAME", help="The table's schema, or CATALOG.SCHEMA.", panel="SQL")
    ] = None
    keys: Annotated[
        list[str] | None,
        Option("--key", metavar="COLUMN", help="Copy this column to the result. Repeatable.", panel="SQL"),
    ] = None
    node: Annotated[
        bool | None, Option(help="Add a column 'node': the node where the row ends.", panel="SQL")
    ] = None
    reason: Annotated[
        bool | None, Option(help="Add a column 'reason' that explains the prediction.", panel="SQL")
    ] = None
    plain: Annotated[
        bool | None,
        Option(
            help="Write the bare CASE, for a table whose columns have their types and spellings.", panel="SQL"
        ),
    ] = None
    member: Annotated[
        int | None, Option(metavar="N", help="Which tree of an ensemble to draw; 1 by default.", panel="Dot")
    ] = None


def export(
    model_file: ModelFile,
    options: FormatOptions,
    file_options: FileOptions,
    format: Annotated[
        str, Option("--format", "-f", type=click.Choice(exporters.FORMATS), help="What to write.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")
    ] = None,
    verify: Annotated[
        Path | None,
        Option(metavar="DATA", help="First run the export on these rows, and fail if any answer differs."),
    ] = None,
) -> None:
    """Write a model as SQL, Python, ONNX, text, rules or dot.

    Example: gainwood export model.json --format sql --key id --verify new.csv -o model.sql

    Verifying
    ---------
    --verify runs a SQL, Python or ONNX export on your rows before anything is written, and reports on
    standard error how many answers differ from the model's. A row differs if its class does, or a
    probability by over 1e-9, or a predicted number by over 1e-9 of the largest prediction. If any row
    differs, the command names the first, writes nothing and exits with 1.

    Text levels reach the export as the file spells them. Python and ONNX get numbers and dates as predict
    reads them.

    SQL for DuckDB or Spark runs in that engine, which loads the CSV, TSV or Parquet file itself, if
    duckdb or pyspark is installed. Otherwise the SQLite version runs on a copy of the rows, and the
    report says so.
    """
    if verify and format not in RUNNABLE:
        raise click.UsageError(f"--verify needs a format that runs ({', '.join(RUNNABLE)}), not {format}")
    if format == "onnx" and output is None and sys.stdout.isatty():
        raise click.UsageError("ONNX is not text; name a file with -o")
    check_output(output, model_file, *filter(None, [verify]))
    model = load(model_file)
    given = {name: value for name, value in asdict(options).items() if value is not None}
    result = exporters.export(model, format, **given)
    if verify:
        from gainwood.io.formats import suffix_of  # --help should not wait for pyarrow

        # An engine's loader knows neither workbooks nor the options that settle a layout.
        engine_can_load = (
            replace(file_options, na=None, not_na=None, case=None, decimal=None, date_order=None)
            == FileOptions()
        )
        file = (
            verify
            if engine_can_load and suffix_of(verify) in (".csv", ".tsv", ".parquet") and verify.is_file()
            else None
        )
        sql = {}
        if format == "sql":
            sql = {"dialect": options.dialect or "sqlite", "file": file, "plain": bool(options.plain)}
        _verify(model, format, verify, file_options.read(verify, model.schema, model.unused_names), sql)
    data = result if isinstance(result, bytes) else (result.removesuffix("\n") + "\n").encode()
    if output is None:
        emit(data)
    else:
        write_atomically(output, data)
        note(f"Wrote {output}")


def _verify(model: Model, format: str, data: Path, table: Table, sql: dict[str, Any]) -> None:
    rows, where = differing_rows(model, format, table, **sql)
    report = f"{len(rows):,} of {len(table):,} answers differ from the model's in {where}"
    if rows:
        raise GainwoodError(f"{report}, first in row {rows[0] + 1} of {data}; nothing was written")
    note(report)

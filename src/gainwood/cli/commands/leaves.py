"""gainwood leaves"""

import json
from pathlib import Path
from typing import Annotated

import click

from gainwood.analysis.leaves.tabulating import table_of
from gainwood.cli.command import Argument, Option
from gainwood.cli.options.common import Format, Jobs, ModelFile, Positive, Weight, thread_count
from gainwood.cli.options.files import FileOptions
from gainwood.cli.options.new_rows import read_new_rows
from gainwood.cli.output.console import check_output, emit, note
from gainwood.io.writing import encoder_for
from gainwood.model.storage.file import load


def leaves(
    model_file: ModelFile,
    options: FileOptions,
    data: Annotated[
        Path | None,
        Argument(
            "[DATA]", "New rows, with or without the target. By default, the figures are from training."
        ),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="Write a .xlsx, .csv or .parquet file.")
    ] = None,
    positive: Positive = None,
    weight: Weight = None,
    form: Format = "text",
    jobs: Jobs = None,
) -> None:
    """List each leaf's rule, size and class rate or mean.

    Example: gainwood leaves model.json new.csv -o leaves.xlsx

    New rows are weighted by the column that the fit was weighted by, unless --weight names another.
    """
    if weight is not None and data is None:
        raise click.UsageError("--weight needs DATA")
    check_output(output, *filter(None, (model_file, data)))
    if output is not None:
        encoder_for(output)
    model = load(model_file)
    if data is None:
        table = table_of(model, positive=positive)
    else:
        rows, target, weights = read_new_rows(data, options, model, weight)
        table = table_of(model, rows, target, weights, positive, thread_count(jobs))
    if output is None:
        emit(json.dumps(table.to_dict(), indent=2) if form == "json" else str(table))
        return
    table.save(output)
    for line in (table.heading, *table.notes, f"Wrote {output}"):
        note(line)

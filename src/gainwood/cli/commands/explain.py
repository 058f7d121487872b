"""gainwood explain"""

import json
from typing import Annotated

import click

from gainwood.analysis.reasons.explaining import Reasons
from gainwood.cli.command import Option
from gainwood.cli.options.common import DataFile, Jobs, ModelFile, Positive, thread_count
from gainwood.cli.options.files import FileOptions
from gainwood.cli.output.console import emit
from gainwood.errors import GainwoodError
from gainwood.model.storage.file import load
from gainwood.model.text.numbers import counted


def explain(
    model_file: ModelFile,
    data: DataFile,
    options: FileOptions,
    rows: Annotated[
        list[int] | None,
        Option(
            "--row", metavar="N", help="Explain only this row, counting from 1; all by default. Repeatable."
        ),
    ] = None,
    top: Annotated[
        int | None,
        Option(
            metavar="N", help="Add up to N columns that pushed the row furthest toward the positive class."
        ),
    ] = None,
    positive: Positive = None,
    form: Annotated[
        str,
        Option("--format", type=click.Choice(["text", "json"]), help="The output format; text by default."),
    ] = "text",
    jobs: Jobs = None,
) -> None:
    """Say why each row of a table gets its prediction.

    Example: gainwood explain model.json new.csv --row 3

    Output
    ------
    One line for each row: the prediction, the conditions that led to it, and the training rows or votes
    behind it. The prediction is always the one that predict gives. --format json gives the attributes of
    the reasons from gainwood.explain. To get the reasons as a column of a table, use predict --reasons.

    --top gives each column with the row's value and its SHAP value, and never one that pushed the other way.
    With three or more classes and no positive one, the push is toward the predicted class; for a number, it
    is up or down. It needs a tree or a forest with constant leaves and no projection.
    """
    model = load(model_file)
    table = options.read(data, model.schema, model.unused_names)
    for row in rows or ():
        if not 1 <= row <= len(table):
            raise GainwoodError(f"--row {row}: {data} has {counted(len(table))}, and the first is 1")
    if rows:
        table = table.take([row - 1 for row in rows])
    reasons = Reasons(model, table, thread_count(jobs), top, positive)
    numbered = zip(rows or range(1, len(table) + 1), reasons, strict=True)
    if form == "json":
        emit("[" + ",\n ".join(json.dumps({"row": row} | why.to_dict()) for row, why in numbered) + "]")
    elif len(table):
        emit("\n".join(f"row {row} -> {why}" for row, why in numbered))

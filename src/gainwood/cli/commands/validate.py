"""gainwood validate"""

import json
from typing import Annotated

from gainwood.analysis.evaluation.validating import validation_of
from gainwood.cli.command import Option
from gainwood.cli.options.common import DataFile, Format, Jobs, ModelFile, Positive, Weight, thread_count
from gainwood.cli.options.files import FileOptions
from gainwood.cli.options.new_rows import read_labelled
from gainwood.cli.output.console import emit
from gainwood.model.storage.file import load


def validate(
    model_file: ModelFile,
    data: DataFile,
    options: FileOptions,
    by: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Also give the measures and error rates for each value of this column, side by side.",
        ),
    ] = None,
    positive: Positive = None,
    weight: Weight = None,
    form: Format = "text",
    jobs: Jobs = None,
) -> None:
    """Score a saved model on new rows, and check for drift.

    Example: gainwood validate model.json new.csv

    Rows are weighted by the column that the fit was weighted by, unless --weight names another. If the fit
    had --group and the rows have that column, the 95% intervals allow for a group's rows erring together.

    The column of --by need not be one of the model's, and may have up to 100 values. Rows with no value are a
    group too. A row is flagged if it is predicted to be of the positive class.
    """
    model = load(model_file)
    rows = read_labelled(data, options, model, weight, by)
    validation = validation_of(model, rows.held_out(), positive, thread_count(jobs), rows.labels)
    emit(json.dumps(validation.to_dict(), indent=2) if form == "json" else str(validation))

"""gainwood validate"""

import json

from gainwood.analysis.evaluation.validating import validation_of
from gainwood.cli.options.common import DataFile, Format, Jobs, ModelFile, Positive, Weight, thread_count
from gainwood.cli.options.files import FileOptions
from gainwood.cli.options.new_rows import read_for_model
from gainwood.cli.output.console import emit
from gainwood.model.storage.file import load


def validate(
    model_file: ModelFile,
    data: DataFile,
    options: FileOptions,
    positive: Positive = None,
    weight: Weight = None,
    form: Format = "text",
    jobs: Jobs = None,
) -> None:
    """Score a saved model on new rows, and check for drift.

    Example: gainwood validate model.json new.csv

    Rows are weighted by the column that the fit was weighted by, unless --weight names another.
    """
    model = load(model_file)
    rows = read_for_model(data, options, model, weight)
    validation = validation_of(model, rows, positive, thread_count(jobs))
    emit(json.dumps(validation.to_dict(), indent=2) if form == "json" else str(validation))

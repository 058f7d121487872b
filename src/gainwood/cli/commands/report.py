"""gainwood report"""

from pathlib import Path
from typing import Annotated

import click

from gainwood.cli.command import Option
from gainwood.cli.options.algorithms import Settings
from gainwood.cli.options.common import Jobs, thread_count
from gainwood.cli.options.folding import Folding
from gainwood.cli.options.new_rows import read_for_model, read_test
from gainwood.cli.options.training import TrainingFile, describe
from gainwood.cli.output.console import check_output, note, progress_bar
from gainwood.io.atomic import write_atomically
from gainwood.io.files import naming
from gainwood.model.storage.file import load


def report(
    file: TrainingFile,
    settings: Settings,
    output: Annotated[Path, Option("--output", "-o", metavar="REPORT.html", help="Write the report here.")],
    folding: Folding,
    model_file: Annotated[
        Path | None,
        Option(
            "--model", metavar="MODEL.json", help="Report on this model, measured on DATA, with no refit."
        ),
    ] = None,
    evaluation: Annotated[
        bool,
        Option("--no-evaluation", flag_value=False, help="Leave out the cross-validation, and its fits."),
    ] = True,
    member: Annotated[
        int,
        Option(type=click.IntRange(1), metavar="N", help="The member of an ensemble to show; 1 by default."),
    ] = 1,
    jobs: Jobs = None,
) -> None:
    """Write one HTML file about a model.

    Example: gainwood report penguins.csv --target species -o report.html
    """
    # The list of commands should not wait for Jinja.
    from gainwood.pictures.report import report_of, report_on

    check_output(output, file.data, *filter(None, (model_file, folding.test)))

    if model_file is not None:
        if settings.algorithm or settings.given or folding.folds or file.group or file.time:
            raise click.UsageError("--model is not fitted again, so it takes no algorithm, settings or folds")
        model = load(model_file)
        if (file.exposure or model.roles.exposure, file.event or model.roles.event) != (
            model.roles.exposure,
            model.roles.event,
        ):
            raise click.UsageError("--model knows its own exposure or event, so leave that option out")
        if file.target not in (None, model.target.name):
            raise click.UsageError(f"the model predicts {model.target.name!r}, not {file.target!r}")
        rows = read_for_model(file.data, file.options, model, file.weight)
        test = read_for_model(folding.test, file.options, model, file.weight) if folding.test else None
        page = report_on(model, rows, test, settings.positive, member, thread_count(jobs))
    else:
        read = file.read(settings.positive)
        settings = read.with_positive(settings)
        training = read.training(settings, thread_count(jobs))
        group = read.keys.roles().group
        test = read_test(folding.test, file.options, read.table.schema, read.target, read.weight_name, group)
        n_folds = folding.n_folds(read.keys) if evaluation else None
        with naming(file.data), progress_bar("Evaluating") as progress:
            page = report_of(training, n_folds, test, settings.positive, member, progress)
        describe(read)
    write_atomically(output, page.encode())
    note(f"Wrote {output}")

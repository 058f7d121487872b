"""gainwood report"""

from pathlib import Path
from typing import Annotated

import click

from gainwood.analysis.inputs import Training
from gainwood.cli.algorithms import Settings
from gainwood.cli.command import Option
from gainwood.cli.console import check_output, note, progress_bar
from gainwood.cli.options import Jobs, thread_count
from gainwood.cli.training import TrainingFile, describe
from gainwood.io.atomic import write_atomically
from gainwood.io.files import naming


def report(
    file: TrainingFile,
    settings: Settings,
    output: Annotated[Path, Option("--output", "-o", metavar="REPORT.html", help="Write the report here.")],
    folds: Annotated[
        int, Option(type=click.IntRange(2), metavar="N", help="Folds for the evaluation; 10 by default.")
    ] = 10,
    evaluation: Annotated[
        bool, Option("--no-evaluation", flag_value=False, help="Leave out the evaluation, and its fits.")
    ] = True,
    member: Annotated[
        int,
        Option(type=click.IntRange(1), metavar="N", help="The member of an ensemble to show; 1 by default."),
    ] = 1,
    jobs: Jobs = None,
) -> None:
    """Write one HTML file with the tree, its working and its evaluation.

    Example: gainwood report penguins.csv --target species -o report.html
    """
    from gainwood.pictures.report import report_of  # the list of commands should not wait for Jinja

    check_output(output, file.data)
    read = file.read()
    learner = read.learner(settings)
    training = Training(
        learner, read.table, read.target, read.weights, thread_count(jobs), settings.weights_are
    )
    with naming(file.data), progress_bar("Evaluating") as progress:
        page = report_of(training, folds if evaluation else None, member, progress)
    write_atomically(output, page.encode())
    describe(read)
    note(f"Wrote {output}")

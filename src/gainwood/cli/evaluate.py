"""gainwood evaluate"""

import json
from pathlib import Path
from typing import Annotated

import click

from gainwood.analysis.evaluation.evaluating import evaluation_of, widened
from gainwood.analysis.evaluation.holding_out import HeldOut
from gainwood.analysis.evaluation.results import comparison_text
from gainwood.analysis.inputs import Training
from gainwood.cli.algorithms import ALGORITHMS, FOR_NUMBERS, Settings, setting_names
from gainwood.cli.command import Option
from gainwood.cli.console import emit, progress_bar
from gainwood.cli.file_options import FileOptions
from gainwood.cli.options import Jobs, thread_count
from gainwood.cli.training import TrainingFile, describe
from gainwood.data import Column, Schema, Table, as_weights
from gainwood.data.table import Costs
from gainwood.errors import GainwoodError
from gainwood.io.files import naming
from gainwood.learners import Learner

COMPARED = ("id3", "c45", "c50", "cart", "forest", "auto")


def evaluate(
    file: TrainingFile,
    settings: Settings,
    folds: Annotated[
        int | None,
        Option(type=click.IntRange(2), metavar="N", help="Cross-validate in this many folds; 10 by default."),
    ] = None,
    test: Annotated[
        Path | None, Option(metavar="FILE", help="Learn from all of DATA, and test on this table instead.")
    ] = None,
    compare: Annotated[bool, Option(help="Put the algorithms side by side, on the same folds.")] = False,
    form: Annotated[
        str, Option("--format", type=click.Choice(["text", "json"]), help="text by default.")
    ] = "text",
    jobs: Jobs = None,
) -> None:
    """Measure how well a model predicts rows that it did not learn from.

    Example: gainwood evaluate penguins.csv --target species --compare
    """
    if test is not None and folds is not None:
        raise GainwoodError("--folds cannot be used with --test")
    read = file.read()
    column = read.target.column
    learners = _rivals(settings, column, read.costs) if compare else [read.learner(settings)]
    held_out = None if test is None else _read_test(test, file.options, read.table, column, read.weight_name)
    evaluations = []
    for learner in learners:
        training = Training(
            learner, read.table, read.target, read.weights, thread_count(jobs), settings.weights_are
        )
        with naming(file.data), progress_bar(f"Evaluating {learner.name}") as progress:
            evaluations.append(evaluation_of(training, folds or 10, held_out, progress))
    describe(read)
    if form == "json":
        results = [evaluation.to_dict() for evaluation in evaluations]
        emit(json.dumps(results if compare else results[0], indent=2))
    else:
        emit(comparison_text(evaluations) if compare else str(evaluations[0]))


def _rivals(settings: Settings, target: Column, file_costs: Costs | None) -> list[Learner]:
    """The usual algorithms and any that was named, each with those of the options that it has."""
    usual = COMPARED if target.has_levels else FOR_NUMBERS
    names = [name for name in ALGORITHMS if name in usual or name == settings.algorithm]
    if not settings.given.keys() <= set().union(*map(setting_names, names)):
        names.append(settings.learner(target).name)  # or it says whom the option is for
    return [Settings(name, settings.taken_by(name)).learner(target, file_costs) for name in names]


def _read_test(
    path: Path, options: FileOptions, trained: Table, target: Column, weight: str | None
) -> HeldOut:
    extras = (target,) if weight is None else (target, Column(weight))
    table = options.read(path, Schema(trained.schema.columns + extras))
    place = len(trained.schema.columns)
    with naming(path):
        if len(table) == 0:
            raise GainwoodError("the file has a header but no rows")
        weights = None if weight is None else as_weights(table[weight], len(table))
        labels = widened(target, table.values[:, place], dict(table.unseen.get(place, {})))
        return HeldOut(table.drop(column.name for column in extras), labels, weights).checked()

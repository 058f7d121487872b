"""gainwood fit"""

import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from gainwood.analysis.new_rows import positive_of
from gainwood.cli.algorithms import Settings
from gainwood.cli.cluster import ClusterOptions, fit_on_cluster, local_files
from gainwood.cli.command import Option
from gainwood.cli.console import check_output, emit, note, progress_bar
from gainwood.cli.findings import describe_balance, describe_findings
from gainwood.cli.options import Jobs, thread_count
from gainwood.cli.overview import describe_overview
from gainwood.cli.pruning import describe_pruning
from gainwood.cli.training import TrainingFile, describe
from gainwood.io.files import naming
from gainwood.model.model import Model


def fit(
    file: TrainingFile,
    settings: Settings,
    cluster: ClusterOptions,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL.json", help="Save the model here.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Learn a tree from a table and print it.

    Example: gainwood fit penguins.csv --target species -o model.json
    """
    if cluster.scheduler is None:
        check_output(output, file.data)
        training = file.read()
        learner, report = training.learner(settings), partial(describe, training)
        weight_name = training.weight_name
        with naming(file.data), progress_bar("Fitting") as progress:
            model = learner.fit(
                training.table, training.target, training.weights, thread_count(jobs), progress
            )
    else:
        check_output(output, *local_files(file.data))
        model, overview = fit_on_cluster(file, settings, cluster, thread_count(jobs))
        report, weight_name = partial(describe_overview, overview), overview.weight_name
    if settings.positive is not None:
        record = {**model.findings.get("training", {}), "positive": positive_of(model, settings.positive)}
        model = replace(model, findings=model.findings | {"training": record})
    if output is not None:
        model.save(output)  # first, so that a closed pipe cannot lose the model
    report()
    if "balanced" in settings.given and weight_name:
        describe_balance(model, weight_name)
    _show(model, "MODEL.json" if output is None else shlex.quote(str(output)), is_saved=output is not None)
    describe_pruning(model)
    describe_findings(model)
    if output is not None:
        note(f"Saved the model to {output}")


def _show(model: Model, path: str, is_saved: bool) -> None:
    """Print the model, or as much of it as can be read."""
    answers, run = (
        model._answers,
        f"{'' if is_saved else 'save the model with -o and '}run: gainwood show {path}",
    )
    if len(answers.members) > 1 and not answers.is_boosted:
        emit(model._summary())
        note(f"To see a tree, {run} --member 1")
    elif top := model._top():
        emit(top)
        note(f"That is the top of the tree. To see it all, {run}")
    else:
        emit(str(model))

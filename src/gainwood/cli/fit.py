"""gainwood fit"""

import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, cast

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
from gainwood.model.roles import Roles, WeightsAre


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

    What is printed
    ---------------
    The type of each column, then the tree: only its top if it has over 100 nodes, and a summary for a
    forest. Rows with a missing target are dropped and counted.

    auto also prints the held-out score of the chosen size, next to those of a single leaf, a few other
    sizes and a forest.

    c50 names any columns that --winnow dropped, and says why boosting stopped early if it did. It lists
    the 20 most used columns, each with the share of training rows whose prediction uses it. The model
    file's "findings" lists every column.

    The default algorithm
    ---------------------
    The default is auto, which picks a small tree by cross-validation. With under 50 rows it is c50 for
    classes and cart for a number.

    Some options list the algorithms that take them. If auto does not take an option that you give, the
    first of c50, cart, c45, forest and optimal that takes them all is used. With --algorithm, an option
    that it does not take is an error.

    How cart is pruned
    ------------------
    By default, cart uses 10-fold cross-validation to keep the smallest tree within one standard error of
    the best. An option that limits the size, sets the pruning or names a preset turns this off; add --cv
    or --cp-rule to keep it. A large table can give hundreds of leaves, and --max-leaf-nodes trades
    accuracy for a shorter tree.

    On a cluster
    ------------
    With --scheduler, DATA is a Parquet file, folder or quoted pattern such as 'data/*.parquet' that the
    workers can see. The algorithm is cart. The tree stops at depth 10 unless an option limits its size.
    --na applies, --case and --numeric have no effect, and --ordered is an error.

    The first file sets the columns. Every other file must have them, and extra columns are not read. A
    column may hold integers in one file and floats in another. A partition key (as in year=2024/) or a
    pandas category is read as a category, and as unordered if it holds numbers.

    Dask misreads INT96 timestamps outside the years 1677 to 2262, such as Spark's 9999-12-31. Save such a
    column as dates.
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
    model = replace(model, roles=_roles(model, settings, weight_name))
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


def _roles(model: Model, settings: Settings, weight_name: str | None) -> Roles:
    roles = replace(
        model.roles, weight=weight_name, weights_are=cast(WeightsAre, settings.weights_are or "auto")
    )
    if settings.positive is not None and (position := positive_of(model, settings.positive)) is not None:
        roles = replace(roles, positive=model.target.levels[position])
    return roles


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

"""gainwood fit"""

import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from gainwood.cli.command import Option
from gainwood.cli.options.algorithms import Settings
from gainwood.cli.options.cluster import ClusterOptions, fit_on_cluster, local_files
from gainwood.cli.options.common import Jobs, thread_count
from gainwood.cli.options.training import TrainingFile, describe
from gainwood.cli.output.console import check_output, emit, note, progress_bar
from gainwood.cli.output.findings import describe_balance, describe_findings, describe_small_leaves
from gainwood.cli.output.overview import describe_overview
from gainwood.cli.output.sizes import describe_pruning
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

    What is printed
    ---------------
    The type of each column, then the tree: only its top if it has over 100 nodes, and a summary for a
    forest. Of over 12 columns, only those are named that have one level, over 50, or a fifth of their
    values missing. Rows with a missing target are dropped and counted.

    auto also prints the held-out score of the chosen size, next to those of a single leaf and a few other
    sizes. Where a larger tree or a forest would clearly do better, it says by how much.

    c50 names any columns that --winnow dropped, and says why boosting stopped early if it did. It lists
    the 20 most used columns, each with the share of training rows whose prediction uses it. The model
    file's "findings" lists every column.

    The default algorithm
    ---------------------
    The default is auto, which keeps only the leaves that held-out rows bear out: at most 32, or three a
    class, unless you give --max-leaves. For classes on under 50 rows, it is c50.

    If one customer has several rows, give --group; if the tree is to predict the future, give --time. They
    shape the folds that choose the size. Without either, a column such as email or customer_id whose values
    repeat is left out and taken as the group.

    Some options list the algorithms that take them. If auto does not take an option that you give, the
    first of c50, cart, c45, forest, optimal and ctree that takes them all is used. With --algorithm, an
    option that it does not take is an error.

    How cart is pruned
    ------------------
    By default, cart uses 10-fold cross-validation to keep the smallest tree within one standard error of
    the best. An option that limits the size, sets the pruning or names a preset turns this off; add --cv
    or --cp-rule to keep it. A large table can give hundreds of leaves, and --max-leaves trades
    accuracy for a shorter tree.

    On a cluster
    ------------
    With --scheduler, DATA is a Parquet file, folder or quoted pattern such as 'data/*.parquet' that the
    workers can see. The algorithm is cart. The tree stops at depth 10 unless an option limits its size.
    --ordered, --group and --time are errors.

    The first file sets the columns. Every other file must have them, and extra columns are not read. A
    column may hold integers in one file and floats in another. A partition key (as in year=2024/) or a
    pandas category is read as a category.
    """
    if cluster.scheduler is None:
        check_output(output, file.data)
        rows = file.read(settings.positive)
        training = rows.training(rows.with_positive(settings), thread_count(jobs))
        with naming(file.data), progress_bar("Fitting") as progress:
            model = training.fit(progress=progress)
        report = partial(describe, rows)
    else:
        check_output(output, *local_files(file.data))
        model, overview = fit_on_cluster(file, settings, cluster, thread_count(jobs))
        model = replace(model, roles=settings.roles(model.target, overview.weight_name))
        report = partial(describe_overview, overview)
    if output is not None:
        model.save(output)  # first, so that a closed pipe cannot lose the model
    report()
    if "balanced" in settings.given and model.roles.weight:
        describe_balance(model, model.roles.weight)
    if "min_samples_leaf" in settings.given:
        describe_small_leaves(model)
    _show(model, "MODEL.json" if output is None else shlex.quote(str(output)), is_saved=output is not None)
    describe_pruning(model)
    describe_findings(model)
    if output is not None:
        note(f"Saved the model to {output}")


def _show(model: Model, path: str, is_saved: bool) -> None:
    """Print the model, or as much of it as can be read."""
    answers = model.answers
    run = f"{'' if is_saved else 'save the model with -o and '}run: gainwood show {path}"
    if len(answers.members) > 1 and not answers.is_boosted:
        emit(model.headline())
        note(f"To see a tree, {run} --member 1")
    elif top := model.top_levels():
        emit(top)
        note(f"That is the top of the tree. To see it all, {run}")
    else:
        emit(str(model))

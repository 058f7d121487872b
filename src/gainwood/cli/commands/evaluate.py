"""gainwood evaluate"""

import json
from typing import Annotated

from gainwood.analysis.evaluation.evaluating import evaluation_of
from gainwood.analysis.evaluation.results import comparison_text
from gainwood.cli.command import Option
from gainwood.cli.options.algorithms import ALGORITHMS, Settings, algorithms_for, setting_names
from gainwood.cli.options.common import Format, Jobs, thread_count
from gainwood.cli.options.folding import Folding
from gainwood.cli.options.new_rows import read_test
from gainwood.cli.options.training import TrainingFile, describe
from gainwood.cli.output.console import emit, progress_bar
from gainwood.data import Target
from gainwood.errors import GainwoodError
from gainwood.io.files import naming
from gainwood.model.roles import Roles

TOO_SLOW_TO_COMPARE = {"optimal"}  # unless it is named


def evaluate(
    file: TrainingFile,
    settings: Settings,
    folding: Folding,
    compare: Annotated[bool, Option(help="Compare the algorithms on the same folds.")] = False,
    form: Format = "text",
    jobs: Jobs = None,
) -> None:
    """Measure how well an algorithm predicts held-out rows.

    Example: gainwood evaluate penguins.csv --target species --compare

    How rows are held out
    ---------------------
    By default, evaluate cross-validates the model that fit would learn with the same options, and
    compares it with a baseline that gives every row the same answer. The default algorithm repeats its
    whole search in each fold, so -a c50 or -a cart is much faster.

    With --group, whole groups are held out. With --time, the later half of the rows is cut into periods,
    and each is tested on a model of the rows before it. Either also shapes the folds in which a model chooses
    its size. Its column is not used as a feature, unless you also give it to --keep.

    Comparing algorithms
    --------------------
    --compare runs id3, c45, c50, cart, ctree, forest and auto on the same folds, or the last four for a
    numeric target. Each gets those of your options that it takes. --algorithm adds another to the list. With
    --format json, the result is a list.
    """
    if folding.test is not None and folding.folds is not None:
        raise GainwoodError("--folds cannot be used with --test")
    read = file.read(settings.positive)
    settings = read.with_positive(settings)
    rivals = _rivals(settings, read.target) if compare else [settings]
    trainings = [read.training(each, thread_count(jobs)) for each in rivals]
    group = read.keys.roles().group
    held_out = read_test(folding.test, file.options, read.table.schema, read.target, read.weight_name, group)
    evaluations = []
    for training in trainings:
        with naming(file.data), progress_bar(f"Evaluating {training.learner.name}") as progress:
            n_folds = folding.n_folds(read.keys)
            evaluations.append(evaluation_of(training, n_folds, held_out, progress, settings.positive))
    describe(read)
    if form == "json":
        results = [evaluation.to_dict() for evaluation in evaluations]
        emit(json.dumps(results if compare else results[0], indent=2))
    else:
        emit(comparison_text(evaluations) if compare else str(evaluations[0]))


def _rivals(settings: Settings, target: Target) -> list[Settings]:
    """The usual algorithms and any that was named, each with those of the options that it has."""
    usual = set(algorithms_for(target.column, Roles().with_target(target))) - TOO_SLOW_TO_COMPARE
    names = [name for name in ALGORITHMS if name in usual or name == settings.algorithm]
    if not settings.given.keys() <= set().union(*map(setting_names, names)):
        names.append(settings.learner(target.column).name)  # or it says whom the option is for
    return [settings.for_rival(name) for name in names]

"""Which rows an evaluation learns from and tests on, so that no test row was in effect learned from."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gainwood.analysis.inputs import Training
from gainwood.analysis.new_rows import HeldOut
from gainwood.arrays import Floats
from gainwood.data.effective_rows import count_rows
from gainwood.data.target import are_whole, weights_of
from gainwood.errors import GainwoodError, advice
from gainwood.learners.params import WEIGHTS_ARE
from gainwood.learners.training.duplicates import copy_groups, row_keys
from gainwood.learners.training.folds import Fold, HoldOut, is_number_of_folds, separates
from gainwood.learners.training.training_set import TrainingSet
from gainwood.learners.training.weights import MAX_COUNTED
from gainwood.model.targets.sampling import Sampling
from gainwood.model.text.numbers import counted, percent

MAX_SHARED = 0.5  # of the test rows that chance would not have put in the training table too
FOLD_INFLATION = 2.0  # in folds, each of two rows helps to predict the other, which doubles the variance


class Plan(NamedTuple):
    folds: Sequence[Fold]  # with a test table, one whose test weights are of that table's rows
    sampling: Sampling  # of the tested rows, one fold after another
    warnings: list[str]
    distinct_share: float = 1.0  # of the test rows, those that are not copies of others


def with_weights_stated(training: Training) -> Training:
    """What the learner or the caller says of the weights holds for both."""
    learner = training.learner
    stated = training.weights_are
    if stated is not None:
        WEIGHTS_ARE.check(stated)
    own = getattr(learner, "weights_are", None)
    if stated in (None, "auto"):
        stated = own or "auto"
    elif own == "auto":
        learner = replace(learner, weights_are=stated)  # type: ignore[call-arg]
    elif own not in (None, stated):
        raise GainwoodError(f"weights_are is {stated!r} here and {own!r} on the estimator: state it once")
    return replace(training, learner=learner, weights_are=stated)


def cross_validation(training_set: TrainingSet, cv: Any, weights_are: str | None) -> Plan:
    """The training set's weights are the user's own."""
    weights = training_set.row_weights
    check_weights(weights, weights_are)
    hold_out = HoldOut(training_set, weights_are)
    folds = hold_out.folds(cv)
    is_shuffled = is_number_of_folds(cv) and training_set.times is None
    sampling = _fold_sampling(training_set, hold_out, folds, cv, weights_are)
    warnings = []
    if hold_out.copies is None:
        if hold_out.has_counts and not is_shuffled:
            warnings.append(
                "These splits hold out whole rows; give a number of folds to spread each row's count over"
                " them."
            )
        return Plan(folds, sampling, warnings)

    n_distinct = len(np.unique(hold_out.copies[weights > 0]))
    total = float(weights.sum() if hold_out.has_counts else np.count_nonzero(weights))
    copies = f"Of {counted(total)}, {total - n_distinct:,.0f} are copies of others, too many for coincidence"
    if is_shuffled and training_set.groups is None:
        warnings.append(f"{copies}, so each row shares a fold with its copies.")
    elif not is_shuffled and separates(folds, hold_out.copies):
        warnings.append(f"{copies}, and these splits separate them, so the scores are too optimistic.")
    return Plan(folds, sampling, warnings, n_distinct / total)


def _fold_sampling(
    training_set: TrainingSet, hold_out: HoldOut, folds: Sequence[Fold], cv: Any, weights_are: str | None
) -> Sampling:
    rows = np.concatenate([np.flatnonzero(fold.test) for fold in folds])
    tested = np.concatenate([fold.test[fold.test > 0] for fold in folds])
    if hold_out.spreads_counts(cv):
        sampling = Sampling.of(tested, are_counts=True)
    else:
        weights = training_set.row_weights
        has_units = training_set.groups is not None or hold_out.copies is not None
        are_counts = count_rows(weights[weights > 0], weights_are)
        sampling = Sampling.of(weights, are_counts, hold_out.units if has_units else None).take(rows)
    return replace(sampling, inflation=FOLD_INFLATION if len(folds) > 1 else 1.0)


def check_weights(weights: Floats, weights_are: str | None) -> None:
    if weights_are == "auto" and are_whole(weights) and (mean := weights[weights > 0].mean()) > MAX_COUNTED:
        counts = advice("weights_are='counts'", "--weights-are counts")
        relative = advice("weights_are='relative'", "--weights-are relative")
        raise GainwoodError(
            f"the weights are whole numbers that average {mean:,.1f}: give {counts} if a row stands for that"
            f" many cases, or {relative} if it is one case, as in a survey"
        )


def single_test(training_set: TrainingSet, test: HeldOut, weights_are: str | None) -> Plan:
    weights = weights_of(test.target, test.weights)
    warnings = list(_overlap_warnings(training_set, test, weights, weights_are))
    if training_set.groups is not None and test.groups is None:
        warnings.append("The test rows have no column of groups, so the intervals take them as independent.")
    sampling = Sampling.of(weights, count_rows(weights[weights > 0], weights_are), test.groups)
    return Plan([Fold(training_set.row_weights, weights)], sampling.take(np.flatnonzero(weights)), warnings)


def _overlap_warnings(
    training_set: TrainingSet, test: HeldOut, weights: Floats, weights_are: str | None
) -> Iterator[str]:
    """By chance, a new row equals some training row about as often as a training row equals another."""
    used = training_set.row_weights > 0
    n_inputs = len(training_set.schema.inputs.columns)
    targets = training_set.targets if training_set.events is None else training_set.events.target.values
    trained = row_keys([*training_set.presort.values.T[:n_inputs], targets])[used]
    tested = row_keys([*test.table.values.T[:n_inputs], test.target.values])[weights > 0]
    found = float(np.isin(tested, trained).mean())
    if found <= MAX_SHARED:
        return
    counts = (
        training_set.row_weights
        if weights_are != "relative" and are_whole(training_set.row_weights)
        else None
    )
    groups = copy_groups(training_set, counts)
    if groups is None:
        sizes = np.bincount(
            np.unique(trained, return_inverse=True)[1], None if counts is None else counts[used]
        )
    else:
        sizes = np.unique(trained[groups[used] == np.flatnonzero(used)], return_counts=True)[1]
    chance = (sizes[sizes > 1].sum() + 1) / (sizes.sum() + 2)
    error = math.sqrt(chance * (1 - chance) * (1 / len(tested) + 1 / sizes.sum()))
    if found - chance > max(MAX_SHARED * (1 - chance), 3 * error):
        yield (
            f"Of the test rows, {percent(found)} are also in the training table, so the scores"
            " are too optimistic."
            " Test on other rows, or cross-validate."
        )

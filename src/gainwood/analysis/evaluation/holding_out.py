"""Which rows an evaluation learns from and tests on, so that no test row was in effect learned from."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gainwood.analysis.inputs import Training
from gainwood.analysis.new_rows import HeldOut
from gainwood.arrays import Floats
from gainwood.data.target import are_whole, weights_of
from gainwood.errors import GainwoodError, advice
from gainwood.learners.params import WEIGHTS_ARE
from gainwood.learners.training.duplicates import copy_groups, row_keys
from gainwood.learners.training.folds import (
    counts_by_fold,
    folds,
    held_out_units,
    is_number_of_folds,
    shuffled_folds,
)
from gainwood.learners.training.training_set import TrainingSet
from gainwood.learners.training.weights import MAX_COUNTED
from gainwood.model.text.numbers import counted, percent

MAX_SHARED = 0.5  # of the test rows that chance would not have put in the training table too


class Plan(NamedTuple):
    n_rounds: int
    rounds: Iterator[tuple[Floats, Floats]]  # the weights of the training rows, and of the test rows
    warnings: list[str]
    distinct_share: float = 1.0  # of the test rows, those that are not copies of others


def with_weights_stated(training: Training) -> Training:
    """What the learner or the caller says of the weights holds for both."""
    learner, stated = training.learner, training.weights_are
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
    _check_weights(weights, weights_are)
    counts = weights if weights_are == "counts" and weights.max() > 1 else None
    groups, warnings, distinct_share = copy_groups(training_set, counts), [], 1.0
    if groups is not None:
        n_distinct = len(np.unique(groups[weights > 0]))
        total = float(np.count_nonzero(weights) if counts is None else counts.sum())
        distinct_share = n_distinct / total
        copies = (
            f"Of {counted(total)}, {total - n_distinct:,.0f} are copies of others, too many for coincidence"
        )
    if not is_number_of_folds(cv) or training_set.times is not None:
        splits = [split for split in folds(cv, training_set) if split[1].any()]
        if groups is not None and any(np.isin(groups[test], groups[train]).any() for train, test in splits):
            warnings.append(f"{copies}, and these splits separate them, so the scores are too optimistic.")
        if counts is not None and groups is None:
            warnings.append(
                "These splits hold out whole rows; give a number of folds to spread each row's"
                " count over them."
            )
    elif training_set.groups is not None:
        splits = shuffled_folds(training_set, int(cv), held_out_units(training_set, groups))
    elif counts is not None and groups is None:
        hands = [hand for hand in counts_by_fold(training_set, int(cv)) if hand.any()]
        return Plan(len(hands), ((counts - hand, hand) for hand in hands), [])
    else:
        splits = shuffled_folds(training_set, int(cv), groups)
        if groups is not None:
            warnings.append(f"{copies}, so each row shares a fold with its copies.")
    rounds = ((weights * train, weights * test) for train, test in splits)
    return Plan(len(splits), rounds, warnings, distinct_share)


def _check_weights(weights: Floats, weights_are: str | None) -> None:
    counts, relative = (
        advice(f"weights_are={kind!r}", f"--weights-are {kind}") for kind in ("counts", "relative")
    )
    if weights_are == "auto" and are_whole(weights) and (mean := weights[weights > 0].mean()) > MAX_COUNTED:
        raise GainwoodError(
            f"the weights are whole numbers that average {mean:,.1f}: give {counts} if a row"
            " stands for that many"
            f" cases, or {relative} if it is one case, as in a survey"
        )


def single_test(training_set: TrainingSet, test: HeldOut, weights_are: str | None) -> Plan:
    weights = weights_of(test.target, test.weights)
    warnings = list(_overlap_warnings(training_set, test, weights, weights_are))
    return Plan(1, iter([(training_set.row_weights, weights)]), warnings)


def _overlap_warnings(
    training_set: TrainingSet, test: HeldOut, weights: Floats, weights_are: str | None
) -> Iterator[str]:
    """By chance, a new row equals some training row about as often as a training row equals another."""
    used, n_inputs = training_set.row_weights > 0, len(training_set.schema.inputs.columns)
    trained = row_keys([*training_set.presort.values.T[:n_inputs], training_set.targets])[used]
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

"""Folds for cross-validation."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.data import Table, Target
from gainwood.data.cells import Cells
from gainwood.engine.columns.presort import Presort
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError
from gainwood.learners import params
from gainwood.learners.copies import Rows, copy_groups
from gainwood.learners.costs import class_factors
from gainwood.learners.projection import project
from gainwood.learners.training_set import TrainingSet
from gainwood.learners.weights import are_whole
from gainwood.model.tree import Floats

Mask = NDArray[np.bool_]

MOST_DRAWN = 1e9  # NumPy's limit for drawing without replacement


def folds(cv: Any, training_set: TrainingSet, groups: Rows | None = None) -> list[tuple[Mask, Mask]]:
    """Return masks of training and test rows. `cv` is a number, a splitter, or pairs of row positions."""
    used = training_set.row_weights > 0
    params.CV.check(cv)
    if is_number_of_folds(cv):
        return dealt_rows(training_set, int(cv), copy_groups(training_set))
    given = training_set.presort.values, training_set.targets, *([] if groups is None else [groups])
    try:
        pairs = list(cv.split(*given) if hasattr(cv, "split") else cv)
    except ValueError as error:
        raise GainwoodError(f"{params.CV}: {error}") from None
    masks = [_masks(pair, used) for pair in pairs]
    if not masks or not all(train.any() for train, _ in masks) or not any(test.any() for _, test in masks):
        raise GainwoodError(f"{params.CV} must give training rows in every split, and some test rows")
    return masks


def is_number_of_folds(cv: Any) -> bool:
    return isinstance(cv, Integral) and int(cv) >= 2


def fold_sample(training_set: TrainingSet, train: Mask, class_weight: object) -> TrainingSet | None:
    """Return the set with only the training rows, and its classes balanced by those alone.

    Return None if only the learner can tell: with sample weights, some balance the rows and some the weight.
    """
    weights = training_set.row_weights * train
    if not weights.any():
        raise GainwoodError("there are too few rows to cross-validate: a fold has none to learn from")
    if not isinstance(class_weight, str):  # a word asks for balance; factors are the same in any fold
        return replace(training_set, row_weights=weights)
    if (weights[weights > 0] != weights.max()).any():
        return None
    factors = class_factors("balanced", training_set.target.levels, training_set.targets, np.sign(weights))
    return replace(training_set, row_weights=weights, class_weights=factors)


def with_own_components(
    training_set: TrainingSet, train: Mask, projection: str | None, pool: WorkerPool
) -> TrainingSet:
    """Return the set with components that have seen only the training rows' classes. PCA's see none."""
    if projection != "lda":
        return training_set
    weights = training_set.weighted_by(training_set.class_weights) * train
    table = project(
        Table(training_set.schema, training_set.presort.values),
        Target(training_set.target, training_set.targets),
        weights,
        projection,
    )
    coded = np.array([column.has_levels for column in table.schema.columns])
    return replace(training_set, schema=table.schema, presort=Presort(table.values, coded, pool))


def dealt_rows(training_set: TrainingSet, n_folds: int, groups: Rows | None) -> list[tuple[Mask, Mask]]:
    """Shuffle the rows, always alike, and deal them out class by class so that each fold has its share.

    A row goes where the row that `groups` names for it does.
    """
    used = training_set.row_weights > 0
    rows = np.random.default_rng(0).permutation(
        np.flatnonzero(used) if groups is None else np.unique(groups[used])
    )
    if training_set.n_classes:
        rows = rows[np.argsort(training_set.targets[rows], kind="stable")]
    fold_of = np.full(len(used), -1)
    fold_of[rows] = np.arange(len(rows)) % n_folds
    if groups is not None:
        fold_of = fold_of[groups]
    return [(used & (fold_of != fold), fold_of == fold) for fold in range(min(n_folds, len(rows)))]


def group_codes(groups: Cells) -> Rows:
    """Number the groups in the order of their labels, as a splitter would. A gap is a group of one."""
    values, codes = groups.distinct()
    return np.where(codes < 0, len(values) + np.arange(len(codes)), codes)


def first_of_each_group(codes: Rows, copies: Rows | None, used: Mask) -> Rows:
    """Return for each row the first used row of its group. Copies join their groups."""
    from scipy.sparse import coo_array  # only an evaluation should wait for SciPy
    from scipy.sparse.csgraph import connected_components

    rows, keys = np.arange(len(used)), len(used) + codes
    links = np.append(rows, rows), np.append(keys, rows if copies is None else copies)
    size = int(keys.max()) + 1
    parts = connected_components(coo_array((np.ones(len(links[0])), links), (size, size)), directed=False)[1][
        rows
    ]
    firsts = np.zeros(size, np.intp)
    firsts[parts[used][::-1]] = rows[used][::-1]
    return np.asarray(firsts[parts])


def later_rows(times: Cells, n_periods: int) -> list[tuple[Rows, Rows]]:
    """Cut the later half of the rows into periods, each tested by the rows before it. Equal times stay
    together."""
    name, moments = times.column.name, times.floats()
    if times.column.kind == "category":
        raise GainwoodError(
            f"column {name!r} holds text with no order, so it cannot tell which rows are later"
        )
    if n_gaps := np.isnan(moments).sum():
        raise GainwoodError(
            f"column {name!r} has no value in {n_gaps:,} of the rows, so they cannot be put in order"
        )
    starts = np.quantile(moments, np.linspace(0.5, 1, n_periods + 1)[:-1], method="higher")
    if moments.min() == moments.max():
        raise GainwoodError(f"column {name!r} has one value, so no row is later than another")
    starts = np.unique(np.maximum(starts, moments[moments > moments.min()].min()))
    periods = starts.searchsorted(moments, "right")
    return [(np.flatnonzero(periods < k), np.flatnonzero(periods == k)) for k in range(1, len(starts) + 1)]


def dealt_counts(training_set: TrainingSet, n_folds: int) -> list[Floats]:
    """Return how many of each row's count each fold tests, as if the rows were written out and dealt."""
    rng, left = np.random.default_rng(0), np.ceil(training_set.row_weights)
    pieces = np.maximum(left, 1)  # a count of 2.4 goes in three equal pieces
    classes = training_set.targets if training_set.n_classes else np.zeros(len(left))
    strata = [np.flatnonzero(classes == label) for label in np.unique(classes)]
    hands = []
    for n_left in range(int(min(n_folds, left.sum())), 0, -1):
        hand, reached = np.zeros(len(left)), 0
        for rows in strata:
            total = int(left[rows].sum())
            size = (reached + total) // n_left - reached // n_left  # small classes take turns
            reached += total
            if total < MOST_DRAWN:
                hand[rows] = rng.multivariate_hypergeometric(left[rows].astype(np.int64), size)
            else:  # chance hardly moves such counts
                hand[rows] = np.rint(left[rows] / n_left)
        left -= hand
        hands.append(
            hand if are_whole(training_set.row_weights) else training_set.row_weights * (hand / pieces)
        )
    return hands


def _masks(pair: Any, used: Mask) -> tuple[Mask, Mask]:
    train, test = np.zeros((2, len(used)), bool)
    try:
        train_rows, test_rows = pair
        train[train_rows] = test[test_rows] = True
    except (IndexError, TypeError, ValueError):
        raise GainwoodError(
            f"{params.CV} must give pairs of training and test positions among the {len(used):,} rows"
        ) from None
    return train & used, test & used

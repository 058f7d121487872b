"""Folds for cross-validation."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple
from warnings import catch_warnings, filterwarnings

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.data import Table, Target
from gainwood.data.cells import Cells
from gainwood.data.pairing import warn_if_misaligned
from gainwood.data.target import are_whole, target_cells
from gainwood.engine.columns.presort import Presort
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError, option
from gainwood.learners import params
from gainwood.learners.training.costs import class_factors
from gainwood.learners.training.duplicates import Rows, copy_groups
from gainwood.learners.training.projection import project
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.roles import Roles

Mask = NDArray[np.bool_]

MAX_DRAWN = 1e9  # NumPy's limit for drawing without replacement


class Fold(NamedTuple):
    """The weight that each row has in training, and in the test."""

    train: Floats
    test: Floats


@dataclass(frozen=True)
class FoldKeys:
    """The columns that say how rows are held out: whole groups together, or later rows by earlier ones."""

    groups: Cells | None = None
    times: Cells | None = None

    @staticmethod
    def of(X: Any, groups: Any, time: Any) -> "FoldKeys":
        """As a user gives them, with a value for each row of `X`."""
        warn_if_misaligned(X, groups=groups, time=time)
        return FoldKeys(_key_cells(groups, "groups"), _key_cells(time, "time"))

    def roles(self) -> Roles:
        return Roles(
            group=None if self.groups is None else self.groups.column.name,
            time=None if self.times is None else self.times.column.name,
        )

    def added_to(self, training_set: TrainingSet) -> TrainingSet:
        if self.groups is not None and self.times is not None:
            raise GainwoodError(f"{option('groups', flag='--group')} cannot be used with {option('time')}")
        n_rows = len(training_set.targets)
        for name, cells in (("groups", self.groups), ("time", self.times)):
            if cells is not None and len(cells) != n_rows:
                raise GainwoodError(f"{name} has {len(cells):,} values for {n_rows:,} rows")
        if self.groups is not None:
            return replace(training_set, groups=_group_codes(self.groups))
        if self.times is not None:
            return replace(training_set, times=_moments(self.times))
        return training_set


NO_KEYS = FoldKeys()


def _key_cells(values: Any, parameter: str) -> Cells | None:
    """Values with no name of their own get the parameter's."""
    if values is None:
        return None
    if np.isscalar(values):
        raise GainwoodError(f"{parameter} needs a value for each row, such as a column of X, not {values!r}")
    return target_cells(values, parameter)


def folds(cv: Any, training_set: TrainingSet) -> list[tuple[Mask, Mask]]:
    """Return masks of training and test rows. `cv` is a number, a splitter, or pairs of row positions."""
    params.CV.check(cv)
    if is_number_of_folds(cv):
        return own_folds(training_set, int(cv), held_out_units(training_set, copy_groups(training_set)))
    if training_set.times is not None:
        raise GainwoodError(f"{option('time')} makes the splits, so {params.CV} must be a number of them")
    groups = training_set.groups
    try:
        pairs = list(_user_splits(cv, training_set))
    except ValueError as error:
        raise GainwoodError(f"{params.CV}: {error}") from None
    masks = [_masks(pair, training_set.row_weights > 0) for pair in pairs]
    if not masks or not all(train.any() for train, _ in masks) or not any(test.any() for _, test in masks):
        raise GainwoodError(f"{params.CV} must give training rows in every split, and some test rows")
    if groups is not None and any(np.isin(groups[test], groups[train]).any() for train, test in masks):
        raise GainwoodError(
            "these splits separate the rows of a group: give a number of folds, or a group splitter"
        )
    return masks


def _user_splits(cv: Any, training_set: TrainingSet) -> Iterable[Any]:
    if not hasattr(cv, "split"):
        return list(cv)
    if training_set.groups is None:
        return list(cv.split(training_set.presort.values, training_set.targets))
    with catch_warnings():
        filterwarnings("ignore", "The groups parameter is ignored")  # its splits are checked instead
        return list(cv.split(training_set.presort.values, training_set.targets, training_set.groups))


def own_folds(training_set: TrainingSet, n_folds: int, units: Rows | None) -> list[tuple[Mask, Mask]]:
    """Periods, if the rows have different times. Otherwise the `units`, or the rows, are dealt out."""
    used = training_set.row_weights > 0
    if training_set.times is not None and np.ptp(training_set.times[used]) > 0:
        return _later_rows(training_set.times, used, n_folds)
    return shuffled_folds(training_set, n_folds, units)


def held_out_units(training_set: TrainingSet, copies: Rows | None) -> Rows | None:
    """Return for each row the first of those that must share its fold: its group, and their copies."""
    used = training_set.row_weights > 0
    if training_set.groups is None:
        return copies
    units = _first_of_each_group(training_set.groups, copies, used)
    if np.ptp(units[used]) == 0:  # as in a fold of two groups; nothing then tells these rows apart
        return copies
    return units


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


def shuffled_folds(training_set: TrainingSet, n_folds: int, groups: Rows | None) -> list[tuple[Mask, Mask]]:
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


def _group_codes(groups: Cells) -> Rows:
    """Number the groups in the order of their labels, as a splitter would. A gap is a group of one."""
    values, codes = groups.distinct()
    if len(values) == 1 and (codes >= 0).all():
        raise GainwoodError("all the rows are of one group, so none can be held out")
    return np.where(codes < 0, len(values) + np.arange(len(codes)), codes)


def _first_of_each_group(codes: Rows, copies: Rows | None, used: Mask) -> Rows:
    """Return for each row the first used row of its group. Copies join their groups."""
    from scipy.sparse import coo_array  # only groups should wait for SciPy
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


def _moments(times: Cells) -> Floats:
    name = times.column.name
    if times.column.kind == "category":
        raise GainwoodError(
            f"column {name!r} holds text with no order, so it cannot tell which rows are later"
        )
    moments = times.floats()
    if n_missing := np.isnan(moments).sum():
        raise GainwoodError(
            f"column {name!r} has no value in {n_missing:,} of the rows, so they cannot be put in order"
        )
    if moments.min() == moments.max():
        raise GainwoodError(f"column {name!r} has one value, so no row is later than another")
    return moments


def _later_rows(times: Floats, used: Mask, n_periods: int) -> list[tuple[Mask, Mask]]:
    """Cut the later half of the rows into periods, each tested by the rows before it.

    Equal times stay together.
    """
    moments = times[used]
    starts = np.quantile(moments, np.linspace(0.5, 1, n_periods + 1)[:-1], method="higher")
    starts = np.unique(np.maximum(starts, moments[moments > moments.min()].min()))
    periods = starts.searchsorted(times, "right")
    return [(used & (periods < k), used & (periods == k)) for k in range(1, len(starts) + 1)]


def counts_by_fold(training_set: TrainingSet, n_folds: int) -> list[Floats]:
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
            if total < MAX_DRAWN:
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

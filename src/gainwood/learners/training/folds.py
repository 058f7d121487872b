"""Folds: which rows are held out together, what each fold learns from, and the loop over them.

CART's pruning, the automatic tree's choice of size and `evaluate` all go the same way:

    folds = HoldOut(training_set, weights_are).folds(cv)
    for_each_fold(folds, work, pool)    # where work(fold, pool) learns from fold.training_set(...)

A resample is a `Fold` too: draw the `units`, and multiply each row's weight by its unit's draws.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple, TypeVar
from warnings import catch_warnings, filterwarnings

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.data import Table, Target
from gainwood.data.cells import Cells
from gainwood.data.pairing import warn_if_misaligned
from gainwood.data.target import are_whole, target_cells
from gainwood.engine.columns.presort import Presort
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError, option
from gainwood.learners import params
from gainwood.learners.training.duplicates import Rows, copy_groups
from gainwood.learners.training.projection import project
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.roles import Roles

Mask = NDArray[np.bool_]
Outcome = TypeVar("Outcome")

MAX_DRAWN = 1e9  # NumPy's limit for drawing without replacement


class Fold(NamedTuple):
    """The weight that each row has in training, and in the test."""

    train: Floats
    test: Floats

    def training_set(self, whole: TrainingSet, projection: str | None, pool: WorkerPool) -> TrainingSet:
        """Return the set with this fold's training weights, and a `projection` fitted on those rows alone."""
        weights = np.where(whole.row_weights > 0, self.train, 0.0)
        if not weights.any():
            raise GainwoodError("there are too few rows to cross-validate: a fold has none to learn from")
        part = replace(whole, row_weights=weights, trace=None)
        if projection is None:
            return part
        table = project(
            Table(part.schema, part.presort.values),
            Target(part.target, part.targets),
            part.weighted_by(part.class_weights),
            projection,
        )
        coded = np.array([column.has_levels for column in table.schema.columns])
        return replace(part, schema=table.schema, presort=Presort(table.values, coded, pool))


def for_each_fold(
    folds: Sequence[Fold],
    work: Callable[[Fold, WorkerPool], Outcome],
    pool: WorkerPool,
    side_by_side: bool = False,
) -> list[Outcome]:
    """Return what `work` makes of each fold. Each has the whole pool in turn, or one thread side by side."""
    n_folds = len(folds)
    outcomes: dict[int, Outcome] = {}

    def work_on_one_thread(member: int, number: int) -> None:
        outcomes[number] = work(folds[number], pool.for_turn(member, len(outcomes), n_folds))

    if side_by_side and n_folds > 1:
        pool.share(range(n_folds), work_on_one_thread)
    else:
        for number, fold in enumerate(folds):
            with pool.stage(number / n_folds, (number + 1) / n_folds):
                outcomes[number] = work(fold, pool)
    return [outcomes[number] for number in range(n_folds)]


class HoldOut:
    """Decides which rows are held out together, so that no test row was in effect learned from.

    Times are held out by periods. Otherwise a group stays whole, and so do the copies of a row. A row that
    stands for a count of cases is spread over the folds, if nothing of that kind ties them together.
    """

    def __init__(self, training_set: TrainingSet, weights_are: str | None = None) -> None:
        self._set = training_set
        self._weights = training_set.row_weights
        self._used = training_set.row_weights > 0
        self.has_counts = weights_are == "counts" and bool(self._weights.max() > 1)

    @cached_property
    def copies(self) -> Rows | None:
        """For each row the first of its copies; None if chance explains the rows that are equal."""
        return copy_groups(self._set, self._weights if self.has_counts else None)

    @cached_property
    def units(self) -> Rows:
        """For each row the first of those that must share its fold: its group, and their copies."""
        if self._set.groups is not None:
            units = _first_of_each_group(self._set.groups, self.copies, self._used)
            if np.ptp(units[self._used]) > 0:  # a fold of two groups has one, which parts no rows
                return units
        return np.arange(len(self._weights)) if self.copies is None else self.copies

    def spreads_counts(self, cv: Any) -> bool:
        """Whether the folds share out each row's count, and so ignore the `units`."""
        return self.has_counts and is_number_of_folds(cv) and not self._set.has_keys and self.copies is None

    def folds(self, cv: Any) -> Sequence[Fold]:
        """`cv` is a number, a splitter, or pairs of row positions. Each fold has some test rows."""
        params.CV.check(cv)
        if self.spreads_counts(cv):
            tests = _counts_by_fold(self._set, int(cv))
            return [Fold(self._weights - test, test) for test in tests if test.any()]
        times = self._set.times
        if not is_number_of_folds(cv):
            masks = _given_splits(cv, self._set)
        elif times is not None and np.ptp(times[self._used]) > 0:
            masks = _later_periods(times, self._used, int(cv))
        else:
            masks = self._shuffled_units(int(cv))
        return WholeRowFolds(self._weights, [(train, test) for train, test in masks if test.any()])

    def _shuffled_units(self, n_folds: int) -> list[tuple[Mask, Mask]]:
        """Shuffle the units, always alike, and assign them class by class so that each fold has its share."""
        is_first = np.zeros(len(self._used), bool)
        is_first[self.units[self._used]] = True
        rows = np.random.default_rng(0).permutation(np.flatnonzero(is_first))
        if self._set.n_classes:
            rows = rows[np.argsort(self._set.targets[rows], kind="stable")]
        fold_of = np.full(len(self._used), -1)
        fold_of[rows] = np.arange(len(rows)) % n_folds
        fold_of = fold_of[self.units]
        return [
            (self._used & (fold_of != fold), self._used & (fold_of == fold))
            for fold in range(min(n_folds, len(rows)))
        ]


class WholeRowFolds(Sequence[Fold]):
    """Keeps masks, which take an eighth of the memory of weights."""

    def __init__(self, weights: Floats, masks: list[tuple[Mask, Mask]]) -> None:
        self._weights = weights
        self._masks = masks

    def __len__(self) -> int:
        return len(self._masks)

    def __getitem__(self, number: Any) -> Any:
        train, test = self._masks[number]
        return Fold(self._weights * train, self._weights * test)


def is_number_of_folds(cv: Any) -> bool:
    return isinstance(cv, Integral) and int(cv) >= 2


def separates(folds: Sequence[Fold], labels: Rows) -> bool:
    """Whether some fold tests a row whose label it has also learned from."""
    return any(np.isin(labels[fold.test > 0], labels[fold.train > 0]).any() for fold in folds)


def standard_error(by_row: Floats, shares: Floats, counts: Floats, units: Rows | None) -> float:
    """That of a mean over held-out rows, each of which has its share in it.

    The rows of one unit are one piece of evidence. Without units, a count of 2 is two.
    """
    deviations = shares * (by_row - np.einsum("i,i->", shares, by_row))
    if units is None:
        return float(np.sqrt((deviations**2 / counts).sum()))
    return float(np.sqrt((np.bincount(units, deviations) ** 2).sum()))


def _given_splits(cv: Any, training_set: TrainingSet) -> list[tuple[Mask, Mask]]:
    if training_set.times is not None:
        raise GainwoodError(f"{option('time')} makes the splits, so {params.CV} must be a number of them")
    try:
        pairs = _position_pairs(cv, training_set)
    except ValueError as error:
        raise GainwoodError(f"{params.CV}: {error}") from None
    masks = [_masks(pair, training_set.row_weights > 0) for pair in pairs]
    if not masks or not all(train.any() for train, _ in masks) or not any(test.any() for _, test in masks):
        raise GainwoodError(f"{params.CV} must give training rows in every split, and some test rows")
    groups = training_set.groups
    if groups is not None and separates(WholeRowFolds(training_set.row_weights, masks), groups):
        raise GainwoodError(
            "these splits separate the rows of a group: give a number of folds, or a group splitter"
        )
    return masks


def _position_pairs(cv: Any, training_set: TrainingSet) -> list[Any]:
    if not hasattr(cv, "split"):
        return list(cv)
    if training_set.groups is None:
        return list(cv.split(training_set.presort.values, training_set.targets))
    with catch_warnings():
        filterwarnings("ignore", "The groups parameter is ignored")  # its splits are checked instead
        return list(cv.split(training_set.presort.values, training_set.targets, training_set.groups))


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


def _later_periods(times: Floats, used: Mask, n_periods: int) -> list[tuple[Mask, Mask]]:
    """Cut the later half of the rows into periods, each tested by the rows before it.

    Equal times stay together.
    """
    moments = times[used]
    starts = np.quantile(moments, np.linspace(0.5, 1, n_periods + 1)[:-1], method="higher")
    starts = np.unique(np.maximum(starts, moments[moments > moments.min()].min()))
    periods = starts.searchsorted(times, "right")
    return [(used & (periods < k), used & (periods == k)) for k in range(1, len(starts) + 1)]


def _counts_by_fold(training_set: TrainingSet, n_folds: int) -> list[Floats]:
    """Return how much of each row's count each fold tests, as if the rows were written out and shuffled."""
    rng = np.random.default_rng(0)
    counts = training_set.row_weights
    remaining = np.ceil(counts)
    n_pieces = np.maximum(remaining, 1)  # a count of 2.4 goes in three equal pieces
    classes = training_set.targets if training_set.n_classes else np.zeros(len(counts))
    strata = [np.flatnonzero(classes == label) for label in np.unique(classes)]
    tests = []
    for n_folds_left in range(int(min(n_folds, remaining.sum())), 0, -1):
        drawn = np.zeros(len(counts))
        n_before = 0
        for rows in strata:
            total = int(remaining[rows].sum())
            size = (n_before + total) // n_folds_left - n_before // n_folds_left  # small classes take turns
            n_before += total
            if total < MAX_DRAWN:
                drawn[rows] = rng.multivariate_hypergeometric(remaining[rows].astype(np.int64), size)
            else:  # chance hardly moves such counts
                drawn[rows] = np.rint(remaining[rows] / n_folds_left)
        remaining -= drawn
        tests.append(drawn if are_whole(counts) else counts * (drawn / n_pieces))
    return tests


def _first_of_each_group(codes: Rows, copies: Rows | None, used: Mask) -> Rows:
    """Return for each row the first used row of its group. Copies join their groups."""
    from scipy.sparse import coo_array  # only groups should wait for SciPy
    from scipy.sparse.csgraph import connected_components

    # A graph of the rows and then the groups, which links each row to its group and to its first copy.
    rows = np.arange(len(used))
    group_nodes = len(used) + codes
    n_nodes = int(group_nodes.max()) + 1
    links = (np.append(rows, rows), np.append(group_nodes, rows if copies is None else copies))
    graph = coo_array((np.ones(2 * len(rows)), links), (n_nodes, n_nodes))
    components = connected_components(graph, directed=False)[1][rows]
    first_rows = np.zeros(n_nodes, np.intp)
    first_rows[components[used][::-1]] = rows[used][::-1]
    return np.asarray(first_rows[components])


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
            return replace(training_set, groups=_groups_to_hold_out(self.groups))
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


def group_codes(groups: Cells) -> Rows:
    """Number the groups in the order of their labels, as a splitter would. An unlabelled row is a group."""
    values, codes = groups.distinct()
    return np.where(codes < 0, len(values) + np.arange(len(codes)), codes)


def _groups_to_hold_out(groups: Cells) -> Rows:
    codes = group_codes(groups)
    if not np.ptp(codes):
        raise GainwoodError("all the rows are of one group, so none can be held out")
    return codes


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

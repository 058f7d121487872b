"""Finds rows that are copies of each other, as after oversampling or a join, and not equal by chance.

Where rows are equal by chance, others miss being equal by a single column, and those near misses tell how
many equal rows to expect. That holds however the columns depend on each other.
"""

from collections.abc import Iterable
from functools import reduce
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.learners.training.training_set import TrainingSet

Keys = NDArray[np.uint64]
Rows = NDArray[np.intp]

BEYOND_CHANCE = 10  # times as many repeated rows as the near misses lead one to expect
MIN_REPEATED = 5
# A row that is more frequent than both of these is a usual case, as all zeros is.
COMMON_SHARE = 0.05
COMMON_SIZE = 10
MIXER = np.uint64(0x9E3779B97F4A7C15)


def copy_groups(training_set: TrainingSet, counts: Floats | None = None) -> Rows | None:
    """Return for each row the first of its copies, or None if chance explains the rows that are equal.

    Only rows with weight take part. With `counts`, each stands for that many equal rows.
    """
    if counts is None and not (training_set.presort.has_ties | training_set.presort.has_missing).all():
        return None  # some column differs in every row
    rows = np.flatnonzero(training_set.row_weights)
    columns = [
        *training_set.presort.values.T[: len(training_set.schema.inputs.columns)],
        training_set.targets,
    ]
    if training_set.exposures is not None:
        columns.insert(-1, training_set.exposures)
    keys = row_keys(column[rows] for column in columns)
    _, first_rows, key_of_row = np.unique(keys, return_index=True, return_inverse=True)
    sizes = np.bincount(key_of_row, None if counts is None else counts[rows])
    common = sizes > max(COMMON_SIZE, COMMON_SHARE * sizes.sum())
    repeated = (sizes > 1) & ~common
    if repeated.sum() < MIN_REPEATED or sizes[common].sum() > sizes.sum() / 2:  # or a few cases, tallied
        return None
    expected = _repeated_by_chance(columns, rows[first_rows])
    if repeated.sum() <= BEYOND_CHANCE * (expected + expected**0.5):  # near misses vary as any count does
        return None
    groups = np.arange(len(training_set.targets))
    groups[rows] = np.where(repeated[key_of_row], rows[first_rows][key_of_row], rows)
    return groups


def row_keys(columns: Iterable[Floats]) -> Keys:
    """Return a 64-bit hash of each row: the sum of its cells' hashes. Missing values are all equal."""
    return reduce(np.add, starmap(_cell_keys, enumerate(columns)))


def _cell_keys(place: int, column: Floats) -> Keys:
    keys = np.where(np.isnan(column), np.nan, column + 0.0).view(np.uint64)  # one NaN, and one zero
    for _ in range(3):
        keys = ((keys ^ keys >> np.uint64(32)) + np.uint64(place + 1)) * MIXER
    return keys


def _repeated_by_chance(columns: list[Floats], distinct: Rows) -> float:
    """Two rows that only one column parts could as well have agreed in it, at the odds of any two rows.

    Columns that repeat each other, as indicators do, hide such pairs. So the rows are also told apart a
    column at a time, finest first and the target last, passing over the columns that part no more of them.
    """
    chances = [_chance_of_agreeing(column[distinct]) for column in columns]
    whole = row_keys(column[distinct] for column in columns)
    so_far = np.zeros(len(distinct), np.uint64)
    n_pairs = _equal_pairs(so_far)
    by_one = 0.0
    in_turn = 0.0
    for place in [*np.argsort(chances[:-1], kind="stable").tolist(), len(columns) - 1]:
        if (chance := chances[place]) == 1:
            continue
        cells = _cell_keys(place, columns[place][distinct])
        odds = min(chance / (1 - chance), 2)  # a pair speaks for no more than its own two rows
        by_one += odds * _equal_pairs(whole - cells)
        so_far += cells
        if n_parted := n_pairs - _equal_pairs(so_far):
            in_turn = max(in_turn * chance, odds * n_parted)
            n_pairs = n_pairs - n_parted
    return max(by_one, in_turn)


def _chance_of_agreeing(values: Floats) -> float:
    """The share of pairs that agree. Values on a grid agree at least as often as they are neighbours."""
    steps = np.diff(np.sort(values[np.isfinite(values)]) / 2)  # halved, so that none overflows
    steps = steps[steps > 0]
    n_neighbours = np.count_nonzero(0.99 * steps <= steps.min(initial=np.inf)) - 1
    return max(int(n_neighbours), _equal_pairs(values)) / (len(values) * (len(values) - 1) // 2)


def _equal_pairs(values: Floats | Keys) -> int:
    counts = np.unique(values, return_counts=True)[1]
    return int((counts * (counts - 1)).sum() // 2)

"""The rows as the automatic tree's tests and size are chosen on. Its leaves then count the true rows."""

from dataclasses import replace

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.identifiers import FEW_LEVELS, MIN_ROWS_A_LEVEL
from gainwood.engine.columns.presort import Presort
from gainwood.engine.pool import WorkerPool
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.text.numbers import counted

TAIL = 0.02  # of the rows, at each end, that are not counted in the target's usual range


def for_choosing_tests(training_set: TrainingSet, pool: WorkerPool) -> TrainingSet:
    targets = _clipped_targets(training_set)
    return replace(training_set, targets=targets, presort=_without_rare_levels(training_set, pool))


def far_values_warning(training_set: TrainingSet) -> str:
    """Name the rows whose targets are clipped; empty if there are none."""
    targets = training_set.targets
    distances = np.abs(targets - _clipped_targets(training_set))
    n_far = int(np.count_nonzero(distances))
    if not n_far:
        return ""
    row = int(distances.argmax())
    far = (
        f"{training_set.target.name!r} is {targets[row]:.10g} in row {row + 1:,}, far beyond its usual range"
    )
    if n_far > 1:
        far += f", as it is in {counted(n_far - 1, 'other row', 'other rows')}"
    return (
        f"{far}; the tests were chosen with such values clipped, but the leaves' means and the held-out"
        " figures count them in full, so correct or drop any that is a mistake"
    )


def _clipped_targets(training_set: TrainingSet) -> Floats:
    """Clip the numbers that lie a whole usual range beyond it, if they hold most of the squared error."""
    targets = training_set.targets
    if training_set.n_classes or training_set.events is not None:
        return targets
    used = training_set.row_weights > 0
    ordered = np.sort(targets[used])
    # Where most targets are 0, as claims are, the tails are those of the others.
    n_tail = 1 + int(TAIL * np.count_nonzero(ordered != ordered[len(ordered) // 2]))
    if len(ordered) < 10 * n_tail:
        return targets
    low = ordered[n_tail]
    high = ordered[-1 - n_tail]
    if low == high:
        return targets
    clipped = np.where(used, targets.clip(low - (high - low), high + (high - low)), targets)
    weights = training_set.row_weights
    if _variance(clipped, weights) > 0.5 * _variance(targets, weights):
        return targets
    return clipped


def _variance(numbers: Floats, weights: Floats) -> float:
    return float(np.average((numbers - np.average(numbers, weights=weights)) ** 2, weights=weights))


def _without_rare_levels(training_set: TrainingSet, pool: WorkerPool) -> Presort:
    """Many levels of a few rows each are names, such as tickets. As missing values, no test lists them."""
    presort = training_set.presort
    values = None
    for feature, column in enumerate(training_set.schema.columns):
        if column.kind != "category" or len(column.levels) <= FEW_LEVELS:
            continue
        cells = presort.column(feature)
        known = np.flatnonzero(~np.isnan(cells))
        levels = cells[known].astype(np.intp)
        rows = np.bincount(levels, np.ceil(training_set.row_weights[known]), len(column.levels))
        is_rare = rows < MIN_ROWS_A_LEVEL
        if np.count_nonzero(rows[is_rare]) > FEW_LEVELS:
            if values is None:
                values = presort.values.copy(order="F")
            values[known[is_rare[levels]], feature] = np.nan
    return presort if values is None else Presort(values, presort.coded, pool)

"""Folds for cross-validation."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.errors import GainwoodError
from gainwood.learners.costs import class_factors
from gainwood.learners.sample import Sample

Mask = NDArray[np.bool_]


def folds(cv: Any, sample: Sample) -> list[tuple[Mask, Mask]]:
    """Return masks of training and test rows. `cv` is a number, a splitter, or pairs of row positions."""
    used = sample.row_weights > 0
    if isinstance(cv, Integral) and int(cv) >= 2:
        return _dealt(sample, used, int(cv))
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise GainwoodError(
            f"cv must be a number of folds, at least 2, a splitter or a list of splits, not {cv!r}"
        )
    pairs = cv.split(sample.presort.values, sample.targets) if hasattr(cv, "split") else cv
    masks = [_masks(pair, used) for pair in pairs]
    if not masks or not all(train.any() for train, _ in masks) or not any(test.any() for _, test in masks):
        raise GainwoodError("cv must give training rows in every split, and some test rows")
    return masks


def fold_sample(sample: Sample, train: Mask, class_weight: object) -> Sample | None:
    """Return the sample with only the training rows, and its classes balanced by those alone.

    Return None if only the learner can tell: with sample weights, some balance the rows and some the weight.
    """
    weights = sample.row_weights * train
    if not weights.any():
        raise GainwoodError("there are too few rows to cross-validate: a fold has none to learn from")
    if not isinstance(class_weight, str):  # a word asks for balance; factors are the same in any fold
        return replace(sample, row_weights=weights)
    if (weights[weights > 0] != weights.max()).any():
        return None
    factors = class_factors("balanced", sample.target.levels, sample.targets, np.sign(weights))
    return replace(sample, row_weights=weights, class_weights=factors)


def _dealt(sample: Sample, used: Mask, n_folds: int) -> list[tuple[Mask, Mask]]:
    """Shuffle the rows, always alike, and deal them out class by class so that each fold has its share."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(used))
    if sample.n_classes:
        rows = rows[np.argsort(sample.targets[rows], kind="stable")]
    fold_of = np.full(len(used), -1)
    fold_of[rows] = np.arange(len(rows)) % n_folds
    return [(used & (fold_of != fold), fold_of == fold) for fold in range(min(n_folds, len(rows)))]


def _masks(pair: Any, used: Mask) -> tuple[Mask, Mask]:
    train, test = np.zeros((2, len(used)), bool)
    try:
        train_rows, test_rows = pair
        train[train_rows] = test[test_rows] = True
    except (IndexError, TypeError, ValueError):
        raise GainwoodError(
            f"cv must give pairs of training and test positions among the {len(used):,} rows"
        ) from None
    return train & used, test & used

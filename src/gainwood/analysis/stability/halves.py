"""Random halves of the rows, and a learner's limits on them.

A half, drawn without replacement, differs from the whole table about as much as the table differs from its
source. So two halves differ about as two fresh tables would, as two bootstrap samples do. But a half is
quicker to learn from, leaves more rows unseen, and holds no copies that would pass for evidence in pruning.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from gainwood.analysis.stability.subject import Subject
from gainwood.learners import Learner
from gainwood.learners.training.folds import Fold, Mask, WholeRowFolds

ROW_LIMITS = ("min_samples_split", "min_samples_leaf", "min_cases")


def halves(subject: Subject, n_resamples: int, seed: int | None) -> Sequence[Fold]:
    """Each fold learns from one half and tests the other. A group or a row's copies stay together."""
    rng = np.random.default_rng(seed)
    weights = subject.rows.row_weights
    if subject.spreads_counts:
        pieces = np.ceil(weights).astype(np.int64)
        drawn = (weights / np.maximum(pieces, 1) * rng.binomial(pieces, 0.5) for _ in range(n_resamples))
        return [Fold(train, np.maximum(weights - train, 0)) for train in drawn]

    units = subject.hold_out.units
    used = weights > 0
    distinct = np.flatnonzero(np.bincount(units[used]))
    masks: list[tuple[Mask, Mask]] = []
    for _ in range(n_resamples):
        is_drawn = np.zeros(len(units), bool)
        is_drawn[rng.choice(distinct, len(distinct) // 2, replace=False, shuffle=False)] = True
        is_drawn = is_drawn[units]
        masks.append((is_drawn, ~is_drawn))
    return WholeRowFolds(weights, masks)


def for_a_half(learner: Learner) -> Learner:
    """A user's limit in rows is halved too, so that the trees stay as fine. None goes under its default."""
    limits: dict[str, Any] = {}
    for name, param in learner.parameters().items():
        limit = getattr(learner, name)
        if name in ROW_LIMITS and isinstance(limit, Integral):
            limits[name] = max(math.ceil(int(limit) / 2), min(int(limit), param.default or 1))
    return replace(learner, **limits)

"""Weights as the counts of rows that ID3, C4.5, C5.0 and conditional inference trees take them for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.target import are_whole
from gainwood.learners import params
from gainwood.learners.base import Learner
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.model import Model

MAX_COUNTED = 5  # whole weights that average more may as well be a survey's
MEAN_TOLERANCE = 1e-9  # a mean this near 1 is 1, but for rounding


def as_counts(training_set: TrainingSet, weights_are: str = "auto") -> TrainingSet:
    """Only whole numbers can be counts. Other weights are scaled to mean 1, and class weights likewise."""
    rows = training_set.row_weights
    factors = training_set.class_weights
    rows_count = weights_are == "auto" and are_whole(rows)
    if weights_are == "counts" or (rows_count and are_whole(factors)):
        return training_set
    if not rows_count:
        rows = _scaled(rows, np.sign(rows))
    totals = training_set.class_totals(rows) if training_set.n_classes else np.ones(1)
    return replace(training_set, row_weights=rows, class_weights=_scaled(factors, totals))


def _scaled(weights: Floats, counts: Floats) -> Floats:
    """The weights over their mean. Those that average 1 keep their last bit, and equal ones become 1."""
    shares = weights / weights.max()
    mean = np.average(shares, weights=counts)
    return weights if abs(mean * weights.max() - 1) < MEAN_TOLERANCE else np.asarray(shares / mean)


@dataclass(frozen=True, kw_only=True)
class CountingLearner(Learner):
    """A learner whose limits and estimates of error are in rows."""

    weights_are: str = params.WEIGHTS_ARE.field

    def fit_warnings(self, training_set: TrainingSet, model: Model | None = None) -> Iterator[str]:
        yield from super().fit_warnings(training_set, model)
        total = training_set.row_weights.sum()
        if (
            self.weights_are == "auto"
            and total > MAX_COUNTED * training_set.n_rows
            and are_whole(training_set.row_weights)
        ):
            relative, counts = map(params.WEIGHTS_ARE.given, ("relative", "counts"))
            yield (
                f"whole weights count as rows, so these {training_set.n_rows:,} rows"
                f" are taken for {total:,.0f};"
                f" give {relative} if they are survey weights, or {counts} if they are counts"
            )


@dataclass(frozen=True, kw_only=True)
class CaseLearner(CountingLearner):
    """C4.5 and C5.0, which ask for some cases in each branch."""

    min_cases: float = params.MIN_CASES.field

    def fit_warnings(self, training_set: TrainingSet, model: Model | None = None) -> Iterator[str]:
        yield from super().fit_warnings(training_set, model)
        if self.min_cases < 1 and self.weights_are != "counts":
            rows = max(1, round(self.min_cases * training_set.n_rows))
            yield (
                f"{params.MIN_CASES} is a count of rows, not a share, so {self.min_cases:g}"
                f" limits almost nothing; for that share of these rows, give {rows}"
            )

    def size_limits(self, training_set: TrainingSet) -> tuple[TrainingSet, dict[str, float], list[str]]:
        return as_counts(training_set, self.weights_are), {"min_leaf_weight": self.min_cases}, ["min_cases"]

"""Counts and survival times as the engine takes them: a rate for each row, weighted by its exposure."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.data.events import EventCounts, SurvivalTimes
from gainwood.errors import GainwoodError
from gainwood.model.survival import TimeScale
from gainwood.model.targets.event_measures import concordance, deviance_explained


class Events(NamedTuple):
    target: EventCounts | SurvivalTimes  # as it was given
    counts: Floats
    exposures: Floats  # all above 0
    time_scale: TimeScale | None  # which made the exposures of survival times

    @staticmethod
    def of(target: EventCounts | SurvivalTimes, weights: Floats) -> "Events":
        """The rows with weight set the scale of survival times, whatever their weights."""
        used = weights > 0
        counts = target.events if isinstance(target, SurvivalTimes) else np.nan_to_num(target.values)
        if not counts[used].any():
            if isinstance(target, SurvivalTimes):
                raise GainwoodError(f"there are no events to learn from: {target.event_name!r} marks none")
            raise GainwoodError(f"there are no events to learn from: {target.column.name!r} is always 0")
        if isinstance(target, EventCounts):
            return Events(target, counts, target.exposures, None)
        scale = TimeScale.of(target.values[used], counts[used])
        return Events(target, counts, scale.exposures(target.values), scale)

    @property
    def rates(self) -> Floats:
        return self.counts / self.exposures

    def score(self, rows: NDArray[np.bool_], predicted: Floats, weights: Floats) -> float:
        """The deviance explained, or the concordance, of these rows; NaN if they cannot give it."""
        if self.time_scale is None:
            explained = deviance_explained(self.counts[rows], self.exposures[rows], predicted, weights)
            return np.nan if explained is None else explained
        ranked = concordance(self.target.values[rows], self.counts[rows], predicted, weights)
        return np.nan if ranked is None else ranked.figure

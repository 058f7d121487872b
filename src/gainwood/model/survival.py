"""The scale on which survival times become exposures, and Kaplan-Meier curves."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.errors import GainwoodError
from gainwood.model.findings import LifeTableRecord, TimeScaleRecord
from gainwood.model.tree import Tree

MAX_INTERVALS = 1000
HALF = 0.5 + 1e-9  # a product of fractions that should be a half may round to just over it


class TimeScale(NamedTuple):
    """The cumulative hazard of some rows: linear between the `times`, which start at 0.

    On this scale those rows have one event in a unit of time, so a group's rate is its relative hazard.
    """

    times: Floats
    hazards: Floats
    shortest: float  # what a time of 0 counts as, since an event needs some exposure

    @staticmethod
    def of(times: Floats, events: Floats) -> "TimeScale":
        """As rpart's method "exp" makes it. The rows need an event."""
        positive = times[times > 0]
        shortest = float(positive.min()) / 2 if len(positive) else 1.0
        times = np.where(times > 0, times, shortest)
        cuts = np.concatenate([[0.0], _interval_ends(times[events > 0])[:-1], [times.max()]])
        widths = np.diff(cuts)
        intervals = cuts.searchsorted(times) - 1
        n_beyond = len(times) - np.cumsum(np.bincount(intervals, minlength=len(widths)))
        time_inside = np.bincount(intervals, times - cuts[intervals], len(widths)) + n_beyond * widths
        hazards = np.bincount(intervals, events, len(widths)) / time_inside
        return TimeScale(cuts, np.append(0.0, np.cumsum(hazards * widths)), shortest)

    @staticmethod
    def from_record(record: TimeScaleRecord) -> "TimeScale":
        return TimeScale(np.array(record["times"]), np.array(record["hazards"]), record["shortest"])

    def record(self) -> TimeScaleRecord:
        return {"times": self.times.tolist(), "hazards": self.hazards.tolist(), "shortest": self.shortest}

    def exposures(self, times: Floats) -> Floats:
        """The events to expect by each time. Beyond the last cut, the last interval's hazard goes on."""
        times = np.where(times > 0, times, self.shortest)
        last_hazard = (self.hazards[-1] - self.hazards[-2]) / (self.times[-1] - self.times[-2])
        beyond = np.maximum(times - self.times[-1], 0)
        return np.asarray(np.interp(times, self.times, self.hazards) + last_hazard * beyond)


def _interval_ends(event_times: Floats) -> Floats:
    """The distinct times, without those that differ only by rounding; of very many, their quantiles."""
    ends = np.unique(event_times)
    noise = np.finfo(float).eps * (ends[3 * len(ends) // 4] - ends[len(ends) // 4])
    is_kept = np.ones(len(ends), bool)
    last_kept = ends[0]
    for place in (np.flatnonzero(np.diff(ends) <= noise) + 1).tolist():
        if is_kept[place - 1]:
            last_kept = ends[place - 1]
        is_kept[place] = ends[place] - last_kept > noise
    ends = ends[is_kept]
    if len(ends) <= MAX_INTERVALS:
        return ends
    # numpy.quantile rounds otherwise, which would move events across the cuts that rpart makes.
    places = 1 + (len(ends) - 1) * (np.arange(MAX_INTERVALS + 1) / MAX_INTERVALS)
    below = np.floor(places).astype(np.intp)
    fractions = places - below
    return np.unique((1 - fractions) * ends[below - 1] + fractions * ends[np.minimum(below, len(ends) - 1)])


class Curve(NamedTuple):
    """A Kaplan-Meier estimate, at each time at which a row has its event or is censored."""

    times: Floats
    survival: Floats
    at_risk: Floats
    events: Floats

    @staticmethod
    def of(times: Floats, events: Floats, exits: Floats) -> "Curve":
        """`exits` is the weight that leaves at each time, and `events` the part of it that has the event."""
        distinct, places = np.unique(times, return_inverse=True)
        at_risk = np.cumsum(np.bincount(places, exits)[::-1])[::-1].astype(np.float64)
        events = np.bincount(places, events).astype(np.float64)
        survival = np.cumprod(np.maximum(1 - events / at_risk, 0), dtype=np.float64)
        return Curve(distinct, survival, at_risk, events)

    def at(self, times: Floats) -> Floats:
        """Events at a time that is asked count. After the last row, the curve stays flat."""
        return np.append(1.0, self.survival)[self.times.searchsorted(times, "right")]

    def at_risk_at(self, times: Floats) -> Floats:
        return np.append(self.at_risk, 0.0)[self.times.searchsorted(times)]

    @property
    def median(self) -> float:
        """The first time by which half have had the event; NaN if the curve stays above a half."""
        reached = self.times[self.survival <= HALF]
        return float(reached[0]) if len(reached) else np.nan


@dataclass(frozen=True, eq=False)
class LifeTable:
    """The weight that leaves at each time among the rows that end at each node, sorted by node and time."""

    nodes: NDArray[np.intp]
    times: Floats
    events: Floats
    exits: Floats

    @staticmethod
    def of(nodes: NDArray[Any], times: Floats, events: Floats, weights: Floats) -> "LifeTable":
        order = np.lexsort((times, nodes))
        nodes = nodes[order].astype(np.intp)
        times = times[order]
        starts = np.flatnonzero(np.append(True, (np.diff(nodes) != 0) | (np.diff(times) != 0)))
        events = np.add.reduceat((weights * events)[order], starts)
        return LifeTable(nodes[starts], times[starts], events, np.add.reduceat(weights[order], starts))

    @staticmethod
    def from_record(record: LifeTableRecord) -> "LifeTable":
        amounts = (np.array(each, float) for each in (record["times"], record["events"], record["exits"]))
        return LifeTable(np.array(record["nodes"], np.intp), *amounts)

    def record(self) -> LifeTableRecord:
        return {
            "nodes": self.nodes.tolist(),
            "times": self.times.tolist(),
            "events": self.events.tolist(),
            "exits": self.exits.tolist(),
        }

    @cached_property
    def overall(self) -> Curve:
        return Curve.of(self.times, self.events, self.exits)

    def ending_at(self, node: int) -> Curve:
        return self._curve(slice(*self.nodes.searchsorted([node, node + 1])))

    def passing(self, tree: Tree, node: int) -> Curve:
        """The curve of the rows that end at this node or below it."""
        if not tree.children(node):
            return self.ending_at(node)
        below = [node]
        for each in below:
            below.extend(tree.children(each))
        return self._curve(np.isin(self.nodes, below))

    def _curve(self, entries: Any) -> Curve:
        return Curve.of(self.times[entries], self.events[entries], self.exits[entries])

    def round_times(self) -> Floats:
        """Three evenly spaced round times, by the last of which a tenth of the rows are still followed."""
        curve = self.overall
        step = curve.times[curve.at_risk >= 0.1 * curve.at_risk[0]][-1] / 3
        if step == 0:
            step = curve.times[-1] / 3 or 1.0
        power = 10 ** np.floor(np.log10(step))
        step = power * max(digit for digit in (1, 1.5, 2, 3, 4, 5) if digit == 1 or digit * power <= step)
        return np.array([float(f"{multiple * step:.3g}") for multiple in (1, 2, 3)])


def as_times(times: Any) -> Floats:
    """The times at which a user asks for the survival."""
    try:
        numbers = np.atleast_1d(np.asarray(times, np.float64))
    except (TypeError, ValueError):
        raise GainwoodError("times must be numbers, in the unit of the training times") from None
    if numbers.ndim != 1 or not (numbers >= 0).all():
        raise GainwoodError("times must be a list of numbers, none of them negative or missing")
    return numbers

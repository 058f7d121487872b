"""Rows in order of their probability of one class: the curves, the cut-offs and the calibration."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.model.text.conditions import Cut, decimal_steps

# The table of cut-offs has those that first reach these shares of the rows, and the cheapest.
SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0)
MAX_CUT_OFFS = 17  # with no more, it has them all
MAX_BINS = 10


class Curve(NamedTuple):
    """An item for each cut-off, from one that flags no row to one that flags all."""

    cut_offs: Floats
    shares: Floats  # of all the rows, those flagged
    recalls: Floats
    false_alarms: Floats  # of the rows of other classes, those flagged
    precisions: Floats  # NaN where no row is flagged


@dataclass(frozen=True, eq=False)
class Ranking:
    """Rows with their probability of being an event. At least one is an event, and one is not."""

    is_event: NDArray[np.bool_]
    probabilities: Floats
    weights: Floats
    fold_sizes: tuple[int, ...] = ()  # if one fold's rows come after another's

    @property
    def rate(self) -> float:
        return float(np.average(self.is_event, weights=self.weights))

    @cached_property
    def curve(self) -> Curve:
        order = np.argsort(-self.probabilities, kind="stable")
        probabilities = self.probabilities[order]
        is_last = np.append(probabilities[1:] != probabilities[:-1], True)  # of the rows with one probability
        cut_offs = np.append(np.inf, probabilities[is_last])
        events = np.cumsum((self.weights * self.is_event)[order])[is_last]
        others = np.cumsum((self.weights * ~self.is_event)[order])[is_last]
        recalls = np.append(0.0, events / events[-1])
        false_alarms = np.append(0.0, others / others[-1])
        shares = self.rate * recalls + (1 - self.rate) * false_alarms
        return Curve(
            cut_offs, shares, recalls, false_alarms, np.append(np.nan, self.rate * recalls[1:] / shares[1:])
        )

    @cached_property
    def roc(self) -> tuple[Floats, Floats]:
        """The false alarms and the recalls. Models do not rank alike, so the folds' recalls are averaged.

        The area under that curve is the mean of the folds' areas.
        """
        curves = []
        for first, end in pairwise([0, *accumulate(self.fold_sizes)]):
            is_event = self.is_event[first:end]
            if is_event.any() and not is_event.all():
                curves.append(Ranking(is_event, self.probabilities[first:end], self.weights[first:end]).curve)
        if len(curves) < 2:
            curve = curves[0] if curves else self.curve
            return curve.false_alarms, curve.recalls
        false_alarms = np.unique(np.concatenate([curve.false_alarms for curve in curves]))
        recalls = np.zeros((len(false_alarms), 2))  # at the foot and the top of any upright step
        for curve in curves:
            recalls[:, 0] += np.interp(-false_alarms, -curve.false_alarms[::-1], curve.recalls[::-1])
            recalls[:, 1] += np.interp(false_alarms, curve.false_alarms, curve.recalls)
        return false_alarms.repeat(2), recalls.ravel() / len(curves)

    @property
    def area(self) -> float:
        false_alarms, recalls = self.roc
        return float(np.trapezoid(recalls, false_alarms))

    @property
    def widest_gap(self) -> float:
        """Between the ROC curve and the diagonal: the Kolmogorov-Smirnov statistic."""
        false_alarms, recalls = self.roc
        return float(np.abs(recalls - false_alarms).max())

    def area_influences(self) -> Floats:
        """Each row's influence on the AUC, from the share of its pairs that are in order (DeLong 1988)."""
        ranks = np.unique(self.probabilities, return_inverse=True)[1]
        event_weight = self.weights[self.is_event].sum()
        other_weight = self.weights[~self.is_event].sum()
        shares = self.weights / np.where(self.is_event, event_weight, other_weight)
        events = np.bincount(ranks, shares * self.is_event)
        others = np.bincount(ranks, shares * ~self.is_event)
        others_below = np.cumsum(others) - others / 2
        events_above = 1 - np.cumsum(events) + events / 2
        in_order = np.where(self.is_event, others_below[ranks], events_above[ranks])
        return np.asarray(shares * (in_order - np.sum(events * others_below)))

    def cut_offs(self, miss: float, false_alarm: float) -> list[dict[str, Any]]:
        """A row is flagged from the cut-off upward. The arguments are the costs of the two errors."""
        curve = self.curve
        costs = miss * self.rate * (1 - curve.recalls) + false_alarm * (1 - self.rate) * curve.false_alarms
        cheapest = int(np.argmin(costs.round(12)))
        places = range(len(costs))
        marks = curve.shares.searchsorted(np.array(SHARES) - 1e-9).tolist()
        return [
            {
                "cut_off": self._shortest(place) if place else None,
                "flagged": float(curve.shares[place]),
                "precision": float(curve.precisions[place]) if place else None,
                "recall": float(curve.recalls[place]),
                "false_alarms": float(curve.false_alarms[place]),
                "cost": float(costs[place]),
                "cheapest": place == cheapest,
            }
            for place in (places if len(places) <= MAX_CUT_OFFS else sorted({0, cheapest, *marks}))
        ]

    def _shortest(self, place: int) -> float:
        """The cut-off with the fewest decimals, from two on, that flags the same rows."""
        own, below = np.append(self.curve.cut_offs, -1)[place : place + 2].tolist()
        return abs(Cut(-own, -own, -below).roundest(decimal_steps(2)))

    def calibration(self) -> tuple[Floats, Floats, Floats]:
        """Return each bin's mean probability, rate of events and share of the rows. Ties share a bin."""
        shares = self.curve.shares
        bins = np.arange(len(shares) - 1)
        if len(bins) > MAX_CUT_OFFS:
            bins = np.unique((MAX_BINS * (shares[:-1] + shares[1:]) / 2).astype(int), return_inverse=True)[1]
        steps = np.diff(shares)
        amounts = steps * self.curve.cut_offs[1:], self.rate * np.diff(self.curve.recalls), steps
        predicted, events, sizes = (np.bincount(bins, each).astype(np.float64) for each in amounts)
        return predicted / sizes, events / sizes, sizes


@dataclass(frozen=True, eq=False)
class AmountRanking(Ranking):
    """Rows with a predicted number. `is_event` holds their true numbers, which are never negative."""

    is_event: NDArray[Any]
    unit: str = "rows"  # what the weights measure

    @cached_property
    def curve(self) -> Curve:
        """A recall is a share of the total, and a precision a mean. There are no false alarms."""
        negated, ranks = np.unique(-self.probabilities, return_inverse=True)
        amounts = np.cumsum(np.bincount(ranks, self.weights * self.is_event))
        weights = np.cumsum(np.bincount(ranks, self.weights))
        return Curve(
            np.append(np.inf, -negated),
            np.append(0.0, weights / weights[-1]),
            np.append(0.0, amounts / amounts[-1]),
            np.full(len(negated) + 1, np.nan),
            np.append(np.nan, amounts / weights),
        )

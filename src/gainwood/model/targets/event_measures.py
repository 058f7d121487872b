"""Measures of predicted rates and hazards. Rankings also give each row's influence; see `sampling.py`."""

from typing import NamedTuple

import numpy as np

from gainwood.arrays import Floats
from gainwood.model.targets.tally import Positions


class Ranked(NamedTuple):
    figure: float
    influences: Floats


def deviances(counts: Floats, expected: Floats) -> Floats:
    """Each row's Poisson deviance. An event where none is expected makes it infinite."""
    with np.errstate(divide="ignore"):
        ratios = np.divide(counts, expected, out=np.ones(len(counts)), where=counts > 0)
    return np.asarray(2 * (counts * np.log(ratios) - counts + expected))


def null_deviances(counts: Floats, exposures: Floats, weights: Floats) -> Floats:
    """The deviances at the rows' own overall rate."""
    return deviances(counts, exposures * (np.sum(weights * counts) / np.sum(weights * exposures)))


def deviance_explained(counts: Floats, exposures: Floats, rates: Floats, weights: Floats) -> float | None:
    """None if the rows all have one rate, which leaves nothing to explain."""
    if not np.ptp(counts / exposures):
        return None
    null = np.sum(weights * null_deviances(counts, exposures, weights))
    return float(1 - np.sum(weights * deviances(counts, rates * exposures)) / null)


def lorenz_gini(counts: Floats, exposures: Floats, rates: Floats, weights: Floats) -> Ranked | None:
    """Twice the area between the diagonal and the ordered Lorenz curve (Frees, Meyers and Cummings, 2011).

    That curve is the share of the events against the share of the exposure, from the lowest predicted rate
    up. Rows of one rate are one straight piece of it. None without events.
    """
    if not counts.any():
        return None
    ranks = np.unique(rates, return_inverse=True)[1]
    event_shares = weights * counts / np.sum(weights * counts)
    exposure_shares = weights * exposures / np.sum(weights * exposures)

    def below_less_above(shares: Floats) -> Floats:
        by_rank = np.bincount(ranks, shares)
        return np.asarray((2 * np.cumsum(by_rank) - by_rank - 1)[ranks])

    of_events = event_shares * below_less_above(exposure_shares)
    of_exposure = exposure_shares * below_less_above(event_shares)
    gini = float(of_events.sum())
    return Ranked(gini, of_events - of_exposure - gini * (event_shares + exposure_shares))


def concordance(times: Floats, events: Floats, hazards: Floats, weights: Floats) -> Ranked | None:
    """Harrell's: of the pairs in which one row is known to have its event first, the share ranked so.

    A row censored at the time of an event outlasts it, and two events at one time are no pair. Equal hazards
    count a half. A pair weighs the product of its rows' weights. None if there is no pair.
    """
    stages = 2 * np.unique(times, return_inverse=True)[1] + (events == 0)
    order = np.argsort(stages, kind="stable")
    stages = stages[order]
    ranks = np.unique(hazards, return_inverse=True)[1][order]
    weights = weights[order]
    event_weights = weights * events[order]

    later = stages.searchsorted(stages, "right")
    lower_later, all_later = _weight_ranked_lower(ranks, weights, later, np.full(len(ranks), len(ranks)))
    n_pairs = np.sum(event_weights * all_later)
    if n_pairs <= 0:
        return None
    figure = float(np.sum(event_weights * lower_later) / n_pairs)

    earlier = stages.searchsorted(stages)
    lower_earlier, all_earlier = _weight_ranked_lower(ranks, event_weights, np.zeros_like(earlier), earlier)
    as_first = event_weights * (lower_later - figure * all_later)
    as_second = weights * (all_earlier - lower_earlier - figure * all_earlier)
    influences = np.empty(len(ranks))
    influences[order] = (as_first + as_second) / n_pairs
    return Ranked(figure, influences)


def _weight_ranked_lower(
    ranks: Positions, weights: Floats, starts: Positions, ends: Positions
) -> tuple[Floats, Floats]:
    """For each row, the weight in its range that ranks below it, with half of the ties; and all the weight.

    The rows are parted by each bit of the rank in turn, from the highest, as in a wavelet matrix. A row's
    range follows the rows that agree with it so far, so the whole takes n log n steps.
    """

    def in_ranges(amounts: Floats) -> Floats:
        totals = np.append(0.0, np.cumsum(amounts))
        return np.asarray(totals[ends] - totals[starts])

    own_ranks = ranks
    whole = in_ranges(weights)
    lower = np.zeros(len(ranks))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_low = (ranks >> bit) & 1 == 0
        is_own_high = (own_ranks >> bit) & 1 == 1
        lower += is_own_high * in_ranges(weights * is_low)
        lows_before = np.append(0, np.cumsum(is_low))
        highs_before = lows_before[-1] + np.arange(len(lows_before)) - lows_before
        starts = np.where(is_own_high, highs_before[starts], lows_before[starts])
        ends = np.where(is_own_high, highs_before[ends], lows_before[ends])
        ranks = np.concatenate([ranks[is_low], ranks[~is_low]])
        weights = np.concatenate([weights[is_low], weights[~is_low]])
    return lower + in_ranges(weights) / 2, whole

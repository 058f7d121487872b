"""The effective sample size of weighted rows."""

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.cells import Array

MAX_USUAL_COUNT = 5  # whole weights that are usually larger may as well be a survey's


def count_rows(weights: Floats, weights_are: object = "auto") -> bool:
    """Whether each weight stands for that many rows. Unless that is stated, only small whole ones do.

    The median decides, since a table of counts often has a few large cells among many small ones.
    """
    if weights_are in ("counts", "relative"):
        return weights_are == "counts"
    return not (weights % 1).any() and bool(np.median(weights) <= MAX_USUAL_COUNT)


def effective_rows(places: Array, size: int, weights: Floats, are_counts: bool) -> Floats:
    """The number of equally weighted rows that those at each place are worth. Weights must be above 0.

    That is the sum of counts, or else Kish's effective sample size, (Σw)² / Σw².
    """
    totals = np.bincount(places, weights, size).astype(np.float64)
    if are_counts:
        return totals
    shares = weights / totals[places]  # whose squares cannot all underflow, as those of tiny weights can
    squares = np.bincount(places, shares**2, size)
    return np.asarray(np.divide(1, squares, out=np.zeros(size), where=totals > 0))

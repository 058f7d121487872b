"""Chooses how each column, and each small node, is searched. Every way finds the same tests."""

import numpy as np

from gainwood.engine import params as engine
from gainwood.engine.columns.presort import Flags
from gainwood.engine.problem import Problem
from gainwood.engine.selectors import SELECTORS

# A sorted column costs the same at every node, since it must be moved. A counted one costs only where it is
# searched, and mostly for its counters. Measured, they are level at about this many counters a row.
COUNTERS_A_ROW = 0.3
MAX_COUNTERS = 1 << 20  # of one column


def worth_counting(problem: Problem) -> Flags:
    """Mark the columns to be counted by rank. The others are kept sorted, and scanned."""
    presort = problem.presort
    params = problem.params
    if problem.criterion.needs_sorted_targets or params.max_surrogates:  # these walk the rows in order
        return np.zeros(len(problem.features), bool)
    n_counters = presort.n_values * max(len(problem.inverse_class_weight), 2)
    searched = min(1.0, params.max_features / len(problem.features))
    is_cheaper = (
        presort.is_sparse | presort.coded | (n_counters * searched <= COUNTERS_A_ROW * presort.n_rows)
    )
    return np.asarray(is_cheaper & (presort.n_values < engine.MAX_RANKS) & (n_counters < MAX_COUNTERS))


def twig_rows(problem: Problem) -> int:
    """Return the most rows of a node that is searched as a twig; 0 if twigs cannot serve this problem."""
    criterion = problem.criterion
    if not (criterion.for_numbers and criterion.is_quadratic):
        return 0
    if not SELECTORS[problem.params.policies.selector].by_gain_alone:
        return 0
    if problem.params.missing != engine.LEARNED_SIDE or problem.features["direction"].any():
        return 0
    return engine.TWIG_ROWS

"""Chooses how each column, and each small node, is searched. Every way finds the same tests."""

import numpy as np

from gainwood.engine import params as engine
from gainwood.engine.columns.presort import Flags
from gainwood.engine.problem import Problem

# A sorted column costs the same at every node, since it must be moved. A counted one costs only where it is
# searched, and mostly for its counters. Measured, they are level at about this many counters a row.
COUNTERS_A_ROW = 0.3
MAX_COUNTERS = 1 << 20  # of one column


def worth_counting(problem: Problem) -> Flags:
    """Mark the columns to be counted by rank. The others are kept sorted, and scanned."""
    presort, params = problem.presort, problem.params
    if params.criterion == engine.ABSOLUTE_ERROR or params.max_surrogates:  # these walk the rows in order
        return np.zeros(len(problem.features), bool)
    n_counters = presort.n_values * max(len(problem.plain), 2)
    searched = min(1.0, params.max_features / len(problem.features))
    is_cheaper = (
        presort.is_sparse | presort.coded | (n_counters * searched <= COUNTERS_A_ROW * presort.n_rows)
    )
    return np.asarray(is_cheaper & (presort.n_values < engine.MAX_RANKS) & (n_counters < MAX_COUNTERS))


def twig_rows(problem: Problem) -> int:
    """Return the most rows of a node that is searched as a twig; 0 if twigs cannot serve this problem."""
    params, policies = problem.params, problem.params.policies
    has_two_sums = params.criterion == engine.SQUARED_ERROR or (
        params.criterion == engine.GINI and len(problem.plain) == 2
    )
    by_gain_alone = policies.choice == engine.BEST_GAIN and params.missing == engine.LEARNED_SIDE
    return (
        engine.TWIG_ROWS if has_two_sums and by_gain_alone and not problem.features["direction"].any() else 0
    )
